//! An LLVM pass that removes redundant `NRT_incref` and `NRT_decref` calls from Numba's code.
//!
//! ```text
//! abi ─▶ driver ─▶ llvm::read ─▶ model ─▶ passes ─▶ plan ─▶ check ─▶ llvm::apply
//! ```

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod abi;
mod analysis;
mod check;
mod driver;
mod explain;
mod guard;
mod llvm;
mod model;
mod numba;
mod options;
mod passes;

pub use abi::{PRUNESTATS, prune_function, prune_module};
pub use driver::{Changed, Outcome};
pub use model::PruneStats;
pub use options::{Mode, Options};

//! An LLVM pass that removes redundant `NRT_incref` and `NRT_decref` calls from Numba's code.
//!
//! ```text
//! abi ─▶ driver ─▶ llvm::read ─▶ model ─▶ classic, flow ─▶ plan ─▶ check ─▶ llvm::apply
//! ```

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod abi;
mod analysis;
mod callees;
mod check;
mod classic;
mod driver;
mod explain;
mod flow;
mod guard;
#[allow(unsafe_code)]
mod llvm;
mod model;
mod numba;
mod options;

pub use abi::{PRUNESTATS, PruneStats, prune_function, prune_module};
pub use driver::{Changed, Outcome};
pub use options::{Mode, Options};

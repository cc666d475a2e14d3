//! An LLVM pass that removes redundant `NRT_incref` and `NRT_decref` calls from Numba's code.
//!
//! ```text
//! llvm::read ─▶ Subject ─▶ pass ─▶ Plan ─▶ check ─▶ llvm::edit
//! ```

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod abi;
mod analysis;
mod check;
mod explain;
mod guard;
mod llvm;
mod model;
mod numba;
mod options;
mod passes;
mod pipeline;
mod rewrite;

pub use abi::{PRUNESTATS, prune_function, prune_module};
pub use model::{Changed, PruneStats};
pub use options::{Mode, Options, Skip};
pub use pipeline::Outcome;

//! An LLVM pass that removes redundant `NRT_incref` and `NRT_decref` calls from Numba's code.
//!
//! `schedule.rs` says what runs when, and `pass.rs` what a pass is.

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod abi;
mod counts;
mod explain;
mod frames;
mod guard;
#[allow(unsafe_code)]
mod llvm;
mod model;
mod numba;
mod options;
mod pass;
mod read;
mod rewrite;
mod run;
mod schedule;
mod stock;

pub use abi::{PRUNESTATS, prune_function, prune_module};
pub use model::{Changed, PruneStats};
pub use options::{Mode, Options, Skip};
pub use run::Outcome;
pub use schedule::Stage;

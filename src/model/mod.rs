//! The plain data that every subject uses. It imports nothing else of ours.

mod budget;
mod counts;
pub mod frequency;
mod ids;
pub mod names;
mod reason;
mod refusal;
mod stats;

pub use budget::{Budget, OverBudget, Work};
pub use counts::{CAP, Counts};
pub use ids::*;
pub use reason::{Reason, TooLarge};
pub use refusal::{Refusal, Verdict, require};
pub use stats::{PruneStats, subpass};

pub const NULL: Val = Val(0);

/// A phi or select takes its value from an operand.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub to: Val,
    pub from: Val,
}

/// How much of the IR an edit has changed, in the terms of LLVM's pass managers.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Changed {
    #[default]
    Nothing,
    Instructions,
    Blocks,
}

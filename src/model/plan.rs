//! Every change that can be made to the IR.

use super::{Borrower, Cleanup, Halves, Inst, Ownership, Placement, Pruning, Recycling, Val};

#[derive(Clone, Debug)]
pub enum Plan {
    /// Records on the function which compilation it comes from.
    Stamp,
    /// Puts that stamp into its name.
    Rename,
    Delay(Vec<Delay>),
    /// Passes copies of all the `lent_shapes`.
    CopyShapes,
    Arithmetic,
    Prune(Pruning),
    Split(Halves),
    Inline(Vec<Inlining>),
    Lend(Loans),
    Place(Placement),
    /// Forbids inlining the callees that have buffers.
    KeepApart,
    Clean(Cleanup),
    /// These calls, by their index in `Subject::calls`, are known to return their one error status.
    Fail(Vec<usize>),
    Recycle(Recycling),
    /// Undoes all of that.
    Restore,
}

/// In one timeline, a decref moves to right after another step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delay {
    pub timeline: usize,
    pub decref: usize,
    pub after: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inlining {
    /// By its index in `Subject::calls`.
    pub call: usize,
    pub when: When,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Now,
    /// By LLVM's next pipeline, which then tidies up.
    Later,
}

#[derive(Clone, Debug)]
pub struct Loans {
    /// The parameters that the function borrows from now on.
    pub borrowed: Vec<usize>,
    /// The values that are sure to outlive each call, given that. Sorted.
    pub held: Vec<(Inst, Val)>,
    pub ownership: Ownership,
}

impl Loans {
    /// Whether an argument of a call, by its position, is sure to outlive the call.
    pub fn cover(&self, call: &Borrower, argument: usize) -> bool {
        let Some(event) = call.event else { return true };
        call.arguments[argument]
            .is_some_and(|value| self.held.binary_search(&(event, value)).is_ok())
    }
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

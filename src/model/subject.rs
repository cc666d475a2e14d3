//! The function that a pass works on. It is read in several views, each only if it is asked for.

use super::{Block, Function, Inst, Lists, Offer, Stack, TooLarge, Unwinding, Uses, Val};

pub trait Subject {
    fn identity(&self) -> Identity;
    fn outline(&self) -> Outline;
    /// What it does to reference counts.
    fn function(&self) -> Result<&Function, TooLarge>;
    /// The order of its refops and uses of memory, in each block that has a decref.
    fn timelines(&self) -> &[Vec<Step>];
    /// Its calls of functions that the module defines.
    fn calls(&self) -> &[CallFacts];
    /// Its blocks, with what tells how often each runs.
    fn branches(&self) -> &Branches;
    /// Whether `lender` is worth reading.
    fn may_lend_or_borrow(&self) -> bool;
    /// What it may lend to its callees, and borrow from its callers.
    fn lender(&self) -> Result<&Lender, TooLarge>;
    /// Whether `uses` may have an allocation.
    fn may_allocate(&self) -> bool;
    /// Where its pointers go.
    fn uses(&self) -> Result<&Uses, TooLarge>;
    fn stack(&self) -> Stack;
    /// Whether LLVM may still inline a callee with buffers, for which no room is set aside.
    fn has_unbudgeted_calls(&self) -> bool;
    /// Whether a copy of it could be given a buffer for its result.
    fn can_take_buffer(&self) -> bool;
    /// If it is such a copy, and has yet to use the buffer: what its callers expect.
    fn buffer(&self) -> Option<&Offer>;
    /// How many instructions the module gains if one of the allocations in `uses` is placed.
    fn growth_to_place(&self, allocation: usize) -> usize;
    /// Whether it is Numba's function of this module, and LLVM has yet to optimise it there.
    fn awaits_arithmetic(&self) -> bool;
    /// Whether it is the output of the pass `recycle`.
    fn recycles(&self) -> bool;
    /// Whether its error paths are still as Numba made them, and are ours to change.
    fn awaits_cleanup(&self) -> bool;
    /// What it holds when it fails.
    fn unwinding(&self) -> Result<&Unwinding, TooLarge>;
}

/// What is known without reading the body in full.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outline {
    pub increfs: usize,
    pub decrefs: usize,
    /// How many of its blocks end in a return.
    pub returns: usize,
    /// How many shapes and strides a helper reads from the stack slots of whole arrays.
    pub lent_shapes: usize,
    /// A decref of null may be among them.
    pub releases_null: bool,
    /// It has Numba's calling convention.
    pub numba: bool,
    /// It is the body that Python calls, and takes no argument of its own.
    pub is_bare_entry: bool,
}

/// How far a function's name can be trusted to stand for its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// Numba compiled it in this module, and will link copies of it into others.
    Unstamped,
    /// It is such a copy. It has its stamp, but still the original's name.
    Namesake,
    /// Nothing is left to do, or can be done.
    Settled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Incref(Val),
    Decref {
        value: Val,
        stale: StaleUse,
    },
    /// Loads and stores, which may touch any object but allocate and release none.
    Use,
    /// A call that may do anything.
    Call,
    /// Something that no decref may be moved past.
    Barrier,
}

pub struct Branches {
    pub successors: Lists<Block>,
    /// One for each successor of each block: 0 where the IR has no branch weights.
    pub weights: Vec<u32>,
    /// Whether each block is reached only by failing edges, raises, or does not expect to go on.
    pub cold: Vec<bool>,
}

/// How the code goes on to use addresses inside the very array that a decref releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StaleUse {
    None,
    InBlock,
    /// The block writes to it, and a later block reads it.
    Beyond,
}

#[derive(Clone, Copy, Debug)]
pub struct CallFacts {
    pub block: Block,
    pub callee: Body,
    /// LLVM's own inliner would take it, and has not been told to yet.
    pub can_inline: bool,
    /// The callee is a linked copy, and nothing else uses it.
    pub is_only_use: bool,
    /// The bytes of stack that the callee's buffers would add to the caller's, were it inlined.
    pub buffers: u64,
    /// Its status is used, and a constant could stand in for that.
    pub is_tested: bool,
}

impl CallFacts {
    /// How many instructions the module gains if the call is inlined.
    pub fn growth(&self) -> usize {
        if self.is_only_use { 0 } else { self.callee.size }
    }
}

/// What the passes that change a call need to know of its callee.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Body {
    /// In instructions, once all that is marked for inlining in it has been inlined.
    pub size: usize,
    pub is_one_block: bool,
    /// It has Numba's convention, does not recurse, and has nothing that stops LLVM's inliner.
    pub can_be_inlined: bool,
    /// A reference that it takes is for its caller to release.
    pub hands_over: bool,
    /// Its result is an object that it makes.
    pub returns_fresh: bool,
    /// It always returns this status, which is an error.
    pub only_error: Option<i64>,
}

pub struct Lender {
    /// Here what is made and returned counts as held meanwhile, even if it has no refop.
    pub function: Function,
    /// The parameters that it increfs and that all other functions hold when they call it.
    pub offered: Vec<(usize, Val)>,
    /// Sorted by their events.
    pub calls: Vec<Borrower>,
}

/// A call of a function that would gain from a loan.
#[derive(Clone, Debug)]
pub struct Borrower {
    /// `None` if it releases nothing here, so that whatever it is given outlives it.
    pub event: Option<Inst>,
    pub is_recursive: bool,
    /// Each argument that the model knows.
    pub arguments: Vec<Option<Val>>,
}

//! A function without LLVM: its blocks, and in each the few events that matter to the counts.
//! It also has the plans that passes make for a function.

pub mod cleanup;
mod graph;
mod halves;
pub mod landings;
mod loans;
mod order;
mod ownership;
mod pruning;
mod text;
mod values;

use crate::model::{Block, Budget, Inst, Lists, Move, Val, Work};
pub use cleanup::{Cleanup, Doom, Unwinding};
pub use graph::{EdgeFacts, Graph, Via};
pub use halves::{Halves, Join, Side};
pub use loans::{Borrower, Lender, Loans};
pub use order::{Order, Place};
pub use ownership::{Held, Ownership};
pub use pruning::Pruning;
use std::borrow::Cow;
use std::ops::Range;
#[cfg(test)]
pub use text::parse;
pub use values::{Key, Origin, Values};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Incref(Val),
    Decref(Val),
    /// The instruction that defines a value other than a phi or select.
    Define(Val),
    /// A store, or a call, that may take one reference.
    Give(Val),
    /// A store to `%retptr`, which takes one reference on a normal exit.
    Return(Val),
    /// A group of selects on one condition, by its index in `Function::selects`.
    Select(u32),
    /// A call or an atomic operation that may release anything.
    Release,
    /// An instruction that no decref may be moved past.
    Barrier,
}

#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub op: Op,
    pub inst: Inst,
}

#[derive(Clone, Default)]
pub struct BlockFacts {
    pub events: Range<usize>,
    /// It holds a store to `%excinfo` that Numba tagged as a raise.
    pub raises: bool,
    /// Set where an error exit is near: whether, and how late, the block uses the heap.
    pub heap: Option<HeapUse>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HeapUse {
    Never,
    /// Its last use comes after the events before this one.
    Until(Inst),
}

#[derive(Clone)]
pub struct Function {
    pub events: Vec<Event>,
    pub blocks: Vec<BlockFacts>,
    /// In the terminators' order, repeats included.
    pub successors: Lists<Block>,
    pub values: Values,
    /// The phis' moves, sorted by their edge.
    pub phis: Vec<((Block, Block), Move)>,
    /// For each group of selects, the moves when its condition is true, and when it is false.
    pub selects: Vec<[Vec<Move>; 2]>,
    /// The edges from which every path returns an error, sorted.
    pub failing: Vec<(Block, Block)>,
    /// It has Numba's calling convention.
    pub numba: bool,
    /// A refop can be put on any edge.
    pub can_insert: bool,
}

impl Function {
    pub fn new(events: Vec<Event>, blocks: Vec<BlockFacts>, successors: Lists<Block>) -> Function {
        Function {
            events,
            blocks,
            successors,
            values: Values::default(),
            phis: Vec::new(),
            selects: Vec::new(),
            failing: Vec::new(),
            numba: false,
            can_insert: false,
        }
    }

    pub fn budget(&self, work: &Work) -> Budget {
        work.budget(self.blocks.len(), self.events.len())
    }

    /// The function as it is once its callers hold these arguments.
    pub fn borrowing(&self, arguments: impl IntoIterator<Item = Val>) -> Cow<'_, Function> {
        let mut function = Cow::Borrowed(self);
        arguments.into_iter().for_each(|argument| function.to_mut().values.lend(argument));
        function
    }
}

impl Event {
    pub fn is_decref(&self) -> bool {
        matches!(self.op, Op::Decref(_))
    }

    pub fn is_incref(&self) -> bool {
        matches!(self.op, Op::Incref(_))
    }
}

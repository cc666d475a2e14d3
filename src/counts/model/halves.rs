//! A plan to split decrefs in two, each of a phi that is either the old value or null.

use crate::model::{Block, Inst, Val};

/// Which half a value goes to. The other half gets null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The value is null, so both halves are.
    Null,
    Increfed,
    Other,
    /// It depends on the way into this join, by its index in `Halves::joins`.
    Join(usize),
}

/// Two new phis at the top of a block, which together stand for one value.
#[derive(Clone, Debug)]
pub struct Join {
    pub block: Block,
    pub value: Val,
    /// For each reachable predecessor, the value there and its side.
    pub inputs: Vec<(Block, Val, Side)>,
}

#[derive(Clone, Debug)]
pub struct Halves {
    /// `None` where every input is on one side.
    pub joins: Vec<Option<Join>>,
    /// Each decref to split, and the join whose phis it takes.
    pub decrefs: Vec<(Inst, usize)>,
}

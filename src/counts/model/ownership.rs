//! The evidence that a function holds references: an analysis finds it, and the checker verifies it.

use crate::model::{Counts, Node, Table, Val, WebId};
use rustc_hash::{FxHashMap, FxHashSet};

/// The forward count at one point. Every number in it is above zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Held {
    /// The references that each value has acquired and not given up, at least.
    pub counts: Counts,
    /// The references that each web gave up without having acquired them, at most.
    /// A debt of `CAP` stands for any larger one.
    pub debts: Counts<WebId>,
}

impl Held {
    /// How many values and webs have a number.
    pub fn width(&self) -> usize {
        self.counts.len() + self.debts.len()
    }
}

/// Lower bounds on the references that the function holds on entry to each node.
#[derive(Clone, Debug, Default)]
pub struct Ownership {
    /// What it has acquired and not given up.
    pub forward: Table<Node, Held>,
    /// What it is still going to give up, on every normal continuation.
    pub backward: Table<Node, Counts>,
    /// For some phis and selects, older values of which each is always one, or else null.
    pub anchors: FxHashMap<Val, Vec<Val>>,
    /// The webs with an incref that no later decref matches. While one of them is in debt, that
    /// incref may repay a reference that it took from an alias, so nothing counts as held.
    pub repaying: FxHashSet<WebId>,
}

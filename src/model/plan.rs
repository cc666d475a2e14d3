//! What a planner proposes, with the evidence that the checker needs.

use super::{Counts, Edge, Function, Inst, Node, Op, Val};
use crate::PruneStats;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// Lower bounds on the references that the function holds on entry to each node.
pub struct Ownership {
    /// What it has acquired and not given up. A web's id counts, below zero, what its values gave
    /// up without having it.
    pub forward: Vec<Counts>,
    /// What it is still going to give up, on every normal continuation.
    pub backward: Vec<Counts>,
    /// For some phis and selects, older values of which each is always one, or else null.
    pub anchors: FxHashMap<Val, Vec<Val>>,
    /// The webs with an incref that no later decref matches. While one of them is in debt, that
    /// incref may repay a reference that it took from an alias, so nothing counts as held.
    pub repaying: FxHashSet<Val>,
}

#[derive(Default)]
pub struct Plan {
    /// By `Inst`: the refops to erase.
    pub dropped: Vec<bool>,
    /// Increfs to put on edges.
    pub paybacks: Vec<(Edge, Val)>,
    /// Decrefs to put on failing edges, after the paybacks.
    pub cleanups: Vec<(Edge, Val)>,
    /// Sorted: the values that are sure to outlive a releasing call, so that it may borrow them.
    pub loans: Vec<(Inst, Val)>,
    /// By `Node`: the increfs dropped and not yet cancelled on entry.
    pub deficits: Vec<Counts>,
    /// Absent when the plan does not rely on any reference being held.
    pub ownership: Option<std::rc::Rc<Ownership>>,
    pub stats: PruneStats,
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.cleanups.is_empty() && !self.dropped.contains(&true)
    }

    /// The deficits after `events`, which are those of `node`.
    pub fn deficits_after(&self, function: &Function, node: Node, events: Range<usize>) -> Counts {
        let dropped = function.events[events].iter().filter(|event| self.dropped[event.inst]);
        let steps = dropped.filter_map(|event| match event.op {
            Op::Incref(value) => Some((value, 1)),
            Op::Decref(value) => Some((value, -1)),
            _ => None,
        });
        self.deficits[node].iter().chain(steps).collect()
    }
}

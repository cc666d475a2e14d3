//! A plan to remove refops, with the evidence that the checker needs.

use super::{Function, Graph, landings};
use super::{Order, Ownership};
use crate::model::{Counts, Edge, Inst, Node, PruneStats, Table, Val};

/// The default changes nothing. Its nodes are those of the function once `order` is applied.
#[derive(Clone, Debug, Default)]
pub struct Pruning {
    /// The decrefs that are delayed.
    pub order: Order,
    /// The refops to erase.
    pub dropped: Table<Inst, bool>,
    /// Increfs to put on edges.
    pub paybacks: Vec<(Edge, Val)>,
    /// Decrefs to put on failing edges, after the paybacks.
    pub cleanups: Vec<(Edge, Val)>,
    /// The increfs dropped and not yet cancelled, on entry to each node.
    pub deficits: Table<Node, Counts>,
    /// Absent when the plan does not rely on any reference being held.
    pub ownership: Option<Ownership>,
    pub stats: PruneStats,
}

impl Pruning {
    /// The refops to erase, in layout order.
    pub fn erased(&self) -> impl Iterator<Item = Inst> + '_ {
        self.dropped.iter().filter_map(|(inst, &dropped)| dropped.then_some(inst))
    }

    /// How many instructions it adds.
    pub fn growth(&self, function: &Function) -> usize {
        if self.paybacks.is_empty() && self.cleanups.is_empty() {
            return 0;
        }
        let added = landings::size(&Graph::new(function), &self.paybacks, &self.cleanups);
        added.saturating_sub(self.erased().count())
    }

    /// Whether it leaves the function with the refops that it had, wherever they run.
    pub fn is_empty(&self) -> bool {
        self.cleanups.is_empty() && self.erased().next().is_none()
    }
}

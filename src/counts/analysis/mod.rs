//! What the passes share. The checker uses none of it.

pub mod callees;
pub mod edges;
pub mod owned;
pub mod quiet;
pub mod sites;
#[cfg(test)]
mod tests;

use super::model::Graph;
use crate::model::{Budget, Lists, Node, OverBudget};

/// The nodes that a dataflow problem has yet to visit.
pub struct Pending(Vec<bool>);

impl Pending {
    pub fn mark(&mut self, node: Node) {
        self.0[node] = true;
    }

    pub fn mark_all(&mut self, neighbours: &Lists<Node>, node: Node) {
        neighbours.of(node).iter().for_each(|&each| self.mark(each));
    }
}

/// Visits the nodes in `order`, and again those that a visit marks, until none is marked.
pub fn solve<'a>(
    graph: &Graph,
    order: impl Iterator<Item = &'a Node> + Clone,
    budget: &Budget,
    mut visit: impl FnMut(Node, &mut Pending) -> Result<(), OverBudget>,
) -> Result<(), OverBudget> {
    let mut pending = Pending(vec![true; graph.nodes.len()]);
    loop {
        budget.spend(1 + graph.nodes.len() / 4)?;
        let mut settled = true;
        for &node in order.clone() {
            if std::mem::take(&mut pending.0[node]) {
                settled = false;
                budget.spend(1 + graph.nodes[node].events.len())?;
                visit(node, &mut pending)?;
            }
        }
        if settled {
            return Ok(());
        }
    }
}

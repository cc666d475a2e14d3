//! How many references to each value the function is sure to hold.
//!
//! It is the smaller of two counts: what the function has acquired and not given up, and what it
//! is still going to give up. The first misses a reference that is taken silently; the second
//! trusts a way on that may not be feasible.

mod anchors;
mod backward;
mod doomed;
mod forward;
mod holdings;

use crate::counts::model::{Function, Graph, Held, Ownership};
use crate::model::{Budget, Node, OverBudget, Table};
pub use backward::due_after;
pub use doomed::{forget_exposed, forget_unwitnessed, limit, until_errors};
pub use forward::{acquired, held_after, step};
pub use holdings::{allowances, may_repay_debt, visit_sites};

pub fn analyse(
    function: &Function,
    graph: &Graph,
    budget: &Budget,
) -> Result<Ownership, OverBudget> {
    let backward = backward::count(function, graph, budget)?;
    let forward = forward::count(function, graph, &backward, |_, _| {}, budget)?;
    let anchors = anchors::find(&function.values, graph, &forward);
    let repaying = backward::repaying(function, graph, &backward);
    Ok(Ownership { forward, backward, anchors, repaying })
}

/// The forward count alone, on entry to each node.
pub fn acquisitions(
    function: &Function,
    graph: &Graph,
    budget: &Budget,
) -> Result<Table<Node, Held>, OverBudget> {
    let wanted = backward::most_given_up(function, graph, budget)?;
    forward::count(function, graph, &wanted, |_, _| {}, budget)
}

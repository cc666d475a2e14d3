//! How many references to each value the function is sure to hold.
//!
//! It is the smaller of two counts: what the function has acquired and not given up, and what it
//! is still going to give up. The first misses a reference that is taken silently; the second
//! trusts a way on that may not be feasible.

mod anchors;
mod backward;
mod forward;
mod holdings;

use crate::model::{Budget, Function, Graph, OverBudget, Ownership};
pub use forward::{acquired, held_after, step};
pub use holdings::{allowances, visit_sites};

pub fn analyse(
    function: &Function,
    graph: &Graph,
    budget: &Budget,
) -> Result<Ownership, OverBudget> {
    let backward = backward::count(function, graph, budget)?;
    let forward = forward::count(function, graph, &backward, budget)?;
    let anchors = anchors::find(&function.values, graph, &forward);
    let repaying = backward::repaying(function, graph, &backward);
    Ok(Ownership { forward, backward, anchors, repaying })
}

//! The safety rules, applied to a finished plan. They import the model, and no analysis or pass.
//!
//! The *deficit* `d(v)` is the number of increfs of `v` dropped and not yet cancelled by a dropped
//! decref. A plan is safe when, on every path:
//!
//! 1. **Nothing is freed early** (`releases`): a value with a deficit outlives each release.
//! 2. **The counts agree** (`deficits`): each deficit is cancelled, paid back or forgiven.
//! 3. **Only a leak is forgiven,** or cleaned up (`leaks`).
//! 4. **Decrefs are only delayed** (`order`).
//! 5. **A loan is held** (`loans`): a value that is lent to a call outlives it.
//! 6. **Two halves make the whole** (`halves`): a split decref releases what it did before.
//! 9. **An error releases only what is owned** (`cleanups`).
//!
//! Rule 7 is in `stock/delay/check.rs`, and rule 8 in `frames/check.rs`.
//!
//! A plan brings `d`, and what the function owns, on entry to each node. That is evidence and not
//! fact: `claims` verifies it as one pass over the nodes goes by.

mod claims;
mod cleanups;
mod deficits;
mod halves;
mod leaks;
mod loans;
mod order;
mod releases;
pub mod tally;
#[cfg(test)]
mod tests;

use super::model::{Function, Graph, Pruning};
use crate::model::Verdict;
use claims::Owned;
pub use cleanups::check as cleanup;
use deficits::Deficits;
pub use halves::check as split;
use leaks::Leaks;
pub use loans::check_lending as lending;
use tally::Inserted;

/// Applies rules 1 to 4.
pub fn pruning(function: &Function, plan: &Pruning) -> Verdict {
    order::check(function, &plan.order)?;
    let function = &*plan.order.applied_to(function);
    let (graph, claims) = (&Graph::new(function), plan.ownership.as_ref());
    deficits::check_start(plan)?;
    claims.map_or(Ok(()), |claims| claims::check_start(&function.values, graph, claims))?;
    let paybacks = &Inserted::new(function, graph, &plan.paybacks)?;
    let cleanups = &Inserted::new(function, graph, &plan.cleanups)?;
    let mut leaks = Leaks::new(function, graph, plan, paybacks, cleanups);

    for &node in &graph.postorder {
        let mut deficits = Deficits::on_entry(plan, node)?;
        let mut owned = Owned::on_entry(function, graph, claims, node)?;
        let last_use = leaks.heap_before_quiet(node);
        for &event in graph.events(function, node) {
            owned.pass(event.op);
            if plan.dropped[event.inst] {
                deficits.drop(event)?;
            } else {
                deficits.keep(event)?;
                releases::check(&function.values, event, last_use, &deficits, &owned)?;
            }
        }
        if graph.is_exit(node) {
            deficits.check_exit(node)?;
        }
        for (id, edge) in graph.leaving(node) {
            owned.check_edge(id, edge)?;
            let forgiven = deficits.unsettled(id, edge, &plan.deficits[edge.to], paybacks)?;
            leaks.check_edge(id, &forgiven, &owned, &deficits)?;
        }
        leaks.record_ending(node);
    }
    Ok(())
}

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
//! 7. **No decref runs earlier than on stock** (`delays`).
//! 8. **A call changes only as its callee allows** (`calls`): inlining, failing, borrowing, names.
//! 9. **An object in a buffer is never missed there** (`homes`).
//! 10. **An error releases only what is owned** (`cleanups`).
//! 11. **Only a dead array is used again** (`spares`).
//!
//! A plan brings `d`, and what the function owns, on entry to each node. That is evidence and not
//! fact: `claims` verifies it as one pass over the nodes goes by.

mod calls;
mod claims;
mod cleanups;
mod deficits;
mod delays;
mod halves;
mod homes;
mod leaks;
mod loans;
mod order;
mod refusal;
mod releases;
mod spares;
mod tally;
#[cfg(test)]
mod tests;

use crate::model::{Function, Graph, Identity, Plan, Pruning, Subject, landings};
use claims::Owned;
use deficits::Deficits;
pub use halves::check as split;
use leaks::Leaks;
pub use loans::check as loans;
pub use refusal::Refusal;
use tally::Inserted;

pub type Checked<T = ()> = Result<T, Refusal>;

fn require(holds: bool, otherwise: Refusal) -> Checked {
    if holds { Ok(()) } else { Err(otherwise) }
}

const READ: &str = "the plan was made from this view";

/// Judges a plan against the function itself, and returns how many instructions it adds.
pub fn plan(subject: &dyn Subject, plan: &Plan, subpasses: u32) -> Checked<usize> {
    let function = || subject.function().expect(READ);
    match plan {
        Plan::Stamp => calls::check_identity(subject.identity(), Identity::Unstamped).and(Ok(0)),
        Plan::Rename => calls::check_identity(subject.identity(), Identity::Namesake).and(Ok(0)),
        Plan::Delay(plan) => delays::check(subject.timelines(), plan, subpasses).and(Ok(0)),
        Plan::Prune(plan) => pruning(function(), plan).map(|()| growth(function(), plan)),
        Plan::Split(plan) => {
            let joins = plan.joins.iter().flatten().count();
            split(function(), plan).and(Ok(2 * joins + plan.decrefs.len()))
        }
        Plan::Place(plan) => {
            homes::check(subject.uses().expect(READ), subject.stack(), subject.buffer(), plan)?;
            Ok(plan.homes.iter().map(|home| subject.growth_to_place(home.allocation)).sum())
        }
        // The helper only reads them.
        Plan::CopyShapes => Ok(2 * subject.outline().lent_shapes),
        Plan::Arithmetic => Ok(0),
        // No call is the worse for staying a call.
        Plan::KeepApart => Ok(0),
        Plan::Clean(plan) if plan.is_empty() => Ok(0),
        Plan::Clean(plan) => cleanups::check(subject.unwinding().expect(READ), plan),
        Plan::Fail(plan) => calls::check_failing(subject.calls(), plan).and(Ok(0)),
        Plan::Recycle(plan) => {
            spares::check(subject.uses().expect(READ), subject.stack(), plan)?;
            Ok(plan.allocations.len() * (2 + subject.outline().returns))
        }
        // Each call that it puts back is what the recycler stood in for.
        Plan::Restore => Ok(0),
        Plan::Inline(plan) => calls::check_inlining(subject.calls(), plan),
        Plan::Lend(plan) => calls::check_lending(subject.lender().expect(READ), plan).and(Ok(0)),
    }
}

fn growth(function: &Function, plan: &Pruning) -> usize {
    if plan.paybacks.is_empty() && plan.cleanups.is_empty() {
        return 0;
    }
    let added = landings::size(&Graph::new(function), &plan.paybacks, &plan.cleanups);
    added.saturating_sub(plan.erased().count())
}

/// Applies rules 1 to 4.
pub fn pruning(function: &Function, plan: &Pruning) -> Checked {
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

//! Carries the forward count along the error paths, less what lacks a second witness.

use super::backward::{self, due_after};
use super::{forward, holdings};
use crate::counts::model::cleanup::on_edge;
use crate::counts::model::{Doom, EdgeFacts, Graph, Held, Ownership, Unwinding, Values};
use crate::model::{Budget, Counts, Node, OverBudget};

/// As `analyse`, but in a doomed node the forward count alone is what the function owns.
pub fn until_errors(
    view: &Unwinding,
    graph: &Graph,
    doom: &Doom,
    budget: &Budget,
) -> Result<Ownership, OverBudget> {
    let function = &view.function;
    let backward = backward::count(function, graph, budget)?;
    let repaying = backward::repaying(function, graph, &backward);
    let ownership = Ownership { backward, repaying, ..Ownership::default() };
    let wanted = backward::most_given_up(function, graph, budget)?;
    let limit =
        |edge: &EdgeFacts, held: &mut Held| limit(view, graph, doom, &ownership, edge, held);
    let forward = forward::count(function, graph, &wanted, limit, budget)?;
    Ok(Ownership { forward, ..ownership })
}

/// Lowers what is `held` at the start of `edge` to what an error path may release.
pub fn limit(
    view: &Unwinding,
    graph: &Graph,
    doom: &Doom,
    ownership: &Ownership,
    edge: &EdgeFacts,
    held: &mut Held,
) {
    if doom.nodes[edge.from] {
        forget_unwitnessed(&view.function.values, doom, edge.from, held);
    } else if edge.returns {
        return;
    } else {
        held.counts = match holdings::may_repay_debt(&view.function.values, ownership, held) {
            true => Counts::default(),
            false => {
                held.counts.combine(&due_after(graph, &ownership.backward, edge.from), i32::min)
            }
        };
    }
    forget_exposed(view, graph, edge.from, held);
    // A phi needs no decref on account of this edge, but may on account of another.
    let is_moved = |value| edge.moves.iter().any(|each| each.from == value);
    on_edge(&view.nulls, edge).filter(|&it| !is_moved(it)).for_each(|it| held.counts.set(it, 0));
}

/// Takes from what is `held` in a doomed node all that may only make up for a loss.
pub fn forget_unwitnessed(values: &Values, doom: &Doom, node: Node, held: &mut Held) {
    let in_debt = held.debts.len() > 0;
    held.counts.update(
        |value, count| if doom.is_unsure(values, node, value, in_debt) { 0 } else { count },
    );
}

pub fn forget_exposed(view: &Unwinding, graph: &Graph, node: Node, held: &mut Held) {
    held.counts.update(|value, count| if view.must_leak(graph, node, value) { 0 } else { count });
}

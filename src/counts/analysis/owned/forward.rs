//! The forward count: the references that each value has acquired and not given up.
//!
//! A value that gives up a reference which it does not have puts its web in *debt*. Only a lone
//! value's incref repays that: in a larger web we cannot tell whose reference was taken.

use crate::counts::analysis::solve;
use crate::counts::model::{EdgeFacts, Function, Graph, Held, Op, Origin, Ownership, Values};
use crate::model::{Budget, CAP, Counts, NULL, Node, OverBudget, Table, Val, table};

/// The count on entry to each node. `limit` may lower it at the start of each edge.
pub fn count(
    function: &Function,
    graph: &Graph,
    backward: &Table<Node, Counts>,
    limit: impl Fn(&EdgeFacts, &mut Held),
    budget: &Budget,
) -> Result<Table<Node, Held>, OverBudget> {
    let mut entry: Table<Node, Held> = table(graph.nodes.len());
    let mut known = vec![false; graph.nodes.len()];
    known[0] = true;
    // In this order, each node follows one of its predecessors.
    solve(graph, graph.postorder.iter().rev(), budget, |node, pending| {
        let mut held = entry[node].clone();
        for event in graph.events(function, node) {
            step(&function.values, event.op, &mut held);
            budget.carry(held.width())?;
        }
        for (_, edge) in graph.leaving(node) {
            budget.carry(held.width())?;
            budget.spend(edge.moves.len())?;
            let mut leaving = held.clone();
            limit(edge, &mut leaving);
            let mut arriving = hand_over(edge, leaving, &backward[edge.to]);
            if std::mem::replace(&mut known[edge.to], true) {
                arriving = meet(&arriving, &entry[edge.to]);
                if arriving == entry[edge.to] {
                    continue;
                }
            }
            entry[edge.to] = arriving;
            pending.mark(edge.to);
        }
        Ok(())
    })?;
    Ok(entry)
}

/// What is sure after either of two paths.
fn meet(one: &Held, other: &Held) -> Held {
    Held {
        counts: one.counts.combine(&other.counts, i32::min),
        debts: one.debts.combine(&other.debts, i32::max),
    }
}

/// Takes the count past one event. A debt that has reached the cap is never repaid.
pub fn step(values: &Values, op: Op, held: &mut Held) {
    match op {
        Op::Incref(value) => match held.debts.get(values.web_id(value)) {
            CAP if values.is_lone(value) => {}
            1.. if values.is_lone(value) => held.debts.add(values.web_id(value), -1),
            _ => held.counts.bump(value, 1),
        },
        Op::Decref(value) | Op::Give(value) | Op::Return(value) if value != NULL => {
            match held.counts.get(value) {
                0 => held.debts.bump(values.web_id(value), 1),
                count => held.counts.set(value, count - 1),
            }
        }
        Op::Define(value) => {
            let comes_owned = matches!(values.origin(value), Origin::Fresh | Origin::Result);
            held.counts.set(value, comes_owned.into());
            if values.is_lone(value) {
                held.debts.set(values.web_id(value), 0);
            }
        }
        _ => {}
    }
}

/// The count of `value`, less the debt of its web.
pub fn acquired(values: &Values, held: &Held, value: Val) -> i32 {
    let debt = held.debts.get(values.web_id(value));
    if values.web(value).opaque || debt >= CAP { -CAP } else { held.counts.get(value) - debt }
}

/// Carries the count over an edge. Each phi takes what is `due` of it, as far as there is any.
fn hand_over(edge: &EdgeFacts, mut held: Held, due: &Counts) -> Held {
    let taken: Vec<_> = (edge.moves.iter())
        .map(|each| {
            let available = if each.from == NULL { CAP } else { held.counts.get(each.from) };
            let count = available.min(due.get(each.to));
            held.counts.add(each.from, -count);
            (each.to, count)
        })
        .collect();
    for (value, count) in taken {
        held.counts.set(value, count);
    }
    held
}

/// The count at the end of `node`.
pub fn held_after(function: &Function, graph: &Graph, ownership: &Ownership, node: Node) -> Held {
    let mut held = ownership.forward[node].clone();
    for event in graph.events(function, node) {
        step(&function.values, event.op, &mut held);
    }
    held
}

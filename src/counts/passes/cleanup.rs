//! Releases what a function is sure to hold when it returns an error.
//!
//! ```text
//!   t = allocate                    t = allocate
//!   if f(t) fails: return 1    ⇒    if f(t) fails: decref t; return 1
//!   decref t                        decref t
//! ```
//!
//! Where a path becomes doomed, the function holds what it has acquired and the normal path would
//! still give up. That count is carried along the error path, and released as late as it can be:
//! before the return, or where paths that hold less join in. So no use on the way matters, and the
//! edges into one block share their decrefs.

use crate::counts::analysis::owned::{self, acquired, held_after};
use crate::counts::model::cleanup::on_edge;
use crate::counts::model::{Cleanup, Doom, Graph, HeapUse, Held, Key, Op, Unwinding, Values, Via};
use crate::model::{Counts, Node, Reason, Val};
use std::collections::BTreeSet;
use std::iter::repeat_n;

/// What is left to do from some point on.
#[derive(Clone)]
enum Tail {
    /// It may use an object, so nothing can be released before it.
    Busy,
    /// It never returns.
    Dead,
    /// It only gives up references: at most these.
    Quiet(Counts),
}

pub fn plan(view: &Unwinding, growth: usize) -> Result<Cleanup, Reason> {
    if !view.function.can_insert {
        return Ok(Cleanup::default());
    }
    let (function, graph) = (&view.function, &Graph::new(&view.function));
    // Not out of the run's, so that what an error leaks does not depend on the other passes.
    let budget = &function.budget(&crate::model::Work::unlimited());
    let (values, doom) = (&function.values, &view.doom(graph));
    let ownership = owned::until_errors(view, graph, doom, budget)?;
    let mut plan = Cleanup::default();
    let mut tails = vec![Tail::Busy; graph.nodes.len()];
    for &node in &graph.postorder {
        let edges = || graph.leaving(node);
        for (id, edge) in edges() {
            plan.pins.extend(on_edge(&view.spoilt, edge).map(|value| (id, value)));
        }
        let heap = function.blocks[graph.nodes[node].block].heap;
        if !doom.nodes[node] && heap.is_none() && edges().all(|(_, edge)| edge.returns) {
            continue;
        }
        let held = held_after(function, graph, &ownership, node);
        let mut tail = Tail::Dead;
        if view.returns_from(graph, node) {
            let mut sure = if doom.nodes[node] { held.clone() } else { Held::default() };
            owned::forget_unwitnessed(values, doom, node, &mut sure);
            owned::forget_exposed(view, graph, node, &mut sure);
            let last = surplus(values, doom, node, &sure, &Counts::default());
            plan.at_exits.extend(each(node, &last));
            tail = Tail::Quiet(last);
        }
        for (id, edge) in edges() {
            budget.carry(held.width())?;
            let onward = match &tails[edge.to] {
                Tail::Quiet(later) => {
                    let mut spent = edge.pull(later);
                    if (doom.nodes[node] || !edge.returns) && matches!(edge.via, Via::Branch(..)) {
                        let mut sure = held.clone();
                        owned::limit(view, graph, doom, &ownership, edge, &mut sure);
                        let now = surplus(values, doom, node, &sure, &spent);
                        plan.on_edges.extend(each(id, &now));
                        spent = spent.combine(&now, |a, b| a + b);
                    }
                    let pins = on_edge(&view.spoilt, edge).next().is_some();
                    if pins { Tail::Busy } else { Tail::Quiet(spent) }
                }
                other => other.clone(),
            };
            tail = tail.or(onward);
        }
        tails[node] = tail.after(view, graph, node);
    }
    let fits = plan.size(graph) <= growth;
    if fits { Ok(Cleanup { ownership, ..plan }) } else { Err(Reason::TooManyCleanups) }
}

fn each<P: Copy>(place: P, counts: &Counts) -> impl Iterator<Item = (P, Val)> {
    counts.iter().flat_map(move |(value, count)| repeat_n((place, value), count as usize))
}

/// What is `held` at the end of `node` beyond what is `spent` later. A value that spends more than
/// it holds may be spending an alias's references.
fn surplus(values: &Values, doom: &Doom, node: Node, held: &Held, spent: &Counts) -> Counts {
    let overdrawn = spent.iter().filter(|&(value, count)| count > acquired(values, held, value));
    let doubtful: BTreeSet<Key> = overdrawn.flat_map(|(value, _)| values.keys(value)).collect();
    let mut surplus = held.counts.clone();
    surplus.update(|value, _| {
        let unsure = doom.is_unsure(values, node, value, !doubtful.is_empty())
            || values.keys(value).any(|key| doubtful.contains(&key));
        if unsure { 0 } else { (acquired(values, held, value) - spent.get(value)).max(0) }
    });
    surplus
}

impl Tail {
    fn or(self, other: Tail) -> Tail {
        match (self, other) {
            (Tail::Busy, _) | (_, Tail::Busy) => Tail::Busy,
            (Tail::Dead, only) | (only, Tail::Dead) => only,
            (Tail::Quiet(one), Tail::Quiet(other)) => Tail::Quiet(one.combine(&other, i32::max)),
        }
    }

    /// The tail that begins with the events of `node`, and goes on with this one.
    fn after(mut self, view: &Unwinding, graph: &Graph, node: Node) -> Tail {
        if view.function.blocks[graph.nodes[node].block].heap != Some(HeapUse::Never) {
            return Tail::Busy;
        }
        for event in graph.events(&view.function, node) {
            match (event.op, &mut self) {
                (Op::Incref(_) | Op::Release, _) => return Tail::Busy,
                (Op::Decref(value) | Op::Give(value) | Op::Return(value), Tail::Quiet(spent)) => {
                    spent.add(value, 1)
                }
                _ => {}
            }
        }
        self
    }
}

//! Settles the deficit that an edge's target does not take over: forgiven where the edge leaves
//! by an error, which would leak the reference anyway, and paid back by an incref elsewhere.

use super::owned::{acquired, held_after};
use crate::model::{Budget, Counts, Edge, Function, Graph, HeapUse, NULL, Node, Op, Plan, Val};

/// How many webs an error path may release before we stop following it.
const WEBS: usize = 32;

/// What happens between a point and the exit.
#[derive(Clone, Default)]
struct Rest {
    uses_heap: bool,
    /// The keys of the decrefs that run.
    released: Vec<Val>,
}

/// Fills in the plan's paybacks, and those of the `wanted` cleanups (sorted) that are safe.
/// Returns whether anything was forgiven.
pub fn settle(
    function: &Function,
    graph: &Graph,
    plan: &mut Plan,
    wanted: &[(Edge, Val)],
    budget: &Budget,
) -> Option<bool> {
    // `None` stands for a rest that is unknown, or in which a use may follow a release.
    let mut rests: Vec<Option<Rest>> = vec![None; graph.nodes.len()];
    let mut forgave = false;
    for &node in &graph.postorder {
        let deficits = plan.deficits_after(function, node, graph.nodes[node].events.clone());
        let fails = graph.leaving(node).any(|(_, edge)| edge.fails);
        let held = plan
            .ownership
            .as_ref()
            .filter(|_| fails)
            .map(|owned| held_after(function, graph, owned, node));
        let mut rest = function.blocks[graph.nodes[node].block].heap.map(|_| Rest::default());

        for (id, edge) in graph.leaving(node) {
            budget.carry(&deficits)?;
            let mut onward = rests[edge.to].clone();
            // Whether `count` references to `value` would leak from here, untouched.
            let leaks = |value: Val, count: i32| {
                edge.fails
                    && !function.values.web(value).escaped
                    && held
                        .as_ref()
                        .is_some_and(|held| acquired(&function.values, held, value) >= count)
                    && rests[edge.to].as_ref().is_some_and(|rest| {
                        !function.values.keys(value).any(|key| rest.released.contains(&key))
                    })
            };

            let mut cleaned = Counts::default();
            let here = wanted[wanted.partition_point(|each| each.0 < id)..]
                .iter()
                .take_while(|each| each.0 == id);
            for &(_, value) in here {
                if let Some(onward) = onward.as_mut().filter(|onward| !onward.uses_heap)
                    && leaks(value, deficits.get(value) + cleaned.get(value) + 1)
                {
                    cleaned.add(value, 1);
                    onward.released.push(function.values.web_id(value));
                    plan.cleanups.push((id, value));
                }
            }
            for (value, count) in deficits
                .combine(&edge.pull(&plan.deficits[edge.to]), |have, want| have - want)
                .iter()
            {
                if leaks(value, deficits.get(value)) {
                    forgave = true;
                } else {
                    plan.paybacks.extend((0..count).map(|_| (id, value)));
                    onward.iter_mut().for_each(|onward| onward.uses_heap = true);
                }
            }
            rest = rest.zip(onward).map(|(mut rest, onward)| {
                rest.uses_heap |= onward.uses_heap;
                rest.released.extend(onward.released);
                rest
            });
        }
        rests[node] = rest.and_then(|rest| precede(function, graph, plan, node, rest));
    }
    Some(forgave)
}

/// Puts the events of `node` before `rest`.
fn precede(
    function: &Function,
    graph: &Graph,
    plan: &Plan,
    node: Node,
    mut rest: Rest,
) -> Option<Rest> {
    let heap = function.blocks[graph.nodes[node].block].heap?;
    for event in &function.events[graph.nodes[node].events.clone()] {
        match event.op {
            Op::Release => return None,
            Op::Decref(value) if value != NULL && !plan.dropped[event.inst] => {
                if rest.uses_heap || matches!(heap, HeapUse::Until(last) if event.inst < last) {
                    return None;
                }
                rest.released.extend(function.values.keys(value));
            }
            _ => {}
        }
    }
    rest.uses_heap |= heap != HeapUse::Never;
    rest.released.sort_unstable();
    rest.released.dedup();
    (rest.released.len() <= WEBS).then_some(rest)
}

//! Settles the deficit that an edge's target does not take over: forgiven where the edge leaves
//! by an error, which would leak the reference anyway, and paid back by an incref elsewhere.

use super::owned::{acquired, due_after, held_after, may_repay_debt};
use crate::counts::model::{Function, Graph, HeapUse, Held, Key, Op, Pruning};
use crate::model::{Budget, Counts, Edge, NULL, Node, OverBudget, Val};

/// How many keys an error path may release before we stop following it.
const MOST_KEYS: usize = 32;

/// What goes on the edges.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Settlement {
    pub paybacks: Vec<(Edge, Val)>,
    pub cleanups: Vec<(Edge, Val)>,
    /// Some deficit is not paid back.
    pub forgives: bool,
}

/// What happens between a point and the exit, when the heap is never used there after a release.
#[derive(Clone, Default)]
struct Ending {
    uses_heap: bool,
    /// The keys of the decrefs that run, and the webs that are stored.
    released: Vec<Key>,
}

/// The state at the end of a node.
struct Departure {
    deficits: Counts,
    /// Known only where an edge fails, and the plan has the evidence.
    held: Option<Held>,
    /// There, what the normal paths still give up, unless a debt makes that doubtful.
    due: Counts,
}

struct Settler<'a> {
    function: &'a Function,
    graph: &'a Graph,
    plan: &'a Pruning,
    /// By `Node`: its ending, if it is known to have one.
    endings: Vec<Option<Ending>>,
    found: Settlement,
}

/// Finds the paybacks that `plan` needs, and those of the `wanted` cleanups (sorted) that are safe.
pub fn settle(
    function: &Function,
    graph: &Graph,
    plan: &Pruning,
    wanted: &[(Edge, Val)],
    budget: &Budget,
) -> Result<Settlement, OverBudget> {
    let endings = vec![None; graph.nodes.len()];
    let mut settler = Settler { function, graph, plan, endings, found: Settlement::default() };
    for &node in &graph.postorder {
        let departure = settler.departure(node);
        let mut ending = function.blocks[graph.nodes[node].block].heap.map(|_| Ending::default());
        for (id, edge) in graph.leaving(node) {
            budget.carry(departure.deficits.len())?;
            let mut onward = settler.endings[edge.to].clone();
            if let Some(onward) = onward.as_mut().filter(|onward| !onward.uses_heap) {
                settler.clean_up(id, &departure, wanted, onward);
            }
            let paid = settler.pay_back(id, &departure);
            ending = ending.zip(onward).map(|(mut ending, onward)| {
                ending.uses_heap |= onward.uses_heap || paid > 0;
                ending.released.extend(onward.released);
                ending
            });
        }
        settler.endings[node] = ending.and_then(|ending| settler.precede(node, ending));
    }
    Ok(settler.found)
}

impl Settler<'_> {
    fn departure(&self, node: Node) -> Departure {
        let Settler { function, graph, plan, .. } = *self;
        let dropped = graph.events(function, node).iter().filter(|event| plan.dropped[event.inst]);
        let steps = dropped.filter_map(|event| match event.op {
            Op::Incref(value) => Some((value, 1)),
            Op::Decref(value) => Some((value, -1)),
            _ => None,
        });
        let fails = graph.leaving(node).any(|(_, edge)| edge.fails);
        let ownership = plan.ownership.as_ref().filter(|_| fails);
        let held = ownership.map(|ownership| held_after(function, graph, ownership, node));
        let settled = ownership
            .zip(held.as_ref())
            .filter(|&(ownership, held)| !may_repay_debt(&function.values, ownership, held));
        Departure {
            due: settled.map(|it| due_after(graph, &it.0.backward, node)).unwrap_or_default(),
            deficits: plan.deficits[node].iter().chain(steps).collect(),
            held,
        }
    }

    /// Whether `count` references to `value` would leak from this edge on, untouched.
    fn leaks(&self, id: Edge, departure: &Departure, value: Val, count: i32) -> bool {
        let (edge, values) = (&self.graph.edges[id], &self.function.values);
        edge.fails
            && departure.held.as_ref().is_some_and(|held| acquired(values, held, value) >= count)
            && self.endings[edge.to].as_ref().is_some_and(|ending| {
                let witnessed = !values.web(value).copied
                    && !ending.uses_heap
                    && departure.due.get(value) >= count;
                (witnessed || !values.web(value).escaped)
                    && !values.keys(value).any(|key| ending.released.contains(&key))
            })
    }

    /// Takes the cleanups that are wanted on this edge and release a leak, and adds them to `onward`.
    fn clean_up(
        &mut self,
        id: Edge,
        departure: &Departure,
        wanted: &[(Edge, Val)],
        onward: &mut Ending,
    ) {
        let mut cleaned = Counts::default();
        let here = &wanted[wanted.partition_point(|each| each.0 < id)..];
        for &(_, value) in here.iter().take_while(|each| each.0 == id) {
            let given_up = departure.deficits.get(value) + cleaned.get(value);
            if self.leaks(id, departure, value, given_up + 1) {
                cleaned.add(value, 1);
                onward.released.push(Key::Web(self.function.values.web_id(value)));
                self.found.cleanups.push((id, value));
            }
        }
    }

    /// Forgives or pays back what the target does not take. Returns for how many values it pays.
    fn pay_back(&mut self, id: Edge, departure: &Departure) -> usize {
        let edge = &self.graph.edges[id];
        let taken = edge.pull(&self.plan.deficits[edge.to]);
        let mut paid = 0;
        for (value, count) in departure.deficits.combine(&taken, |have, want| have - want).iter() {
            if self.leaks(id, departure, value, departure.deficits.get(value)) {
                self.found.forgives = true;
            } else {
                self.found.paybacks.extend((0..count).map(|_| (id, value)));
                paid += 1;
            }
        }
        paid
    }

    /// Puts the events of `node` before `ending`, if the whole is still one that we can follow.
    fn precede(&self, node: Node, mut ending: Ending) -> Option<Ending> {
        let Settler { function, graph, plan, .. } = *self;
        let heap = function.blocks[graph.nodes[node].block].heap?;
        for event in graph.events(function, node) {
            match event.op {
                Op::Release => return None,
                Op::Give(value) if value != NULL => {
                    ending.released.push(Key::Web(function.values.web_id(value)))
                }
                Op::Decref(value) if value != NULL && !plan.dropped[event.inst] => {
                    if ending.uses_heap || matches!(heap, HeapUse::Until(last) if event.inst < last)
                    {
                        return None;
                    }
                    ending.released.extend(function.values.keys(value));
                }
                _ => {}
            }
        }
        ending.uses_heap |= heap != HeapUse::Never;
        ending.released.sort_unstable();
        ending.released.dedup();
        (ending.released.len() <= MOST_KEYS).then_some(ending)
    }
}

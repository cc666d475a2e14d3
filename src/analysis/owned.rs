//! How many references to each value the function is sure to hold.
//!
//! It is the smaller of two counts: what the function has acquired and not given up, and what it
//! is still going to give up. The first misses a reference that is taken silently; the second
//! trusts a way on that may not be feasible.

use super::sites::Sites;
use super::solve;
use crate::model::{
    Budget, Counts, EdgeFacts, Function, Graph, Id, NULL, Node, Op, Origin, Ownership, Val, Values,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many phis and selects may lie between a value and its anchors.
const ANCHOR_REACH: usize = 16;

pub fn analyse(function: &Function, graph: &Graph, budget: &Budget) -> Option<Ownership> {
    let backward = backward(function, graph, budget)?;
    let forward = forward(function, graph, &backward, budget)?;
    let anchors = anchors(&function.values, graph, &forward);
    let repaying = repaying(function, graph, &backward)?;
    Some(Ownership { forward, backward, anchors, repaying })
}

fn repaying(function: &Function, graph: &Graph, backward: &[Counts]) -> Option<FxHashSet<Val>> {
    let mut webs = FxHashSet::default();
    for &node in &graph.postorder {
        let events = &function.events[graph.nodes[node].events.clone()];
        if function.blocks[graph.nodes[node].block].heap.is_some()
            || !events.iter().any(|event| event.is_incref())
        {
            continue;
        }
        let mut owed = owed_after(graph, node, |next| backward.get(next.index()))?;
        for event in events.iter().rev() {
            if let Op::Incref(value) = event.op
                && owed.get(value) == 0
            {
                webs.insert(function.values.web_id(value));
            }
            step_back(event.op, &mut owed);
        }
    }
    Some(webs)
}

fn step_back(op: Op, owed: &mut Counts) {
    match op {
        Op::Decref(value) | Op::Return(value) => owed.bump(value, 1),
        Op::Incref(value) => owed.bump(value, -1),
        Op::Define(value) => owed.set(value, 0),
        _ => {}
    }
}

/// The backward count at the end of `node`, or `None` while no successor has one.
fn owed_after<'a>(
    graph: &Graph,
    node: Node,
    on_entry: impl Fn(Node) -> Option<&'a Counts>,
) -> Option<Counts> {
    let mut onward = graph.leaving(node).filter(|(_, edge)| edge.returns).peekable();
    if onward.peek().is_none() {
        return Some(Counts::default());
    }
    let mut least = onward
        .filter_map(|(_, edge)| Some(edge.pull(on_entry(edge.to)?)))
        .reduce(|a, b| a.combine(&b, i32::min))?;
    least.update(|_, count| count.min(Counts::CAP));
    Some(least)
}

fn backward(function: &Function, graph: &Graph, budget: &Budget) -> Option<Vec<Counts>> {
    let mut entry: Vec<Option<Counts>> = vec![None; graph.nodes.len()];
    solve(graph, graph.postorder.iter(), budget, |node, pending| {
        let Some(mut owed) = owed_after(graph, node, |next| entry[next].as_ref()) else {
            return Some(());
        };
        budget.carry(&owed)?;
        for event in function.events[graph.nodes[node].events.clone()].iter().rev() {
            step_back(event.op, &mut owed);
            budget.carry(&owed)?;
        }
        if entry[node].as_ref() != Some(&owed) {
            entry[node] = Some(owed);
            pending.mark_all(&graph.predecessors, node);
        }
        Some(())
    })?;
    Some(entry.into_iter().map(Option::unwrap_or_default).collect())
}

/// Advances the forward count. A count that has reached minus the cap never recovers.
pub fn step(values: &Values, op: Op, held: &mut Counts) {
    match op {
        Op::Incref(value) if held.get(value) > -Counts::CAP => {
            held.set(value, (held.get(value) + 1).min(Counts::CAP))
        }
        Op::Decref(value) | Op::Give(value) | Op::Return(value) if value != NULL => {
            let payer = if held.get(value) > 0 { value } else { values.web_id(value) };
            held.set(payer, (held.get(payer) - 1).max(-Counts::CAP));
        }
        Op::Define(value) => {
            held.set(value, matches!(values.origin(value), Origin::Fresh | Origin::Result).into())
        }
        _ => {}
    }
}

/// The forward count of `value`, less what its web gave up without having it.
pub fn acquired(values: &Values, held: &Counts, value: Val) -> i32 {
    match values.web_id(value) {
        _ if values.web(value).opaque => -Counts::CAP,
        web if web == value => held.get(value),
        web if held.get(web) <= -Counts::CAP => -Counts::CAP,
        web => held.get(value) + held.get(web),
    }
}

/// Carries the forward count over an edge. Each phi takes what it is going to give up.
fn hand_over(edge: &EdgeFacts, mut held: Counts, owed: &Counts) -> Counts {
    let taken: Vec<_> = (edge.moves.iter())
        .map(|each| {
            let available = if each.from == NULL { Counts::CAP } else { held.get(each.from) };
            let count = available.min(owed.get(each.to));
            held.add(each.from, -count);
            (each.to, count)
        })
        .collect();
    for (value, count) in taken {
        held.set(value, count);
    }
    held
}

fn forward(
    function: &Function,
    graph: &Graph,
    backward: &[Counts],
    budget: &Budget,
) -> Option<Vec<Counts>> {
    let mut entry: Vec<Option<Counts>> = vec![None; graph.nodes.len()];
    entry[0] = Some(Counts::default());
    solve(graph, graph.postorder.iter().rev(), budget, |node, pending| {
        let mut held = entry[node].clone()?;
        for event in &function.events[graph.nodes[node].events.clone()] {
            step(&function.values, event.op, &mut held);
            budget.carry(&held)?;
        }
        for (_, edge) in graph.leaving(node) {
            budget.carry(&held)?;
            budget.spend(edge.moves.len())?;
            let mut arriving = hand_over(edge, held.clone(), &backward[edge.to]);
            if let Some(known) = &entry[edge.to] {
                arriving = arriving.combine(known, i32::min);
            }
            if entry[edge.to].as_ref() != Some(&arriving) {
                entry[edge.to] = Some(arriving);
                pending.mark(edge.to);
            }
        }
        Some(())
    })?;
    Some(entry.into_iter().map(Option::unwrap_or_default).collect())
}

/// The forward count at the end of `node`.
pub fn held_after(function: &Function, graph: &Graph, ownership: &Ownership, node: Node) -> Counts {
    let mut held = ownership.forward[node].clone();
    for event in &function.events[graph.nodes[node].events.clone()] {
        step(&function.values, event.op, &mut held);
    }
    held
}

/// Finds the phis and selects that are always one of a few older values, or null.
///
/// A value with a forward count on entry to a node is defined on every path to it. So it cannot be
/// defined again while a phi of that node still names its former self.
fn anchors(values: &Values, graph: &Graph, forward: &[Counts]) -> FxHashMap<Val, Vec<Val>> {
    let mut merges: FxHashMap<Val, (Node, Vec<Val>)> = FxHashMap::default();
    for edge in graph.edges.iter().filter(|edge| graph.reachable[edge.from]) {
        for each in &edge.moves {
            let (_, operands) = merges.entry(each.to).or_insert((edge.to, Vec::new()));
            if each.from != NULL && operands.len() <= ANCHOR_REACH && !operands.contains(&each.from)
            {
                operands.push(each.from);
            }
        }
    }
    let older = |value, node: Node| {
        values.origin(value) == Origin::Lent
            || forward[node].get(value) > 0
                && merges.get(&value).is_none_or(|merge| merge.0 != node)
    };
    let search = |start: Val| {
        let (mut passed, mut found) = (vec![start], Vec::new());
        for at in 0.. {
            let Some(merge) = passed.get(at) else { break };
            for &operand in &merges.get(merge)?.1 {
                let list = if older(operand, merges[&start].0) { &mut found } else { &mut passed };
                if !list.contains(&operand) {
                    list.push(operand);
                }
            }
            if passed.len() + found.len() > ANCHOR_REACH {
                return None;
            }
        }
        let sound =
            passed.iter().all(|merge| found.iter().all(|&anchor| older(anchor, merges[merge].0)));
        sound.then_some((start, found))
    };
    merges.keys().filter_map(|&merge| search(merge)).collect()
}

/// What the function holds at one site.
pub struct Holdings<'a> {
    values: &'a Values,
    ownership: &'a Ownership,
    forward: &'a Counts,
    owned: Counts,
}

impl Holdings<'_> {
    fn is_lent(&self, value: Val) -> bool {
        let web = self.values.web(value);
        self.values.origin(value) == Origin::Lent
            && acquired(self.values, self.forward, value) >= 0
            && (web.counted || !web.escaped)
    }

    /// Whether something other than its own references keeps `value` alive.
    fn is_anchored(&self, value: Val) -> bool {
        let holds = |&anchor: &Val| self.owned.get(anchor) > 0 || self.is_lent(anchor);
        self.is_lent(value)
            || self.ownership.anchors.get(&value).is_some_and(|anchors| anchors.iter().all(holds))
    }

    /// Whether `value` is sure to outlive the release.
    pub fn holds(&self, value: Val) -> bool {
        value == NULL
            || self.owned.get(value) > 0
            || self.is_anchored(value) && acquired(self.values, self.forward, value) >= 0
    }
}

/// Calls `visit` for each reachable site at which anything may be held.
pub fn visit_sites(
    function: &Function,
    graph: &Graph,
    ownership: &Ownership,
    sites: &Sites,
    budget: &Budget,
    mut visit: impl FnMut(usize, &Holdings),
) -> Option<()> {
    let values = &function.values;
    for &node in &graph.postorder {
        let events = graph.nodes[node].events.clone();
        if sites.within(events.clone()).is_empty() {
            continue;
        }
        let mut owed = owed_after(graph, node, |next| ownership.backward.get(next.index()))?;
        let mut owed_at_sites = Vec::new();
        for at in events.clone().rev() {
            if sites.ending_at(at).is_some() {
                budget.spend(owed.len())?;
                owed_at_sites.push(owed.clone());
            }
            step_back(function.events[at].op, &mut owed);
        }
        let mut forward = ownership.forward[node].clone();
        for at in events {
            step(values, function.events[at].op, &mut forward);
            if let Some(site) = sites.ending_at(at) {
                let mut owned = owed_at_sites.pop()?;
                owned.update(|value, owed| owed.min(acquired(values, &forward, value)).max(0));
                let by_web: Counts =
                    forward.iter().map(|(value, count)| (values.web_id(value), count)).collect();
                // A debt at the cap stands for any larger one.
                let unbounded = forward.iter().filter(|&(_, count)| count <= -Counts::CAP);
                let mut in_debt = by_web.iter().filter(|&(_, count)| count < 0).chain(unbounded);
                if !in_debt.any(|(web, _)| ownership.repaying.contains(&web)) {
                    visit(site, &Holdings { values, ownership, forward: &forward, owned });
                }
            }
        }
    }
    Some(())
}

/// For each site, the largest deficit that each value may have there.
pub fn allowances(
    function: &Function,
    graph: &Graph,
    ownership: &Ownership,
    sites: &Sites,
    budget: &Budget,
) -> Option<Vec<Counts>> {
    let mut allowed = vec![Counts::default(); sites.spans.len()];
    visit_sites(function, graph, ownership, sites, budget, |site, holdings| {
        allowed[site] = holdings.owned.clone();
        allowed[site]
            .update(|value, count| if holdings.is_anchored(value) { count } else { count - 1 });
    })?;
    Some(allowed)
}

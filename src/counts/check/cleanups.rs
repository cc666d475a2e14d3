//! Rule 9: an error releases only what the function owns.
//!
//! A decref may be added where no run returns normally any more, and nothing later uses the heap.
//! With all that is given up later, it must not exceed what the function owns. On the edge where a
//! path becomes doomed that is the smaller of the two counts; from there on it is carried forward.
//! A web that is increfed after that edge owns nothing if that may only make up for a loss. Nor
//! does one whose memory may have been exposed by then.

use super::claims::{self, Owned};
use super::tally::{Inserted, Tally};
use crate::counts::model::cleanup::on_edge;
use crate::counts::model::{Cleanup, Doom, Graph, HeapUse, Op, Unwinding, Values, Via};
use crate::model::{Id, Node, Refusal, Val, Verdict, require};
use std::collections::{BTreeMap, BTreeSet};

/// Returns how many refops the plan adds.
pub fn check(view: &Unwinding, plan: &Cleanup) -> Verdict<usize> {
    let (function, graph) = (&view.function, &Graph::new(&view.function));
    let (doom, claims) = (&view.doom(graph), &plan.ownership);
    let (doomed, values) = (&doom.nodes, &function.values);
    claims::check_start(values, graph, claims)?;
    let on_edges = Inserted::new(function, graph, &plan.on_edges)?;
    let pins = Inserted::new(function, graph, &plan.pins)?;
    for &(edge, value) in &plan.pins {
        let spoilt = on_edge(&view.spoilt, &graph.edges[edge]).any(|each| each == value);
        require(spoilt, Refusal::PinsSoundObject { value, edge })?;
    }
    for &(edge, value) in &plan.on_edges {
        let facts = &graph.edges[edge];
        let is_branch = matches!(facts.via, Via::Branch(..)) && graph.reachable[facts.from];
        require(is_branch, Refusal::CannotInsert { value, edge })?;
        let fails = doomed[facts.from] || !facts.returns;
        require(fails, Refusal::GivenUpOnNormalEdge { value, edge })?;
    }
    let mut at_exits = BTreeMap::<Node, Tally>::new();
    for &(node, value) in &plan.at_exits {
        let exists = node.index() < doomed.len() && graph.reachable[node] && function.can_insert;
        let fails = exists && doomed[node] && view.returns_from(graph, node);
        require(fails, Refusal::NoErrorExit { value, node })?;
        at_exits.entry(node).or_default().add(value, 1);
    }

    // By `Node`: the most that is given up from there on, if the heap is not used.
    let mut tails: Vec<Option<Tally>> = vec![None; graph.nodes.len()];
    for &node in &graph.postorder {
        let mut owned = Owned::on_entry(function, graph, Some(claims), node)?;
        graph.events(function, node).iter().for_each(|event| owned.pass(event.op));
        let unsettled = !doomed[node] && owned.may_repay_debt();
        // The most that a second witness allows.
        let witnessed = |value: Val| match doomed[node] {
            _ if view.must_leak(graph, node, value) => 0,
            true if doom.is_unsure(values, node, value, owned.has_debt()) => 0,
            true => i32::MAX,
            false if unsettled => 0,
            false => owned.due(value),
        };
        let sure = |value: Val| owned.acquired(value).min(witnessed(value));
        let last = at_exits.remove(&node).unwrap_or_default();
        check_owned(values, doom, node, last.iter(), &last, sure)?;
        let mut tail = Some(last);
        for (id, edge) in graph.leaving(node) {
            owned.check_edge(id, edge)?;
            if doomed[edge.to] {
                for (value, count) in Tally::before(edge, &claims.forward[edge.to].counts).iter() {
                    let refusal = Refusal::CarriesUnwitnessed { value, edge: id };
                    require(count <= witnessed(value), refusal)?;
                }
            }
            let mut spent = tails[edge.to].as_ref().map(|later| later.pulled(edge));
            for (value, count) in on_edges.on(id) {
                let refusal = Refusal::HeapUsedAfterCleanup { value, edge: id };
                spent.as_mut().ok_or(refusal)?.add(value, count);
            }
            if let Some(spent) = &spent {
                check_owned(values, doom, node, on_edges.on(id), spent, sure)?;
            }
            let spent = spent.filter(|_| pins.on(id).next().is_none());
            tail = tail.zip(spent).map(|(tail, spent)| tail.raised_to(&spent));
        }
        tails[node] = tail.and_then(|tail| precede(view, graph, node, tail));
    }
    Ok(plan.size(graph))
}

/// `spent` is all that is given up from the end of `node` on, the `released` values included.
fn check_owned(
    values: &Values,
    doom: &Doom,
    node: Node,
    mut released: impl Iterator<Item = (Val, i32)>,
    spent: &Tally,
    sure: impl Fn(Val) -> i32,
) -> Verdict {
    let overdrawn = spent.iter().filter(|&(value, count)| count > sure(value));
    let doubtful: BTreeSet<_> = overdrawn.flat_map(|(value, _)| values.keys(value)).collect();
    released.try_for_each(|(value, _)| {
        let is_own = values.keys(value).all(|key| !doubtful.contains(&key))
            && !doom.is_unsure(values, node, value, !doubtful.is_empty());
        require(is_own, Refusal::ReleasesMoreThanOwned { value, node })
    })
}

/// Puts the events of `node` before `tail`, unless they may use the heap.
fn precede(view: &Unwinding, graph: &Graph, node: Node, mut tail: Tally) -> Option<Tally> {
    view.function.blocks[graph.nodes[node].block].heap.filter(|&heap| heap == HeapUse::Never)?;
    for event in graph.events(&view.function, node) {
        match event.op {
            Op::Incref(_) | Op::Release => return None,
            Op::Decref(value) | Op::Give(value) | Op::Return(value) => tail.add(value, 1),
            Op::Define(_) | Op::Select(_) | Op::Barrier => {}
        }
    }
    Some(tail)
}

//! Rule 6: two halves make the whole.
//!
//! On every path, the two phis of a join are its value and null, in some order. That holds if each
//! edge into the join brings such a pair for what the value is called there: the value and null
//! themselves, or the phis of a join that lies straight above. A split decref takes its pair from
//! a join straight above it too.

use crate::counts::model::{Function, Graph, Halves, Join, Op, Side};
use crate::model::{Id, NULL, Node, Refusal, Table, Val, Verdict, require};
use std::collections::BTreeMap;

struct Checker<'a> {
    function: &'a Function,
    graph: Graph,
    halves: &'a Halves,
    /// For each node, the edges into it that can be taken, by their index.
    entering: Table<Node, Vec<usize>>,
}

pub fn check(function: &Function, halves: &Halves) -> Verdict {
    let (graph, mut entering) = (Graph::new(function), Table::<Node, Vec<usize>>::new());
    for (at, edge) in graph.edges.iter().enumerate().filter(|(_, edge)| graph.reachable[edge.from])
    {
        entering[edge.to].push(at);
    }
    let checker = Checker { function, graph, halves, entering };
    halves.joins.iter().flatten().try_for_each(|join| checker.check_join(join))?;
    checker.check_decrefs()
}

impl Checker<'_> {
    fn check_join(&self, join: &Join) -> Verdict {
        let (graph, to, value) = (&self.graph, join.block, join.value);
        let mut inputs = BTreeMap::new();
        for &(from, brought, side) in &join.inputs {
            let is_only = inputs.insert(from, (brought, side)).is_none();
            require(is_only, Refusal::HalvesDifferAtJoin { value, from, to })?;
        }
        for edge in self.entering[graph.first[to]].iter().map(|&at| &graph.edges[at]) {
            let source = &graph.nodes[edge.from];
            let from = source.block;
            let &(brought, side) =
                inputs.get(&from).ok_or(Refusal::JoinLacksInput { value, from, to })?;
            let whole = brought == edge.source_of(value)
                && self.is_whole(side, edge.from, source.events.end, brought);
            require(whole, Refusal::HalvesDifferAtJoin { value, from, to })?;
        }
        Ok(())
    }

    fn check_decrefs(&self) -> Verdict {
        let mut whole = BTreeMap::new();
        for &node in &self.graph.postorder {
            for event in self.graph.events(self.function, node) {
                if let Op::Decref(value) = event.op {
                    whole.insert(event.inst, (node, value));
                }
            }
        }
        for &(event, join) in &self.halves.decrefs {
            let (node, value) = whole.remove(&event).ok_or(Refusal::SplitsNoDecref { event })?;
            let same = self.is_whole(Side::Join(join), node, event.index(), value);
            require(same, Refusal::HalvesDifferAtDecref { value, event })?;
        }
        Ok(())
    }

    /// Whether `side` gives `value` and null, in `node` just before position `end`.
    fn is_whole(&self, side: Side, node: Node, end: usize, value: Val) -> bool {
        let mut above = self.names_above(node, end, value);
        match side {
            Side::Increfed | Side::Other => true,
            Side::Null => value == NULL || above.any(|(_, name)| name == NULL),
            Side::Join(at) => match self.halves.joins.get(at) {
                // No edge enters the first block, so a phi there would have no value.
                Some(Some(join)) if join.block.index() != 0 => {
                    above.any(|named| named == (self.graph.first[join.block], join.value))
                }
                _ => false,
            },
        }
    }

    /// What `value` is called on entry to `node`, and to each node above it that every path comes
    /// straight from, up to its definition.
    fn names_above(&self, node: Node, end: usize, value: Val) -> impl Iterator<Item = (Node, Val)> {
        let graph = &self.graph;
        let on_entry = move |node: Node, end: usize, value: Val| {
            let events = &self.function.events[graph.nodes[node].events.start..end];
            events.iter().all(|event| event.op != Op::Define(value)).then_some((node, value))
        };
        std::iter::successors(on_entry(node, end, value), move |&(node, value)| {
            let mut sources = (self.entering[node].iter().map(|&at| &graph.edges[at]))
                .map(|edge| (edge.from, edge.source_of(value)));
            let (from, name) = sources.next().filter(|_| node != Node(0))?;
            let agree = sources.all(|other| other == (from, name));
            on_entry(from, graph.nodes[from].events.end, name).filter(|_| agree)
        })
    }
}

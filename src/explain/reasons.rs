//! Why a refop stays: what lies between it and its partner, or that it has none.
//!
//! It follows the value forwards from an incref, or backwards from a decref, skipping the pairs
//! nested on the way. The planners do not use it.

use crate::model::{Function, Graph, NULL, Node, Op, Origin, Val};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

/// How many nodes and events one search may pass.
const STEPS: usize = 20_000;
const DEEPEST_NESTING: u32 = 4;

/// Of several that apply, the first is given.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Released,
    Returned,
    Given,
    Defined(Origin),
    Inherited,
    Partial,
    TooFar,
    Unmatched,
    Null,
}

/// A reason, and the position of the event to blame.
pub type Finding = (Reason, Option<usize>);

pub struct Reasons<'a> {
    function: &'a Function,
    graph: &'a Graph,
}

#[derive(Clone, Copy)]
struct Path {
    node: Node,
    value: Val,
    /// How many other refops like the first are open.
    nesting: u32,
    /// The first event passed that may free the value.
    threat: Option<usize>,
}

impl<'a> Reasons<'a> {
    pub fn new(function: &'a Function, graph: &'a Graph) -> Self {
        Reasons { function, graph }
    }

    /// `None` if the event is no refop.
    pub fn of(&self, node: Node, at: usize) -> Option<Finding> {
        let (value, forwards) = match self.function.events[at].op {
            Op::Incref(NULL) | Op::Decref(NULL) => return Some((Reason::Null, None)),
            Op::Incref(value) => (value, true),
            Op::Decref(value) => (value, false),
            _ => return None,
        };
        let events = self.graph.nodes[node].events.clone();
        // Numba stores before it increfs.
        let before =
            (events.start..at).rev().map_while(|at| (!self.is_refop_of(at, value)).then_some(at));
        if forwards
            && let Some(stored) =
                before.take(16).find_map(|at| self.handed_on(at, |each| each == value))
        {
            return Some(stored);
        }
        let start = Path { node, value, nesting: 0, threat: None };
        let found = self.search(
            start,
            if forwards { at + 1..events.end } else { events.start..at },
            forwards,
        );
        let web = |each| self.function.values.web_id(each) == self.function.values.web_id(value);
        let elsewhere =
            || (0..self.function.events.len()).take(STEPS).find_map(|at| self.handed_on(at, web));
        Some(found.or_else(elsewhere).unwrap_or((Reason::Unmatched, None)))
    }

    fn is_refop_of(&self, at: usize, value: Val) -> bool {
        [Op::Incref(value), Op::Decref(value)].contains(&self.function.events[at].op)
    }

    fn handed_on(&self, at: usize, is_ours: impl Fn(Val) -> bool) -> Option<Finding> {
        match self.function.events[at].op {
            Op::Return(value) if is_ours(value) => Some((Reason::Returned, Some(at))),
            Op::Give(value) if is_ours(value) => Some((Reason::Given, Some(at))),
            _ => None,
        }
    }

    fn search(
        &self,
        start: Path,
        events: std::ops::Range<usize>,
        forwards: bool,
    ) -> Option<Finding> {
        let (mut queue, mut seen) = (VecDeque::from([(start, events)]), FxHashSet::default());
        let (mut findings, mut steps) = (Vec::new(), 0);
        while let Some((mut path, mut events)) = queue.pop_front() {
            steps += 1 + events.len();
            if steps > STEPS {
                findings.push((Reason::TooFar, None));
                break;
            }
            let mut order =
                std::iter::from_fn(|| if forwards { events.next() } else { events.next_back() });
            if !order.all(|at| self.pass(&mut path, at, forwards, &mut findings)) {
                continue;
            }
            if !forwards && path.node == Node(0) {
                findings.push((Reason::Inherited, None));
            }
            for (node, value) in self.neighbours(path, forwards) {
                if value != NULL && seen.insert((node, value, path.nesting, path.threat.is_some()))
                {
                    queue.push_back((
                        Path { node, value, ..path },
                        self.graph.nodes[node].events.clone(),
                    ));
                }
            }
        }
        findings.into_iter().min_by_key(|finding| finding.0)
    }

    /// Takes `path` past one event, and returns whether it goes on.
    fn pass(
        &self,
        path: &mut Path,
        at: usize,
        forwards: bool,
        findings: &mut Vec<Finding>,
    ) -> bool {
        let (event, values) = (self.function.events[at], &self.function.values);
        if self.is_refop_of(at, path.value) {
            if event.is_incref() == forwards {
                path.nesting += 1;
            } else if path.nesting > 0 {
                path.nesting -= 1;
            } else {
                findings.push(path.threat.map_or((Reason::Partial, Some(at)), |threat| {
                    (Reason::Released, Some(threat))
                }));
                return false;
            }
            return path.nesting <= DEEPEST_NESTING;
        }
        findings.extend(self.handed_on(at, |each| forwards && each == path.value));
        match event.op {
            Op::Define(value) if value == path.value => {
                findings
                    .extend((!forwards).then(|| (Reason::Defined(values.origin(value)), Some(at))));
                return false;
            }
            // A call is the likelier cause, and the one that a user can act on.
            Op::Release
                if path.threat.is_none_or(|known| self.function.events[known].is_decref()) =>
            {
                path.threat = Some(at)
            }
            Op::Decref(other) if values.may_lower(other, path.value) => {
                _ = path.threat.get_or_insert(at)
            }
            _ => {}
        }
        true
    }

    /// The next nodes, each with a name that the value has there.
    fn neighbours(&self, path: Path, forwards: bool) -> Vec<(Node, Val)> {
        let mut next = Vec::new();
        if forwards {
            for (_, edge) in self.graph.leaving(path.node) {
                next.extend(
                    edge.moves
                        .iter()
                        .filter(|each| each.from == path.value)
                        .map(|each| (edge.to, each.to)),
                );
                next.extend(
                    (edge.source_of(path.value) == path.value).then_some((edge.to, path.value)),
                );
            }
        } else {
            for &source in self.graph.predecessors.of(path.node) {
                let edges = self
                    .graph
                    .leaving(source)
                    .filter(|(_, edge)| edge.to == path.node && self.graph.reachable[source]);
                next.extend(edges.map(|(_, edge)| (source, edge.source_of(path.value))));
            }
        }
        next
    }
}

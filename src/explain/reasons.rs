//! Why a refop stays: what lies between it and its partner, or that it has none.
//!
//! It follows the value forwards from an incref, or backwards from a decref, skipping the pairs
//! nested on the way. A site is in the way only if the flow pass's own allowances say so.

use crate::counts::analysis::owned;
use crate::counts::analysis::sites::Sites;
use crate::counts::model::{Function, Graph, Op, Origin};
use crate::model::{Counts, NULL, Node, Val, WebId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::ops::{Range, RangeInclusive};

/// How many nodes and events one search may pass.
const STEPS: RangeInclusive<usize> = 200..=20_000;
/// Within that range, a function's searches share this many.
const SHARED_STEPS: usize = 500_000;
const DEEPEST_NESTING: u32 = 4;
/// How many events before an incref its store may stand.
const STORE_DISTANCE: usize = 16;

/// Of several that apply, the first is given.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    Released,
    Returned,
    Given,
    /// The decref ends an object that the function allocates.
    Made,
    /// The decref ends a reference that came from a call or from memory.
    Obtained,
    Inherited,
    Partial,
    TooFar,
    Unmatched,
    Null,
}

/// An obstacle, and the position of the event to blame.
pub type Finding = (Obstacle, Option<usize>);

pub struct Reasons<'a> {
    function: &'a Function,
    graph: &'a Graph,
    sites: Sites,
    /// The deficits that the flow pass allows at each site, if it can work them out.
    allowed: Option<Vec<Counts>>,
    /// The first place at which each web is returned or given away.
    handed: FxHashMap<WebId, Finding>,
    steps: usize,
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

/// The search from one refop.
struct Search {
    forwards: bool,
    findings: Vec<Finding>,
    steps_left: usize,
}

impl Search {
    /// Returns whether there were that many left.
    fn spend(&mut self, steps: usize) -> bool {
        self.steps_left = self.steps_left.saturating_sub(steps);
        self.steps_left > 0
    }
}

impl<'a> Reasons<'a> {
    pub fn new(function: &'a Function, graph: &'a Graph) -> Self {
        let (sites, budget) =
            (Sites::new(function), function.budget(&crate::model::Work::unlimited()));
        let allowed = owned::analyse(function, graph, &budget)
            .and_then(|ownership| owned::allowances(function, graph, &ownership, &sites, &budget));
        let mut handed = FxHashMap::default();
        for (value, finding) in (0..function.events.len()).filter_map(|at| handed_on(function, at))
        {
            handed.entry(function.values.web_id(value)).or_insert(finding);
        }
        let refops = function.events.iter().filter(|it| it.is_incref() || it.is_decref()).count();
        let steps = (SHARED_STEPS / refops.max(1)).clamp(*STEPS.start(), *STEPS.end());
        Reasons { function, graph, sites, allowed: allowed.ok(), handed, steps }
    }

    /// `None` if the event is no refop.
    pub fn of(&self, node: Node, at: usize) -> Option<Finding> {
        let (value, forwards) = match self.function.events[at].op {
            Op::Incref(NULL) | Op::Decref(NULL) => return Some((Obstacle::Null, None)),
            Op::Incref(value) => (value, true),
            Op::Decref(value) => (value, false),
            _ => return None,
        };
        let events = self.graph.nodes[node].events.clone();
        // Numba stores before it increfs.
        let before = (events.start..at).rev().take_while(|&at| !self.is_refop_of(at, value));
        let stored = before.take(STORE_DISTANCE).find_map(|at| self.hands_on(at, value));
        let start = Path { node, value, nesting: 0, threat: None };
        let rest = if forwards { at + 1..events.end } else { events.start..at };
        let found = (stored.filter(|_| forwards))
            .or_else(|| self.search(start, rest, forwards))
            .or_else(|| self.handed.get(&self.function.values.web_id(value)).copied());
        Some(found.unwrap_or((Obstacle::Unmatched, None)))
    }

    fn is_refop_of(&self, at: usize, value: Val) -> bool {
        [Op::Incref(value), Op::Decref(value)].contains(&self.function.events[at].op)
    }

    fn hands_on(&self, at: usize, value: Val) -> Option<Finding> {
        handed_on(self.function, at).filter(|found| found.0 == value).map(|found| found.1)
    }

    /// Whether the site of this event allows `value` no deficit.
    fn caps(&self, at: usize, value: Val) -> bool {
        let site = self.sites.within(0..at).end;
        let allowed = self.allowed.as_ref().and_then(|allowed| allowed.get(site));
        allowed.is_none_or(|allowed| allowed.get(value) <= 0)
    }

    fn search(&self, start: Path, events: Range<usize>, forwards: bool) -> Option<Finding> {
        let (mut queue, mut seen) = (VecDeque::from([(start, events)]), FxHashSet::default());
        let mut search = Search { forwards, findings: Vec::new(), steps_left: self.steps };
        while let Some((mut path, mut events)) = queue.pop_front().filter(|_| search.spend(1)) {
            let mut order =
                std::iter::from_fn(|| if forwards { events.next() } else { events.next_back() });
            if !order.all(|at| search.spend(1) && self.pass(&mut path, at, &mut search)) {
                continue;
            }
            if !forwards && path.node == Node(0) {
                search.findings.push((Obstacle::Inherited, None));
            }
            for (node, value) in self.neighbours(path, &mut search) {
                if value != NULL && seen.insert((node, value, path.nesting, path.threat.is_some()))
                {
                    let events = self.graph.nodes[node].events.clone();
                    queue.push_back((Path { node, value, ..path }, events));
                }
            }
        }
        search.findings.extend((search.steps_left == 0).then_some((Obstacle::TooFar, None)));
        search.findings.into_iter().min_by_key(|finding| finding.0)
    }

    /// Takes `path` past one event, and returns whether it goes on.
    fn pass(&self, path: &mut Path, at: usize, search: &mut Search) -> bool {
        let (event, values) = (self.function.events[at], &self.function.values);
        let Search { forwards, findings, .. } = search;
        if self.is_refop_of(at, path.value) {
            if event.is_incref() == *forwards {
                path.nesting += 1;
            } else if path.nesting > 0 {
                path.nesting -= 1;
            } else {
                let obstacle = path.threat.map_or(Obstacle::Partial, |_| Obstacle::Released);
                findings.push((obstacle, path.threat.or(Some(at))));
                return false;
            }
            return path.nesting <= DEEPEST_NESTING;
        }
        findings.extend(self.hands_on(at, path.value).filter(|_| *forwards));
        match event.op {
            Op::Define(value) if value == path.value => {
                let is_fresh = values.origin(value) == Origin::Fresh;
                let obstacle = if is_fresh { Obstacle::Made } else { Obstacle::Obtained };
                findings.extend((!*forwards).then_some((obstacle, Some(at))));
                return false;
            }
            // A call is the likelier cause, and the one that a user can act on.
            Op::Release
                if path.threat.is_none_or(|known| self.function.events[known].is_decref())
                    && self.caps(at, path.value) =>
            {
                path.threat = Some(at)
            }
            Op::Decref(other)
                if values.may_lower(other, path.value) && self.caps(at, path.value) =>
            {
                path.threat.get_or_insert(at);
            }
            _ => {}
        }
        true
    }

    /// The next nodes, each with a name that the value has there.
    fn neighbours(&self, path: Path, search: &mut Search) -> Vec<(Node, Val)> {
        let (graph, mut next) = (self.graph, Vec::new());
        if search.forwards {
            let edges = graph.leaving(path.node).map(|(_, edge)| edge);
            for edge in edges.take_while(|edge| search.spend(1 + edge.moves.len() / 4)) {
                let moves = edge.moves.iter().filter(|each| each.from == path.value);
                next.extend(moves.map(|each| (edge.to, each.to)));
                let keeps_its_name = edge.source_of(path.value) == path.value;
                next.extend(keeps_its_name.then_some((edge.to, path.value)));
            }
        } else {
            let sources = graph.predecessors.of(path.node).iter();
            let edges = sources.flat_map(|&source| graph.leaving(source)).map(|(_, edge)| edge);
            let edges = edges.take_while(|_| search.spend(1));
            let edges = edges.filter(|edge| edge.to == path.node && graph.reachable[edge.from]);
            next.extend(edges.map(|edge| (edge.from, edge.source_of(path.value))));
        }
        next
    }
}

/// The value that an event returns or gives away.
fn handed_on(function: &Function, at: usize) -> Option<(Val, Finding)> {
    match function.events[at].op {
        Op::Return(value) => Some((value, (Obstacle::Returned, Some(at)))),
        Op::Give(value) => Some((value, (Obstacle::Given, Some(at)))),
        _ => None,
    }
}

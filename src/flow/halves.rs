//! Splits a decref that an incref could cancel on some paths only.
//!
//! It becomes two, of phis of which one is the value and the other null, so nothing changes yet.
//! But every path now supplies the first, and the flow planner can drop it.
//!
//! ```text
//!   incref p    q = new          incref p       q = new
//!      x = phi(p, q)       ⇒     a = phi(p, null), b = phi(null, q)
//!      decref x                  decref a; decref b
//! ```

use crate::analysis::owned;
use crate::analysis::sites::Sites;
use crate::model::{Block, Budget, Counts, Function, Graph, Inst, NULL, Node, Op, Val, Via};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many joins the search may pass in one function.
const MOST_JOINS: usize = 1024;

/// Which half a value goes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Null,
    Increfed,
    Other,
    /// It depends on the way into this join.
    Join(usize),
}

pub struct Join {
    pub block: Block,
    /// For each predecessor, the value there and its side.
    pub inputs: Vec<(Block, Val, Side)>,
}

pub struct Halves {
    /// `None` where every input is on one side.
    pub joins: Vec<Option<Join>>,
    pub decrefs: Vec<(Inst, usize)>,
}

struct Search<'a> {
    function: &'a Function,
    graph: &'a Graph,
    budget: &'a Budget,
    sites: Sites,
    allowed: Vec<Counts>,
    none_dropped: Vec<bool>,
    known: FxHashMap<(Node, Val), usize>,
    found: Vec<(Node, Val)>,
}

pub fn find(function: &Function, graph: &Graph) -> Option<Halves> {
    let (budget, sites) = (&Budget::of(function), Sites::new(function));
    let allowed = owned::allowances(
        function,
        graph,
        &owned::analyse(function, graph, budget)?,
        &sites,
        budget,
    )?;
    let none_dropped = vec![false; function.events.len()];
    let mut search = Search {
        function,
        graph,
        budget,
        sites,
        allowed,
        none_dropped,
        known: FxHashMap::default(),
        found: Vec::new(),
    };

    let web =
        |op| if let Op::Incref(value) = op { Some(function.values.web_id(value)) } else { None };
    let increfed: FxHashSet<Val> =
        function.events.iter().filter_map(|event| web(event.op)).collect();
    let mut decrefs = Vec::new();
    for &node in &graph.postorder {
        for at in graph.nodes[node].events.clone() {
            if let Op::Decref(value) = function.events[at].op
                && increfed.contains(&function.values.web_id(value))
                && let Side::Join(join) = search.side(node, at, value)?
            {
                decrefs.push((function.events[at].inst, join));
            }
        }
    }

    let mut rank = vec![0; graph.nodes.len()];
    graph.postorder.iter().enumerate().for_each(|(at, &node)| rank[node] = at);
    let mut joins = Vec::new();
    while let Some(&(node, value)) = search.found.get(joins.len()) {
        let released_at_once = function.events[graph.nodes[node].events.clone()]
            .iter()
            .any(|event| event.op == Op::Decref(value));
        let mut inputs = Vec::new();
        for &source in graph.predecessors.of(node).iter().filter(|&&source| graph.reachable[source])
        {
            budget.spend(graph.successors.of(source).len())?;
            let before =
                graph.leaving(source).find(|(_, edge)| edge.to == node)?.1.source_of(value);
            // An incref of the previous turn belongs to that turn's decref, unless the loop is rotated.
            let spent = rank[source] <= rank[node]
                && before != value
                && before != NULL
                && !released_at_once;
            let side = if spent {
                Side::Other
            } else {
                search.side(source, graph.nodes[source].events.end, before)?
            };
            inputs.push((graph.nodes[source].block, before, side));
        }
        joins.push(Join { block: graph.nodes[node].block, inputs });
    }
    simplify(joins, decrefs)
}

impl Search<'_> {
    /// Walks back from an event to whatever decides the side of `value`.
    fn side(&mut self, mut node: Node, mut end: usize, mut value: Val) -> Option<Side> {
        let Search { function, graph, budget, .. } = *self;
        while value != NULL {
            let events = graph.nodes[node].events.start..end;
            budget.spend(1 + events.len())?;
            for at in events.rev() {
                match function.events[at].op {
                    Op::Incref(each) if each == value => return Some(Side::Increfed),
                    Op::Decref(each) | Op::Define(each) if each == value => {
                        return Some(Side::Other);
                    }
                    _ => {}
                }
                // Parting fresh objects from others can itself make a release harmless.
                if let Some(site) = self.sites.ending_at(at)
                    && !function.values.is_mixed(value)
                    && self.allowed[site].get(value) < 1
                    && self.sites.threatens(function, site, &self.none_dropped, value, budget)?
                {
                    return Some(Side::Other);
                }
            }
            let source = match graph.predecessors.of(node) {
                [] => return Some(Side::Other),
                [only] => *only,
                [first, second] if first == second => *first,
                _ if self.found.len() >= MOST_JOINS => return Some(Side::Other),
                _ => {
                    let join = *self.known.entry((node, value)).or_insert(self.found.len());
                    self.found.extend((join == self.found.len()).then_some((node, value)));
                    return Some(Side::Join(join));
                }
            };
            budget.spend(graph.successors.of(source).len())?;
            let (_, edge) = graph.leaving(source).find(|(_, edge)| edge.to == node)?;
            if matches!(edge.via, Via::Select(..)) && edge.source_of(value) != value {
                return Some(Side::Other);
            }
            (node, end, value) = (source, graph.nodes[source].events.end, edge.source_of(value));
        }
        Some(Side::Null)
    }
}

/// Keeps the joins at which the two sides meet, and the decrefs below them.
fn simplify(joins: Vec<Join>, mut decrefs: Vec<(Inst, usize)>) -> Option<Halves> {
    let mut users = vec![Vec::new(); joins.len()];
    for (user, join) in joins.iter().enumerate() {
        join.inputs.iter().for_each(|input| {
            if let Side::Join(used) = input.2 {
                users[used].push(user)
            }
        });
    }
    let [increfed, other] = [Side::Increfed, Side::Other].map(|side| {
        let mut reached: Vec<bool> =
            joins.iter().map(|join| join.inputs.iter().any(|input| input.2 == side)).collect();
        let mut stack: Vec<usize> = (0..joins.len()).filter(|&join| reached[join]).collect();
        while let Some(join) = stack.pop() {
            stack.extend(
                users[join].iter().filter(|&&user| !std::mem::replace(&mut reached[user], true)),
            );
        }
        reached
    });
    decrefs.retain(|&(_, join)| increfed[join] && other[join]);
    decrefs.first()?;
    let joins = joins.into_iter().enumerate().map(|(at, mut join)| {
        for (_, _, side) in &mut join.inputs {
            *side = match *side {
                Side::Join(used) if !increfed[used] => Side::Other,
                Side::Join(used) if !other[used] => Side::Increfed,
                side => side,
            };
        }
        (increfed[at] && other[at]).then_some(join)
    });
    Some(Halves { joins: joins.collect(), decrefs })
}

//! Splits a decref that an incref could cancel on some paths only.
//!
//! It becomes two, of phis of which one is the value and the other null, so nothing changes yet.
//! But every path now supplies the first, and the flow pass can drop it.
//!
//! ```text
//!   incref p    q = new          incref p       q = new
//!      x = phi(p, q)       ⇒     a = phi(p, null), b = phi(null, q)
//!      decref x                  decref a; decref b
//! ```

use super::flow;
use crate::counts::analysis::callees::increfed_webs;
use crate::counts::analysis::owned;
use crate::counts::analysis::sites::Sites;
use crate::counts::model::{EdgeFacts, Function, Graph, Halves, Join, Op, Side, Via};
use crate::model::{Budget, Counts, Inst, NULL, Node, OverBudget, Reason, Table, Val};
use rustc_hash::FxHashMap;

/// How many joins the search may pass in one function.
const MOST_JOINS: usize = 1024;

struct Search<'a> {
    function: &'a Function,
    graph: &'a Graph,
    budget: &'a Budget,
    sites: Sites,
    allowed: Vec<Counts>,
    none_dropped: Table<Inst, bool>,
    /// The node and value of each join that is found so far, and the index of each.
    found: Vec<(Node, Val)>,
    known: FxHashMap<(Node, Val), usize>,
}

pub fn plan(function: &Function, budget: &Budget) -> Result<Halves, Reason> {
    flow::applies_to(function)?;
    let (graph, sites) = (&Graph::new(function), Sites::new(function));
    let ownership = owned::analyse(function, graph, budget)?;
    let allowed = owned::allowances(function, graph, &ownership, &sites, budget)?;
    let (none_dropped, found, known) = Default::default();
    let mut search = Search { function, graph, budget, sites, allowed, none_dropped, found, known };
    let decrefs = search.decrefs()?;
    let halves = simplify(search.joins()?, decrefs);
    if halves.decrefs.is_empty() { Err(Reason::NothingToDo) } else { Ok(halves) }
}

impl<'a> Search<'a> {
    /// The decrefs whose side depends on the way into a join, each with that join.
    fn decrefs(&mut self) -> Result<Vec<(Inst, usize)>, OverBudget> {
        let Search { function, graph, .. } = *self;
        let (increfed, mut decrefs) = (increfed_webs(function), Vec::new());
        // On an error path, a payback does as well, and ties the normal path to no new phi.
        let is_normal = |&&node: &&Node| function.blocks[graph.nodes[node].block].heap.is_none();
        for &node in graph.postorder.iter().filter(is_normal) {
            for at in graph.nodes[node].events.clone() {
                if let Op::Decref(value) = function.events[at].op
                    && increfed[function.values.web_id(value)]
                    && let Side::Join(join) = self.side(node, at, value)?
                {
                    decrefs.push((function.events[at].inst, join));
                }
            }
        }
        Ok(decrefs)
    }

    /// Finds the inputs of each join, and of the joins that those lead to.
    fn joins(&mut self) -> Result<Vec<Join>, OverBudget> {
        let Search { function, graph, .. } = *self;
        let mut rank = vec![0; graph.nodes.len()];
        graph.postorder.iter().enumerate().for_each(|(at, &node)| rank[node] = at);
        let mut joins = Vec::new();
        while let Some(&(node, value)) = self.found.get(joins.len()) {
            let released_at_once =
                graph.events(function, node).iter().any(|event| event.op == Op::Decref(value));
            let mut inputs = Vec::new();
            for &source in graph.predecessors.of(node).iter().filter(|&&each| graph.reachable[each])
            {
                let before = self.edge(source, node)?.source_of(value);
                // An incref of the previous turn belongs to that turn's decref, unless the loop is
                // rotated.
                let spent = rank[source] <= rank[node]
                    && before != value
                    && before != NULL
                    && !released_at_once;
                let side = if spent {
                    Side::Other
                } else {
                    self.side(source, graph.nodes[source].events.end, before)?
                };
                inputs.push((graph.nodes[source].block, before, side));
            }
            joins.push(Join { block: graph.nodes[node].block, value, inputs });
        }
        Ok(joins)
    }

    fn edge(&self, from: Node, to: Node) -> Result<&'a EdgeFacts, OverBudget> {
        self.budget.spend(self.graph.successors.of(from).len())?;
        let found = self.graph.leaving(from).find(|(_, edge)| edge.to == to);
        Ok(found.expect("a predecessor has an edge to its successor").1)
    }

    /// Walks back from an event to whatever decides the side of `value`.
    fn side(&mut self, mut node: Node, mut end: usize, mut value: Val) -> Result<Side, OverBudget> {
        let Search { function, graph, budget, .. } = *self;
        while value != NULL {
            let events = graph.nodes[node].events.start..end;
            budget.spend(1 + events.len())?;
            for at in events.rev() {
                match function.events[at].op {
                    Op::Incref(each) if each == value => return Ok(Side::Increfed),
                    Op::Decref(each) | Op::Define(each) if each == value => {
                        return Ok(Side::Other);
                    }
                    _ => {}
                }
                // Parting fresh objects from others can itself make a release harmless.
                if let Some(site) = self.sites.ending_at(at)
                    && !function.values.is_mixed(value)
                    && self.allowed[site].get(value) < 1
                    && self.sites.threatens(function, site, &self.none_dropped, value, budget)?
                {
                    return Ok(Side::Other);
                }
            }
            let source = match graph.predecessors.of(node) {
                [] => return Ok(Side::Other),
                [only] => *only,
                [first, second] if first == second => *first,
                _ if self.found.len() >= MOST_JOINS => return Ok(Side::Other),
                _ => {
                    let join = *self.known.entry((node, value)).or_insert(self.found.len());
                    self.found.extend((join == self.found.len()).then_some((node, value)));
                    return Ok(Side::Join(join));
                }
            };
            let edge = self.edge(source, node)?;
            if matches!(edge.via, Via::Select(..)) && edge.source_of(value) != value {
                return Ok(Side::Other);
            }
            (node, end, value) = (source, graph.nodes[source].events.end, edge.source_of(value));
        }
        Ok(Side::Null)
    }
}

/// Keeps the joins at which the two sides meet, and the decrefs below them.
fn simplify(joins: Vec<Join>, mut decrefs: Vec<(Inst, usize)>) -> Halves {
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
    Halves { joins: joins.collect(), decrefs }
}

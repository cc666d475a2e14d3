//! The dataflow planner: solves for the deficit of every value at every point.
//!
//! *Demand* runs backwards: how many increfs could be left out here, given the decrefs to come and
//! the releases on the way. *Supply* runs forwards and leaves out those that every path can. A
//! decref that nothing supplies stays, and is a release from then on, so the two repeat.
//!
//! ```text
//!   incref p          dropped: d(p) = 1
//!    │      ╲
//!    │     decref p   dropped: d(p) = 0
//!   x = phi(p, null)  d(x) = 1 from both sides
//!   decref x          dropped
//! ```

pub mod halves;

use crate::analysis::sites::Sites;
use crate::analysis::{edges, owned, solve};
use crate::model::{Budget, Counts, EdgeFacts, Function, Graph, NULL, Op, Plan};
use std::rc::Rc;

struct Flow<'a> {
    function: &'a Function,
    graph: &'a Graph,
    budget: &'a Budget,
    sites: &'a Sites,
    allowed: &'a [Counts],
    /// Where a value and its phi want one deficit, whether the phi gets it.
    phis_first: bool,
    /// Whether that ever came up.
    contested: bool,
    /// By `Inst`: the decrefs that may yet go.
    hopeful: Vec<bool>,
    /// By `Inst`: the demand for an incref's value right after it.
    wanted: Vec<i32>,
}

pub fn plan(function: &mut Function, graph: &Graph) -> Option<Plan> {
    let budget = &Budget::of(function);
    let sites = &Sites::new(function);
    let ownership = owned::analyse(function, graph, budget)?;
    let allowed = &owned::allowances(function, graph, &ownership, sites, budget)?;
    let count = function.events.len();
    let solve = |phis_first| {
        let (hopeful, wanted) = (vec![true; count], vec![0; count]);
        let mut flow = Flow {
            function,
            graph,
            budget,
            sites,
            allowed,
            phis_first,
            contested: false,
            hopeful,
            wanted,
        };
        Some((flow.solve()?, flow.contested))
    };

    let (mut plan, contested) = solve(false)?;
    if contested
        && let Some((other, _)) = solve(true)
        && gain(function, graph, &other) > gain(function, graph, &plan)
    {
        plan = other;
    }
    plan.ownership = Some(Rc::new(ownership));
    let forgave = edges::settle(function, graph, &mut plan, &[], budget)?;
    sites.sink(function, &plan.dropped);
    let removed =
        plan.dropped.iter().filter(|&&dropped| dropped).count().saturating_sub(plan.paybacks.len());
    *if forgave { &mut plan.stats.fanout_raise } else { &mut plan.stats.fanout } = removed;
    Some(plan)
}

/// The decrefs that a plan drops: in loops, and in all. Unlike increfs, none is ever paid back.
fn gain(function: &Function, graph: &Graph, plan: &Plan) -> [usize; 2] {
    [&graph.successors.cycles().concat(), &graph.postorder].map(|nodes| {
        let events =
            nodes.iter().flat_map(|&node| &function.events[graph.nodes[node].events.clone()]);
        events.filter(|event| event.is_decref() && plan.dropped[event.inst]).count()
    })
}

impl Flow<'_> {
    fn solve(&mut self) -> Option<Plan> {
        let mut ceiling: Option<Vec<Counts>> = None;
        loop {
            let demand = self.demand(ceiling.as_ref())?;
            let mut plan = Plan {
                dropped: vec![false; self.hopeful.len()],
                deficits: demand.clone(),
                ..Plan::default()
            };
            // Phis that compete for one operand are settled last, among those that can be served.
            self.supply(&mut plan, false)?;
            self.supply(&mut plan, true)?;

            let mut settled = plan.deficits == demand;
            for event in self
                .function
                .events
                .iter()
                .filter(|event| event.is_decref() && !plan.dropped[event.inst])
            {
                settled &= !std::mem::take(&mut self.hopeful[event.inst]);
            }
            if settled {
                return Some(plan);
            }
            ceiling = Some(plan.deficits);
        }
    }

    /// The demand on entry to each node, no higher than `ceiling`.
    fn demand(&mut self, ceiling: Option<&Vec<Counts>>) -> Option<Vec<Counts>> {
        let Flow { function, graph, budget, sites, .. } = *self;
        let mut entry = vec![Counts::default(); graph.nodes.len()];
        solve(graph, graph.postorder.iter(), budget, |node, pending| {
            let onward = graph.leaving(node).map(|(_, edge)| edge.pull(&entry[edge.to]));
            let mut demand = onward.reduce(|a, b| a.combine(&b, i32::max)).unwrap_or_default();
            demand.update(|_, count| count.min(Counts::CAP));
            budget.carry(&demand)?;
            for at in graph.nodes[node].events.clone().rev() {
                if let Some(site) = sites.ending_at(at) {
                    demand.update(|value, count| {
                        match sites.threatens(function, site, &self.hopeful, value, budget) {
                            Some(false) => count,
                            _ => count.min(self.allowed[site].get(value)),
                        }
                    });
                }
                let event = function.events[at];
                match event.op {
                    Op::Decref(value) if self.hopeful[event.inst] => demand.bump(value, 1),
                    Op::Incref(value) => {
                        self.wanted[event.inst] = demand.get(value);
                        demand.bump(value, -1);
                    }
                    Op::Define(value) => demand.set(value, 0),
                    _ => {}
                }
                budget.carry(&demand)?;
            }
            if let Some(ceiling) = ceiling {
                demand = demand.combine(&ceiling[node], i32::min);
            }
            if entry[node] != demand {
                entry[node] = demand;
                pending.mark_all(&graph.predecessors, node);
            }
            Some(())
        })?;
        Some(entry)
    }

    /// Lowers the plan's deficits until every predecessor covers them, and drops refops to match.
    fn supply(&mut self, plan: &mut Plan, exclusive: bool) -> Option<()> {
        let Flow { function, graph, budget, .. } = *self;
        plan.deficits[0] = Counts::default();
        solve(graph, graph.postorder.iter().rev(), budget, |node, pending| {
            let mut deficits = plan.deficits[node].clone();
            for event in &function.events[graph.nodes[node].events.clone()] {
                let (value, step) = match event.op {
                    Op::Incref(value) => {
                        (value, i32::from(deficits.get(value) < self.wanted[event.inst]))
                    }
                    Op::Decref(value) => {
                        (value, -i32::from(self.hopeful[event.inst] && deficits.get(value) > 0))
                    }
                    _ => continue,
                };
                plan.dropped[event.inst] = step != 0;
                deficits.add(value, step);
            }
            for (_, edge) in graph.leaving(node) {
                budget.carry(&plan.deficits[edge.to])?;
                if self.cover(edge, deficits.clone(), &mut plan.deficits[edge.to], exclusive) {
                    pending.mark(edge.to);
                }
            }
            Some(())
        })
    }

    /// Lowers `entry` to what `supply` covers across `edge`, and returns whether that changed it.
    /// Unless `exclusive`, one deficit may serve several values.
    fn cover(
        &mut self,
        edge: &EdgeFacts,
        mut supply: Counts,
        entry: &mut Counts,
        exclusive: bool,
    ) -> bool {
        let mut lowered = false;
        for phis in [self.phis_first, !self.phis_first] {
            entry.update(|value, count| {
                let source = edge.source_of(value);
                if source == NULL || (source != value) != phis {
                    return count;
                }
                let covered = count.min(supply.get(source));
                if exclusive {
                    supply.add(source, -covered);
                }
                lowered |= covered < count;
                covered
            });
        }
        self.contested |= lowered && exclusive;
        lowered
    }
}

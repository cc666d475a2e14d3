//! The flow pass: solves for the deficit of every value at every point.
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

use crate::counts::analysis::sites::Sites;
use crate::counts::analysis::{edges, owned, quiet, solve};
use crate::counts::model::{EdgeFacts, Event, Function, Graph, Op, Pruning, landings};
use crate::model::{
    Budget, CAP, Counts, Inst, NULL, Node, OverBudget, Reason, Table, WebId, table,
};

/// Which of a value and its phi gets a deficit that both want.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Heir {
    Value,
    Phi,
}

/// How many values one deficit serves across an edge.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Serves {
    Several,
    One,
}

struct Flow<'a> {
    function: &'a Function,
    graph: &'a Graph,
    budget: &'a Budget,
    sites: &'a Sites,
    allowed: &'a [Counts],
    /// By site: nothing uses the heap after it, so it threatens nothing.
    quiet: &'a [bool],
    favoured: Heir,
    /// Whether a value and its phi ever competed.
    contested: bool,
    /// The decrefs that may yet go.
    hopeful: Table<Inst, bool>,
    /// The demand for an incref's value right after it.
    wanted: Table<Inst, i32>,
}

/// A plan may add this many refops more than it drops, or as many as the function has.
const SPARE_PAYBACKS: usize = 32;

pub fn plan(function: &Function, budget: &Budget) -> Result<Pruning, Reason> {
    applies_to(function)?;
    let (graph, sites) = (&Graph::new(function), &Sites::new(function));
    let mut ownership = owned::analyse(function, graph, budget)?;
    let allowed = &owned::allowances(function, graph, &ownership, sites, budget)?;
    let refops = function.events.iter().filter(|event| event.is_incref() || event.is_decref());
    let spare = refops.count().max(SPARE_PAYBACKS);
    let mut hopeful = Table::with_default(true);
    let (mut quiet, mut has_retreated) = (quiet::sites(function, graph, sites, &[]), false);
    // Where the paybacks are too many, their webs are left alone: first those that no loop needs.
    let mut to_spare = vec![Vec::new(), Vec::new(), graph.successors.cycles().concat()];
    while let Some(spared) = to_spare.last() {
        let favouring = |favoured| Flow {
            function,
            graph,
            budget,
            sites,
            allowed,
            quiet: &quiet,
            favoured,
            contested: false,
            hopeful: hopeful.clone(),
            wanted: table(function.events.len()),
        };
        let mut flow = favouring(Heir::Value);
        let mut plan = flow.solve()?;
        if flow.contested
            && let Ok(other) = favouring(Heir::Phi).solve()
            && gain(function, graph, &other) > gain(function, graph, &plan)
        {
            plan = other;
        }
        if plan.is_empty() {
            return Err(if hopeful.is_empty() {
                Reason::NothingToDo
            } else {
                Reason::TooManyPaybacks
            });
        }
        plan.ownership = Some(ownership);
        let settlement = edges::settle(function, graph, &plan, &[], budget)?;
        plan.paybacks = settlement.paybacks;
        // A payback uses the heap. Try again without the sites before one, and then without any.
        let still = quiet::sites(function, graph, sites, &plan.paybacks);
        if quiet.iter().zip(&still).any(|(&assumed, &is)| assumed && !is) {
            quiet = still.into_iter().map(|is| is && !has_retreated).collect();
            (ownership, has_retreated) = (plan.ownership.unwrap_or_default(), true);
            continue;
        }
        let (dropped, added) = (plan.erased().count(), landings::size(graph, &plan.paybacks, &[]));
        if added <= dropped + spare {
            sites.sink(function, &mut plan.order, &plan.dropped);
            let counter = if settlement.forgives {
                &mut plan.stats.fanout_raise
            } else {
                &mut plan.stats.fanout
            };
            *counter = dropped.saturating_sub(added);
            return Ok(plan);
        }
        give_up_costly_webs(function, graph, &plan, spared, &mut hopeful);
        to_spare.pop();
        ownership = plan.ownership.unwrap_or_default();
    }
    Err(Reason::TooManyPaybacks)
}

/// Gives up on each web that gets more paybacks than it loses refops, unless it loses a decref in
/// one of the `spared` nodes.
fn give_up_costly_webs(
    function: &Function,
    graph: &Graph,
    plan: &Pruning,
    spared: &[Node],
    hopeful: &mut Table<Inst, bool>,
) {
    let web = |event: &Event| match event.op {
        Op::Incref(value) | Op::Decref(value) => function.values.web_id(value),
        _ => function.values.web_id(NULL),
    };
    let mut costs: Table<WebId, isize> = Table::new();
    plan.paybacks.iter().for_each(|&(_, value)| costs[function.values.web_id(value)] += 1);
    plan.erased().for_each(|refop| costs[web(&function.events[refop])] -= 1);
    let events = spared.iter().flat_map(|&node| graph.events(function, node));
    events.filter(|it| it.is_decref() && plan.dropped[it.inst]).for_each(|it| costs[web(it)] = 0);
    function.events.iter().filter(|it| costs[web(it)] > 0).for_each(|it| hopeful[it.inst] = false);
}

/// The pass relies on Numba's conventions, and may need a payback on any edge.
pub(super) fn applies_to(function: &Function) -> Result<(), Reason> {
    let has = |kind: fn(&Event) -> bool| function.events.iter().any(kind);
    if !has(Event::is_incref) || !has(Event::is_decref) {
        Err(Reason::NothingToDo)
    } else if !function.numba {
        Err(Reason::NotNumba)
    } else if !function.can_insert {
        Err(Reason::CannotInsert)
    } else {
        Ok(())
    }
}

/// The decrefs that a plan drops: in loops, and in all. Unlike increfs, none is ever paid back.
pub(super) fn gain(function: &Function, graph: &Graph, plan: &Pruning) -> [usize; 2] {
    [&graph.successors.cycles().concat(), &graph.postorder].map(|nodes| {
        let events = nodes.iter().flat_map(|&node| graph.events(function, node));
        events.filter(|event| event.is_decref() && plan.dropped[event.inst]).count()
    })
}

impl Flow<'_> {
    fn solve(&mut self) -> Result<Pruning, OverBudget> {
        let mut ceiling: Option<Table<Node, Counts>> = None;
        loop {
            let demand = self.demand(ceiling.as_ref())?;
            let mut plan = Pruning {
                dropped: table(self.function.events.len()),
                deficits: demand.clone(),
                ..Pruning::default()
            };
            // Phis that compete for one operand are settled last, among those that can be served.
            self.supply(&mut plan, Serves::Several)?;
            self.supply(&mut plan, Serves::One)?;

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
                return Ok(plan);
            }
            ceiling = Some(plan.deficits);
        }
    }

    /// The demand on entry to each node, no higher than `ceiling`.
    fn demand(
        &mut self,
        ceiling: Option<&Table<Node, Counts>>,
    ) -> Result<Table<Node, Counts>, OverBudget> {
        let Flow { function, graph, budget, sites, .. } = *self;
        let mut entry: Table<Node, Counts> = table(graph.nodes.len());
        solve(graph, graph.postorder.iter(), budget, |node, pending| {
            let onward = graph.leaving(node).map(|(_, edge)| edge.pull(&entry[edge.to]));
            let mut demand = onward.reduce(|a, b| a.combine(&b, i32::max)).unwrap_or_default();
            demand.update(|_, count| count.min(CAP));
            budget.carry(demand.len())?;
            for at in graph.nodes[node].events.clone().rev() {
                if let Some(site) = sites.ending_at(at).filter(|&site| !self.quiet[site]) {
                    demand.update(|value, count| {
                        match sites.threatens(function, site, &self.hopeful, value, budget) {
                            Ok(false) => count,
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
                budget.carry(demand.len())?;
            }
            if let Some(ceiling) = ceiling {
                demand = demand.combine(&ceiling[node], i32::min);
            }
            if entry[node] != demand {
                entry[node] = demand;
                pending.mark_all(&graph.predecessors, node);
            }
            Ok(())
        })?;
        Ok(entry)
    }

    /// Lowers the plan's deficits until every predecessor covers them, and drops refops to match.
    fn supply(&mut self, plan: &mut Pruning, serves: Serves) -> Result<(), OverBudget> {
        let Flow { function, graph, budget, .. } = *self;
        plan.deficits[Node(0)] = Counts::default();
        solve(graph, graph.postorder.iter().rev(), budget, |node, pending| {
            let mut deficits = plan.deficits[node].clone();
            for event in graph.events(function, node) {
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
                budget.carry(plan.deficits[edge.to].len())?;
                if self.cover(edge, deficits.clone(), &mut plan.deficits[edge.to], serves) {
                    pending.mark(edge.to);
                }
            }
            Ok(())
        })
    }

    /// Lowers `entry` to what `supply` covers across `edge`, and returns whether that changed it.
    fn cover(
        &mut self,
        edge: &EdgeFacts,
        mut supply: Counts,
        entry: &mut Counts,
        serves: Serves,
    ) -> bool {
        let mut lowered = false;
        let turns = match self.favoured {
            Heir::Value => [Heir::Value, Heir::Phi],
            Heir::Phi => [Heir::Phi, Heir::Value],
        };
        for turn in turns {
            entry.update(|value, count| {
                let source = edge.source_of(value);
                let heir = if source == value { Heir::Value } else { Heir::Phi };
                if source == NULL || heir != turn {
                    return count;
                }
                let covered = count.min(supply.get(source));
                if serves == Serves::One {
                    supply.add(source, -covered);
                }
                lowered |= covered < count;
                covered
            });
        }
        self.contested |= lowered && serves == Serves::One;
        lowered
    }
}

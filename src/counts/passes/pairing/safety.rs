//! Judges the rules' proposals.
//!
//! A proposal is safe when the blocks between the incref and its ends are entered through the
//! incref alone, once each time, and the function holds a spare reference at every release there.

use super::Refop;
use crate::counts::analysis::sites::Sites;
use crate::counts::analysis::{edges, owned};
use crate::counts::model::{Function, Graph, Pruning, Via};
use crate::model::{Block, Budget, Counts, Edge, Inst, Lists, Marks, OverBudget, Val, table};
use std::ops::Range;

/// Paths from the incref end at one of the decrefs or at one of the raises. Both are sorted by block.
#[derive(Clone, Copy)]
pub struct Proposal<'a> {
    pub incref: Refop,
    pub decrefs: &'a [Refop],
    pub raises: &'a [Block],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Drop,
    Keep,
    /// The refops stay, but the rules go on as if they were gone.
    Shadow,
}

pub struct Safety<'a> {
    function: &'a Function,
    graph: &'a Graph,
    budget: &'a Budget,
    sites: Sites,
    plan: Pruning,
    /// For each site, the deficit that each value may still take on. Computed on first use.
    spare: Option<Vec<Counts>>,
    inside: Marks,
    refused: bool,
    shadowing: bool,
    /// The raises on which the C++ would drop a reference that we keep.
    cleanups: Vec<(Edge, Val)>,
}

/// What lies between an incref and its ends.
#[derive(Default)]
struct Region {
    /// Each block's share of the events.
    spans: Vec<(Block, Range<usize>)>,
    /// The edges to raising blocks.
    raises: Vec<Edge>,
}

impl<'a> Safety<'a> {
    pub fn new(function: &'a Function, graph: &'a Graph, budget: &'a Budget) -> Self {
        let (dropped, deficits) = (table(function.events.len()), table(graph.nodes.len()));
        Safety {
            function,
            graph,
            budget,
            sites: Sites::new(function),
            plan: Pruning { dropped, deficits, ..Pruning::default() },
            spare: None,
            inside: Marks::new(function.blocks.len()),
            refused: false,
            shadowing: false,
            cleanups: Vec::new(),
        }
    }

    pub fn drop(&mut self, refop: Inst) {
        self.plan.dropped[refop] = true;
    }

    /// From now on, refused proposals are shadowed. Returns whether that can find anything.
    pub fn start_shadowing(&mut self) -> bool {
        self.shadowing = true;
        self.refused
            && self.function.can_insert
            && self.function.blocks.iter().any(|block| block.raises)
    }

    /// Decides a proposal, and adds it to the plan if it is safe.
    pub fn judge(
        &mut self,
        proposal: Proposal,
        predecessors: &Lists<Block>,
    ) -> Result<Verdict, OverBudget> {
        let Proposal { incref, raises, .. } = proposal;
        if !self.reachable(incref.block) || !raises.is_empty() && !self.function.can_insert {
            return Ok(Verdict::Keep);
        }
        let Some(region) = self.region(proposal, predecessors) else {
            self.budget.spend(self.function.blocks.len() / 16)?;
            return Ok(Verdict::Keep);
        };
        self.budget.spend(region.spans.len())?;

        let threats = self.threats(&region, incref.value)?;
        // A raise needs the ownership too, for its deficit to be forgiven.
        if !threats.is_empty() || !region.raises.is_empty() {
            let spare = self.spare();
            if threats.iter().any(|&site| spare[site].get(incref.value) < 1) {
                return Ok(self.refuse(&region, incref.value));
            }
            threats.iter().for_each(|&site| spare[site].add(incref.value, -1));
        }
        self.accept(proposal, region);
        Ok(Verdict::Drop)
    }

    /// The sites in `region` that may free `value`.
    fn threats(&self, region: &Region, value: Val) -> Result<Vec<usize>, OverBudget> {
        let mut threats = Vec::new();
        for site in region.spans.iter().flat_map(|(_, span)| self.sites.within(span.clone())) {
            if self.sites.threatens(self.function, site, &self.plan.dropped, value, self.budget)? {
                threats.push(site);
            }
        }
        Ok(threats)
    }

    fn refuse(&mut self, region: &Region, value: Val) -> Verdict {
        self.refused = true;
        if !self.shadowing {
            return Verdict::Keep;
        }
        self.cleanups.extend(region.raises.iter().map(|&edge| (edge, value)));
        Verdict::Shadow
    }

    /// Drops the refops, and records the deficit in the region.
    fn accept(&mut self, Proposal { incref, decrefs, .. }: Proposal, region: Region) {
        for refop in decrefs.iter().chain([&incref]) {
            self.drop(self.function.events[refop.at].inst);
        }
        for (block, span) in region.spans {
            for node in self.graph.nodes_of(block) {
                let start = self.graph.nodes[node].events.start;
                if (span.start..=span.end).contains(&start) {
                    self.plan.deficits[node].add(incref.value, 1);
                    // The proposal is taken whole; running out only stops the next.
                    let _ = self.budget.carry(self.plan.deficits[node].len());
                }
            }
        }
    }

    fn reachable(&self, block: Block) -> bool {
        self.graph.reachable[self.graph.first[block]]
    }

    /// `None` if some path leaves the region without an end, or enters it without the incref.
    fn region(&mut self, proposal: Proposal, predecessors: &Lists<Block>) -> Option<Region> {
        let Proposal { incref, decrefs, raises } = proposal;
        let events = |block: Block| self.function.blocks[block].events.clone();
        let head = incref.block;
        let mut region = Region::default();
        if decrefs[0].block == head {
            region.spans.push((head, incref.at + 1..decrefs[0].at));
            return Some(region);
        }
        region.spans.push((head, incref.at + 1..events(head).end));
        self.inside.clear();
        self.inside.insert(head);
        let mut stack = vec![head];
        while let Some(block) = stack.pop() {
            let last = self.graph.nodes_of(block).next_back()?;
            if self.graph.is_exit(last) {
                return None;
            }
            for (id, edge) in self.graph.leaving(last) {
                let Via::Branch(_, next) = edge.via else { continue };
                if next == head {
                    return None;
                } else if raises.binary_search(&next).is_ok() {
                    region.raises.push(id);
                } else if decrefs.binary_search_by_key(&next, |decref| decref.block).is_err()
                    && self.inside.insert(next)
                {
                    region.spans.push((next, events(next)));
                    stack.push(next);
                }
            }
        }
        region.spans.extend(
            decrefs.iter().map(|decref| (decref.block, events(decref.block).start..decref.at)),
        );
        let mut sources = region.spans[1..].iter().flat_map(|(block, _)| predecessors.of(*block));
        sources
            .all(|&source| self.inside.contains(source) || !self.reachable(source))
            .then_some(region)
    }

    /// Nothing is spare if the analysis runs out of its own budget.
    fn spare(&mut self) -> &mut Vec<Counts> {
        let Safety { function, graph, .. } = *self;
        self.spare.get_or_insert_with(|| {
            let budget = &self.budget.fresh();
            let allowed = owned::analyse(function, graph, budget).and_then(|ownership| {
                let ownership = self.plan.ownership.insert(ownership);
                owned::allowances(function, graph, ownership, &self.sites, budget)
            });
            allowed.unwrap_or_else(|OverBudget| vec![Counts::default(); self.sites.spans.len()])
        })
    }

    /// Settles the edges to raises. The search may have used up its budget, so this has its own.
    pub fn finish(mut self) -> Result<(Pruning, Sites), OverBudget> {
        if self.spare.is_some() {
            self.cleanups.sort_unstable();
            let budget = &self.budget.fresh();
            let settled =
                edges::settle(self.function, self.graph, &self.plan, &self.cleanups, budget)?;
            (self.plan.paybacks, self.plan.cleanups) = (settled.paybacks, settled.cleanups);
        }
        Ok((self.plan, self.sites))
    }
}

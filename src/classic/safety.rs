//! Judges the rules' proposals.
//!
//! A proposal is safe when the blocks between the incref and its ends are entered through the
//! incref alone, once each time, and the function holds a spare reference at every release there.

use super::Refop;
use crate::PruneStats;
use crate::analysis::sites::Sites;
use crate::analysis::{edges, owned};
use crate::model::{
    Block, Budget, Counts, Edge, Function, Graph, Inst, Lists, Marks, Plan, Val, Via,
};
use std::ops::Range;
use std::rc::Rc;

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
    sites: Sites,
    plan: Plan,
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
    pub fn new(function: &'a Function, graph: &'a Graph) -> Self {
        let dropped = vec![false; function.events.len()];
        Safety {
            function,
            graph,
            sites: Sites::new(function),
            plan: Plan {
                dropped,
                deficits: vec![Counts::default(); graph.nodes.len()],
                ..Plan::default()
            },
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

    pub fn judge(
        &mut self,
        incref: Refop,
        decrefs: &[Refop],
        raises: &[Block],
        predecessors: &Lists<Block>,
        budget: &Budget,
    ) -> Option<Verdict> {
        if !self.reachable(incref.block) || !raises.is_empty() && !self.function.can_insert {
            return Some(Verdict::Keep);
        }
        let Some(region) = self.region(incref, decrefs, raises, predecessors) else {
            budget.spend(self.function.blocks.len() / 16)?;
            return Some(Verdict::Keep);
        };
        budget.spend(region.spans.len())?;

        let mut threats = Vec::new();
        for site in region.spans.iter().flat_map(|(_, span)| self.sites.within(span.clone())) {
            if self.sites.threatens(
                self.function,
                site,
                &self.plan.dropped,
                incref.value,
                budget,
            )? {
                threats.push(site);
            }
        }
        if !threats.is_empty() || !region.raises.is_empty() {
            let spare = self.spare();
            if threats.iter().any(|&site| spare[site].get(incref.value) < 1) {
                self.refused = true;
                if !self.shadowing {
                    return Some(Verdict::Keep);
                }
                self.cleanups.extend(region.raises.iter().map(|&edge| (edge, incref.value)));
                return Some(Verdict::Shadow);
            }
            threats.iter().for_each(|&site| spare[site].add(incref.value, -1));
        }

        for refop in decrefs.iter().chain([&incref]) {
            self.drop(self.function.events[refop.at].inst);
        }
        for (block, span) in region.spans {
            for node in self.graph.nodes_of(block) {
                let start = self.graph.nodes[node].events.start;
                if (span.start..=span.end).contains(&start) {
                    self.plan.deficits[node].add(incref.value, 1);
                    // The proposal is taken whole; running out only stops the next.
                    let _ = budget.carry(&self.plan.deficits[node]);
                }
            }
        }
        Some(Verdict::Drop)
    }

    fn reachable(&self, block: Block) -> bool {
        self.graph.reachable[self.graph.first[block]]
    }

    /// `None` if some path leaves the region without an end, or enters it without the incref.
    fn region(
        &mut self,
        incref: Refop,
        decrefs: &[Refop],
        raises: &[Block],
        predecessors: &Lists<Block>,
    ) -> Option<Region> {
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

    fn spare(&mut self) -> &mut Vec<Counts> {
        self.spare.get_or_insert_with(|| {
            let budget = &Budget::of(self.function);
            self.plan.ownership = owned::analyse(self.function, self.graph, budget).map(Rc::new);
            (self.plan.ownership.as_ref())
                .and_then(|ownership| {
                    owned::allowances(self.function, self.graph, ownership, &self.sites, budget)
                })
                .unwrap_or_else(|| vec![Counts::default(); self.sites.spans.len()])
        })
    }

    pub fn finish(mut self, stats: PruneStats) -> Option<(Plan, Sites)> {
        self.plan.stats = stats;
        if self.spare.is_some() {
            self.cleanups.sort_unstable();
            edges::settle(
                self.function,
                self.graph,
                &mut self.plan,
                &self.cleanups,
                &Budget::of(self.function),
            )?;
        }
        Some((self.plan, self.sites))
    }
}

//! The four rules of llvmlite's pass: per block, diamond, fanout and fanout with raise.
//!
//! Each rule proposes one incref and the decrefs that match it. In upstream mode every proposal is
//! taken. Otherwise `Safety` may refuse it, and records the deficit of those that it accepts.

mod diamond;
mod fanout;
mod normalise;
mod roots;
mod safety;

use crate::PruneStats;
use crate::model::{
    Block, Budget, Event, Function, Graph, Id, Lists, Marks, NULL, Op, Plan, Val, all,
};
use crate::options::{Options, subpass};
pub use normalise::{normalise_as_upstream, normalise_safely};
use safety::Safety;

/// One refop, by its block and its position among the events.
#[derive(Clone, Copy)]
struct Refop {
    block: Block,
    at: usize,
    value: Val,
}

struct Rules<'a> {
    function: &'a Function,
    predecessors: Lists<Block>,
    budget: &'a Budget,
    safety: Option<Safety<'a>>,
    /// By `Inst`: the refops that the rules no longer see.
    gone: Vec<bool>,
    /// The increfs that were left at the start of this subpass, in layout order.
    increfs: Vec<Refop>,
    /// How many decrefs each block has left.
    decrefs: Vec<u32>,
    /// Scratch space for walks.
    seen: Marks,
    stack: Vec<Block>,
    /// The post-dominator tree's roots, once a diamond needs them.
    roots: Option<Vec<bool>>,
    progress: bool,
}

/// Plans what the C++ pass does.
pub fn plan_as_upstream(function: &Function, options: &Options) -> Plan {
    let (budget, mut stats) = (Budget::unlimited(), PruneStats::default());
    let mut rules = Rules::new(function, &budget, None);
    rules.repeat(options, &mut stats);
    Plan { dropped: rules.gone, stats, ..Plan::default() }
}

/// Plans what the same rules can do safely. Past its budget it keeps what it has found.
pub fn plan_safely(function: &mut Function, graph: &Graph, options: &Options) -> Option<Plan> {
    let (budget, mut stats) = (Budget::of(function), PruneStats::default());
    let mut rules = Rules::new(function, &budget, Some(Safety::new(function, graph)));
    rules.repeat(options, &mut stats);
    // Go on as the C++ would, to find the raises on which it drops a reference that we keep.
    if options.runs(subpass::FANOUT_RAISE) && rules.safety.as_mut()?.start_shadowing() {
        rules.repeat(options, &mut stats);
    }
    let (plan, sites) = rules.safety?.finish(stats)?;
    sites.sink(function, &plan.dropped);
    Some(plan)
}

impl<'a> Rules<'a> {
    fn new(function: &'a Function, budget: &'a Budget, safety: Option<Safety<'a>>) -> Self {
        let mut increfs = Vec::new();
        let mut decrefs = vec![0; function.blocks.len()];
        for block in all::<Block>(function.blocks.len()) {
            for at in function.blocks[block].events.clone() {
                match function.events[at].op {
                    Op::Incref(value) => increfs.push(Refop { block, at, value }),
                    Op::Decref(_) => decrefs[block] += 1,
                    _ => {}
                }
            }
        }
        Rules {
            function,
            predecessors: function.successors.reversed(),
            budget,
            safety,
            gone: vec![false; function.events.len()],
            increfs,
            decrefs,
            seen: Marks::new(function.blocks.len()),
            stack: Vec::new(),
            roots: None,
            progress: false,
        }
    }

    /// Runs the chosen subpasses in order, until a round changes nothing or the budget is spent.
    fn repeat(&mut self, options: &Options, stats: &mut PruneStats) -> Option<()> {
        if options.runs(subpass::PER_BLOCK) {
            self.drop_nulls(&mut stats.basicblock);
        }
        loop {
            self.progress = false;
            if options.runs(subpass::PER_BLOCK) && self.any_increfs()? {
                self.per_block(&mut stats.basicblock)?;
            }
            if options.runs(subpass::DIAMOND) && self.any_increfs()? {
                self.diamonds(&mut stats.diamond)?;
            }
            if options.runs(subpass::FANOUT) && self.any_increfs()? {
                self.fanouts(false, options.subgraph_limit, &mut stats.fanout)?;
            }
            if options.runs(subpass::FANOUT_RAISE) && self.any_increfs()? {
                self.fanouts(true, options.subgraph_limit, &mut stats.fanout_raise)?;
            }
            if !self.progress {
                return Some(());
            }
        }
    }

    fn any_increfs(&mut self) -> Option<bool> {
        self.budget.spend(self.increfs.len() + self.function.blocks.len())?;
        self.increfs.retain(|incref| !self.gone[self.function.events[incref.at].inst]);
        Some(!self.increfs.is_empty())
    }

    fn drop_nulls(&mut self, count: &mut usize) {
        for block in all::<Block>(self.function.blocks.len()) {
            for event in &self.function.events[self.function.blocks[block].events.clone()] {
                if matches!(event.op, Op::Incref(NULL) | Op::Decref(NULL)) && !self.gone[event.inst]
                {
                    self.gone[event.inst] = true;
                    self.decrefs[block] -= u32::from(event.is_decref());
                    self.safety.iter_mut().for_each(|safety| safety.drop(event.inst));
                    *count += 1;
                }
            }
        }
    }

    /// In each block, a decref takes the last incref of its value that is still open.
    fn per_block(&mut self, count: &mut usize) -> Option<()> {
        let mut blocks: Vec<Block> = self.increfs.iter().map(|incref| incref.block).collect();
        blocks.dedup();
        let mut refops = Vec::new();
        let mut open = Vec::new();
        for block in blocks {
            if self.decrefs[block] == 0 {
                continue;
            }
            let events = self.function.blocks[block].events.clone();
            self.budget.spend(events.len())?;
            refops.clear();
            refops.extend(events.filter_map(|at| match self.function.events[at] {
                event if self.gone[event.inst] => None,
                Event { op: Op::Incref(value) | Op::Decref(value), .. } => {
                    Some(Refop { block, at, value })
                }
                _ => None,
            }));
            refops.sort_unstable_by_key(|refop| (refop.value, refop.at));
            for related in refops.chunk_by(|a, b| a.value == b.value) {
                open.clear();
                for &refop in related {
                    if self.function.events[refop.at].is_incref() {
                        open.push(refop);
                    } else if let Some(incref) = open.pop() {
                        self.propose(incref, &[refop], &[], count)?;
                    }
                }
            }
        }
        Some(())
    }

    /// The first decref of `value` that `block` has left.
    fn first_decref(&self, block: Block, value: Val) -> Option<Refop> {
        let events = self.function.blocks[block].events.clone();
        let _ = self.budget.spend(events.len() / 4);
        let at = events.into_iter().find(|&at| {
            let event = self.function.events[at];
            event.op == Op::Decref(value) && !self.gone[event.inst]
        })?;
        Some(Refop { block, at, value })
    }

    /// Whether every path to one of `tails` comes from `head`, through no other tail.
    /// With `skip_raises`, paths through a raising block are not looked at.
    fn entered_only_from(
        &mut self,
        head: Block,
        tails: &[Block],
        skip_raises: bool,
    ) -> Option<bool> {
        self.seen.clear();
        self.stack.clear();
        self.stack.extend(tails);
        while let Some(block) = self.stack.pop() {
            if skip_raises && self.function.blocks[block].raises || !self.seen.insert(block) {
                continue;
            }
            let predecessors = self.predecessors.of(block);
            self.budget.spend(1 + predecessors.len())?;
            if block.index() == 0
                || predecessors.iter().any(|each| tails.binary_search(each).is_ok())
            {
                return Some(false);
            }
            self.stack.extend(predecessors.iter().filter(|&&each| each != head));
        }
        Some(true)
    }

    /// Removes `incref` and `decrefs`, unless safety forbids it. Paths from the incref end at one
    /// of the decrefs or at one of `raises`; both are sorted by block.
    fn propose(
        &mut self,
        incref: Refop,
        decrefs: &[Refop],
        raises: &[Block],
        count: &mut usize,
    ) -> Option<()> {
        let verdict = match &mut self.safety {
            Some(safety) => {
                safety.judge(incref, decrefs, raises, &self.predecessors, self.budget)?
            }
            None => safety::Verdict::Drop,
        };
        if verdict == safety::Verdict::Keep {
            return Some(());
        }
        self.gone[self.function.events[incref.at].inst] = true;
        for decref in decrefs {
            self.gone[self.function.events[decref.at].inst] = true;
            self.decrefs[decref.block] -= 1;
        }
        if verdict == safety::Verdict::Drop {
            *count += 1 + decrefs.len();
        }
        self.progress = true;
        Some(())
    }
}

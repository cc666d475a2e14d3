//! The four rules of llvmlite's pass: per block, diamond, fanout and fanout with raise.
//!
//! Each rule proposes one incref and the decrefs that match it. In upstream mode every proposal is
//! taken. Otherwise `Safety` may refuse it, and records the deficit of those that it accepts.

mod diamond;
mod fanout;
mod normalise;
mod roots;
mod safety;

use crate::counts::model::{Event, Function, Graph, Op, Pruning};
use crate::model::{
    Block, Budget, Id, Inst, Lists, Marks, NULL, OverBudget, PruneStats, Reason, Table, Val, all,
    subpass, table,
};
use safety::{Proposal, Safety, Verdict};

/// What a raising block is to a rule.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Raises {
    #[default]
    Ordinary,
    /// A path may end there without a decref.
    Ends,
}

/// One refop, by its block and its position among the events.
#[derive(Clone, Copy)]
struct Refop {
    block: Block,
    at: usize,
    value: Val,
}

struct Rules<'a, 's> {
    function: &'a Function,
    predecessors: Lists<Block>,
    budget: &'a Budget,
    safety: Option<&'s mut Safety<'a>>,
    /// The refops that the rules no longer see.
    gone: Table<Inst, bool>,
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

/// Plans what the C++ pass does, faults included, so the checker may well refuse the plan.
/// `subpasses` is a mask of the rules to use, and `limit` the most edges that a fanout may walk.
pub fn plan_as_upstream(
    function: &Function,
    subpasses: u32,
    limit: usize,
) -> Result<Pruning, Reason> {
    has_candidates(function)?;
    let order = normalise::as_upstream(function);
    let (reordered, budget) = (order.applied_to(function), Budget::unlimited());
    let (mut rules, mut stats) = (Rules::new(&reordered, &budget, None), PruneStats::default());
    rules.repeat(subpasses, limit, &mut stats)?;
    let plan = Pruning { order, dropped: rules.gone, stats, ..Pruning::default() };
    // The C++ moves decrefs even when it then removes none.
    if plan.is_empty() && plan.order.moved().next().is_none() {
        return Err(Reason::NothingToDo);
    }
    Ok(plan)
}

/// Plans what the same rules can do safely. Past its budget it keeps what it has found.
pub fn plan(
    function: &Function,
    subpasses: u32,
    limit: usize,
    budget: &Budget,
) -> Result<Pruning, Reason> {
    has_candidates(function)?;
    let mut order = normalise::safely(function);
    let reordered = order.applied_to(function);
    let graph = Graph::new(&reordered);
    let mut safety = Safety::new(&reordered, &graph, budget);
    let mut rules = Rules::new(&reordered, budget, Some(&mut safety));
    let mut stats = PruneStats::default();
    let mut searched = rules.repeat(subpasses, limit, &mut stats);
    // Go on as the C++ would, to find the raises on which it drops a reference that we keep.
    if subpasses & subpass::FANOUT_RAISE != 0
        && rules.safety.as_mut().is_some_and(|safety| safety.start_shadowing())
    {
        searched = rules.repeat(subpasses, limit, &mut stats);
    }
    let (plan, sites) = safety.finish()?;
    if plan.is_empty() {
        searched?;
        return Err(Reason::NothingToDo);
    }
    sites.sink(function, &mut order, &plan.dropped);
    Ok(Pruning { order, stats, ..plan })
}

/// Without an incref, only a decref of null can go.
fn has_candidates(function: &Function) -> Result<(), Reason> {
    let found =
        function.events.iter().any(|event| event.is_incref() || event.op == Op::Decref(NULL));
    if found { Ok(()) } else { Err(Reason::NothingToDo) }
}

impl<'a, 's> Rules<'a, 's> {
    fn new(function: &'a Function, budget: &'a Budget, safety: Option<&'s mut Safety<'a>>) -> Self {
        let mut increfs = Vec::with_capacity(function.events.len());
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
            gone: table(function.events.len()),
            increfs,
            decrefs,
            seen: Marks::new(function.blocks.len()),
            stack: Vec::with_capacity(function.blocks.len()),
            roots: None,
            progress: false,
        }
    }

    /// Runs the chosen subpasses in order, until a round changes nothing or the budget is spent.
    fn repeat(
        &mut self,
        subpasses: u32,
        limit: usize,
        stats: &mut PruneStats,
    ) -> Result<(), OverBudget> {
        let runs = |subpass| subpasses & subpass != 0;
        if runs(subpass::PER_BLOCK) {
            self.drop_nulls(&mut stats.basicblock);
        }
        loop {
            self.progress = false;
            if runs(subpass::PER_BLOCK) && self.any_increfs()? {
                self.per_block(&mut stats.basicblock)?;
            }
            if runs(subpass::DIAMOND) && self.any_increfs()? {
                self.diamonds(&mut stats.diamond)?;
            }
            if runs(subpass::FANOUT) && self.any_increfs()? {
                self.fanouts(Raises::Ordinary, limit, &mut stats.fanout)?;
            }
            if runs(subpass::FANOUT_RAISE) && self.any_increfs()? {
                self.fanouts(Raises::Ends, limit, &mut stats.fanout_raise)?;
            }
            if !self.progress {
                return Ok(());
            }
        }
    }

    fn any_increfs(&mut self) -> Result<bool, OverBudget> {
        self.budget.spend(self.increfs.len() + self.function.blocks.len())?;
        self.increfs.retain(|incref| !self.gone[self.function.events[incref.at].inst]);
        Ok(!self.increfs.is_empty())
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
    fn per_block(&mut self, count: &mut usize) -> Result<(), OverBudget> {
        let mut blocks: Vec<Block> = self.increfs.iter().map(|incref| incref.block).collect();
        blocks.dedup();
        let mut refops = Vec::with_capacity(self.function.events.len());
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
        Ok(())
    }

    /// The first decref of `value` that `block` has left.
    fn first_decref(&self, block: Block, value: Val) -> Option<Refop> {
        let events = self.function.blocks[block].events.clone();
        self.budget.charge(events.len() / 4);
        let at = events.into_iter().find(|&at| {
            let event = self.function.events[at];
            event.op == Op::Decref(value) && !self.gone[event.inst]
        })?;
        Some(Refop { block, at, value })
    }

    /// Whether every path to one of `tails` comes from `head`, through no other tail.
    /// Where raises are ends, paths through a raising block are not looked at.
    fn entered_only_from(
        &mut self,
        head: Block,
        tails: &[Block],
        raises_are: Raises,
    ) -> Result<bool, OverBudget> {
        self.seen.clear();
        self.stack.clear();
        self.stack.extend(tails);
        while let Some(block) = self.stack.pop() {
            if raises_are == Raises::Ends && self.function.blocks[block].raises
                || !self.seen.insert(block)
            {
                continue;
            }
            let predecessors = self.predecessors.of(block);
            self.budget.spend(1 + predecessors.len())?;
            if block.index() == 0
                || predecessors.iter().any(|each| tails.binary_search(each).is_ok())
            {
                return Ok(false);
            }
            self.stack.extend(predecessors.iter().filter(|&&each| each != head));
        }
        Ok(true)
    }

    /// Removes `incref` and `decrefs`, unless safety forbids it.
    fn propose(
        &mut self,
        incref: Refop,
        decrefs: &[Refop],
        raises: &[Block],
        count: &mut usize,
    ) -> Result<(), OverBudget> {
        let verdict = match &mut self.safety {
            Some(safety) => {
                safety.judge(Proposal { incref, decrefs, raises }, &self.predecessors)?
            }
            None => Verdict::Drop,
        };
        if verdict == Verdict::Keep {
            return Ok(());
        }
        self.gone[self.function.events[incref.at].inst] = true;
        for decref in decrefs {
            self.gone[self.function.events[decref.at].inst] = true;
            self.decrefs[decref.block] -= 1;
        }
        if verdict == Verdict::Drop {
            *count += 1 + decrefs.len();
        }
        self.progress = true;
        Ok(())
    }
}

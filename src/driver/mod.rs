//! Takes a function through reading, planning, checking and applying.

mod across;
mod module;
mod print;

use crate::explain::{self, report};
use crate::guard::{attempt, take_panics, warn};
use crate::llvm::edit::pruning::apply;
use crate::llvm::edit::split::split;
use crate::llvm::ir::{self, Value};
use crate::llvm::read::{
    counts::{self, Counted, Counts as Read},
    effects::Summaries,
    refops::Refops,
    upstream,
};
use crate::model::{Budget, Event, Function, Pruning, Reason, subpass};
use crate::options::{Mode, Options};
use crate::passes::{self, flow, pairing};
use crate::{PruneStats, check};
pub use module::prune_module;
pub use print::print_module;
use rustc_hash::FxHashMap;

#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Changed {
    #[default]
    Nothing,
    Instructions,
    Blocks,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub stats: PruneStats,
    /// How many plans the checker refused. Each is a bug in a planner.
    pub rejected: usize,
    /// How many panics the guard contained. Each is a bug, and left a function as it was.
    pub panics: usize,
    pub changed: Changed,
}

struct Pruner<'a> {
    options: &'a Options,
    /// Made anew in each run, so that none outlives a change by another pass.
    summaries: Summaries,
    /// What each function held before its decrefs were split. It still does, but less plainly.
    held_before_split: FxHashMap<ir::Function, across::Held>,
    outcome: Outcome,
}

pub fn prune_function(function: ir::Function, options: &Options) -> Outcome {
    let mut pruner = Pruner::new(options);
    if options.mode == Mode::Upstream {
        pruner.prune_as_upstream(function);
    } else if survey(function, |_| ()) {
        pruner.prune_safely(function, false);
    }
    report::record(|| pruner.explain(None, [function].into_iter()));
    Outcome { panics: take_panics(), ..pruner.outcome }
}

/// Reports each callee other than a refop, and returns whether there may be anything to prune.
fn survey(function: ir::Function, mut report: impl FnMut(Value)) -> bool {
    let (names, mut found) = (Refops::new(function), false);
    for call in function.calls() {
        match names.named_by(call) {
            Some(_) => found = true,
            None => report(call.callee()),
        }
    }
    found && !function.is_optnone()
}

/// The refops that a plan leaves.
#[derive(Clone, Copy, Default)]
struct Left {
    increfs: bool,
    decrefs: bool,
}

impl Left {
    /// Nothing is left for the flow planner in a function that it may not touch.
    fn by(plan: Option<&Pruning>, function: &Function) -> Left {
        let stays = |event: &&Event| {
            function.numba
                && function.can_insert
                && plan.is_none_or(|plan| !plan.dropped[event.inst])
        };
        let mut events = function.events.iter().filter(stays);
        let increfs = events.clone().any(Event::is_incref)
            || plan.is_some_and(|plan| !plan.paybacks.is_empty());
        Left { increfs, decrefs: events.any(Event::is_decref) }
    }
}

impl<'a> Pruner<'a> {
    fn new(options: &'a Options) -> Self {
        Pruner {
            options,
            summaries: Summaries::default(),
            held_before_split: FxHashMap::default(),
            outcome: Outcome::default(),
        }
    }

    fn flows(&self) -> bool {
        self.options.mode == Mode::Flow && self.options.runs(subpass::ALL)
    }

    fn explain(
        &self,
        exports: Option<Vec<Vec<u8>>>,
        functions: impl Iterator<Item = ir::Function>,
    ) -> Option<report::Run> {
        let remarks = |function| {
            explain::remarks(function, &self.summaries, self.flows())
                .into_iter()
                .map(|(_, remark)| remark)
        };
        attempt(|| {
            Some(report::Run {
                exports,
                functions: functions
                    .map(|each| (each.name().to_vec(), remarks(each).collect()))
                    .collect(),
            })
        })
    }

    fn prune_as_upstream(&mut self, llvm: ir::Function) {
        let planned = attempt(|| {
            let (function, handles) = upstream::read(llvm).ok().filter(|_| !llvm.is_optnone())?;
            let Options { subpasses, subgraph_limit, .. } = *self.options;
            let plan = pairing::plan_as_upstream(&function, subpasses, subgraph_limit).ok()?;
            Some((function, handles, plan))
        });
        if let Some((function, handles, plan)) = planned {
            self.outcome.stats += plan.stats;
            self.outcome.changed =
                self.outcome.changed.max(apply(llvm, &function, &handles, &plan));
        }
    }

    /// `in_module` tells that the callees are known, so that what stays is likely to stay for good.
    /// Returns whether anything was pruned.
    fn prune_safely(&mut self, llvm: ir::Function, in_module: bool) -> bool {
        let (options, mut left) = (self.options, Left::default());
        let mut pruned = self.run(llvm, |function| {
            let plan = pairing::plan(
                function,
                options.subpasses,
                options.subgraph_limit,
                &Budget::of(function),
            );
            left = Left::by(plan.as_ref().ok(), function);
            plan
        });
        if self.flows() && left.increfs && left.decrefs {
            pruned |= self.flow(llvm, &mut left);
        }
        if self.flows() && left.increfs && left.decrefs && in_module {
            pruned |= self.flow_in_halves(llvm).is_some();
        }
        pruned
    }

    fn flow(&mut self, llvm: ir::Function, left: &mut Left) -> bool {
        self.run(llvm, |function| {
            let plan = flow::plan(function, &Budget::of(function));
            *left = Left::by(plan.as_ref().ok(), function);
            plan
        })
    }

    /// `None` if that removed nothing.
    fn flow_in_halves(&mut self, llvm: ir::Function) -> Option<()> {
        let (handles, verdict, halves) = attempt(|| {
            let Read { function, handles, .. } =
                counts::read(llvm, &self.summaries, Counted::WithRefops).ok()?;
            let halves = passes::split::plan(&function, &Budget::of(&function)).ok()?;
            Some((handles, check::split(&function, &halves), halves))
        })?;
        self.accepts(llvm, verdict).then_some(())?;
        if !self.held_before_split.contains_key(&llvm) {
            let held = self.held_at_calls(llvm);
            self.held_before_split.insert(llvm, held);
        }
        let split = split(&handles, &halves)?;
        self.outcome.changed = self.outcome.changed.max(Changed::Instructions);
        let before = std::mem::take(&mut self.outcome.stats);
        let pruned = self.flow(llvm, &mut Left::default());
        let (added, PruneStats { fanout, fanout_raise, .. }) = (split.tidy(), self.outcome.stats);
        self.outcome.stats = before;
        self.outcome.stats.fanout += (fanout + fanout_raise).saturating_sub(added);
        pruned.then_some(())
    }

    /// Reads a function, and applies the planner's plan if the checker accepts it.
    fn run(
        &mut self,
        llvm: ir::Function,
        planner: impl FnOnce(&Function) -> Result<Pruning, Reason>,
    ) -> bool {
        let planned = attempt(|| {
            let read = counts::read(llvm, &self.summaries, Counted::WithRefops).ok()?;
            let plan = planner(&read.function).ok()?;
            let verdict = check::pruning(&read.function, &plan);
            Some((read, plan, verdict))
        });
        let Some((Read { function, handles, .. }, plan, verdict)) = planned else {
            return false;
        };
        if !self.accepts(llvm, verdict) {
            return false;
        }
        self.outcome.stats += plan.stats;
        self.outcome.changed = self.outcome.changed.max(apply(llvm, &function, &handles, &plan));
        true
    }

    fn accepts(&mut self, llvm: ir::Function, verdict: check::Checked) -> bool {
        if let Err(why) = verdict {
            self.outcome.rejected += 1;
            let name = String::from_utf8_lossy(llvm.name());
            warn(&format!("dropped an unsafe plan for {name:?}: {why}"));
        }
        verdict.is_ok()
    }
}

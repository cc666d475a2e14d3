//! Takes a function or a module through reading, planning, checking and applying.

use crate::callees::{self, Summary};
use crate::guard::{attempt, warn};
use crate::llvm::apply::apply;
use crate::llvm::ir::{Module, Value};
use crate::llvm::read::{Read, Summaries, read};
use crate::llvm::skeleton::{self, Names};
use crate::model::{Func, Function, Graph, Id, Lists, NULL, Op, Plan};
use crate::options::{Mode, Options, subpass};
use crate::{PruneStats, check, classic, flow};
use rustc_hash::FxHashMap;

/// How often the summaries of recursive functions are widened before we give them up.
const RECURSION_ROUNDS: usize = 6;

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
    pub changed: Changed,
}

struct Pruner<'a> {
    options: &'a Options,
    /// Made anew in each run, so that none outlives a change by another pass.
    summaries: Summaries,
    outcome: Outcome,
}

pub fn prune_function(function: Value, options: &Options) -> Outcome {
    let mut pruner =
        Pruner { options, summaries: Summaries::default(), outcome: Outcome::default() };
    if options.mode == Mode::Upstream {
        pruner.prune_as_upstream(function);
    } else if survey(function, |_| ()) {
        pruner.prune_safely(function);
    }
    pruner.outcome
}

pub fn prune_module(module: Module, options: &Options) -> Outcome {
    let mut pruner =
        Pruner { options, summaries: Summaries::default(), outcome: Outcome::default() };
    let functions: Vec<Value> =
        module.functions().filter(|function| !function.is_declaration()).collect();
    if options.mode == Mode::Upstream {
        functions.iter().for_each(|&function| pruner.prune_as_upstream(function));
        return pruner.outcome;
    }

    let ids: FxHashMap<Value, Func> = functions
        .iter()
        .enumerate()
        .map(|(index, &function)| (function, Func::new(index)))
        .collect();
    let (mut calls, mut prunable) = (Lists::with_capacity(functions.len()), Vec::new());
    for &function in &functions {
        let mut callees = Vec::new();
        prunable.push(survey(function, |callee| callees.extend(ids.get(&callee))));
        calls.push(callees);
    }
    // Only the functions that a prunable one may call need a summary.
    let mut called = vec![false; functions.len()];
    calls.postorder(
        ids.values().filter(|&&id| prunable[id]).flat_map(|&id| calls.of(id)).copied(),
        &mut called,
    );

    for component in calls.components() {
        let members: Vec<Value> = component.iter().map(|&id| functions[id]).collect();
        let recursive = component.len() > 1 || calls.of(component[0]).contains(&component[0]);
        if recursive && called[component[0]] {
            pruner.summarise_recursive(&members);
        }
        for id in component {
            if prunable[id] {
                pruner.prune_safely(functions[id]);
            }
            if let Some(summary) = called[id].then(|| pruner.summarise(functions[id])).flatten() {
                pruner.summaries.insert(functions[id], summary);
            }
        }
    }
    pruner.outcome
}

/// Reports each callee other than a refop, and returns whether there may be anything to prune.
fn survey(function: Value, mut report: impl FnMut(Value)) -> bool {
    let (names, mut found) = (Names::new(function), false);
    for callee in skeleton::calls(function).map(Value::callee) {
        match names.refop(callee) {
            Some(_) => found = true,
            None => report(callee),
        }
    }
    found && !function.is_optnone()
}

impl Pruner<'_> {
    fn prune_as_upstream(&mut self, llvm: Value) {
        let planned = attempt(|| {
            let (mut function, handles) =
                skeleton::read_as_upstream(llvm).filter(|_| !llvm.is_optnone())?;
            classic::normalise_as_upstream(&mut function);
            let plan = classic::plan_as_upstream(&function, self.options);
            Some((function, handles, plan))
        });
        if let Some((function, handles, plan)) = planned {
            self.outcome.stats += plan.stats;
            self.outcome.changed =
                self.outcome.changed.max(apply(llvm, &function, None, &handles, &plan));
        }
    }

    fn prune_safely(&mut self, llvm: Value) {
        let options = self.options;
        let mut more = false;
        self.run(llvm, |function| {
            let hope = |function: &Function| {
                function
                    .events
                    .iter()
                    .any(|event| event.is_incref() || event.op == Op::Decref(NULL))
            };
            more = function.numba
                && function.can_insert
                && function.events.iter().any(|event| event.is_decref())
                && !function.phis.is_empty();
            hope(function).then_some(())?;
            classic::normalise_safely(function);
            let graph = Graph::new(function);
            let plan = classic::plan_safely(function, &graph, options);
            let left = |event: &&crate::model::Event| {
                plan.as_ref().is_none_or(|plan| !plan.dropped[event.inst])
            };
            more = function.numba
                && function.can_insert
                && function.events.iter().filter(left).any(|event| event.is_decref());
            Some((graph, plan?))
        });
        if more && options.mode == Mode::Flow && options.runs(subpass::ALL) {
            self.run(llvm, |function| {
                let graph = Graph::new(function);
                let plan = flow::plan(function, &graph)?;
                Some((graph, plan))
            });
        }
    }

    /// Reads a function, and applies the planner's plan if the checker accepts it.
    fn run(&mut self, llvm: Value, planner: impl FnOnce(&mut Function) -> Option<(Graph, Plan)>) {
        let planned = attempt(|| {
            let mut read = read(llvm, &self.summaries)?;
            let (graph, plan) = planner(&mut read.function).filter(|(_, plan)| !plan.is_empty())?;
            let verdict = check::check(&read.function, &graph, &plan);
            Some((read, graph, plan, verdict))
        });
        let Some((Read { function, handles, .. }, graph, plan, verdict)) = planned else { return };
        if let Err(why) = verdict {
            self.outcome.rejected += 1;
            return warn(&format!(
                "dropped an unsafe plan for {:?}: {why}",
                String::from_utf8_lossy(llvm.name())
            ));
        }
        self.outcome.stats += plan.stats;
        self.outcome.changed =
            self.outcome.changed.max(apply(llvm, &function, Some(&graph), &handles, &plan));
    }

    fn summarise(&self, llvm: Value) -> Option<Summary> {
        attempt(|| {
            let read = read(llvm, &self.summaries).filter(|_| !llvm.is_replaceable())?;
            callees::summarise(&read.function, &read.interface)
        })
    }

    /// Assumes the best of functions that call one another, and widens that until it holds.
    fn summarise_recursive(&mut self, members: &[Value]) {
        self.summaries.extend(members.iter().map(|&member| (member, Summary::default())));
        for _ in 0..RECURSION_ROUNDS {
            let widened = members.iter().try_fold(false, |widened, member| {
                let found = self.summarise(*member)?;
                Some(self.summaries.get_mut(member)?.absorb(&found) | widened)
            });
            match widened {
                Some(true) => {}
                Some(false) => return,
                None => break,
            }
        }
        members.iter().for_each(|member| drop(self.summaries.remove(member)));
    }
}

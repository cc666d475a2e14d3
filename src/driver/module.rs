//! Prunes a module callees first, so that each call is judged by its callee's final body.

use super::{Outcome, Pruner, survey};
use crate::analysis::callees::{self, Summary};
use crate::explain::report;
use crate::guard::{attempt, take_panics};
use crate::llvm::copies as lending;
use crate::llvm::ir::{self, Module, Value};
use crate::llvm::read::counts::{self, Counted};
use crate::model::{Budget, Func, Id, Lists};
use crate::options::{Mode, Options};
use rustc_hash::{FxHashMap, FxHashSet};

/// How often the summaries of recursive functions are widened before we give them up.
const RECURSION_ROUNDS: usize = 6;

pub fn prune_module(module: Module, options: &Options) -> Outcome {
    let mut pruner = Pruner::new(options);
    pruner.prune_module(module);
    report::record(|| {
        let defined = || module.functions().filter(|function| !function.is_declaration());
        let exports = defined()
            .filter(|function| function.is_exported())
            .map(|function| function.name().to_vec());
        pruner.explain(Some(exports.collect()), defined())
    });
    Outcome { panics: take_panics(), ..pruner.outcome }
}

impl Pruner<'_> {
    pub(super) fn prune_module(&mut self, module: Module) {
        let functions: Vec<ir::Function> =
            module.functions().filter(|function| !function.is_declaration()).collect();
        if self.options.mode == Mode::Upstream {
            // Cached code from flow mode may rely on its callers, whose pairs the C++ would remove.
            let borrowers =
                functions.iter().filter(|function| lending::is_renamed(function.name()));
            let calls =
                borrowers.flat_map(|function| function.users()).filter_map(Value::as_plain_call);
            let lenders: FxHashSet<ir::Function> =
                calls.map(|call| call.block().function()).collect();
            for function in functions.into_iter().filter(|function| !lenders.contains(function)) {
                self.prune_as_upstream(function);
            }
            return;
        }

        let ids: FxHashMap<ir::Function, Func> = functions
            .iter()
            .enumerate()
            .map(|(index, &function)| (function, Func::new(index)))
            .collect();
        let (mut calls, mut prunable) = (Lists::with_capacity(functions.len()), Vec::new());
        for &function in &functions {
            let mut callees = Vec::new();
            prunable.push(survey(function, |callee| {
                callees.extend(callee.as_function().and_then(|it| ids.get(&it)))
            }));
            calls.push(callees);
        }
        // A summary serves a caller that has refops, or one that may lend to a copy that has them.
        let borrows = |&id: &Func| self.flows() && prunable[id] && functions[id].is_linked_copy();
        let callers = ids.values().filter(|&&id| prunable[id] || calls.of(id).iter().any(borrows));
        let mut called = vec![false; functions.len()];
        calls.postorder(callers.flat_map(|&id| calls.of(id)).copied(), &mut called);

        // The functions that call no other which calls them back, and whether each calls itself.
        let mut singles = Vec::new();
        for component in calls.components() {
            let members: Vec<ir::Function> = component.iter().map(|&id| functions[id]).collect();
            let recursive = calls.is_cycle(&component);
            if recursive && called[component[0]] {
                self.summarise_recursive(&members);
            }
            if let [only] = members[..] {
                singles.push((only, recursive));
            }
            for id in component {
                if prunable[id] {
                    self.prune_safely(functions[id], true);
                }
                if let Some(summary) = called[id].then(|| self.summarise(functions[id])).flatten() {
                    self.summaries.insert(functions[id], summary);
                }
            }
        }
        if self.flows() {
            self.work_across_calls(singles.into_iter().rev());
        }
    }

    fn summarise(&self, llvm: ir::Function) -> Option<Summary> {
        attempt(|| {
            let read = counts::read(llvm, &self.summaries, Counted::WithRefops)
                .ok()
                .filter(|_| !llvm.is_replaceable())?;
            callees::summarise(&read.function, &read.interface, &Budget::of(&read.function)).ok()
        })
    }

    /// Assumes the best of functions that call one another, and widens that until it holds.
    fn summarise_recursive(&mut self, members: &[ir::Function]) {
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

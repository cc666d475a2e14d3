//! The sweeps over a module's functions.

use super::{Outcome, Run, Turn, upstream};
use crate::analysis::callees::{self, Summary};
use crate::guard::attempt;
use crate::llvm::copies;
use crate::llvm::ir::{self, Module};
use crate::llvm::read::effects::allocates;
use crate::llvm::read::{Frame, Known, Reading};
use crate::llvm::recycler::Recycler;
use crate::model::{Func, Identity, Lists, Subject, all};
use crate::options::{Mode, Options};
use crate::passes::{self, Sweep};
use rustc_hash::{FxHashMap, FxHashSet};

/// How often the summaries of recursive functions are widened before we give them up.
const RECURSION_ROUNDS: usize = 6;

pub fn prune_module(module: Module, options: &Options) -> Outcome {
    let (mut run, known) = Run::on_module(module, options);
    run.explain_module(module, &known);
    // Only the last run has placed the temporaries, and knows the callees' conducts.
    if run.is_last {
        for function in module.definitions().collect::<Vec<_>>() {
            run.sweep(Sweep::Recycle, &mut Turn::new(function, &known));
        }
    }
    run.finish()
}

pub struct CallGraph {
    pub functions: Vec<ir::Function>,
    pub calls: Lists<Func>,
    /// The functions that call one another, callees first.
    pub components: Vec<Vec<Func>>,
    /// Whether each function's summary is of use.
    is_needed: Vec<bool>,
    /// Whether each function had a use at the start.
    was_used: Vec<bool>,
}

impl CallGraph {
    fn new(module: Module, options: &Options) -> CallGraph {
        let functions: Vec<_> = module.definitions().collect();
        let ids: FxHashMap<_, Func> = functions.iter().copied().zip(all(functions.len())).collect();
        let (mut calls, mut has_refops) = (Lists::with_capacity(functions.len()), Vec::new());
        for &function in &functions {
            let known = Known::default();
            let reading = Reading::new(function, &known);
            calls.push(reading.callees().map(|callee| ids[&callee]));
            has_refops.push(reading.outline().increfs + reading.outline().decrefs > 0);
        }
        // A summary serves a caller that has refops, or one that may take over those of a callee.
        let across = options.enables(&passes::flow::PASS);
        // A cleanup also needs it where there is no refop, but new objects may be.
        let cleans = options.enables(&passes::cleanup::PASS) && module.functions().any(allocates);
        let is_served = |&id: &Func| {
            cleans && copies::awaits_cleanup(functions[id])
                || has_refops[id]
                || across && calls.of(id).iter().any(|&callee| has_refops[callee])
        };
        let mut is_needed = vec![false; functions.len()];
        let served = all(functions.len()).filter(is_served);
        calls.postorder(served.flat_map(|id| calls.of(id)).copied(), &mut is_needed);
        let was_used = functions.iter().map(|each| each.users().next().is_some()).collect();
        CallGraph { components: calls.components(), functions, calls, is_needed, was_used }
    }

    pub fn has_lost_its_uses(&self, id: Func) -> bool {
        let function = self.functions[id];
        self.was_used[id] && !function.is_exported() && function.users().next().is_none()
    }
}

impl<'a> Run<'a> {
    pub(super) fn on_module(module: Module, options: &'a Options) -> (Run<'a>, Known) {
        let mut run = Run::new(options, || module.definitions().map(ir::Function::size).sum());
        let mut known = Known::default();
        if options.mode == Mode::Upstream {
            upstream::prune_module(module, options, &mut run.outcome);
            return (run, known);
        }
        run.restore(module, &known);
        run.is_last = true;
        for function in module.definitions().collect::<Vec<_>>() {
            let is_unstamped = || copies::identity(function) == Identity::Unstamped;
            let (was_unstamped, mut turn) = (is_unstamped(), Turn::new(function, &known));
            run.sweep(Sweep::Name, &mut turn);
            if was_unstamped && !is_unstamped() {
                run.is_last = false;
            }
            if turn.reading.is_none() {
                function.erase_if_dead();
            }
        }
        let mut graph = CallGraph::new(module, options);
        run.prune(&graph, &mut known);
        if options.runs_in_full() {
            let edited = run.lend(&graph, &mut known);
            if module.definitions().count() < graph.functions.len() {
                graph = CallGraph::new(module, options);
            }
            run.finish_off(&graph, &mut known, &edited);
            if run.is_last && options.enables(&passes::temporaries::PASS) {
                run.place(&graph, &mut known);
            }
        }
        for function in module.definitions().collect::<Vec<_>>() {
            run.sweep(Sweep::Settle, &mut Turn::new(function, &known));
        }
        (run, known)
    }

    fn restore(&mut self, module: Module, known: &Known) {
        let Some(recycler) = Recycler::of(module) else { return };
        for function in module.definitions() {
            self.sweep(Sweep::Restore, &mut Turn::new(function, known));
        }
        if recycler.functions().iter().all(|function| function.users().next().is_none()) {
            recycler.functions().into_iter().for_each(ir::Function::erase_if_dead);
        }
    }

    /// Each call is judged by its callee's pruned body.
    fn prune(&mut self, graph: &CallGraph, known: &mut Known) {
        for component in &graph.components {
            let recursive = graph.calls.is_cycle(component);
            if recursive && graph.is_needed[component[0]] {
                let members: Vec<_> = component.iter().map(|&id| graph.functions[id]).collect();
                self.summarise_recursive(&members, known);
                // A cleanup may make a function release, which its callers must know beforehand.
                if self.clean_up(&members, known) {
                    self.summarise_recursive(&members, known);
                }
            }
            for &id in component {
                let frame = Frame { is_recursive: recursive, ..Frame::default() };
                known.frames.insert(graph.functions[id], frame);
                let mut turn = Turn::new(graph.functions[id], known);
                self.sweep(Sweep::Prune, &mut turn);
                self.sweep(Sweep::Expose, &mut turn);
                let frame = turn.reading.as_ref().map_or(frame, |it| it.frame(recursive));
                let summary = self.summary_after(turn, graph, id, component);
                known.frames.insert(graph.functions[id], frame);
                known.summaries.extend(summary.map(|summary| (graph.functions[id], summary)));
            }
        }
    }

    /// Returns whether it edited any function.
    fn clean_up(&mut self, functions: &[ir::Function], known: &Known) -> bool {
        let functions = functions.iter().filter(|function| !function.is_optnone());
        functions.fold(false, |edited, &function| {
            let mut turn = Turn::new(function, known);
            self.pass(&passes::cleanup::PASS, &mut turn);
            edited | turn.edited
        })
    }

    /// Returns which functions it edited. Those that are no longer used leave the module.
    fn lend(&mut self, graph: &CallGraph, known: &mut Known) -> FxHashSet<ir::Function> {
        let mut edited = FxHashSet::default();
        for &id in graph.components.iter().rev().flatten() {
            let function = graph.functions[id];
            let mut turn = Turn::new(function, known);
            if !graph.has_lost_its_uses(id) {
                self.sweep(Sweep::Lend, &mut turn);
            }
            edited.extend(turn.edited.then_some(function));
            let loans = turn.into_loans();
            if graph.has_lost_its_uses(id) {
                known.erase(function);
            } else {
                loans.iter().for_each(|(callee, held)| known.add_loan(*callee, held));
            }
        }
        edited
    }

    fn finish_off(
        &mut self,
        graph: &CallGraph,
        known: &mut Known,
        edited: &FxHashSet<ir::Function>,
    ) {
        let mut has_new_summary = vec![false; graph.functions.len()];
        for component in &graph.components {
            for &id in component {
                let mut turn = Turn::new(graph.functions[id], known);
                let informed = graph.calls.of(id).iter().any(|&callee| has_new_summary[callee]);
                if informed {
                    self.sweep(Sweep::Prune, &mut turn);
                }
                self.sweep(Sweep::Finish, &mut turn);
                let is_current = known.summaries.contains_key(&turn.function)
                    && !(informed || turn.edited || edited.contains(&turn.function));
                if !is_current && let Some(summary) = self.summary_after(turn, graph, id, component)
                {
                    let old = known.summaries.insert(graph.functions[id], summary.clone());
                    has_new_summary[id] = old.is_none_or(|old| !old.has_effects_of(&summary));
                }
            }
        }
    }

    fn summary_after(
        &self,
        turn: Turn,
        graph: &CallGraph,
        id: Func,
        component: &[Func],
    ) -> Option<Summary> {
        let reading = turn.reading.filter(|_| graph.is_needed[id])?;
        let mut summary = self.summarise(&reading)?;
        if !graph.calls.is_cycle(component) {
            summary.body = reading.body(&summary);
        }
        Some(summary)
    }

    fn summarise(&self, reading: &Reading) -> Option<Summary> {
        attempt(|| {
            let counts = reading.counts().ok().filter(|_| !reading.function.is_replaceable())?;
            let budget = self.work.budget(&counts.function);
            callees::summarise(&counts.function, &counts.interface, &budget).ok()
        })
    }

    /// Assumes the best of functions that call one another, and widens that until it holds.
    fn summarise_recursive(&self, members: &[ir::Function], known: &mut Known) {
        known.summaries.extend(members.iter().map(|&member| (member, Summary::default())));
        for _ in 0..RECURSION_ROUNDS {
            let widened = members.iter().try_fold(false, |widened, member| {
                let found = self.summarise(&Reading::new(*member, known))?;
                Some(known.summaries.get_mut(member)?.absorb(&found) | widened)
            });
            match widened {
                Some(true) => {}
                Some(false) => return,
                None => break,
            }
        }
        members.iter().for_each(|member| drop(known.summaries.remove(member)));
    }
}

//! The orders in which a module's functions take their turns, and what each learns for the next.

use super::turn::Left;
use super::{Run, Turn};
use crate::counts::{self, Cleanup, Flow, Summary};
use crate::frames::{self, Temporaries};
use crate::guard::attempt;
use crate::llvm::{Function, Module};
use crate::model::{Func, Lists, all, names};
use crate::numba::calls::{allocates, has_convention};
use crate::numba::{convention, marks};
use crate::pass::{Checked, Order, Passes, Sweeps};
use crate::read::{Frame, Known, Reading};
use rustc_hash::{FxHashMap, FxHashSet};

/// How often the summaries of recursive functions are widened before we give them up.
const RECURSION_ROUNDS: usize = 6;
/// Placing a list can bring its items into view, and they may be lists too.
const PLACING_ROUNDS: usize = 3;

type Body = fn(&mut dyn Passes);

pub struct ModuleRun {
    pub run: Run,
    pub known: Known,
    module: Module,
    /// From the first sweep that needs it.
    graph: Option<CallGraph>,
    /// The functions whose summaries a sweep has outdated.
    edited: FxHashSet<Function>,
}

struct CallGraph {
    functions: Vec<Function>,
    calls: Lists<Func>,
    /// Callees first, each with whether its functions call one another.
    components: Vec<(Vec<Func>, bool)>,
    /// Whether each function's summary is of use.
    is_needed: Vec<bool>,
    /// Whether each function had a use at the start.
    was_used: Vec<bool>,
}

impl Sweeps for ModuleRun {
    fn sweep(&mut self, order: Order, passes: Body) {
        let sweep = match order {
            Order::Any => {
                let functions: Vec<_> = self.module.definitions().collect();
                return functions.into_iter().for_each(|function| _ = self.turn(function, passes));
            }
            Order::CalleesFirst => Self::callees_first,
            _ if !self.run.options.runs_in_full() => return,
            Order::CallersFirst => Self::callers_first,
            Order::CalleesAgain => Self::callees_again,
            Order::Placing => Self::placing,
        };
        let count = self.module.definitions().count();
        let current = self.graph.take().filter(|graph| graph.functions.len() == count);
        let graph = current.or_else(|| attempt(|| Some(self.call_graph())));
        graph.iter().for_each(|graph| sweep(self, graph, passes));
        self.graph = graph;
    }

    fn once(&mut self, step: fn(Module)) {
        step(self.module)
    }
}

impl ModuleRun {
    pub fn new(module: Module, run: Run) -> ModuleRun {
        ModuleRun { run, known: Known::default(), module, graph: None, edited: Default::default() }
    }

    fn turn(&mut self, function: Function, passes: Body) -> Left {
        let mut turn = Turn::new(&mut self.run, function, &self.known);
        passes(&mut turn);
        turn.left
    }

    fn call_graph(&self) -> CallGraph {
        let functions: Vec<_> = self.module.definitions().collect();
        let ids: FxHashMap<_, Func> = functions.iter().copied().zip(all(functions.len())).collect();
        let (mut calls, mut has_refops) = (Lists::with_capacity(functions.len()), Vec::new());
        for &function in &functions {
            let reading = Reading::new(function, &self.known);
            calls.push(reading.callees().map(|callee| ids[&callee]));
            has_refops.push(reading.survey().increfs + reading.survey().decrefs > 0);
        }
        // A summary serves a caller that has refops, or one that may take over those of a callee.
        let across = self.run.options.enables(Flow::NAME, Flow::NEEDS);
        // A cleanup also needs it where there is no refop, but new objects may be.
        let cleans = self.run.options.enables(Cleanup::NAME, Cleanup::NEEDS)
            && self.module.functions().any(allocates);
        let is_served = |&id: &Func| {
            cleans && marks::awaits_cleanup(functions[id])
                || has_refops[id]
                || across && calls.of(id).iter().any(|&callee| has_refops[callee])
        };
        let is_needed = called_by(&calls, all(functions.len()).filter(is_served));
        let was_used = functions.iter().map(|each| each.users().next().is_some()).collect();
        let components = calls.components().into_iter().map(|it| (calls.is_cycle(&it), it));
        let components = components.map(|(is_cycle, members)| (members, is_cycle)).collect();
        CallGraph { components, functions, calls, is_needed, was_used }
    }

    /// Learns each function's summary and frame, so a call is judged by its callee's pruned body.
    fn callees_first(&mut self, graph: &CallGraph, passes: Body) {
        for &(ref component, is_recursive) in &graph.components {
            let members = Vec::from_iter(component.iter().map(|&id| graph.functions[id]));
            if is_recursive && graph.is_needed[component[0]] {
                self.summarise_recursive(&members);
                // A cleanup may make a function release, which its callers must know beforehand.
                let mut clean = |&member| self.turn(member, |f| _ = f.checked(Cleanup)).edited;
                if members.iter().fold(false, |edited, member| edited | clean(member)) {
                    self.summarise_recursive(&members);
                }
            }
            for (&id, function) in component.iter().zip(members) {
                self.known.frames.insert(function, Frame { is_recursive, ..Frame::default() });
                let mut turn = Turn::new(&mut self.run, function, &self.known);
                passes(&mut turn);
                let reading = turn.take_reading();
                let frame = reading.frame(is_recursive);
                let summary =
                    graph.is_needed[id].then(|| summary(turn.run, &reading, is_recursive));
                drop((reading, turn));
                self.known.frames.insert(function, frame);
                self.known.summaries.extend(summary.flatten().map(|summary| (function, summary)));
            }
        }
    }

    /// Assumes the best of functions that call one another, and widens that until it holds.
    fn summarise_recursive(&mut self, members: &[Function]) {
        let known = &mut self.known;
        known.summaries.extend(members.iter().map(|&member| (member, Summary::default())));
        for _ in 0..RECURSION_ROUNDS {
            let widened = members.iter().try_fold(false, |widened, member| {
                let found = summary(&self.run, &Reading::new(*member, known), true)?;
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

    /// Learns what all callers hold. The functions that are no longer used leave the module.
    fn callers_first(&mut self, graph: &CallGraph, passes: Body) {
        for (id, function, _) in graph.in_order().rev() {
            let left = if graph.has_lost_its_uses(id) {
                Left::default()
            } else {
                self.turn(function, passes)
            };
            self.edited.extend(left.edited.then_some(function));
            if graph.has_lost_its_uses(id) {
                self.known.erase(function);
            } else {
                left.loans.iter().for_each(|(callee, held)| self.known.add_loan(*callee, held));
            }
        }
    }

    /// Brings the summaries up to date, and tells each caller if its callee's has changed.
    fn callees_again(&mut self, graph: &CallGraph, passes: Body) {
        let mut has_new_summary = vec![false; graph.functions.len()];
        for (id, function, is_recursive) in graph.in_order() {
            let mut turn = Turn::new(&mut self.run, function, &self.known);
            turn.knows_more = graph.calls.of(id).iter().any(|&callee| has_new_summary[callee]);
            passes(&mut turn);
            let is_current = self.known.summaries.contains_key(&function)
                && !(turn.knows_more || turn.left.edited || self.edited.contains(&function));
            let reading = Some(turn.take_reading()).filter(|_| !is_current && graph.is_needed[id]);
            let new = reading.and_then(|it| summary(turn.run, &it, is_recursive));
            drop(turn);
            if let Some(new) = new {
                let old = self.known.summaries.insert(function, new.clone());
                has_new_summary[id] = old.is_none_or(|old| !old.has_effects_of(&new));
            }
        }
    }

    /// Callees first. It learns what each does with its pointers, and gives each new copy a turn.
    fn placing(&mut self, graph: &CallGraph, passes: Body) {
        let is_on = self.run.options.enables(Temporaries::NAME, Temporaries::NEEDS);
        if !is_on || !self.module.functions().any(frames::is_allocator) {
            return;
        }
        // A stamped copy had its turn in the module that it came from, unless it was a bare entry.
        let is_due = |function: Function| {
            let is_bare = convention::takes_nothing(function.parameters().len());
            (is_bare || !names::is_stamped(function.name())) && has_convention(function)
        };
        let due = all(graph.functions.len()).filter(|&id: &Func| is_due(graph.functions[id]));
        let (is_called, mut has_copies) = (called_by(&graph.calls, due), false);
        for (id, function, is_recursive) in graph.in_order() {
            let mut pending = Vec::from_iter(is_due(function).then_some(function));
            while let Some(next) = pending.pop() {
                for _ in 0..PLACING_ROUNDS {
                    let Left { edited, copies, .. } = self.turn(next, passes);
                    has_copies |= !copies.is_empty();
                    pending.extend(copies.iter().filter_map(|copy| self.known.add_copy(copy)));
                    // The caller's buffer is shared out in one go.
                    self.known.buffers.remove(&next);
                    if !edited {
                        break;
                    }
                }
            }
            let reading = Reading::new(function, &self.known);
            let is_wanted = is_called[id] && !is_recursive && !function.is_replaceable();
            let conduct =
                attempt(|| is_wanted.then(|| frames::conduct(&reading, &self.run.limits).ok())?);
            let frame = reading.frame(is_recursive);
            self.known.frames.insert(function, frame);
            self.known.conducts.extend(conduct.map(|conduct| (function, conduct)));
        }
        // Callers first, so that what only an unused function calls goes too.
        for (id, function, _) in graph.in_order().rev() {
            if has_copies && graph.has_lost_its_uses(id) {
                self.known.erase(function);
            }
        }
    }
}

fn summary(run: &Run, reading: &Reading, is_recursive: bool) -> Option<Summary> {
    attempt(|| {
        let summary = counts::summary(reading, &run.limits)?;
        Some(if is_recursive {
            summary
        } else {
            Summary { body: reading.body(&summary), ..summary }
        })
    })
}

/// Whether each function is called by one of `callers`, directly or not.
fn called_by(calls: &Lists<Func>, callers: impl Iterator<Item = Func>) -> Vec<bool> {
    let mut is_called = vec![false; calls.len()];
    calls.postorder(callers.flat_map(|id| calls.of(id)).copied(), &mut is_called);
    is_called
}

impl CallGraph {
    /// Callees first, each with whether it is recursive.
    fn in_order(&self) -> impl DoubleEndedIterator<Item = (Func, Function, bool)> {
        let members = self.components.iter();
        members
            .flat_map(|(ids, is_cycle)| ids.iter().map(|&id| (id, self.functions[id], *is_cycle)))
    }

    fn has_lost_its_uses(&self, id: Func) -> bool {
        let function = self.functions[id];
        self.was_used[id] && !function.is_exported() && function.users().next().is_none()
    }
}

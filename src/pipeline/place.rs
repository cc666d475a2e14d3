//! The last sweep, which gives temporaries their buffers, callees first.

use super::module::CallGraph;
use super::{Run, Turn};
use crate::guard::attempt;
use crate::llvm::edit::Buffered;
use crate::llvm::ir;
use crate::llvm::read::{Known, Reading};
use crate::model::{Conduct, Fate, Func, Part, Subject, all, names};
use crate::numba::{allocators::allocator, convention};
use crate::passes::{Sweep, temporaries};

/// Placing a list can bring its items into view, and they may be lists too.
const ROUNDS: usize = 3;

impl Run<'_> {
    pub(super) fn place(&mut self, graph: &CallGraph, known: &mut Known) {
        let allocates = |it: ir::Function| allocator(it.name(), it.parameters().len()).is_some();
        if !graph.functions.first().is_some_and(|it| it.module().functions().any(allocates)) {
            return;
        }
        // A stamped copy had its turn in the module that it came from, unless it was a bare entry.
        let is_due = |&id: &Func| {
            let function = graph.functions[id];
            let had_turn = names::is_stamped(function.name())
                && !convention::takes_nothing(function.parameters().len());
            !had_turn && Reading::new(function, known).outline().numba
        };
        let due: Vec<Func> = all(graph.functions.len()).filter(is_due).collect();
        let mut is_called = vec![false; graph.functions.len()];
        graph
            .calls
            .postorder(due.iter().flat_map(|&id| graph.calls.of(id)).copied(), &mut is_called);

        let mut originals = Vec::new();
        for component in &graph.components {
            for &id in component {
                let function = graph.functions[id];
                let mut pending =
                    Vec::from_iter(due.binary_search(&id).is_ok().then_some(function));
                while let Some(next) = pending.pop() {
                    for copy in self.place_in(next, known) {
                        originals.push(copy.original);
                        pending.extend((!copy.is_finished).then_some(copy.copy));
                    }
                }
                let reading = Reading::new(function, known);
                let frame = reading.frame(graph.calls.is_cycle(component));
                let is_wanted = is_called[id] && !graph.calls.is_cycle(component);
                let conduct = is_wanted.then(|| self.conduct(&reading)).flatten();
                drop(reading);
                known.frames.insert(function, frame);
                known.conducts.extend(conduct.map(|conduct| (function, conduct)));
            }
        }
        if !originals.is_empty() {
            erase_unused(graph, known);
        }
    }

    /// Returns the copies of callees that it now calls.
    fn place_in(&mut self, function: ir::Function, known: &mut Known) -> Vec<Buffered> {
        let mut copies = Vec::new();
        for _ in 0..ROUNDS {
            let mut turn = Turn::new(function, known);
            self.sweep(Sweep::Place, &mut turn);
            let (edited, new) = (turn.edited, std::mem::take(&mut turn.copies));
            drop(turn);
            new.iter().for_each(|copy| known.add_copy(copy));
            copies.extend(new);
            // The caller's buffer is shared out in one go.
            known.buffers.remove(&function);
            if !edited {
                break;
            }
        }
        copies
    }

    fn conduct(&self, reading: &Reading) -> Option<Conduct> {
        let is_trusted = !reading.function.is_replaceable();
        attempt(|| is_trusted.then(|| temporaries::conduct(&self.input(reading)).ok()).flatten())
    }
}

impl Known {
    /// A copy does what its original does, except that its result may point into its buffer.
    fn add_copy(&mut self, Buffered { original, copy, offer, is_finished }: &Buffered) {
        let in_buffer = offer.parts.iter().filter(|part| part.1 == Part::Data).map(|part| part.0);
        let mut fates = self.conducts[original].fates.clone();
        fates.push(Fate { inspected: true, returned: in_buffer.collect(), ..Fate::default() });
        self.conducts.insert(*copy, Conduct { fates, offer: None });
        self.frames.extend(self.frames.get(original).map(|&frame| (*copy, frame)));
        self.summaries.extend(self.summaries.get(original).map(|it| (*copy, it.clone())));
        self.buffers.extend((!is_finished).then(|| (*copy, offer.clone())));
    }
}

/// Callers first, so that what only an unused function calls goes too.
fn erase_unused(graph: &CallGraph, known: &mut Known) {
    for &id in graph.components.iter().rev().flatten() {
        if graph.has_lost_its_uses(id) {
            known.erase(graph.functions[id]);
        }
    }
}

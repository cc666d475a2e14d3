//! A new order for a function's events, in which some decrefs run later.

use super::{Event, Function};
use crate::model::{Id, Inst};
use std::borrow::Cow;
use std::ops::Range;

/// Where an event runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Home,
    /// Right after the place where that event stood.
    Beside(Inst),
    /// As late in its block as LLVM allows.
    End,
}

/// Every event, in the order in which they are to run. It is empty when none moves.
///
/// Each method takes the function as it was read, in which an `Inst` is a position.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Order(pub Vec<(Inst, Place)>);

impl Order {
    /// The event that runs at position `at`.
    pub fn event_at(&self, function: &Function, at: usize) -> Event {
        function.events[self.0.get(at).map_or(Inst::new(at), |step| step.0)]
    }

    /// The events that leave their place, in their new order.
    pub fn moved(&self) -> impl Iterator<Item = (Inst, Place)> + '_ {
        self.0.iter().copied().filter(|&(_, place)| place != Place::Home)
    }

    /// The function with its events in this order. Its graph has the same nodes and edges.
    pub fn applied_to<'a>(&self, function: &'a Function) -> Cow<'a, Function> {
        let mut reordered = Cow::Borrowed(function);
        for (at, &(inst, _)) in self.0.iter().enumerate().filter(|(at, step)| step.0.index() != *at)
        {
            reordered.to_mut().events[at] = function.events[inst];
        }
        reordered
    }

    /// Delays the decrefs in `span` to where its last event runs.
    /// They keep their order, except that those for which `late` holds come last.
    pub fn gather(&mut self, function: &Function, span: Range<usize>, late: impl Fn(Inst) -> bool) {
        let is_decref = |inst: Inst| function.events[inst].is_decref();
        if !span.clone().rev().skip(1).any(|at| self.event_at(function, at).is_decref()) {
            return;
        }
        let steps = self.steps(function, span);
        let (last, place) = steps[steps.len() - 1];
        let place = if place == Place::Home { Place::Beside(last) } else { place };
        for step in steps.iter_mut().filter(|step| is_decref(step.0) && step.0 != last) {
            step.1 = place;
        }
        steps.sort_by_key(|&(inst, _)| (is_decref(inst), is_decref(inst) && late(inst)));
    }

    /// Delays the decrefs in `span`, which ends where its block does, to the end of that block.
    pub fn send_to_end(&mut self, function: &Function, span: Range<usize>) {
        let is_decref = |inst: Inst| function.events[inst].is_decref();
        let steps = self.steps(function, span);
        steps.sort_by_key(|step| is_decref(step.0));
        steps.iter_mut().filter(|step| is_decref(step.0)).for_each(|step| step.1 = Place::End);
    }

    fn steps(&mut self, function: &Function, span: Range<usize>) -> &mut [(Inst, Place)] {
        if self.0.is_empty() {
            self.0.extend(function.events.iter().map(|event| (event.inst, Place::Home)));
        }
        &mut self.0[span]
    }
}

//! The places where something may be released.
//!
//! A *site* is a releasing call, or a run of decrefs with no incref, select or such call among
//! them. The decrefs that stay in a run are delayed past those that go, so a run releases once, at
//! its end.

use crate::counts::model::{Event, Function, Op, Order};
use crate::model::{Budget, Inst, NULL, OverBudget, Table, Val};
use std::ops::Range;

pub struct Sites {
    /// The events of each site, in order.
    pub spans: Vec<Range<usize>>,
    /// For each position among the events, how many sites end before it.
    before: Vec<u32>,
}

impl Sites {
    pub fn new(function: &Function) -> Sites {
        let mut spans: Vec<Range<usize>> = Vec::new();
        for block in &function.blocks {
            let mut in_run = false;
            for at in block.events.clone() {
                match function.events[at].op {
                    Op::Incref(NULL)
                    | Op::Decref(NULL)
                    | Op::Define(_)
                    | Op::Give(_)
                    | Op::Return(_) => {}
                    Op::Decref(_) => match spans.last_mut() {
                        Some(run) if in_run => run.end = at + 1,
                        _ => {
                            spans.push(at..at + 1);
                            in_run = true;
                        }
                    },
                    Op::Release => {
                        spans.push(at..at + 1);
                        in_run = false;
                    }
                    Op::Incref(_) | Op::Select(_) | Op::Barrier => in_run = false,
                }
            }
        }
        let mut before = vec![0; function.events.len() + 1];
        for span in &spans {
            before[span.end] = 1;
        }
        for at in 1..before.len() {
            before[at] += before[at - 1];
        }
        Sites { spans, before }
    }

    /// The sites that end at one of `events`.
    pub fn within(&self, events: Range<usize>) -> Range<usize> {
        self.before[events.start] as usize..self.before[events.end] as usize
    }

    pub fn ending_at(&self, at: usize) -> Option<usize> {
        self.within(at..at + 1).next()
    }

    /// Whether what stays of a site, without the `dropped` refops, may free `value`.
    pub fn threatens(
        &self,
        function: &Function,
        site: usize,
        dropped: &Table<Inst, bool>,
        value: Val,
        budget: &Budget,
    ) -> Result<bool, OverBudget> {
        let events = &function.events[self.spans[site].clone()];
        let culprit = events.iter().position(|event| match event.op {
            Op::Decref(released) => {
                !dropped[event.inst] && function.values.may_lower(released, value)
            }
            op => op == Op::Release,
        });
        budget.spend(1 + culprit.unwrap_or(events.len()) / 4)?;
        Ok(culprit.is_some())
    }

    /// Delays the decrefs that stay in each run to where the last dropped one stood.
    /// `function` is as it was read, and these are its sites once `order` is applied.
    pub fn sink(&self, function: &Function, order: &mut Order, dropped: &Table<Inst, bool>) {
        let goes =
            |event: Event| event.is_decref() && event.op != Op::Decref(NULL) && dropped[event.inst];
        let stays = |event: Event| event.is_decref() && !dropped[event.inst];
        for span in &self.spans {
            if let Some(last) = span.clone().rfind(|&at| goes(order.event_at(function, at)))
                && (span.start..last).any(|at| stays(order.event_at(function, at)))
            {
                order.gather(function, span.start..last + 1, |inst| !dropped[inst]);
            }
        }
    }
}

//! The editor: carries out a plan that the checker has accepted. Nothing else changes the IR.

mod buffers;
mod cleanup;
mod copies;
mod place;
pub mod pruning;
mod recycle;
mod split;

use super::ir::{self, Builder};
use super::read::{Reading, shapes};
use crate::model::{Changed, Delay, Inlining, Plan, When};
use crate::numba::convention;
pub use place::Buffered;
pub use split::Split;
use std::cell::OnceCell;

/// Serves one run.
#[derive(Default)]
pub struct Editor {
    /// The stamp for this module's functions. It is taken when the first needs it.
    stamp: OnceCell<String>,
}

pub enum Edited<'a> {
    /// The reading still holds.
    Unchanged(Box<Reading<'a>>),
    Changed(Changed),
    /// To be tidied once the pruners have run.
    Split(Split),
    /// With the copies of callees that it now calls.
    Placed(Vec<Buffered>),
    /// The module already had an equal copy, which has taken this function's place.
    Merged,
}

const CHECKED: &str = "the checker has read this view";

impl Editor {
    pub fn apply<'a>(&self, reading: Box<Reading<'a>>, plan: &Plan) -> Edited<'a> {
        let function = reading.function;
        let changed = match plan {
            Plan::Stamp => self.stamp(function),
            Plan::Rename => return self.rename(function, &[]),
            Plan::Lend(loans) if loans.borrowed.is_empty() => Changed::Nothing,
            Plan::Lend(loans) => return self.rename(function, &loans.borrowed),
            Plan::Delay(delays) => delay(&reading, delays),
            Plan::CopyShapes => copy_shapes(function),
            Plan::Arithmetic => crate::rewrite::arithmetic::run(function),
            Plan::Prune(plan) => {
                let counts = reading.counts().expect(CHECKED);
                pruning::apply(function, &counts.function, &counts.handles, plan)
            }
            Plan::Split(halves) => {
                match split::apply(&reading.counts().expect(CHECKED).handles, halves) {
                    Some(split) => return Edited::Split(split),
                    None => Changed::Nothing,
                }
            }
            Plan::Place(plan) => {
                return Edited::Placed(self.place(
                    function,
                    reading.uses_in_full().expect(CHECKED),
                    plan,
                    reading.alignment_for_buffers(),
                ));
            }
            Plan::KeepApart => {
                reading.unbudgeted_calls().for_each(ir::Call::never_inline);
                Changed::Instructions
            }
            Plan::Clean(plan) => cleanup::apply(&reading, plan),
            Plan::Inline(calls) => inline(&reading, calls),
            Plan::Fail(calls) => fail(&reading, calls),
            Plan::Recycle(plan) => {
                recycle::apply(function, reading.uses_in_full().expect(CHECKED), plan)
            }
            Plan::Restore => recycle::restore(function),
        };
        match changed {
            Changed::Nothing => Edited::Unchanged(reading),
            changed => Edited::Changed(changed),
        }
    }
}

fn delay(reading: &Reading, delays: &[Delay]) -> Changed {
    let timelines = &reading.timelines_in_full().insts;
    // Backwards, so that decrefs which follow one step keep their order.
    for &Delay { timeline, decref, after } in delays.iter().rev() {
        let position = timelines[timeline][after].next().expect("a step is no terminator");
        timelines[timeline][decref].move_before(position);
    }
    if delays.is_empty() { Changed::Nothing } else { Changed::Instructions }
}

fn copy_shapes(function: ir::Function) -> Changed {
    for call in function.calls().collect::<Vec<_>>() {
        for (at, bytes) in shapes::lent_by(call) {
            let entry = Builder::on_entry(function);
            let copy = *entry.stack_bytes(bytes, 8);
            Builder::before(*call).copy(copy, call.operand(at), bytes);
            call.set_operand(at, copy);
        }
    }
    function.optimise("sroa");
    Changed::Blocks
}

fn fail(reading: &Reading, plan: &[usize]) -> Changed {
    let (facts, calls) = reading.calls_in_full();
    for &at in plan {
        let status = facts[at].callee.only_error.expect(CHECKED) as u32;
        let constant = Builder::before(*calls[at]).integer(convention::STATUS_BITS, status.into());
        calls[at].replace_uses(constant);
    }
    reading.function.optimise("simplifycfg");
    Changed::Blocks
}

fn inline(reading: &Reading, plan: &[Inlining]) -> Changed {
    let (calls, mut inlined) = (&reading.calls_in_full().1, false);
    for &Inlining { call, when } in plan {
        match when {
            When::Now => inlined |= calls[call].inline(),
            When::Later => calls[call].always_inline(),
        }
    }
    if inlined {
        // The result no longer needs its stack slot.
        reading.function.optimise("sroa");
    }
    Changed::Blocks
}

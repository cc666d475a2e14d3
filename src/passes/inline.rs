//! Inlines a callee whose objects are better seen from its caller.
//!
//! If it increfs its result, one function then has both ends of the pair:
//!
//! ```text
//!   x = get(list)          x = load list
//!   decref x          ⇒    incref x
//!                          decref x
//! ```
//!
//! If it returns a new object, or has temporaries, their sizes often become constants, or at least
//! the same on every turn of the caller's loop.
//!
//! A callee with branches is only marked: it needs LLVM's whole pipeline afterwards, which Numba
//! runs before our last run.

use super::{Input, Modes, PRUNERS, Pass, Sweep};
use crate::analysis::frequency::{self, Frequency, SELDOM};
use crate::model::{CallFacts, Inlining, Plan, Reason, When};

pub const PASS: Pass =
    Pass { name: "inline", sweep: Sweep::Expose, modes: Modes::Flow, plan, then: PRUNERS };

/// The most instructions that a callee may have to be inlined.
struct Limits {
    anywhere: usize,
    in_loop: usize,
    /// The module does not grow, since the callee then goes.
    at_only_call: usize,
}

const HANDS_OVER: Limits = Limits { anywhere: 250, in_loop: 700, at_only_call: 3000 };
/// Each level of a recursion would have the callee's stack slots and spills.
const HANDS_OVER_TO_RECURSION: Limits = Limits { anywhere: 64, in_loop: 160, at_only_call: 160 };
const RETURNS_FRESH: Limits = Limits { anywhere: 250, in_loop: 600, at_only_call: 6000 };
const HAS_BUFFERS: Limits = Limits { anywhere: 1500, in_loop: 1500, at_only_call: 6000 };

/// The most instructions for a callee of one block to be inlined here, and not by LLVM.
const AT_ONCE: usize = 64;

fn plan(input: &Input) -> Result<Plan, Reason> {
    // A wrapper runs once for each call from Python.
    if !input.subject.outline().numba {
        return Err(Reason::NotNumba);
    }
    let (calls, stack) = (input.subject.calls(), input.subject.stack());
    let has_room = stack.room() > 0;
    let wanted = calls.iter().enumerate().filter_map(|(index, call)| {
        let limits = match () {
            _ if call.callee.hands_over && stack.may_recurse => &HANDS_OVER_TO_RECURSION,
            _ if call.callee.hands_over => &HANDS_OVER,
            _ if call.callee.returns_fresh && has_room => &RETURNS_FRESH,
            _ if call.buffers > 0 && has_room => &HAS_BUFFERS,
            _ => return None,
        };
        call.can_inline.then_some((index, call, limits))
    });
    let mut wanted: Vec<_> = wanted.collect();
    if wanted.is_empty() {
        return Err(Reason::NothingToDo);
    }
    let frequencies = frequency::estimate(input.subject.branches());
    wanted.sort_by(|a, b| frequencies[b.1.block].runs.total_cmp(&frequencies[a.1.block].runs));

    // A callee's further copies leave half of the room to the caller's own temporaries.
    let (mut growth, mut room, mut plan) = (input.growth, stack.room(), Vec::new());
    for (index, call, limits) in wanted {
        let reserved = if call.is_only_use || call.buffers == 0 { 0 } else { stack.room() / 2 };
        let fits = call.growth() <= growth && call.buffers + reserved <= room;
        if fits && call.callee.size <= limits.at(call, frequencies[call.block]) {
            (growth, room) = (growth - call.growth(), room - call.buffers);
            let at_once = call.callee.is_one_block && call.callee.size <= AT_ONCE;
            plan.push(Inlining {
                call: index,
                when: if at_once { When::Now } else { When::Later },
            });
        }
    }
    if plan.is_empty() { Err(Reason::CalleeTooLarge) } else { Ok(Plan::Inline(plan)) }
}

impl Limits {
    fn at(&self, call: &CallFacts, frequency: Frequency) -> usize {
        match frequency.depth {
            // LLVM's guesses at a branch are no reason to keep a pair.
            _ if frequency.runs < SELDOM && !call.callee.hands_over => 0,
            _ if call.is_only_use => self.at_only_call,
            0 => self.anywhere,
            _ => self.in_loop,
        }
    }
}

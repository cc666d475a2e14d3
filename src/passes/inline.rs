//! Inlines a small callee that increfs its result, so that one function has both ends of the pair.
//!
//! ```text
//!   x = get(list)          x = load list
//!   decref x          ⇒    incref x
//!                          decref x
//! ```
//!
//! A callee with branches is only marked: it needs LLVM's whole pipeline afterwards, which Numba
//! runs before our last run.

use super::{Input, Modes, PRUNERS, Pass, Sweep};
use crate::model::{CallFacts, Inlining, Plan, Reason, When};

pub const PASS: Pass =
    Pass { name: "inline", sweep: Sweep::Expose, modes: Modes::Flow, plan, then: PRUNERS };

/// The most instructions that a callee may have to be inlined anywhere, in a loop, and in a loop
/// at its only call.
const ANYWHERE: usize = 64;
const IN_LOOP: usize = 160;
const ONLY_CALL: usize = 3000;
/// The same for one that returns a new object. Inlined, the object's size is often a constant.
const FRESH: usize = 250;

fn plan(input: &Input) -> Result<Plan, Reason> {
    // A wrapper runs once for each call from Python.
    if !input.subject.outline().numba {
        return Err(Reason::NotNumba);
    }
    let (calls, has_room) = (input.subject.calls(), input.subject.stack().room() > 0);
    let wanted = |(_, call): &(usize, &CallFacts)| {
        call.can_inline && (call.callee.hands_over || call.callee.returns_fresh && has_room)
    };
    let mut wanted: Vec<_> = calls.calls.iter().enumerate().filter(wanted).collect();
    if wanted.is_empty() {
        return Err(Reason::NothingToDo);
    }
    let mut in_loop = vec![false; calls.successors.len()];
    calls.successors.cycles().into_iter().flatten().for_each(|block| in_loop[block] = true);
    wanted.sort_by_key(|(_, call)| !in_loop[call.block]);

    let (mut growth, mut plan) = (input.growth, Vec::new());
    for (index, call) in wanted {
        let limit = match in_loop[call.block] {
            true if call.is_only_use && call.callee.hands_over => ONLY_CALL,
            _ if call.callee.returns_fresh && has_room => FRESH,
            true => IN_LOOP,
            false => ANYWHERE,
        };
        if call.callee.size <= limit && call.growth() <= growth {
            growth -= call.growth();
            let at_once = call.callee.is_one_block && call.callee.size <= ANYWHERE;
            plan.push(Inlining {
                call: index,
                when: if at_once { When::Now } else { When::Later },
            });
        }
    }
    if plan.is_empty() { Err(Reason::CalleeTooLarge) } else { Ok(Plan::Inline(plan)) }
}

//! Rule 4: decrefs are only delayed, within their block and not past a barrier.
//!
//! The other rules judge the events in the order that the plan lists them, so that must also be the
//! order in which their places make them run.

use crate::counts::model::{Function, Op, Order, Place};
use crate::model::{Id, Inst, Refusal, Verdict, require};
use std::ops::Range;

pub fn check(function: &Function, Order(steps): &Order) -> Verdict {
    if steps.is_empty() {
        return Ok(());
    }
    let count = function.events.len();
    let event = Inst::new(count.min(steps.len()));
    require(steps.len() == count, Refusal::NotAPermutation { event })?;
    let mut listed = vec![false; count];
    function.blocks.iter().try_for_each(|block| {
        let own = Inst::new(block.events.start)..Inst::new(block.events.end);
        check_block(function, own, &steps[block.events.clone()], &mut listed)
    })
}

fn check_block(
    function: &Function,
    own: Range<Inst>,
    steps: &[(Inst, Place)],
    listed: &mut [bool],
) -> Verdict {
    let (mut previous, mut barrier) = (own.start, own.start);
    for &(event, place) in steps {
        let is_new = own.contains(&event) && !std::mem::replace(&mut listed[event], true);
        require(is_new, Refusal::NotAPermutation { event })?;
        let position = match (function.events[event].op, place) {
            (_, Place::Home) => event,
            (Op::Decref(value), Place::Beside(host)) if (event..own.end).contains(&host) => {
                require(event >= barrier, Refusal::DelayedPastBarrier { value, event })?;
                // Decrefs that run side by side are one release, in whatever order.
                let follows = listed[host] || function.events[host].is_decref();
                require(follows, Refusal::OutOfOrder { event })?;
                host
            }
            // The model does not tell which events a terminator has, so `End` cannot be judged.
            (Op::Decref(value), _) => return Err(Refusal::NotADelay { value, event }),
            _ => return Err(Refusal::MovesNoDecref { event }),
        };
        require(position >= previous, Refusal::OutOfOrder { event })?;
        previous = position;
        if function.events[event].op == Op::Barrier {
            barrier = position;
        }
    }
    Ok(())
}

//! Asks for a random generator's state on entry, so that later random numbers release nothing.
//!
//! A thread's first request seeds the generator from `os.urandom`, which lets other threads run, and
//! they may release anything. No later request does. A thread without the GIL keeps no other
//! out anyway.
//!
//! ```text
//!                             if GIL is held: get_state()
//!   loop: incref x            loop: incref x
//!         get_state()    ⇒          get_state()      harmless now
//!         decref x                  decref x
//! ```
//!
//! Stock may make no request at all, and then no other thread runs during `total[0] += f()`. So every
//! caller makes the request on entry too. The first is then where Python could switch threads anyway.

use super::{Input, Modes, PRUNERS, Pass, Sweep, flow};
use crate::model::{Graph, Op, Plan, Reason, Requests, Seeds};

pub const PASS: Pass =
    Pass { name: "seed", sweep: Sweep::Expose, modes: Modes::Flow, plan, then: PRUNERS };

fn plan(input: &Input) -> Result<Plan, Reason> {
    let Requests { own, of_callees } = input.subject.requests();
    let inherited = if input.subject.outline().numba { of_callees & !own } else { 0 };
    match for_pairs(input) {
        Ok(generators) => Ok(Plan::Seed(generators | inherited)),
        Err(_) if inherited != 0 => Ok(Plan::Seed(inherited)),
        Err(reason) => Err(reason),
    }
}

fn for_pairs(input: &Input) -> Result<Seeds, Reason> {
    let (function, budget) = input.with_pairs()?;
    let generators = function.generators() & !input.subject.requests().own;
    if generators == 0 {
        return Err(Reason::NothingToDo);
    }
    // The request costs more than one pair does, so see first that it frees one in a loop.
    let mut seeded = function.clone();
    function.seeding.iter().for_each(|&(event, _)| seeded.events[event].op = Op::Barrier);
    let [in_loops, _] = flow::gain(&seeded, &Graph::new(&seeded), &flow::plan(&seeded, &budget)?);
    if in_loops > 0 { Ok(generators) } else { Err(Reason::NothingToDo) }
}

//! Takes out the way on from a call of a function that always raises.
//!
//! Each assignment to a slice has such a call, for shapes that do not match. LLVM does not look into
//! a linked copy, so it takes the call for one that may release anything, and then return.
//!
//! ```text
//!   if n != m:                          if n != m:
//!       if mismatch() fails: raise  ⇒       mismatch(); raise
//!   use x                               use x
//! ```

use super::{Input, Modes, PRUNERS, Pass, Sweep};
use crate::model::{Plan, Reason};

pub const PASS: Pass =
    Pass { name: "raises", sweep: Sweep::Expose, modes: Modes::Flow, plan, then: PRUNERS };

fn plan(input: &Input) -> Result<Plan, Reason> {
    let calls = input.subject.calls().iter().enumerate();
    let failing = calls.filter(|(_, call)| call.callee.only_error.is_some() && call.is_tested);
    let failing: Vec<usize> = failing.map(|(index, _)| index).collect();
    if failing.is_empty() { Err(Reason::NothingToDo) } else { Ok(Plan::Fail(failing)) }
}

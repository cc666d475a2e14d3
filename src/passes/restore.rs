//! Undoes the pass `recycle`, whose output comes back when a function is linked into its caller.
//! The other passes then see plain allocations and decrefs, and `recycle` decides anew at the end.
//!
//! ```text
//!   m = take(size, spare)           m = alloc(size)
//!   retire(m, spare)          ⇒     decref m
//!   discard(spare)
//! ```

use super::{Input, Modes, Pass, Sweep};
use crate::model::{Plan, Reason};

pub const PASS: Pass =
    Pass { name: "restore", sweep: Sweep::Restore, modes: Modes::Flow, plan, then: &[] };

fn plan(input: &Input) -> Result<Plan, Reason> {
    if input.subject.recycles() { Ok(Plan::Restore) } else { Err(Reason::NothingToDo) }
}

//! Runs the rewrite `arithmetic`.

use super::{Input, Modes, Pass, Sweep};
use crate::model::{Plan, Reason};

pub const PASS: Pass =
    Pass { name: "arithmetic", sweep: Sweep::Settle, modes: Modes::ClassicAndFlow, plan, then: &[] };

fn plan(input: &Input) -> Result<Plan, Reason> {
    if input.subject.awaits_arithmetic() { Ok(Plan::Arithmetic) } else { Err(Reason::NothingToDo) }
}

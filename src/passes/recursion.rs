//! Stops LLVM from inlining the callees with buffers that the pass `inline` had no room for. The
//! frame would outgrow its budget, and each level of a recursion would have a copy of the buffers.
//!
//! ```text
//!   walk: helper(x)    ⇒    walk: helper(x) noinline
//!         walk(x)                 walk(x)
//! ```

use super::{Input, Modes, Pass, Sweep};
use crate::model::{Plan, Reason};

pub const PASS: Pass =
    Pass { name: "recursion", sweep: Sweep::Expose, modes: Modes::Flow, plan, then: &[] };

fn plan(input: &Input) -> Result<Plan, Reason> {
    if input.subject.has_unbudgeted_calls() { Ok(Plan::KeepApart) } else { Err(Reason::NothingToDo) }
}

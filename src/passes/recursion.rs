//! Stops LLVM from inlining a callee's temporaries into a function that may recurse. Each level of
//! the recursion would have a copy of their buffers, and a depth that fits on stock might not.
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
    let stack = input.subject.stack();
    if stack.may_recurse && stack.below > 0 {
        Ok(Plan::KeepApart)
    } else {
        Err(Reason::NothingToDo)
    }
}

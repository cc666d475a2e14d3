//! Takes a veil off again once LLVM is done, if the number is still unknown without it.
//!
//! ```text
//!   x = load values          x = load values
//!   fptosi (x ^ zero)   ⇒    fptosi x
//! ```

use super::{Input, Modes, Pass, Sweep};
use crate::model::{Plan, Reason};

pub const PASS: Pass =
    Pass { name: "unveil", sweep: Sweep::Recycle, modes: Modes::Flow, plan, then: &[] };

fn plan(input: &Input) -> Result<Plan, Reason> {
    if input.subject.has_needless_veil() { Ok(Plan::Unveil) } else { Err(Reason::NothingToDo) }
}

//! Gives the helper behind `reshape` copies of an array's shape and strides.
//!
//! Numba passes it their addresses, so the whole array has to stay in a stack slot. Its `MemInfo` is
//! then stored and loaded, and no pass can tell that the two are one reference.
//!
//! ```text
//!   slot = a                       dims = a.shape
//!   try_reshape(&slot.shape)  ⇒    try_reshape(&dims)
//!   incref slot.meminfo            incref a.meminfo
//! ```

use super::{Input, Modes, Pass, Sweep};
use crate::model::{Plan, Reason};

pub const PASS: Pass =
    Pass { name: "reshape", sweep: Sweep::Prune, modes: Modes::Flow, plan, then: &[] };

fn plan(input: &Input) -> Result<Plan, Reason> {
    match input.subject.outline().lent_shapes {
        0 => Err(Reason::NothingToDo),
        _ => Ok(Plan::CopyShapes),
    }
}

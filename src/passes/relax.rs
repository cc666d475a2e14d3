//! Drops the guarantees of a linked copy that stock would call, and not optimise any further.
//!
//! Numba guarantees LLVM that no signed integer overflows, and under `fastmath` that no float is
//! infinite or NaN. Hashes and random generators break that all the time, and get away with it while
//! LLVM knows too little. We run the copy that LLVM has optimised once more, and often inline it.
//!
//! ```text
//!   h = mul nsw h, 131    ⇒    h = mul h, 131
//! ```
//!
//! Indices and counters keep their guarantees, which make loops fast.

use super::{Input, Modes, Pass, Sweep};
use crate::model::{Plan, Reason};

pub const PASS: Pass =
    Pass { name: "relax", sweep: Sweep::Name, modes: Modes::ClassicAndFlow, plan, then: &[] };

fn plan(input: &Input) -> Result<Plan, Reason> {
    if input.subject.has_risky_guarantees() { Ok(Plan::Relax) } else { Err(Reason::NothingToDo) }
}

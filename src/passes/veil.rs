//! Hides from LLVM the numbers that a call or the heap hides on stock, where it would fold them to
//! something else than the processor gives.
//!
//! `int(np.inf)` and `x >> 64` are some number at run time, but poison as constants. Inlining and
//! buffers turn many numbers into constants. So such a *fragile* operand gets a *veil*, an xor of
//! its bits with a 0 whose value LLVM does not know:
//!
//! ```text
//!   x = load limits          x = load limits
//!   fptosi x           ⇒     fptosi (x ^ zero)
//! ```
//!
//! Under `fastmath` an infinity or a NaN is poison too. In a module with such code, those constants
//! are hidden, and the tests for them in other code get a frozen operand.

use super::{Input, Modes, Pass, Sweep};
use crate::model::{Plan, Reason};

pub const PASS: Pass =
    Pass { name: "veil", sweep: Sweep::Expose, modes: Modes::Flow, plan, then: &[] };

fn plan(input: &Input) -> Result<Plan, Reason> {
    let is_due = input.subject.outline().numba && input.subject.growth_to_veil() > 0;
    if is_due { Ok(Plan::Veil) } else { Err(Reason::NothingToDo) }
}

//! Lets the integers that come from objects wrap when they overflow.
//!
//! On stock, refops and calls hide from LLVM what an object holds. Once they are gone, it may see
//! that a hash of those numbers must overflow, which Numba has guaranteed that it never does.
//!
//! ```text
//!   s = load state             s = load state
//!   s = mul nsw s, 131    ⇒    s = mul s, 131
//! ```
//!
//! Other numbers keep their guarantees. LLVM knows as much of them on stock, where
//! `(i * 2654435761) % n` is right up to 2⁶⁴ only because of the guarantee.

use super::{Input, Modes, Pass, Sweep};
use crate::model::{Plan, Reason};

pub const PASS: Pass =
    Pass { name: "wrap", sweep: Sweep::Name, modes: Modes::Flow, plan, then: &[] };

fn plan(input: &Input) -> Result<Plan, Reason> {
    if input.subject.has_exposed_guarantees() { Ok(Plan::Wrap) } else { Err(Reason::NothingToDo) }
}

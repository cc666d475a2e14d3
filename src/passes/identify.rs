//! Gives each linked copy a name that no different body has.
//!
//! Numba's symbols hold a counter, which starts again in each process. So a function from the cache
//! and a new one can share a name, and the JIT binds every call to one of them. What we learn from a
//! callee's body would then be wrong. A function is therefore stamped with a hash of the module that
//! it is compiled in, and each copy of it is renamed after that stamp.
//!
//! ```text
//!   define @f                     ⇒   define @f "refprune-stamp"="h5e…"
//!   define linkonce_odr @f "…"    ⇒   define linkonce_odr @f.h5e… "…"
//! ```

use super::{Input, Modes, Pass, Sweep};
use crate::model::{Identity, Plan, Reason};

pub const PASS: Pass =
    Pass { name: "identify", sweep: Sweep::Name, modes: Modes::ClassicAndFlow, plan, then: &[] };

fn plan(input: &Input) -> Result<Plan, Reason> {
    match input.subject.identity() {
        Identity::Unstamped => Ok(Plan::Stamp),
        Identity::Namesake => Ok(Plan::Rename),
        Identity::Settled => Err(Reason::NothingToDo),
    }
}

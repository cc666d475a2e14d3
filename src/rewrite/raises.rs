//! Takes out the way on from a call of a function that always raises.
//!
//! Each assignment to a slice has such a call, for shapes that do not match. LLVM does not look into
//! a linked copy, so it takes the call for one that may release anything, and then return.
//!
//! ```text
//!   if n != m:                          if n != m:
//!       if mismatch() fails: raise  ⇒       mismatch(); raise
//!   use x                               use x
//! ```

use crate::llvm::{Call, Function, Traits};
use crate::model::{Changed, Reason};
use crate::pass::{Limits, Rewrite};
use crate::read::Reading;

pub struct Raises;

impl Rewrite for Raises {
    const NAME: &str = "raises";
    /// Each call, with its one status.
    type Found = Vec<(Call, i64)>;

    fn find(reading: &Reading, _: &Limits) -> Result<Self::Found, Reason> {
        let failing = reading
            .known_calls()
            .filter_map(|(call, _, callee)| Some((call, callee.body.only_error?)));
        Reason::if_none(failing.filter(|(call, _)| {
            call.users().next().is_some() && !call.traits().any(Traits::MUST_TAIL)
        }))
    }

    fn edit(function: Function, calls: Self::Found) -> Changed {
        for (call, status) in calls {
            call.replace_uses(call.type_of().constant(u64::from(status as u32)));
        }
        function.optimise("simplifycfg");
        Changed::Blocks
    }
}

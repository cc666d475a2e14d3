//! Stops LLVM from inlining the callees with buffers that the pass `inline` had no room for. The
//! frame would outgrow its budget, and each level of a recursion would have a copy of the buffers.
//!
//! ```text
//!   walk: helper(x)    ⇒    walk: helper(x) noinline
//!         walk(x)                 walk(x)
//! ```

use crate::llvm::{Call, Function, Traits};
use crate::model::{Changed, Reason};
use crate::pass::{Limits, Rewrite};
use crate::read::Reading;

pub struct Recursion;

impl Rewrite for Recursion {
    const NAME: &str = "recursion";
    type Found = Vec<Call>;

    fn find(reading: &Reading, _: &Limits) -> Result<Vec<Call>, Reason> {
        let with_buffers = reading.callee_frames().filter(|it| it.1.own > 0).map(|it| it.0);
        Reason::if_none(
            with_buffers.filter(|it| !it.traits().any(Traits::ALWAYS_INLINE | Traits::NO_INLINE)),
        )
    }

    fn edit(_: Function, calls: Vec<Call>) -> Changed {
        calls.into_iter().for_each(|call| call.add_flag("noinline"));
        Changed::Instructions
    }
}

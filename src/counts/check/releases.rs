//! Rule 1: nothing is freed early.
//!
//! At each release that may reach `v`, `d(v)` is 0 or below `owned(v)`. It may equal `owned(v)`
//! when every value that `v` may be is itself owned, or lent by the callers. Nothing is owned while
//! a web has a debt that an incref may yet repay. A decref is exempt if the heap is never used after
//! it: from there on counts only fall, and end where they should.

use super::claims::Owned;
use super::deficits::Deficits;
use crate::counts::model::{Event, HeapUse, Op, Values};
use crate::model::{NULL, Refusal, Val, Verdict, require};

/// `event` stays in the function, and `owned` has passed it. `last_use` is how its block uses the
/// heap, if no later block does.
pub fn check(
    values: &Values,
    event: Event,
    last_use: Option<HeapUse>,
    deficits: &Deficits,
    owned: &Owned,
) -> Verdict {
    let reaches = |value: Val| match event.op {
        Op::Decref(released) => released != NULL && values.may_lower(released, value),
        _ => true,
    };
    let is_last =
        last_use.is_some_and(|it| !matches!(it, HeapUse::Until(last) if event.inst < last));
    if event.op != Op::Release && (is_last || !event.is_decref()) {
        return Ok(());
    }
    let mut reached = deficits.iter().filter(|&(value, _)| reaches(value)).peekable();
    let owns_nothing = reached.peek().is_some() && owned.may_repay_debt();
    reached.try_for_each(|(value, deficit)| {
        let survives = !owns_nothing && owned.survives(value, deficit);
        require(survives, Refusal::FreedEarly { value, event: event.inst })
    })
}

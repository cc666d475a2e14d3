//! Delays each decref at least as far as the C++ pass does.
//!
//! Numba releases a variable at its last use, which can come before the last use of its memory.
//! The C++ hides that: in a block with an incref, each decref that it does not cancel goes to the end.
//!
//! ```text
//!   incref a                incref a
//!   decref b           ⇒    memcpy(…, b.data)
//!   memcpy(…, b.data)       decref b
//! ```
//!
//! We remove more increfs than it does, so we delay in other blocks too. There a decref stops at the
//! next call, which may allocate, unless its own array is used later. And it stays where it is if it
//! would pass a write to that array but not a later read: freeing may overwrite what was written.

use super::{Shift, StaleUse, Step};
use crate::model::{NULL, Val, subpass};
use rustc_hash::FxHashMap;

pub fn plan(timelines: &[Vec<Step>], subpasses: u32) -> Vec<Shift> {
    let shifts = timelines.iter().enumerate().flat_map(|(timeline, steps)| {
        let moves = delays(steps, subpasses).into_iter();
        moves.map(move |(decref, after)| Shift { timeline, decref, after })
    });
    shifts.collect()
}

/// Each decref that must move, in order, with the step that it is to follow.
fn delays(steps: &[Step], subpasses: u32) -> Vec<(usize, usize)> {
    let has_incref = steps.iter().any(|step| matches!(step, Step::Incref(_)));
    let partners =
        if subpasses & subpass::PER_BLOCK != 0 { partners(steps) } else { FxHashMap::default() };
    // Of the steps that are no decref: the last before a barrier, and the last before a call too.
    let (mut farthest, mut nearest) = (None, None);
    // The last incref before a call. It may be of an alias, whose object a pair that stays could free.
    let mut last_incref = None;
    let mut delays = Vec::new();
    for (at, step) in steps.iter().enumerate().rev() {
        match *step {
            Step::Barrier => (farthest, nearest, last_incref) = (None, None, None),
            Step::Call => (farthest, nearest, last_incref) = (farthest.or(Some(at)), None, None),
            Step::Use | Step::Incref(_) => {
                last_incref = last_incref.or((*step != Step::Use).then_some(at));
                (farthest, nearest) = (farthest.or(Some(at)), nearest.or(Some(at)))
            }
            Step::Decref { stale, .. } => {
                let after = match partners.get(&at) {
                    Some(&incref) => {
                        farthest.min(last_incref.max(Some(incref))).filter(|&after| after > at)
                    }
                    None if has_incref || stale == StaleUse::InBlock => farthest,
                    None if stale == StaleUse::Beyond => None,
                    None => nearest,
                };
                delays.extend(after.map(|after| (at, after)));
            }
        }
    }
    delays.reverse();
    delays
}

/// The incref that the C++ cancels each decref against. It takes a value's last increfs and its
/// first decrefs. Such a decref need only follow its incref: the counts are then no lower than there.
fn partners(steps: &[Step]) -> FxHashMap<usize, usize> {
    let mut refops = FxHashMap::<Val, [Vec<usize>; 2]>::default();
    for (at, step) in steps.iter().enumerate() {
        match *step {
            Step::Incref(value) if value != NULL => refops.entry(value).or_default()[0].push(at),
            Step::Decref { value, .. } => refops.entry(value).or_default()[1].push(at),
            _ => {}
        }
    }
    let pairs = refops.into_values().flat_map(|[increfs, decrefs]| {
        let spare = increfs.len().saturating_sub(decrefs.len());
        decrefs.into_iter().zip(increfs.into_iter().skip(spare))
    });
    pairs.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use Step::{Barrier, Call, Incref, Use};

    const P: Val = Val(1);

    fn decref(value: Val) -> Step {
        Step::Decref { value, stale: StaleUse::None }
    }

    #[test]
    fn beside_an_incref_a_decref_goes_to_the_end() {
        assert_eq!(delays(&[Incref(P), decref(Val(2)), Call, Use], subpass::ALL), [(1, 3)]);
        assert_eq!(delays(&[Incref(P), decref(Val(2)), Use, Barrier, Use], subpass::ALL), [(1, 2)]);
    }

    #[test]
    fn a_decref_that_cancels_follows_the_last_incref() {
        let steps = [Incref(P), decref(P), Use, Incref(P), Call];
        assert_eq!(delays(&steps, subpass::ALL), [(1, 3)]);
        assert_eq!(delays(&steps, 0), [(1, 4)]);
        let aliases = [Incref(P), Call, decref(P), Incref(Val(2)), Call, Incref(Val(3))];
        assert_eq!(delays(&aliases, subpass::ALL), [(2, 3)]);
    }

    #[test]
    fn elsewhere_a_call_stops_it_unless_its_array_is_read() {
        assert_eq!(delays(&[decref(P), Use, Call, Use], subpass::ALL), [(0, 1)]);
        let read = Step::Decref { value: P, stale: StaleUse::InBlock };
        assert_eq!(delays(&[read, Use, Call, Use], subpass::ALL), [(0, 3)]);
        let written = Step::Decref { value: P, stale: StaleUse::Beyond };
        assert_eq!(delays(&[written, Use], subpass::ALL), []);
    }
}

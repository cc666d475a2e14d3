//! Rule 7: no decref runs earlier than on stock.
//!
//! In a block with an incref, the C++ pass cancels a value's last increfs against its first decrefs,
//! and moves all other decrefs to the end. At each incref and each use of memory, our counts must be
//! no lower than that leaves them. Rule 4 keeps it so through every later plan.

use super::{Shift, Step};
use crate::counts::check::tally::Tally;
use crate::model::{Refusal, Verdict, require, subpass};

pub fn check(timelines: &[Vec<Step>], delays: &[Shift], subpasses: u32) -> Verdict {
    let mut rest = delays;
    for (timeline, steps) in timelines.iter().enumerate() {
        let own;
        (own, rest) = rest.split_at(rest.iter().take_while(|it| it.timeline == timeline).count());
        let order = reorder(steps, own)?;
        if steps.iter().any(|step| matches!(step, Step::Incref(_))) {
            compare_with_stock(timeline, steps, &order, subpasses)?;
        }
    }
    rest.first().map_or(Ok(()), |&delay| Err(bad(delay)))
}

fn bad(Shift { timeline, decref, after }: Shift) -> Refusal {
    Refusal::BadDelay { timeline, decref, after }
}

/// The steps' positions, in their new order.
fn reorder(steps: &[Step], delays: &[Shift]) -> Verdict<Vec<usize>> {
    let barriers: Vec<usize> = (0..steps.len()).filter(|&at| steps[at] == Step::Barrier).collect();
    let stretch = |at: usize| barriers.partition_point(|&barrier| barrier <= at);
    let is_decref = |at: usize| steps.get(at).map(|step| matches!(step, Step::Decref { .. }));
    let mut places: Vec<(usize, usize)> = (0..steps.len()).map(|at| (at, 0)).collect();
    for &delay @ Shift { decref, after, .. } in delays {
        let sound = is_decref(decref) == Some(true)
            && is_decref(after) == Some(false)
            && decref < after
            && stretch(decref) == stretch(after);
        require(sound, bad(delay))?;
        places[decref] = (after, 1);
    }
    let mut order: Vec<usize> = (0..steps.len()).collect();
    order.sort_by_key(|&at| places[at]);
    Ok(order)
}

fn compare_with_stock(timeline: usize, steps: &[Step], order: &[usize], subpasses: u32) -> Verdict {
    // By value: the increfs that the C++ leaves, and then those that it cancels and we have not met.
    let mut surplus = Tally::default();
    for step in steps {
        match *step {
            Step::Incref(value) => surplus.add(value, 1),
            Step::Decref { value, .. } => surplus.add(value, -1),
            _ => {}
        }
    }
    let (mut balance, mut early) = (Tally::default(), None);
    for &at in order {
        match steps[at] {
            Step::Decref { value, .. } => {
                balance.add(value, -1);
                let cancelled = subpasses & subpass::PER_BLOCK != 0
                    && balance.get(value) >= surplus.get(value).max(0);
                early = early.or((!cancelled).then_some(at));
            }
            // Past it, the decref would be wrong on stock.
            Step::Barrier => early = None,
            step => {
                early
                    .map_or(Ok(()), |decref| Err(Refusal::EarlierThanStock { timeline, decref }))?;
                if let Step::Incref(value) = step {
                    balance.add(value, 1);
                }
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Val;
    use crate::stock::delay::StaleUse;

    const STEPS: [Step; 5] = [
        Step::Incref(Val(1)),
        Step::Decref { value: Val(2), stale: StaleUse::None },
        Step::Use,
        Step::Barrier,
        Step::Use,
    ];

    fn delayed(decref: usize, after: usize) -> Verdict {
        check(&[STEPS.into()], &[Shift { timeline: 0, decref, after }], subpass::ALL)
    }

    #[test]
    fn a_decref_before_a_use_is_refused() {
        let refusal = Refusal::EarlierThanStock { timeline: 0, decref: 1 };
        assert_eq!(check(&[STEPS.into()], &[], subpass::ALL), Err(refusal));
        assert_eq!(delayed(1, 2), Ok(()));
    }

    #[test]
    fn only_a_decref_moves_and_only_down_to_a_barrier() {
        for (decref, after) in [(0, 2), (1, 0), (1, 3), (1, 4), (1, 9)] {
            let refusal = Refusal::BadDelay { timeline: 0, decref, after };
            assert_eq!(delayed(decref, after), Err(refusal));
        }
    }
}

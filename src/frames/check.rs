//! Rule 8: an object in a buffer is never missed there.
//!
//! - No pointer to it outlives the buffer: it is not stored or handed on, and it is returned only
//!   from the caller's buffer, at an offset that the caller knows of.
//! - Its `MemInfo`, which is null, is only counted. If it has a destructor, it has one owner.
//! - If it has no `MemInfo`, it has one buffer, in the frame, and no callee gets to free it.
//! - It is not used once its buffer has been taken again.
//! - The buffers are large enough, lie apart, and are within the function's share of the stack.

use super::model::{Action, Kind, Offer, Part, Size, Stack, Usage, Uses};
use super::placement::{Home, Origins, Placement, Storage, origin};
use crate::counts::check::tally::Tally;
use crate::model::{CAP, Refusal, Val, Verdict, require};

pub fn check(uses: &Uses, stack: Stack, buffer: Option<&Offer>, plan: &Placement) -> Verdict {
    check_room(uses, stack, buffer, &plan.homes)?;
    check_reach(uses, &plan.reach)?;
    for home in &plan.homes {
        check_usages(uses, &plan.reach, buffer, home)?;
        check_ages(uses, home)?;
    }
    Ok(())
}

fn check_room(uses: &Uses, stack: Stack, buffer: Option<&Offer>, homes: &[Home]) -> Verdict {
    let (mut frame, mut lent, mut placed) = (0, 0, vec![false; uses.allocations.len()]);
    for home @ &Home { allocation, capacity, .. } in homes {
        let facts = &uses.allocations[allocation];
        let large_enough = match facts.size {
            Size::Constant(bytes) => bytes.saturating_add(Stack::SLACK) <= capacity,
            Size::Offered(bytes) => bytes <= capacity,
            Size::Variable => Stack::SLACK <= capacity,
        };
        let apart = match home.storage {
            Storage::Frame => {
                frame += home.bytes();
                frame <= stack.room()
            }
            Storage::Caller(start) => {
                let free = std::mem::replace(&mut lent, start + home.bytes());
                start >= free
                    && start % Stack::ALIGNMENT == 0
                    && buffer.is_some_and(|offer| lent <= offer.bytes)
            }
        };
        let once = !std::mem::replace(&mut placed[allocation], true);
        let is_known_at_free = facts.kind != Kind::Scratch || home.buffers == 1;
        let sound =
            large_enough && apart && once && is_known_at_free && capacity % Stack::ALIGNMENT == 0;
        require(sound, Refusal::NoRoom { allocation })?;
    }
    Ok(())
}

/// Each value has the origins of all that it may be.
fn check_reach(uses: &Uses, reach: &[Origins]) -> Verdict {
    let follows = |value: Val, from: Val| {
        require(reach[from] & !reach[value] == 0, Refusal::LostTrack { value })
    };
    uses.moves.iter().flatten().try_for_each(|(_, each)| follows(each.to, each.from))?;
    uses.actions.iter().flatten().try_for_each(|action| match action {
        Action::Assign(to, sources) => sources.iter().try_for_each(|&from| follows(*to, from)),
        _ => Ok(()),
    })
}

fn check_usages(uses: &Uses, reach: &[Origins], buffer: Option<&Offer>, home: &Home) -> Verdict {
    let (allocation, facts) = (home.allocation, &uses.allocations[home.allocation]);
    let is_constant = matches!(facts.size, Size::Constant(_));
    for (part, start) in [Part::MemInfo, Part::Data].into_iter().zip(facts.parts) {
        let bit = origin(home.rank, part);
        require(reach[start] & bit != 0, Refusal::LostTrack { value: start })?;
        for action in uses.actions.iter().flatten() {
            let &Action::Use(value, usage) = action else { continue };
            if reach[value] & bit == 0 {
                continue;
            }
            let stays_in = match usage {
                Usage::Store | Usage::Escape => false,
                Usage::Borrow | Usage::Return(_) if facts.kind == Kind::Scratch => false,
                Usage::Return(offset) => {
                    home.storage != Storage::Frame
                        && buffer.is_some_and(|offer| offer.parts.contains(&(offset, part)))
                }
                _ => true,
            };
            require(stays_in, Refusal::LeavesFrame { allocation, value })?;
            if part == Part::MemInfo {
                require(
                    !matches!(usage, Usage::Inspect | Usage::Fill),
                    Refusal::NullInspected { allocation, value },
                )?;
                let only_released = matches!(usage, Usage::Decref | Usage::PromiseNonNull);
                let one_owner = is_constant && value == start && only_released;
                require(
                    one_owner || !facts.has_destructor,
                    Refusal::DestructorLost { allocation, value },
                )?;
            }
        }
    }
    Ok(())
}

/// The claimed ages are no lower than the true ones, and none that is used exceeds the buffers.
fn check_ages(uses: &Uses, home: &Home) -> Verdict {
    let allocation = home.allocation;
    for &block in &uses.postorder {
        let mut ages = Tally::of(&home.ages[block]);
        for action in &uses.actions[block] {
            match action {
                Action::Allocate(made) if *made == allocation => {
                    ages.clone().iter().for_each(|(value, age)| ages.set(value, CAP.min(age + 1)));
                    ages.set(uses.allocations[allocation].parts[Part::Data as usize], 1);
                }
                Action::Allocate(_) => {}
                Action::Assign(to, sources) => ages
                    .set(*to, sources.iter().fold(0, |oldest, &from| ages.get(from).max(oldest))),
                &Action::Use(value, _) => {
                    let age = ages.get(value);
                    let intact = age < CAP && age as u64 <= home.buffers;
                    require(intact, Refusal::BufferTakenAgain { allocation, value, block })?
                }
            }
        }
        for &next in uses.successors.of(block) {
            let mut arriving = ages.clone();
            uses.moves_on(block, next).for_each(|it| arriving.set(it.to, ages.get(it.from)));
            for (value, age) in arriving.iter() {
                require(age <= home.ages[next].get(value), Refusal::LostTrack { value })?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frames::model::Allocation;
    use crate::model::{Block, Counts, Lists, Move, Table};

    const MEMINFO: Val = Val(1);
    const DATA: Val = Val(2);
    /// The data of the turn before.
    const OLD: Val = Val(3);

    /// `b0` goes to `b1`, which makes an object, does `action`, and repeats.
    fn looping(action: Action, has_destructor: bool) -> Uses {
        let mut successors = Lists::with_capacity(2);
        (0..2).for_each(|_| successors.push([Block(1)]));
        let (parts, size) = ([MEMINFO, DATA], Size::Constant(16));
        Uses {
            actions: vec![vec![], vec![Action::Allocate(0), action]],
            moves: vec![vec![], vec![(Block(1), Move { to: OLD, from: DATA })]],
            value_count: 4,
            allocations: vec![Allocation {
                block: Block(1),
                parts,
                size,
                kind: Kind::Array,
                has_destructor,
                growth: 0,
            }],
            ..Uses::new(successors, vec![Block(1), Block(0)])
        }
    }

    fn one_buffer() -> Placement {
        let mut ages = Table::new();
        ages[Block(1)] = Counts::from_iter([(DATA, 1), (OLD, 1)]);
        let home = Home {
            allocation: 0,
            rank: 0,
            capacity: 64,
            buffers: 1,
            storage: Storage::Frame,
            ages,
        };
        Placement { homes: vec![home], reach: vec![0, 1, 2, 2], guarded: Vec::new() }
    }

    fn judge(value: Val, usage: Usage, change: impl FnOnce(&mut Placement)) -> Verdict {
        let mut plan = one_buffer();
        change(&mut plan);
        check(&looping(Action::Use(value, usage), false), Stack::default(), None, &plan)
    }

    #[test]
    fn an_old_object_needs_a_second_buffer() {
        let refusal = Refusal::BufferTakenAgain { allocation: 0, value: OLD, block: Block(1) };
        assert_eq!(judge(DATA, Usage::Inspect, |_| ()), Ok(()));
        assert_eq!(judge(OLD, Usage::Inspect, |_| ()), Err(refusal));
        assert_eq!(judge(OLD, Usage::Inspect, |plan| plan.homes[0].buffers = 2), Ok(()));
    }

    #[test]
    fn evidence_that_forgets_a_pointer_is_refused() {
        let refusal = Err(Refusal::LostTrack { value: OLD });
        assert_eq!(judge(OLD, Usage::Store, |plan| plan.reach[OLD] = 0), refusal);
        assert_eq!(
            judge(OLD, Usage::Inspect, |plan| plan.homes[0].ages[Block(1)].set(OLD, 0)),
            refusal
        );
    }

    #[test]
    fn no_pointer_leaves_the_frame() {
        for usage in [Usage::Store, Usage::Escape, Usage::Return(32)] {
            assert_eq!(
                judge(DATA, usage, |_| ()),
                Err(Refusal::LeavesFrame { allocation: 0, value: DATA })
            );
        }
    }

    #[test]
    fn a_result_is_only_where_the_caller_expects_it() {
        let mut plan = one_buffer();
        plan.homes[0].storage = Storage::Caller(0);
        let uses = looping(Action::Use(DATA, Usage::Return(32)), false);
        let offered = |bytes, offset| {
            let offer = Offer { bytes, parts: vec![(offset, Part::Data)] };
            check(&uses, Stack::default(), Some(&offer), &plan)
        };
        assert_eq!(offered(64, 32), Ok(()));
        assert_eq!(offered(64, 88), Err(Refusal::LeavesFrame { allocation: 0, value: DATA }));
        assert_eq!(offered(32, 32), Err(Refusal::NoRoom { allocation: 0 }));
    }

    #[test]
    fn a_null_meminfo_is_not_inspected() {
        let refusal = Refusal::NullInspected { allocation: 0, value: MEMINFO };
        assert_eq!(judge(MEMINFO, Usage::Inspect, |_| ()), Err(refusal));
    }

    #[test]
    fn an_object_with_a_destructor_has_one_owner() {
        let judge = |usage| {
            check(
                &looping(Action::Use(MEMINFO, usage), true),
                Stack::default(),
                None,
                &one_buffer(),
            )
        };
        assert_eq!(judge(Usage::Decref), Ok(()));
        assert_eq!(
            judge(Usage::Borrow),
            Err(Refusal::DestructorLost { allocation: 0, value: MEMINFO })
        );
    }

    #[test]
    fn scratch_memory_is_freed_only_where_its_buffer_is_known() {
        let judge = |usage, buffers| {
            let (mut uses, mut plan) = (looping(Action::Use(DATA, usage), false), one_buffer());
            (uses.allocations[0].kind, plan.homes[0].buffers) = (Kind::Scratch, buffers);
            check(&uses, Stack::default(), None, &plan)
        };
        assert_eq!(judge(Usage::Inspect, 1), Ok(()));
        assert_eq!(judge(Usage::Inspect, 2), Err(Refusal::NoRoom { allocation: 0 }));
        let refusal = Refusal::LeavesFrame { allocation: 0, value: DATA };
        assert_eq!(judge(Usage::Borrow, 1), Err(refusal));
    }

    #[test]
    fn a_buffer_fits_its_object_and_its_frame() {
        let refusal = Err(Refusal::NoRoom { allocation: 0 });
        assert_eq!(judge(DATA, Usage::Inspect, |plan| plan.homes[0].capacity = 32), refusal);
        assert_eq!(
            judge(DATA, Usage::Inspect, |plan| plan.homes[0].capacity = 2 * Stack::FRAME),
            refusal
        );
        let recursing = Stack { may_recurse: true, ..Stack::default() };
        assert_eq!(
            check(&looping(Action::Allocate(0), false), recursing, None, &one_buffer()),
            refusal
        );
    }
}

//! Keeps in the frame each object that never leaves it. Its `MemInfo` is null, so nothing counts it.
//!
//! ```text
//!   m = alloc(size)           m    = size <= 528 ? null   : alloc(size)
//!   data = m.data        ⇒    data = size <= 528 ? buffer : m.data
//!   decref m                  if m: decref m
//! ```
//!
//! If an old object may still be in use when the next is made, as in `y = y + dt * k`, a few buffers
//! take turns. If a callee makes the object, a copy of the callee is given the buffer.

use super::escape;
use super::model::{Action, Allocation, Fate, Kind, Offer, Part, Size, Stack, Usage, Uses};
use super::placement::{Home, Origins, Placement, Stay, Storage, origin};
use crate::model::Work;
use crate::model::frequency::{Frequencies, SELDOM};
use crate::model::{Budget, Reason};

/// The buffer for an object whose size is known only at run time: the first of these at which the
/// function's temporaries all fit.
const CAPACITIES: [u64; 3] = [576, 320, 192];
const LARGEST_CONSTANT: u64 = 2048;
const LARGEST_OFFER: u64 = 4 * CAPACITIES[0];
const MOST_BUFFERS: i32 = 4;
/// Each takes two bits of `Origins`.
const MOST_ALLOCATIONS: usize = 64;
const MOST_GUARDS: usize = 256;

/// An allocation that could leave the heap, given the room.
#[derive(Clone)]
struct Candidate {
    /// Its capacity and storage are still to be chosen.
    home: Home,
    size: Size,
    /// Where it is in the result, if it is returned.
    returned: Vec<(i64, Part)>,
}

/// One function, as this pass sees it.
pub struct Subject<'a> {
    pub uses: &'a Uses,
    pub frequencies: &'a Frequencies,
    /// It is the body that Python calls, and takes no argument of its own.
    pub is_bare_entry: bool,
    pub stack: Stack,
    /// If it is a copy that has yet to use its caller's buffer: what the caller expects.
    pub buffer: Option<&'a Offer>,
    pub growth: usize,
    pub work: &'a Work,
}

/// What can be said of each allocation without regard to room.
struct Findings {
    reach: Vec<Origins>,
    /// Each allocation with its verdict, the most frequent first.
    verdicts: Vec<(usize, Result<Candidate, Stay>)>,
}

pub fn plan(subject: &Subject) -> Result<Placement, Reason> {
    let findings = find(subject)?;
    let mut homes =
        Reason::if_none(settle(subject, &findings).into_iter().filter_map(|it| it.1.ok()))?;
    // A list's size often comes from another list, and is a constant once that one is placed.
    let is_list = |home: &Home, constant: bool| {
        let Allocation { kind, size, .. } = subject.uses.allocations[home.allocation];
        kind == Kind::List
            && home.storage == Storage::Frame
            && matches!(size, Size::Constant(_)) == constant
    };
    if homes.iter().any(|home| is_list(home, true)) {
        homes.retain(|home| !is_list(home, false));
    }
    let guarded = guards(subject, &findings, &homes)?;
    Ok(Placement { homes, reach: findings.reach, guarded })
}

/// Why each allocation stays on the heap, by its index in `Uses::allocations`.
pub fn stays(subject: &Subject) -> Result<Vec<(usize, Stay)>, Reason> {
    let homes = settle(subject, &find(subject)?).into_iter();
    Ok(homes.filter_map(|(allocation, home)| Some((allocation, home.err()?))).collect())
}

fn find(
    &Subject { uses, frequencies, is_bare_entry, work, .. }: &Subject,
) -> Result<Findings, Reason> {
    let budget = &uses.budget(work);
    let frequency = |allocation: usize| frequencies[uses.allocations[allocation].block];
    let is_seldom = |allocation: usize| match uses.allocations[allocation].kind {
        // Numba's weights call every such copy rare, and the reader has left out those that are.
        Kind::Scratch => frequency(allocation).is_cold,
        _ => frequency(allocation).runs < SELDOM,
    };
    let mut ranked = escape::by_frequency(uses, frequencies);
    ranked.retain(|&allocation| uses.allocations[allocation].kind != Kind::Fallback);

    let followed = &ranked[..ranked.len().min(MOST_ALLOCATIONS)];
    let reach = escape::reach(uses, escape::origins(uses, followed), budget)?;
    let fates = escape::fates(uses, &reach);
    let verdicts = ranked.iter().enumerate().map(|(rank, &allocation)| {
        let verdict = match fates.get(2 * rank..2 * rank + 2) {
            _ if is_seldom(allocation) => Err(Stay::Cold),
            // There is nothing to gain, and that is how programs probe Numba's allocation statistics.
            _ if is_bare_entry && frequency(allocation).depth == 0 => Err(Stay::Once),
            Some([meminfo, data]) => judge(uses, &reach, allocation, rank, [meminfo, data], budget),
            _ => Err(Stay::OverBudget),
        };
        (allocation, verdict)
    });
    Ok(Findings { verdicts: verdicts.collect(), reach })
}

fn judge(
    uses: &Uses,
    reach: &[Origins],
    allocation: usize,
    rank: usize,
    [meminfo, data]: [&Fate; 2],
    budget: &Budget,
) -> Result<Candidate, Stay> {
    let Allocation { size, kind, has_destructor, .. } = uses.allocations[allocation];
    let mut returned: Vec<_> = meminfo.returned.iter().map(|&at| (at, Part::MemInfo)).collect();
    returned.extend(data.returned.iter().map(|&at| (at, Part::Data)));
    let is_unused = !data.is_used() && returned.is_empty() && kind != Kind::List;
    let is_handed_on = data.borrowed || !returned.is_empty();
    match () {
        _ if meminfo.stored || data.stored => return Err(Stay::Stored),
        _ if meminfo.escapes || data.escapes => return Err(Stay::Escapes),
        // Whoever gets it might free it.
        _ if kind == Kind::Scratch && is_handed_on => return Err(Stay::Escapes),
        // Its only purpose can be to show in Numba's allocation statistics.
        _ if is_unused => return Err(Stay::Unused),
        _ if meminfo.inspected || meminfo.filled => return Err(Stay::Inspected),
        _ if matches!(size, Size::Constant(bytes) if bytes > LARGEST_CONSTANT) => {
            return Err(Stay::TooLarge);
        }
        _ if has_destructor
            && !(matches!(size, Size::Constant(_))
                && has_one_owner(uses, reach, allocation, rank)) =>
        {
            return Err(Stay::Destructor);
        }
        _ => {}
    }
    let ages = escape::ages(uses, allocation, Part::Data, budget).map_err(|_| Stay::OverBudget)?;
    if ages.oldest > if kind == Kind::Scratch { 1 } else { MOST_BUFFERS } {
        return Err(Stay::ManyAlive);
    }
    let (buffers, ages) = (ages.oldest as u64, ages.on_entry);
    let home = Home { allocation, rank, capacity: 0, buffers, storage: Storage::Frame, ages };
    Ok(Candidate { home, size, returned })
}

/// Whether the object's count is always 1, so that each of its decrefs is the last.
fn has_one_owner(uses: &Uses, reach: &[Origins], allocation: usize, rank: usize) -> bool {
    let meminfo = uses.allocations[allocation].parts[Part::MemInfo as usize];
    uses.actions.iter().flatten().all(|action| match *action {
        Action::Use(value, usage) if reach[value] & origin(rank, Part::MemInfo) != 0 => {
            value == meminfo && matches!(usage, Usage::Decref | Usage::PromiseNonNull)
        }
        _ => true,
    })
}

impl Candidate {
    /// Its home, with buffers of `variable` bytes if its size is known only at run time.
    fn sized(&self, variable: u64) -> Home {
        Home { capacity: self.capacity(variable), ..self.home.clone() }
    }

    fn capacity(&self, variable: u64) -> u64 {
        match self.size {
            Size::Constant(bytes) => (bytes + Stack::SLACK).next_multiple_of(Stack::ALIGNMENT),
            Size::Offered(bytes) => bytes,
            Size::Variable => variable,
        }
    }
}

/// The largest capacity at which the candidates fit in `room`, or else the least.
fn capacity_within<'a>(room: u64, candidates: impl Iterator<Item = &'a Candidate> + Clone) -> u64 {
    let bytes = |variable| -> u64 {
        candidates.clone().map(|each| each.capacity(variable) * each.home.buffers).sum()
    };
    let [.., least] = CAPACITIES;
    CAPACITIES.into_iter().find(|&variable| bytes(variable) <= room).unwrap_or(least)
}

impl Findings {
    fn candidates(&self) -> impl Iterator<Item = &Candidate> + Clone {
        self.verdicts.iter().filter_map(|(_, verdict)| verdict.as_ref().ok())
    }
}

pub fn offer(subject: &Subject) -> Option<Offer> {
    let findings = find(subject).ok()?;
    let returned = findings.candidates().filter(|each| !each.returned.is_empty());
    let variable = capacity_within(LARGEST_OFFER, returned.clone());
    let mut offer = Offer { bytes: 0, parts: Vec::new() };
    for candidate in returned {
        let bytes = candidate.capacity(variable) * candidate.home.buffers;
        if offer.bytes + bytes <= LARGEST_OFFER {
            offer.bytes += bytes;
            offer.parts.extend(&candidate.returned);
        }
    }
    offer.parts.sort_unstable();
    offer.parts.dedup();
    (offer.bytes > 0).then_some(offer)
}

/// Spends the frame, the caller's buffer and the module's growth, on the most frequent first.
fn settle(subject: &Subject, findings: &Findings) -> Vec<(usize, Result<Home, Stay>)> {
    let (stack, buffer) = (subject.stack, subject.buffer);
    let (mut room, mut taken, mut growth) = (stack.room(), 0, subject.growth);
    let (local, returned): (Vec<_>, Vec<_>) =
        findings.candidates().partition(|it| it.returned.is_empty());
    let in_frame = capacity_within(room, local.into_iter());
    let in_buffer = capacity_within(buffer.map_or(0, |it| it.bytes), returned.into_iter());

    let mut place = |candidate: &Candidate| {
        let cost = subject.uses.allocations[candidate.home.allocation].growth;
        let left = growth.checked_sub(cost).ok_or(Stay::NoRoom);
        let mut home =
            candidate.sized(if candidate.returned.is_empty() { in_frame } else { in_buffer });
        if candidate.returned.is_empty() {
            let full = if stack.may_recurse { Stay::MayRecurse } else { Stay::NoRoom };
            (room, growth) = (room.checked_sub(home.bytes()).ok_or(full)?, left?);
        } else {
            let agreed = |offer: &&Offer| {
                taken + home.bytes() <= offer.bytes
                    && candidate.returned.iter().all(|part| offer.parts.contains(part))
            };
            buffer.filter(agreed).ok_or(Stay::Returned)?;
            (growth, home.storage) = (left?, Storage::Caller(taken));
            taken += home.bytes();
        }
        Ok(home)
    };
    let verdicts = findings.verdicts.iter();
    verdicts
        .map(|(at, verdict)| (*at, verdict.as_ref().map_err(|&why| why).and_then(&mut place)))
        .collect()
}

/// The refops whose operand will usually be null. A test of any other `MemInfo` would look like
/// an inspection to a later run.
fn guards(subject: &Subject, findings: &Findings, homes: &[Home]) -> Result<Vec<usize>, Reason> {
    let placed = homes.iter().fold(0, |all, home| all | home.meminfo());
    let from_parameters =
        escape::reach_of_parameters(subject.uses, &subject.uses.budget(subject.work))?;
    let refops = subject.uses.refops.iter().enumerate().filter(|(_, refop)| {
        let origins = findings.reach[refop.value];
        origins != 0
            && origins & !placed == 0
            && from_parameters[refop.value] == 0
            && subject.frequencies[refop.block].runs >= SELDOM
    });
    Ok(refops.map(|(at, _)| at).take(MOST_GUARDS).collect())
}

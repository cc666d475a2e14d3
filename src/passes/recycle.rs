//! Lets a loop use an array's memory again, where the array has to be on the heap.
//!
//! A decref that would free an array keeps it as a *spare* instead. The next allocation takes the
//! spare if the size is the same.
//!
//! ```text
//!   loop: new = alloc(size)          loop: new = take(size, spare)
//!         decref old           ⇒           retire(old, spare)
//!   return                           discard(spare); return
//! ```

use super::{Input, Modes, Pass, Sweep};
use crate::analysis::escape;
use crate::analysis::frequency::{self, Frequencies};
use crate::model::{
    Block, Budget, Fate, Kind, Origins, Part, Plan, Reason, Recycling, Size, Spare, Uses, origin,
};

pub const PASS: Pass = Pass {
    name: "recycle",
    sweep: Sweep::Recycle,
    modes: Modes::Flow,
    plan: |input| plan(input).map(Plan::Recycle),
    then: &[],
};

pub fn plan(input: &Input) -> Result<Recycling, Reason> {
    let subject = input.subject;
    if !subject.outline().numba || !subject.may_allocate() || subject.stack().may_recurse {
        return Err(Reason::NothingToDo);
    }
    let frequencies = frequency::estimate(subject.branches());
    if frequencies.iter().all(|block| block.depth == 0) {
        return Err(Reason::NothingToDo);
    }
    let uses = subject.uses()?;
    let ranked = arrays_in_loops(uses, &frequencies);
    let origins = escape::origins(uses, &ranked);
    let budget = &input.work.budget_for_uses(uses);
    let reach = escape::reach(uses, origins, budget)?;
    let fates = escape::fates(uses, &reach);
    if !ranked.iter().all(|&allocation| is_done_with(uses, allocation, budget)) {
        return Err(Reason::NothingToDo);
    }
    let dying: Origins = (0..ranked.len())
        .filter(|&rank| dies_here(&fates[2 * rank..]))
        .map(|rank| origin(rank, Part::MemInfo))
        .sum();

    // A decref serves the most frequent of the allocations whose arrays it may free.
    let (mut plan, mut served) = (Recycling::default(), 0);
    for (at, refop) in uses.refops.iter().enumerate() {
        let origins = reach[refop.value] & dying;
        if refop.is_decref && origins != 0 && repeats(&frequencies, refop.block) {
            let spare = escape::ranks(origins).next().expect("it has an origin");
            plan.decrefs.push((at, spare));
            plan.allocations.extend(escape::ranks(origins & !served).map(|it| (ranked[it], spare)));
            served |= origins;
        }
    }
    plan.decrefs.retain(|decref| plan.allocations.iter().any(|taker| taker.1 == decref.1));
    if plan.decrefs.is_empty() { Err(Reason::NothingToDo) } else { Ok(plan) }
}

fn repeats(frequencies: &Frequencies, block: Block) -> bool {
    frequencies[block].depth > 0 && !frequencies[block].is_cold
}

/// The most frequent first.
fn arrays_in_loops(uses: &Uses, frequencies: &Frequencies) -> Vec<usize> {
    let mut ranked = escape::by_frequency(uses, frequencies);
    ranked.retain(|&at| {
        let made = &uses.allocations[at];
        matches!(made.kind, Kind::Array | Kind::Fallback)
            && !matches!(made.size, Size::Constant(bytes) if bytes > Spare::LARGEST)
            && repeats(frequencies, made.block)
    });
    ranked.truncate(Spare::MOST);
    ranked
}

/// `fates` begins with those of the array's two parts. One that nothing uses is left alone, as it
/// is by the pass `temporaries`.
fn dies_here(fates: &[Fate]) -> bool {
    let stays_in = |part: &Fate| !part.stored && !part.escapes;
    fates[Part::Data as usize].is_used() && fates[..2].iter().all(stays_in)
}

/// Whether no array is used on a later turn than its last refop. A record that is kept for the next
/// turn is. On stock that works if the loop's arrays swap their blocks, so none may be recycled.
fn is_done_with(uses: &Uses, allocation: usize, budget: &Budget) -> bool {
    let oldest = |part| escape::ages(uses, allocation, part, budget).map(|ages| ages.oldest);
    matches!((oldest(Part::Data), oldest(Part::MemInfo)), (Ok(used), Ok(held)) if used <= held)
}

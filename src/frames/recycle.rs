//! Lets a loop use an array's memory again, where the array has to be on the heap.
//!
//! A decref that would free an array keeps it as a *spare* instead. The next allocation takes the
//! spare if the size is the same. Each allocation has its own, but large arrays share a pool.
//!
//! ```text
//!   loop: new = alloc(size)          loop: new = take(size, spare)
//!         decref old           ⇒           retire(old, spare)
//!   return                           drain(spare); return
//! ```
//!
//! Whether an array is dead is tested at run time. No other pass can read the result, so `Restore`
//! undoes it when the function is linked into a caller.

use super::escape;
use super::model::{Fate, Kind, Part, Size, Uses};
use super::placement::{Origins, origin};
use super::recycler::{LARGEST_SPARE, Recycler, redirect};
use crate::llvm::{Builder, Call, Function, Instruction, Opcode, Traits};
use crate::model::frequency::Frequencies;
use crate::model::{Block, Budget, Changed, Reason};
use crate::numba::calls::has_convention;
use crate::numba::refops::Refops;
use crate::pass::{Limits, Needs, Rewrite};
use crate::read::Reading;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// For one function.
const MOST_SPARES: usize = 16;
/// By how many bytes a block may be too large for an array that nothing else sees, so that `a[1:]`
/// and `a` can share one.
const SLACK: u64 = 32 << 10;

pub struct Recycle;

/// Each call comes with the number of its spare.
#[derive(Default)]
pub struct Recycling {
    pub allocations: Vec<(Call, usize)>,
    decrefs: Vec<(Call, usize)>,
    /// The allocations and decrefs whose arrays may be large, each with its slack.
    pooled: Vec<(Call, u64)>,
    /// Where other code may take memory, and so must not find any held back.
    rivals: Vec<Instruction>,
    exits: Vec<crate::llvm::Block>,
}

impl Rewrite for Recycle {
    const NAME: &str = "recycle";
    const NEEDS: Needs = Needs::KnownNumba;
    type Found = Recycling;

    fn find(reading: &Reading, limits: &Limits) -> Result<Recycling, Reason> {
        let is_due = has_convention(reading.function)
            && reading.may_allocate()
            && !reading.stack().may_recurse;
        Reason::NothingToDo
            .unless(is_due && reading.frequencies().0.iter().any(|it| it.depth > 0))?;
        let (frequencies, read) = (&reading.frequencies().0, reading.uses()?);
        let (uses, budget) = (&read.uses, &read.uses.budget(&limits.work));
        let arrays = arrays_in_loops(uses, frequencies);
        let ranked = &arrays[..arrays.len().min(MOST_SPARES)];
        let reach = escape::reach(uses, escape::origins(uses, ranked), budget)?;
        let fates = escape::fates(uses, &reach);
        Reason::NothingToDo.unless(ranked.iter().all(|&it| is_done_with(uses, it, budget)))?;
        let dying = (0..ranked.len()).filter(|&rank| dies_here(&fates[2 * rank..]));
        let dying: Origins = dying.map(|rank| origin(rank, Part::MemInfo)).sum();
        let may_be_large =
            |at: usize| !matches!(uses.allocations[at].size, Size::Constant(..=LARGEST_SPARE));
        let large = (0..ranked.len()).filter(|&rank| may_be_large(ranked[rank]));
        let large: Origins = large.map(|rank| origin(rank, Part::MemInfo)).sum();

        // A decref serves the most frequent of the allocations whose arrays it may free.
        let (mut found, mut served) = (Recycling::default(), 0);
        for (refop, &call) in uses.refops.iter().zip(&read.refops) {
            if !refop.is_decref || !repeats(frequencies, refop.block) {
                continue;
            }
            found.pooled.extend((reach[refop.value] & large != 0).then_some((call, 0)));
            let origins = reach[refop.value] & dying;
            if origins != 0 {
                let spare = escape::ranks(origins).next().expect("it has an origin");
                let takers =
                    escape::ranks(origins & !served).map(|it| &read.allocations[ranked[it]]);
                found.allocations.extend(takers.map(|made| (made.call, spare)));
                found.decrefs.push((call, spare));
                served |= origins;
            }
        }
        found.decrefs.retain(|decref| found.allocations.iter().any(|taker| taker.1 == decref.1));
        if !found.pooled.is_empty() {
            for (rank, &at) in arrays.iter().enumerate().filter(|it| may_be_large(*it.1)) {
                let is_unseen =
                    rank < ranked.len() && fates[2 * rank..][..2].iter().all(stays_unseen);
                found.pooled.push((read.allocations[at].call, if is_unseen { SLACK } else { 0 }));
            }
            found.rivals =
                rivals(reading, arrays.iter().map(|&at| read.allocations[at].call).collect());
        }
        found
            .exits
            .extend(reading.function.blocks().filter(|it| it.terminator().opcode() == Opcode::Ret));
        Reason::NothingToDo
            .unless(!found.decrefs.is_empty() || !found.pooled.is_empty())
            .and(Ok(found))
    }

    fn growth(found: &Recycling) -> usize {
        let pool = found.pooled.len().min(1) * (2 + found.exits.len() + 5 * found.rivals.len());
        found.allocations.len() * (2 + found.exits.len()) + pool
    }

    fn edit(function: Function, found: Recycling) -> Changed {
        let Some(recycler) = Recycler::define(function.module()) else { return Changed::Nothing };
        let null = function.module().pointer_type().null();
        let new_slot = || {
            let entry = Builder::on_entry(function);
            let slot = *entry.stack_bytes(8, 8);
            entry.store(null, slot);
            slot
        };
        let pool = found.pooled.first().map(|_| new_slot());

        // For each call, its spare, its pool and its slack.
        let (mut spares, mut served) = (BTreeMap::new(), FxHashMap::default());
        for (call, spare) in found.allocations.into_iter().chain(found.decrefs) {
            served.insert(call, (*spares.entry(spare).or_insert_with(new_slot), null, 0));
        }
        for (call, slack) in found.pooled {
            let spare = served.get(&call).map_or(null, |it| it.0);
            served.insert(call, (spare, pool.expect("a call is pooled"), slack));
        }
        for call in Vec::from_iter(function.calls().filter(|it| !it.traits().any(Traits::BUNDLES)))
        {
            let Some(&(spare, pool, slack)) = served.get(&call) else { continue };
            let callee = match call.direct_callee() {
                Some(callee) if callee == recycler.allocator => recycler.take,
                Some(callee) if callee == recycler.decref => recycler.retire,
                _ => continue,
            };
            let more = [spare, pool, Builder::before(*call).word(slack)];
            redirect(call, callee, call.arguments().chain(more));
        }
        for exit in found.exits {
            let code = Builder::before(exit.end());
            spares.values().chain(&pool).for_each(|&chain| recycler.empty(&code, chain));
        }
        let Some(pool) = pool else { return Changed::Instructions };
        found.rivals.into_iter().for_each(|position| recycler.empty_before(position, pool));
        Changed::Blocks
    }
}

pub struct Restore;

impl Rewrite for Restore {
    const NAME: &str = "restore";
    type Found = Recycler;

    fn find(&Reading { function, .. }: &Reading, _: &Limits) -> Result<Self::Found, Reason> {
        let recycler = Recycler::of(function.module()).ok_or(Reason::NothingToDo)?;
        let own = |it: Function| it.name().starts_with(b"refprune.");
        let calls_ours = function.calls().filter_map(Call::direct_callee).any(own);
        Reason::NothingToDo.unless(calls_ours && !own(function)).and(Ok(recycler))
    }

    /// The chains' slots stay, and hold null.
    fn edit(function: Function, recycler: Recycler) -> Changed {
        for (call, callee) in Vec::from_iter(recycler.calls_in(function)) {
            let plain = if callee == recycler.take { recycler.allocator } else { recycler.decref };
            match callee == recycler.drain {
                true => call.erase(),
                false => redirect(call, plain, call.arguments()),
            }
        }
        Changed::Instructions
    }
}

/// The other calls that may allocate, and the ends of the outermost loops.
fn rivals(reading: &Reading, own: FxHashSet<Call>) -> Vec<Instruction> {
    let (refops, (frequencies, cfg)) = (Refops::new(reading.function), reading.frequencies());
    let others =
        reading.function.calls().filter(|&it| !own.contains(&it) && refops.named_by(it).is_none());
    let calls = others.filter(|&it| reading.takes_memory(it)).map(|it| *it);
    let frequency = |block| frequencies[cfg.ids[&block]];
    let is_in_loop = |block| frequency(block).depth > 0;
    let after = reading
        .function
        .blocks()
        .filter(|&it| !is_in_loop(it) && it.predecessors().any(is_in_loop));
    calls.chain(after.map(|it| it.start())).filter(|it| !frequency(it.block()).is_cold).collect()
}

fn stays_unseen(part: &Fate) -> bool {
    !part.stored && !part.escapes && part.returned.is_empty()
}

fn repeats(frequencies: &Frequencies, block: Block) -> bool {
    frequencies[block].depth > 0 && !frequencies[block].is_cold
}

/// The most frequent first.
fn arrays_in_loops(uses: &Uses, frequencies: &Frequencies) -> Vec<usize> {
    let mut ranked = escape::by_frequency(uses, frequencies);
    ranked.retain(|&at| {
        let made = &uses.allocations[at];
        matches!(made.kind, Kind::Array | Kind::Fallback) && repeats(frequencies, made.block)
    });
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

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
//!
//! Whether an array is dead is tested at run time. No other pass can read the result, so `Restore`
//! undoes it when the function is linked into a caller.

use super::escape;
use super::model::{Fate, Kind, Part, Size, Uses};
use super::placement::{Origins, origin};
use super::recycler::{LARGEST_SPARE, Recycler};
use crate::llvm::{Builder, Call, Function, Opcode, Traits, Value};
use crate::model::frequency::Frequencies;
use crate::model::{Block, Budget, Changed, Reason};
use crate::numba::calls::has_convention;
use crate::numba::marks::FALLBACK;
use crate::pass::{Limits, Needs, Rewrite};
use crate::read::Reading;
use std::collections::BTreeMap;

/// For one function.
const MOST_SPARES: usize = 16;

pub struct Recycle;

/// Each call comes with the number of its spare.
#[derive(Default)]
pub struct Recycling {
    pub allocations: Vec<(Call, usize)>,
    decrefs: Vec<(Call, usize)>,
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
        let ranked = arrays_in_loops(uses, frequencies);
        let reach = escape::reach(uses, escape::origins(uses, &ranked), budget)?;
        let fates = escape::fates(uses, &reach);
        Reason::NothingToDo.unless(ranked.iter().all(|&it| is_done_with(uses, it, budget)))?;
        let dying = (0..ranked.len()).filter(|&rank| dies_here(&fates[2 * rank..]));
        let dying: Origins = dying.map(|rank| origin(rank, Part::MemInfo)).sum();

        // A decref serves the most frequent of the allocations whose arrays it may free.
        let (mut found, mut served) = (Recycling::default(), 0);
        for (refop, &call) in uses.refops.iter().zip(&read.refops) {
            let origins = reach[refop.value] & dying;
            if refop.is_decref && origins != 0 && repeats(frequencies, refop.block) {
                let spare = escape::ranks(origins).next().expect("it has an origin");
                let takers =
                    escape::ranks(origins & !served).map(|it| &read.allocations[ranked[it]]);
                found.allocations.extend(takers.map(|made| (made.call, spare)));
                found.decrefs.push((call, spare));
                served |= origins;
            }
        }
        found.decrefs.retain(|decref| found.allocations.iter().any(|taker| taker.1 == decref.1));
        found
            .exits
            .extend(reading.function.blocks().filter(|it| it.terminator().opcode() == Opcode::Ret));
        Reason::NothingToDo.unless(!found.decrefs.is_empty()).and(Ok(found))
    }

    fn growth(found: &Recycling) -> usize {
        found.allocations.len() * (2 + found.exits.len())
    }

    fn edit(function: Function, found: Recycling) -> Changed {
        let Some(recycler) = Recycler::define(function.module()) else { return Changed::Nothing };
        let (mut spares, null) = (BTreeMap::new(), function.module().pointer_type().null());
        let calls = found.allocations.into_iter().chain(found.decrefs);
        for (call, spare) in calls.filter(|it| !it.0.traits().any(Traits::BUNDLES)) {
            let substitute = match call.direct_callee() {
                Some(callee) if callee == recycler.allocator => recycler.take,
                Some(callee) if callee == recycler.decref => recycler.retire,
                _ => continue,
            };
            let slot = *spares.entry(spare).or_insert_with(|| {
                let entry = Builder::on_entry(function);
                let slot = *entry.stack_bytes(8, 8);
                entry.store(null, slot);
                slot
            });
            redirect(call, substitute, call.arguments().chain([slot]).collect());
        }
        for exit in found.exits {
            spares
                .values()
                .for_each(|&slot| _ = Builder::before(exit.end()).call(recycler.discard, &[slot]));
        }
        Changed::Instructions
    }
}

pub struct Restore;

impl Rewrite for Restore {
    const NAME: &str = "restore";
    type Found = (Recycler, Vec<(Call, Function)>);

    fn find(&Reading { function, .. }: &Reading, _: &Limits) -> Result<Self::Found, Reason> {
        let recycler = Recycler::of(function.module()).ok_or(Reason::NothingToDo)?;
        Ok((recycler, Reason::if_none(recycler.calls_in(function))?))
    }

    /// The spares' slots stay, and nothing reads them.
    fn edit(_: Function, (recycler, calls): Self::Found) -> Changed {
        for (call, callee) in calls {
            let plain = if callee == recycler.take { recycler.allocator } else { recycler.decref };
            match callee == recycler.discard {
                true => call.erase(),
                false => {
                    redirect(call, plain, call.arguments().take(plain.parameters().len()).collect())
                }
            }
        }
        Changed::Instructions
    }
}

fn redirect(call: Call, callee: Function, arguments: Vec<Value>) {
    let (new, name) = (Builder::before(*call).call(callee, &arguments), call.name().to_vec());
    new.copy_metadata(*call);
    if call.has_attribute(FALLBACK) {
        new.add_attribute(FALLBACK);
    }
    call.replace_uses(**new);
    call.erase();
    new.rename(&name);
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
            && !matches!(made.size, Size::Constant(bytes) if bytes > LARGEST_SPARE)
            && repeats(frequencies, made.block)
    });
    ranked.truncate(MOST_SPARES);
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

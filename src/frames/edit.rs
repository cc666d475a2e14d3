//! Gives objects their buffers.

use super::buffers;
use super::model::{Allocation, Kind, Offer, Part, Size};
use super::placement::{Home, Placement, origin};
use super::read::{Made, Maker, UsesInFull};
use crate::llvm::{self, Builder, Call, Instruction, Predicate, Value};
use crate::model::names;
use crate::numba::layout;
use crate::numba::marks::{BLOCK_END, FALLBACK};
use crate::numba::refops::Refops;
use crate::read::Known;
use crate::stock::arithmetic;
use crate::stock::identify;
use rustc_hash::FxHashSet;

/// Numba runs no pass after ours, so these turn the buffers into registers where they can.
const TIDY: &str = "simplifycfg,sroa,jump-threading,instsimplify,simplifycfg";
/// A list's length and items come into view only once the loops over it are unrolled.
const UNROLL: &str = "sroa,instcombine<no-verify-fixpoint>,gvn,simplifycfg,\
    loop(indvars,loop-unroll-full),instcombine<no-verify-fixpoint>,simplifycfg,\
    sroa,gvn,instcombine<no-verify-fixpoint>,simplifycfg";

/// A new copy of a callee, which takes a buffer as its last parameter and is still to use it.
pub struct Buffered {
    pub original: llvm::Function,
    pub copy: llvm::Function,
    pub offer: Offer,
    /// The module had it already.
    pub is_finished: bool,
}

pub fn place(
    function: llvm::Function,
    known: &Known,
    read: &UsesInFull,
    plan: &Placement,
    alignment: u64,
) -> Vec<Buffered> {
    function.calls().for_each(Call::allow_stack_and_null);
    function.instructions().for_each(Instruction::allow_null);
    mark_block_ends(read, plan);
    // The decrefs of a list with a destructor are about to become calls of that.
    let made = plan.homes.iter().map(|home| &read.allocations[home.allocation]);
    let lists: Vec<Value> =
        made.filter(|it| it.maker.destructor().is_some()).map(|it| **it.call).collect();
    let guarded = plan.guarded.iter().map(|&at| read.refops[at]);
    // A call costs more than a test, and ends LLVM's knowledge of memory.
    for refop in guarded.filter(|refop| !lists.contains(&refop.operand(0))) {
        skip_for(refop, refop.operand(0).type_of().null());
    }

    let (mut copies, mut starts, mut has_lists) = (Vec::new(), Vec::new(), false);
    for home in &plan.homes {
        let made = &read.allocations[home.allocation];
        let buffer = buffers::prepare(made, home, alignment);
        starts.push(buffer);
        match &made.maker {
            Maker::Callee(callee, offer) => {
                let copy = buffered_copy(known, *callee, offer);
                made.call.replace_with_longer(copy.copy, buffer);
                copies.push(copy);
            }
            Maker::Allocator { size, kind: Kind::Scratch, .. } => {
                let data = origin(home.rank, Part::Data);
                let frees = read.frees.iter().filter(|free| plan.reach[free.1] & data != 0);
                frees.for_each(|&(free, _)| skip_for(free, buffer));
                place_scratch(made, *size, buffer, home)
            }
            Maker::Allocator { size, kind, destructor } if size.as_integer().is_some() => {
                has_lists |= *kind == Kind::List;
                destructor.inspect(|&destructor| destroy_in_place(made, destructor, buffer));
                let failed = Builder::before(*made.call).truth(false);
                redirect(made, buffer, failed);
                made.call.replace_uses(made.call.type_of().null());
                made.call.erase();
            }
            Maker::Allocator { size, .. } => keep_fallback(made, *size, buffer, home),
        }
    }
    buffers::freeze_reads(starts);
    arithmetic::expose(function, if has_lists { UNROLL } else { TIDY });
    copies
}

fn buffered_copy(known: &Known, original: llvm::Function, offer: &Offer) -> Buffered {
    let suffix = names::buffer_suffix(offer.bytes, offer.parts.iter().map(|part| part.0));
    let name = names::with_suffix(&identify::full_name(original, known), suffix.as_bytes());
    let twin = original.module().named(&name).and_then(Value::as_function);
    let twin = twin.filter(|twin| {
        twin.is_linked_copy() && twin.extends(original, &[original.module().pointer_type()])
    });
    let copy = twin.unwrap_or_else(|| original.copy_with_pointer_parameter(&name));
    Buffered { original, copy, offer: offer.clone(), is_finished: twin.is_some() }
}

/// Once an allocation cannot fail, its block joins the next. A decref could then be delayed to the
/// end of both, past a large allocation that it precedes on stock.
fn mark_block_ends(read: &UsesInFull, plan: &Placement) {
    let is_placed = |value| plan.homes.iter().any(|home| plan.reach[value] == home.meminfo());
    let staying = read.uses.refops.iter().filter(|refop| !is_placed(refop.value));
    let mut blocks: FxHashSet<_> = staying.map(|refop| refop.block).collect();
    for home in &plan.homes {
        let Allocation { block, size, .. } = read.uses.allocations[home.allocation];
        if matches!(size, Size::Constant(_)) && blocks.remove(&block) {
            let end = read.allocations[home.allocation].call.block().end();
            let marker = end.function().module().procedure(BLOCK_END);
            marker.inspect(|&marker| _ = Builder::before(end).call(marker, &[]));
        }
    }
}

/// Replaces what the code asks of a new `MemInfo`: its data, and whether it is null.
fn redirect(made: &Made, data: Value, failed: Value) {
    for &fetch in &made.fetches {
        fetch.replace_uses(data);
        fetch.erase();
    }
    for &test in &made.tests {
        let builder = Builder::before(test);
        let wanted = builder.truth(test.predicate() == Some(Predicate::LLVMIntEQ));
        test.replace_uses(builder.compare(Predicate::LLVMIntEQ, failed, wanted));
        test.erase();
    }
}

/// Runs a list's destructor where its one reference is released.
fn destroy_in_place(made: &Made, destructor: llvm::Function, data: Value) {
    let refops = Refops::new(made.call.function());
    let decrefs =
        made.call.users().filter_map(Value::as_call).filter(|&it| refops.of(it).is_some());
    for decref in decrefs.collect::<Vec<_>>() {
        let call = Builder::before(*decref).call(destructor, &[data]);
        decref.erase();
        call.inline();
    }
}

/// Calls the allocator only for the sizes that do not fit. Returns the block from which the others
/// come, the end of the allocator's block, and the place where the two meet.
fn only_if_large(call: Call, size: Value, home: &Home) -> (llvm::Block, Instruction, Builder) {
    let (rest, builder) = (call.next().expect("it is no terminator"), Builder::before(*call));
    let too_large = builder.compare(Predicate::LLVMIntUGT, size, builder.word(home.largest()));
    let small = call.block();
    let large_end = call.rare_branch_before(too_large);
    call.move_before(large_end);
    call.add_attribute(FALLBACK);
    (small, large_end, Builder::at_top(rest.block()))
}

fn place_scratch(made: &Made, size: Value, buffer: Value, home: &Home) {
    let (small, large_end, join) = only_if_large(made.call, size, home);
    let memory = join.phi(buffer.type_of());
    made.call.replace_uses(**memory);
    memory.add_incoming(small, buffer);
    memory.add_incoming(large_end.block(), **made.call);
}

fn keep_fallback(made: &Made, size: Value, buffer: Value, home: &Home) {
    let (call, null) = (made.call, made.call.type_of().null());
    let (small, large_end, join) = only_if_large(call, size, home);
    let no = join.truth(false);
    let [meminfo, data, failed] = [null, buffer, no].map(|value| {
        let phi = join.phi(value.type_of());
        phi.add_incoming(small, value);
        phi
    });
    redirect(made, **data, **failed);
    call.replace_uses(**meminfo);

    // On failure there is no header to read, and the buffer stands in for the unused data.
    let large = Builder::before(large_end);
    let is_null = large.compare(Predicate::LLVMIntEQ, **call, null);
    let field = large.offset(**call, large.word(layout::MEMINFO_DATA as u64));
    let fetched = large.load(null.type_of(), large.select(is_null, buffer, field));
    [(meminfo, **call), (data, fetched), (failed, is_null)]
        .into_iter()
        .for_each(|(phi, value)| phi.add_incoming(large_end.block(), value));
}

/// Leaves a call out when its first argument is `value`.
fn skip_for(call: Call, value: Value) {
    let differs = Builder::before(*call).compare(Predicate::LLVMIntNE, call.operand(0), value);
    call.move_before(call.rare_branch_before(differs));
}

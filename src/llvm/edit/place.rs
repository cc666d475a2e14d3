//! Gives objects their buffers.

use super::Editor;
use crate::llvm::frames::{BLOCK_END, BUFFER, FALLBACK};
use crate::llvm::ir::{self, Builder, Call, Instruction, Predicate, Value};
use crate::llvm::read::refops::Refops;
use crate::llvm::read::uses::{Made, Maker, UsesInFull};
use crate::model::{
    Allocation, Home, Kind, Offer, Part, Placement, Size, Stack, Storage, names, origin,
};
use crate::numba::layout;
use rustc_hash::FxHashSet;
use std::ffi::CStr;

/// Numba runs no pass after ours, so these turn the buffers into registers where they can.
const TIDY: &CStr = c"simplifycfg,sroa,jump-threading,instsimplify,simplifycfg";
/// A list's length and items come into view only once the loops over it are unrolled.
const UNROLL: &CStr = c"sroa,instcombine<no-verify-fixpoint>,gvn,simplifycfg,\
    loop(indvars,loop-unroll-full),instcombine<no-verify-fixpoint>,simplifycfg,\
    sroa,gvn,instcombine<no-verify-fixpoint>,simplifycfg,adce";

// To LLVM, a read of unwritten stack or outside a buffer is undefined, as such a read of the heap is
// not. So a buffer is zeroed, or else hidden from LLVM.
/// The largest buffer for an object of constant size that is zeroed.
const ZEROED_CONSTANT: u64 = 256;
/// Of any other object, these first bytes are, since its size may yet turn out to be a constant.
const ZEROED_VARIABLE: u64 = 64;
/// And these bytes after its end.
const ZEROED_SLACK: u64 = 16;

/// A new copy of a callee, which takes a buffer as its last parameter and is still to use it.
pub struct Buffered {
    pub original: ir::Function,
    pub copy: ir::Function,
    pub offer: Offer,
    /// The module had it already.
    pub is_finished: bool,
}

impl Editor {
    pub(super) fn place(
        &self,
        function: ir::Function,
        read: &UsesInFull,
        plan: &Placement,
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

        let (mut copies, mut has_lists) = (Vec::new(), false);
        for home in &plan.homes {
            let made = &read.allocations[home.allocation];
            let mut buffer = next_buffer(function, made.call, home);
            let is_large = matches!(made.maker.size(), Size::Constant(_))
                && matches!(made.maker.kind(), Kind::Array | Kind::Other)
                && home.capacity > ZEROED_CONSTANT;
            if is_large || is_overrun(made, home.capacity) {
                buffer = hide(buffer, made.call);
            }
            match &made.maker {
                Maker::Callee(callee, offer) => {
                    let copy = self.buffered_copy(*callee, offer);
                    made.call.replace_with_longer(copy.copy, buffer);
                    copies.push(copy);
                }
                Maker::Allocator { size, kind: Kind::Scratch, .. } => {
                    let data = origin(home.rank, Part::Data);
                    let frees = read.frees.iter().filter(|free| plan.reach[free.1] & data != 0);
                    frees.for_each(|&(free, _)| skip_for(free, buffer));
                    place_scratch(made, *size, buffer, home.capacity)
                }
                Maker::Allocator { size, kind, destructor } if size.as_integer().is_some() => {
                    has_lists |= *kind == Kind::List;
                    destructor.inspect(|&destructor| destroy_in_place(made, destructor, buffer));
                    let builder = Builder::before(*made.call);
                    match is_large {
                        true => builder.zero(builder.offset(buffer, *size), ZEROED_SLACK),
                        false => builder.zero(buffer, home.capacity.min(ZEROED_CONSTANT)),
                    }
                    let failed = Builder::before(*made.call).truth(false);
                    redirect(made, buffer, failed);
                    made.call.replace_uses(made.call.type_of().null());
                    made.call.erase();
                }
                Maker::Allocator { size, .. } => keep_fallback(made, *size, buffer, home.capacity),
            }
        }
        function.optimise(if has_lists { UNROLL } else { TIDY });
        copies
    }

    fn buffered_copy(&self, original: ir::Function, offer: &Offer) -> Buffered {
        let suffix = names::buffer_suffix(offer);
        let name = names::with_suffix(&self.full_name(original), suffix.as_bytes());
        let twin = original.module().named(&name).and_then(Value::as_function);
        let twin = twin.filter(|twin| twin.is_linked_copy() && twin.extends(original));
        let copy = twin.unwrap_or_else(|| original.copy_with_pointer_parameter(&name));
        Buffered { original, copy, offer: offer.clone(), is_finished: twin.is_some() }
    }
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

/// Whether the code has an address at a constant offset from the data that is not in the buffer.
fn is_overrun(made: &Made, capacity: u64) -> bool {
    let mut addresses: Vec<(Value, i64)> = made.fetches.iter().map(|&data| (*data, 0)).collect();
    while let Some((address, offset)) = addresses.pop() {
        if offset as u64 >= capacity {
            return true;
        }
        let steps = address.users().filter_map(Value::as_instruction);
        addresses
            .extend(steps.filter_map(|it| Some((*it, offset.wrapping_add(it.constant_step()?)))));
    }
    false
}

/// The same address, of which LLVM knows as little as of one on the heap.
fn hide(address: Value, call: Call) -> Value {
    let entry = Builder::on_entry(call.function());
    let (slot, here) = (*entry.stack_bytes(8, 8), Builder::before(*call));
    here.store(address, slot);
    here.load_unseen(address.type_of(), slot)
}

/// The buffer whose turn it is when `call` runs.
fn next_buffer(function: ir::Function, call: Call, home: &Home) -> Value {
    let entry = Builder::on_entry(function);
    let here = Builder::before(*call);
    let start = match home.storage {
        Storage::Frame => {
            let slot = entry.stack_bytes(home.bytes(), Stack::ALIGNMENT);
            slot.set_tag(function.module().metadata_kind(BUFFER), home.bytes() as usize);
            *slot
        }
        Storage::Caller(offset) => {
            let buffer = function.parameters().last().expect("the copy has a buffer");
            here.offset(buffer, here.word(offset))
        }
    };
    if home.buffers == 1 {
        return start;
    }
    let turn = *entry.stack_bytes(8, 8);
    entry.store(entry.word(0), turn);
    let offset = here.load(here.word(0).type_of(), turn);
    let is_last =
        here.compare(Predicate::LLVMIntEQ, offset, here.word(home.bytes() - home.capacity));
    let following = here.add(offset, here.word(home.capacity));
    here.store(here.select(is_last, here.word(0), following), turn);
    here.offset(start, offset)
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
fn destroy_in_place(made: &Made, destructor: ir::Function, data: Value) {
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
fn only_if_large(
    call: Call,
    size: Value,
    buffer: Value,
    capacity: u64,
) -> (ir::Block, Instruction, Builder) {
    let (rest, builder) = (call.next().expect("it is no terminator"), Builder::before(*call));
    builder.zero(buffer, capacity.min(ZEROED_VARIABLE));
    let largest = builder.word(capacity - Stack::SLACK);
    let too_large = builder.compare(Predicate::LLVMIntUGT, size, largest);
    builder.zero(builder.offset(buffer, builder.select(too_large, largest, size)), ZEROED_SLACK);
    let small = call.block();
    let large_end = call.rare_branch_before(too_large);
    call.move_before(large_end);
    call.add_attribute(FALLBACK);
    (small, large_end, Builder::at_top(rest.block()))
}

fn place_scratch(made: &Made, size: Value, buffer: Value, capacity: u64) {
    let (small, large_end, join) = only_if_large(made.call, size, buffer, capacity);
    let memory = join.phi(buffer.type_of());
    made.call.replace_uses(**memory);
    memory.add_incoming(small, buffer);
    memory.add_incoming(large_end.block(), **made.call);
}

fn keep_fallback(made: &Made, size: Value, buffer: Value, capacity: u64) {
    let (call, null) = (made.call, made.call.type_of().null());
    let (small, large_end, join) = only_if_large(call, size, buffer, capacity);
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

//! Gets a buffer ready for a new object.
//!
//! Numba checks no bounds, and a stray read of the heap gives some number. To LLVM, a read of
//! unwritten stack or outside a buffer is undefined. So a buffer is zeroed, or else hidden from LLVM,
//! and a read at an offset that is not known yet is frozen.

use super::model::Stack;
use super::model::{Kind, Size};
use super::placement::{Home, Storage};
use super::read::{Made, Maker};
use crate::llvm::{Builder, Call, Opcode, Predicate, Value};
use crate::llvm::{Function, Instruction};
use crate::numba::marks::BUFFER;
use crate::read::Reading;
use crate::read::addresses::near_root;
use rustc_hash::FxHashSet;

const STACK_ALIGNMENT: u64 = 16;
/// The largest buffer for an object of constant size that is zeroed.
const ZEROED_CONSTANT: u64 = 256;
/// Of any other object, these first bytes are, since its size may yet turn out to be a constant.
const ZEROED_VARIABLE: u64 = 64;
/// And these bytes after its end.
const ZEROED_SLACK: u64 = 16;

/// Returns the buffer's address, as it is when the allocation runs.
pub fn prepare(made: &Made, home: &Home, alignment: u64) -> Value {
    let buffer = next(made.call, home, alignment);
    // A callee prepares the buffer that it is given.
    let Maker::Allocator { size, kind, .. } = made.maker else { return buffer };
    let is_constant = matches!(made.maker.size(), Size::Constant(_));
    let is_large =
        is_constant && matches!(kind, Kind::Array | Kind::Other) && home.capacity > ZEROED_CONSTANT;
    let is_hidden = is_large || is_overrun(made, home.capacity);
    let buffer = if is_hidden { hide(buffer, made.call) } else { buffer };

    let here = Builder::before(*made.call);
    if is_large {
        here.zero(here.offset(buffer, size), ZEROED_SLACK);
    } else if is_constant {
        here.zero(buffer, home.capacity.min(ZEROED_CONSTANT));
    } else {
        let largest = here.word(home.largest());
        let end = here.select(here.compare(Predicate::LLVMIntUGT, size, largest), largest, size);
        here.zero(buffer, home.capacity.min(ZEROED_VARIABLE));
        here.zero(here.offset(buffer, end), ZEROED_SLACK);
    }
    buffer
}

/// The buffer whose turn it is when `call` runs.
fn next(call: Call, home: &Home, alignment: u64) -> Value {
    let function = call.function();
    let entry = Builder::on_entry(function);
    let here = Builder::before(*call);
    let start = match home.storage {
        Storage::Frame => {
            let slot = entry.stack_bytes(home.bytes(), alignment);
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

/// Makes each read from these buffers give some number, even if a caller shows it to be outside.
pub fn freeze_reads(buffers: Vec<Value>) {
    let mut pending: Vec<_> = buffers.into_iter().map(|buffer| (buffer, false)).collect();
    let (mut seen, mut reads) = (FxHashSet::default(), Vec::new());
    while let Some((address, varies)) = pending.pop() {
        for user in address.users().filter_map(Value::as_instruction) {
            let onward = match user.opcode() {
                Opcode::Load if varies && user.type_of().lane().bits() > 0 => {
                    reads.push(user);
                    continue;
                }
                Opcode::Gep => vec![(*user, varies || user.constant_step().is_none())],
                Opcode::Phi | Opcode::Select => vec![(*user, varies)],
                _ => Vec::from_iter(user.as_call().and_then(|call| {
                    let callee = call.direct_callee().filter(|it| !it.is_declaration())?;
                    let at = call.arguments().position(|it| it == address)?;
                    Some((callee.parameters().nth(at)?, varies))
                })),
            };
            pending.extend(onward.into_iter().filter(|&it| seen.insert(it)));
        }
    }
    // Between a load and a conversion, a freeze would keep the two from becoming one instruction.
    let converted = |read: Instruction| match Vec::from_iter(read.users().take(2))[..] {
        [user] => user.of_kind(Opcode::FpToSi).unwrap_or(read),
        _ => read,
    };
    let is_thawed = |it: &Instruction| it.users().any(|it| it.opcode() != Opcode::Freeze);
    for read in reads.into_iter().map(converted).filter(is_thawed) {
        read.replace_with(|code| code.freeze(*read));
    }
}

/// More than the stack's own costs the whole function a register, with which to realign its frame.
/// So a buffer has the heap's only if some code can tell.
pub fn alignment(reading: &Reading) -> u64 {
    let mut code = reading.function.module().definitions().flat_map(Function::instructions);
    let can_tell = *reading.known.minds_alignment.get_or_init(|| code.any(minds_alignment));
    if can_tell { Stack::ALIGNMENT } else { STACK_ALIGNMENT }
}

/// Whether it needs more alignment than the stack has, or may look at the low bits of an address.
fn minds_alignment(it: Instruction) -> bool {
    use Opcode::*;
    match it.opcode() {
        Load | Store => {
            let address = near_root(it.operand(u32::from(it.opcode() == Store)));
            it.alignment() > STACK_ALIGNMENT && !address.is_constant()
        }
        PtrToInt => it
            .users()
            .any(|user| !matches!(user.opcode(), Add | Sub | ICmp | IntToPtr | Phi | Select)),
        _ => false,
    }
}

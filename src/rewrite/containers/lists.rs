//! Typed lists. Only items that are numbers are written here: any other has callbacks.

use super::keys::{Part, parts};
use super::*;
use crate::llvm::Predicate::*;
use crate::numba::containers::*;

/// Numba makes the address a pointer again, and loads the length.
pub fn length_address(call: Call) {
    let casts = call.users().filter_map(|it| it.of_kind(Opcode::IntToPtr));
    let loads = casts.flat_map(|cast| cast.users()).filter_map(|it| it.of_kind(Opcode::Load));
    let code = Builder::before(*call);
    let address = code.offset(call.operand(0), code.word(LIST_LENGTH));
    for load in Vec::from_iter(loads) {
        load.set_operand(0, address);
        load.in_region(STRUCTURE);
    }
    call.replace_uses(code.cast(Opcode::PtrToInt, address, call.type_of()));
    call.erase();
}

crate::llvm::shim! { Instruction:
    /// Of a `getelementptr`.
    fn item_type() -> Type = LLVMGetGEPSourceElementType;
}

/// Numba indexes the result, and loads the item's fields one by one.
pub fn items(call: Call) {
    let holds_pointer = |item: &Instruction| {
        let parts = parts(call.function().module(), item.item_type()).unwrap_or_default();
        parts.iter().any(|part| !matches!(part.1, Part::Number(_)))
    };
    let items = call.users().filter_map(|it| it.of_kind(Opcode::Gep)).filter(holds_pointer);
    let mut pending = Vec::from_iter(items.map(|it| *it));
    while let Some(user) = pending.pop() {
        match user.opcode() {
            Opcode::Gep => pending.extend(user.users()),
            Opcode::Load => _ = user.in_region(STRUCTURE),
            _ => {}
        }
    }
    call.replace_uses(pointer_field(&Builder::before(*call), call.operand(0), LIST_ITEMS));
    call.erase();
}

pub fn set(call: Call) {
    let (list, index) = (call.operand(0), call.operand(1));
    write_item(call, 2, |code| {
        let is_outside = code.compare(LLVMIntUGE, index, field(code, list, LIST_LENGTH));
        code.answer_if(is_outside, || code.integer(32, OUTSIDE));
        index
    })
}

pub fn append(call: Call) {
    let list = call.operand(0);
    write_item(call, 1, |code| {
        let length = field(code, list, LIST_LENGTH);
        resize(code, list, code.next(length));
        length
    })
}

/// Only of the last item, as in `pop()`.
pub fn delete(call: Call) {
    let (list, index) = (call.operand(0), call.operand(1));
    instead_of(call, &[], |code| {
        refuse_if_immutable(code, list);
        let is_last = code.equals(code.next(index), field(code, list, LIST_LENGTH));
        code.require(code.and(is_last, code.is_zero(pointer_field(code, list, LIST_RELEASE))));
        resize(code, list, index);
        code.integer(32, 0)
    })
}

/// Stores the number in the slot that is the call's `argument`, at the index that `place` gives.
fn write_item(call: Call, argument: u32, place: impl FnOnce(&Code) -> Value) {
    let (list, slot) = (call.operand(0), call.operand(argument));
    let Some(of) = keys::numbers_in(slot) else { return };
    instead_of(call, &[(argument, Lending::In)], |code| {
        refuse_if_immutable(code, list);
        let index = place(code);
        let address = code.item(pointer_field(code, list, LIST_ITEMS), index, size_of(code, of));
        code.store(code.load(of, slot), address).in_region(VALUES);
        code.integer(32, 0)
    })
}

fn refuse_if_immutable(code: &Code, list: Value) {
    let flag = field_as(code, code.integer(32, 0).type_of(), list, LIST_IS_MUTABLE);
    code.answer_if(code.is_zero(flag), || code.integer(32, IMMUTABLE));
}

/// The helper keeps the same memory while that is at least half full.
fn resize(code: &Code, list: Value, length: Value) {
    let allocated = field(code, list, LIST_ALLOCATED);
    let half = code.binary(Opcode::LShr, allocated, code.word(1));
    let fits = code.compare(LLVMIntULE, length, allocated);
    code.require(code.and(fits, code.compare(LLVMIntUGE, length, half)));
    set_field(code, list, LIST_LENGTH, length);
}

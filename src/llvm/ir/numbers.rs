//! Arithmetic that LLVM may fold to something else than the processor gives, and veils for it.

use super::{Call, Function, Instruction, Type, Value};
use libc::c_void;

unsafe extern "C" {
    safe fn shim_is_infinite_or_nan(value: Value) -> bool;
    safe fn shim_can_be_veiled(of: Type) -> bool;
    safe fn shim_may_shift_too_far(each: Instruction) -> bool;
    safe fn shim_tests_finiteness(each: Instruction) -> bool;
    safe fn shim_assumes_finite(function: Function) -> bool;
    safe fn shim_behind_veil(each: Instruction) -> Option<Value>;
    safe fn shim_erase_with_dead_operands(unused: Instruction);
    safe fn shim_has_known_ones(number: Value, at: Instruction) -> bool;
    safe fn shim_drop_guarantee(each: Instruction);
    fn shim_find_guarantees(function: Function, push: *const c_void, list: *mut c_void);
    fn shim_is_cheap_to_inline(call: Call) -> bool;
    fn shim_fence(position: Instruction, number: Value) -> Value;
    fn shim_hidden_zero(position: Instruction, of: Type) -> Value;
    fn shim_veil(position: Instruction, number: Value, zero: Value) -> Value;
}

#[derive(Clone, Copy)]
pub struct HiddenZero {
    value: Value,
    of: Type,
}

impl Type {
    /// Floats and whole bytes, and vectors of them.
    pub fn can_be_veiled(self) -> bool {
        shim_can_be_veiled(self)
    }
}

impl Value {
    /// A constant float that is not finite, or a vector with one.
    pub fn is_infinite_or_nan(self) -> bool {
        shim_is_infinite_or_nan(self)
    }

    /// If this is a veil, the integer that it equals.
    pub fn behind_veil(self) -> Option<Value> {
        shim_behind_veil(self.as_instruction()?)
    }
}

impl Instruction {
    /// It is a shift, and LLVM cannot tell that the amount is less than the width.
    pub fn may_shift_too_far(self) -> bool {
        shim_may_shift_too_far(self)
    }

    /// LLVM knows one of the bits of `number`, an integer, to be 1.
    pub fn knows_ones_in(self, number: Value) -> bool {
        shim_has_known_ones(number, self)
    }

    /// It asks whether an operand is infinite or NaN, and allows that it may be.
    pub fn tests_finiteness(self) -> bool {
        shim_tests_finiteness(self)
    }

    /// Makes a copy of the constant `number` before this, which LLVM does not fold.
    pub fn fence_before(self, number: Value) -> Value {
        assert!(number.is_infinite_or_nan());
        // SAFETY: it is a float.
        unsafe { shim_fence(self, number) }
    }

    /// Makes a 0 before this, whose value LLVM does not know, for veils of the type `of`.
    pub fn hidden_zero_before(self, of: Type) -> HiddenZero {
        assert!(of.can_be_veiled());
        // SAFETY: it is such a type.
        HiddenZero { value: unsafe { shim_hidden_zero(self, of) }, of }
    }

    /// Makes a copy of `number` before this, by way of a hidden zero.
    pub fn veil_before(self, number: Value, zero: HiddenZero) -> Value {
        assert!(number.type_of() == zero.of);
        // SAFETY: the types fit.
        unsafe { shim_veil(self, number, zero.value) }
    }

    /// Erases it if nothing uses it, and likewise its operands.
    pub fn erase_with_dead_operands(self) {
        shim_erase_with_dead_operands(self)
    }

    pub fn drop_guarantee(self) {
        shim_drop_guarantee(self)
    }
}

impl Function {
    /// Some of its arithmetic may assume that no number is infinite or NaN, as under `fastmath`.
    pub fn assumes_finite(self) -> bool {
        shim_assumes_finite(self)
    }

    /// Its instructions with flags by which an overflow, an infinity or a NaN is undefined. Indices
    /// and counters do not count.
    pub fn guarantees(self) -> Vec<Instruction> {
        extern "C" fn push(list: &mut Vec<Instruction>, each: Instruction) {
            list.push(each);
        }
        let mut list = Vec::new();
        // SAFETY: the shim hands `list` back to `push` only during this call.
        unsafe { shim_find_guarantees(self, push as *const c_void, (&raw mut list).cast()) };
        list
    }

    pub fn drop_guarantees(self) {
        self.guarantees().into_iter().for_each(Instruction::drop_guarantee)
    }
}

impl Call {
    /// LLVM's own inliner would take it.
    pub fn is_cheap_to_inline(self) -> bool {
        // SAFETY: it has a callee with a body.
        self.direct_callee().is_some_and(|it| !it.is_declaration())
            && unsafe { shim_is_cheap_to_inline(self) }
    }
}

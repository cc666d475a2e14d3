//! Arithmetic: its flags, and what LLVM knows of its results.

use super::{Call, Function, Instruction, Type, Value, shim};
use libc::c_void;

shim! { Type:
    /// Of a number, or of each in a vector.
    fn bits() -> u32 = shim_bits;
}

shim! { Instruction:
    /// Whether it has the flag `nsw`, by which a signed overflow is undefined.
    fn has_guarantee() -> bool = shim_has_guarantee;
    /// The flags that LLVM may have derived from that one go with it.
    fn set_guarantee(holds: bool) = shim_set_guarantee;
    /// How many of its first operands it reads as signed integers.
    fn signed_operands() -> u32 = shim_signed_operands;
    /// Gives it a mark that outlasts most of what LLVM does to it.
    fn mark() = shim_mark;
    fn is_marked() -> bool = shim_is_marked;
    /// It is a shift, and LLVM cannot tell that the amount is less than the width.
    fn may_shift_too_far() -> bool = shim_may_shift_too_far;
    /// It has a flag of `fastmath` by which an infinity or a NaN is undefined.
    fn assumes_finite() -> bool = shim_assumes_finite;
    /// Sets or clears the flag `ninf`, and returns what it was.
    fn rule_out_infinity(holds: bool) -> bool = shim_rule_out_infinity;
    fn allow_nan() = shim_allow_nan;
}

unsafe extern "C" {
    safe fn shim_new_ranges(function: Function) -> *mut c_void;
    fn shim_drop_ranges(ranges: *mut c_void);
    fn shim_range_of_operand(ranges: *mut c_void, user: Instruction, at: u32, ends: &mut [i64; 2]);
    fn shim_make_unsigned(each: Instruction);
    safe fn shim_as_float(value: Value, number: &mut f64) -> bool;
    fn shim_with_bits(of: Type, bits: u32) -> Type;
    fn shim_constant(of: Type, value: u64) -> Value;
    fn shim_is_cheap_to_inline(call: Call) -> bool;
}

/// LLVM's analysis of the ranges of integers. Drop it before the function is edited.
pub struct Ranges(*mut c_void);

impl Ranges {
    pub fn new(function: Function) -> Ranges {
        Ranges(shim_new_ranges(function))
    }

    /// The least and the greatest that an operand of at most 64 bits can be there, as signed.
    pub fn of_operand(&self, user: Instruction, at: u32) -> [i64; 2] {
        assert!(matches!(user.operand(at).type_of().integer_bits(), Some(..=64)));
        let mut ends = [0; 2];
        // SAFETY: the analysis is alive, and the operand is such an integer.
        unsafe { shim_range_of_operand(self.0, user, at, &mut ends) };
        ends
    }
}

impl Drop for Ranges {
    fn drop(&mut self) {
        // SAFETY: the analysis is ours alone.
        unsafe { shim_drop_ranges(self.0) }
    }
}

impl Type {
    /// For an integer type, or a vector of one.
    pub fn with_bits(self, bits: u32) -> Type {
        assert!(self.lane().integer_bits().is_some());
        // SAFETY: it is such a type.
        unsafe { shim_with_bits(self, bits) }
    }

    /// The same.
    pub fn constant(self, value: u64) -> Value {
        assert!(self.lane().integer_bits().is_some());
        // SAFETY: it is such a type.
        unsafe { shim_constant(self, value) }
    }
}

impl Value {
    pub fn as_float(self) -> Option<f64> {
        let mut number = 0.0;
        shim_as_float(self, &mut number).then_some(number)
    }
}

impl Instruction {
    /// Replaces it by one that reads them as unsigned. The handle must not be used again.
    pub fn make_unsigned(self) {
        assert!(self.signed_operands() > 0);
        // SAFETY: it is one of the instructions that the shim knows.
        unsafe { shim_make_unsigned(self) }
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

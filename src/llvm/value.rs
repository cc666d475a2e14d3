//! What holds for every value.

use super::{Function, Instruction, Shape, Type, bytes, shim};
use llvm_sys::LLVMValue;
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMUseRef, LLVMValueRef};
use std::ffi::CStr;
use std::iter::successors;
use std::ptr::NonNull;

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(NonNull<LLVMValue>);

shim! { Value:
    /// A member, if this is a constant aggregate.
    fn element(index: u32) -> Option<Value> = shim_element;
}

impl Value {
    pub(super) fn new(raw: LLVMValueRef) -> Value {
        Value::found(raw).expect("LLVM gave a value")
    }

    pub(super) fn found(raw: LLVMValueRef) -> Option<Value> {
        NonNull::new(raw).map(Value)
    }

    pub(super) fn raw(self) -> LLVMValueRef {
        self.0.as_ptr()
    }

    /// Applies one of LLVM's `LLVMIsA…` tests.
    fn is(self, test: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> bool {
        // SAFETY: those tests take any value.
        !unsafe { test(self.raw()) }.is_null()
    }

    pub fn as_function(self) -> Option<Function> {
        self.is(LLVMIsAFunction).then_some(Function(self))
    }

    pub fn as_instruction(self) -> Option<Instruction> {
        self.is(LLVMIsAInstruction).then_some(Instruction(self))
    }

    pub fn is_argument(self) -> bool {
        self.is(LLVMIsAArgument)
    }

    pub fn is_constant(self) -> bool {
        self.is(LLVMIsAConstant)
    }

    pub fn is_null_pointer(self) -> bool {
        self.is(LLVMIsAConstantPointerNull)
    }

    /// Undef or poison.
    pub fn is_undefined(self) -> bool {
        self.is(LLVMIsAUndefValue)
    }

    pub fn is_zero(self) -> bool {
        // SAFETY: this takes any value.
        unsafe { LLVMIsNull(self.raw()) != 0 }
    }

    /// A constant of at most 64 bits, sign-extended.
    pub fn as_integer(self) -> Option<i64> {
        let fits =
            self.is(LLVMIsAConstantInt) && matches!(self.type_of().shape(), Shape::Integer(..=64));
        // SAFETY: it is an integer constant that fits.
        fits.then(|| unsafe { LLVMConstIntGetSExtValue(self.raw()) })
    }

    pub fn type_of(self) -> Type {
        // SAFETY: every value has a type.
        Type::new(unsafe { LLVMTypeOf(self.raw()) })
    }

    pub fn name(&self) -> &[u8] {
        let mut length = 0;
        // SAFETY: this takes any value, and the name lasts until `rename`.
        unsafe { bytes(LLVMGetValueName2(self.raw(), &mut length), length) }
    }

    pub fn rename(self, name: &[u8]) {
        // SAFETY: LLVM copies the name.
        unsafe { LLVMSetValueName2(self.raw(), name.as_ptr().cast(), name.len()) }
    }

    /// One for each use.
    pub fn users(self) -> impl Iterator<Item = Value> {
        let present = |each: LLVMUseRef| (!each.is_null()).then_some(each);
        // SAFETY: a use is live until its user is edited, and no caller edits while it iterates.
        unsafe {
            successors(present(LLVMGetFirstUse(self.raw())), move |&each| {
                present(LLVMGetNextUse(each))
            })
            .map(|each| Value::new(LLVMGetUser(each)))
        }
    }

    /// Promises that an access or a call touches only memory of this region, which no access of
    /// another region touches. One without a region may touch any.
    pub fn in_region(self, name: &CStr) -> Value {
        unsafe extern "C" {
            fn shim_set_region(access: Instruction, name: *const libc::c_char);
        }
        // SAFETY: the name ends in a zero.
        unsafe { shim_set_region(self.as_instruction().expect("it is an access"), name.as_ptr()) };
        self
    }

    pub fn replace_uses(self, with: Value) {
        assert!(self.type_of() == with.type_of());
        // SAFETY: the types are equal.
        unsafe { LLVMReplaceAllUsesWith(self.raw(), with.raw()) }
    }
}

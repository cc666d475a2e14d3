//! A call, an invoke or a `callbr`.

use super::{Function, Instruction, Type, Value, kind_of, shim};
use libc::c_uint;
use llvm_sys::core::*;

const WHOLE_CALL: c_uint = llvm_sys::LLVMAttributeFunctionIndex;

kind_of!(Call: Instruction);

shim! { Call:
    fn traits() -> Traits = shim_call_traits;
    /// Whether the range of an integer result allows `value`.
    fn may_return(value: i64) -> bool = shim_may_return;
    /// Nothing about the call, or the attributes on either side of it, stops LLVM's inliner.
    fn allows_inlining() -> bool = shim_allows_inlining;
    /// Returns whether it was inlined, after which the handle must not be used again.
    fn inline() -> bool = shim_inline;
    fn promises_non_null(argument: usize) -> bool = shim_argument_is_non_null;
    /// Promises that it returns, keeps no pointer, and writes only through the arguments whose bits
    /// are in `written`.
    fn limit_effects(reads_elsewhere: bool, written: u32) = shim_limit_effects;
    /// Drops the marks by which it does not touch the caller's stack, and takes no null.
    fn allow_stack_and_null() = shim_allow_stack_and_null;
}

unsafe extern "C" {
    fn shim_replace_with_longer(call: Call, callee: Function, last: Value);
}

/// What a call's attributes say. The bits are those of `shim_call_traits`.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Traits(u32);

impl Traits {
    pub const ONLY_READS: u32 = 1;
    pub const NO_MEMORY: u32 = 2;
    pub const NO_FREE: u32 = 4;
    pub const NO_SYNC: u32 = 8;
    pub const NO_RETURN: u32 = 16;
    pub const MUST_TAIL: u32 = 32;
    pub const LIFETIME: u32 = 64;
    pub const ALWAYS_INLINE: u32 = 128;
    pub const BUNDLES: u32 = 512;
    pub const COLD: u32 = 256;
    pub const NO_INLINE: u32 = 1024;

    pub fn any(self, bits: u32) -> bool {
        self.0 & bits != 0
    }
}

impl Call {
    pub fn callee(self) -> Value {
        // SAFETY: it is a call.
        Value::new(unsafe { LLVMGetCalledValue(self.raw()) })
    }

    pub(super) fn signature(self) -> Type {
        // SAFETY: it is a call.
        Type::new(unsafe { LLVMGetCalledFunctionType(self.raw()) })
    }

    /// The callee, if it is a function and the call uses its own type.
    pub fn direct_callee(self) -> Option<Function> {
        self.callee().as_function().filter(|callee| callee.signature() == self.signature())
    }

    pub fn argument_count(self) -> u32 {
        // SAFETY: it is a call.
        unsafe { LLVMGetNumArgOperands(self.raw()) }
    }

    pub fn arguments(self) -> impl ExactSizeIterator<Item = Value> {
        (0..self.argument_count()).map(move |index| self.operand(index))
    }

    pub fn is_assembly(self) -> bool {
        // SAFETY: this takes any value.
        !unsafe { LLVMIsAInlineAsm(self.callee().raw()) }.is_null()
    }

    pub fn has_attribute(self, key: &str) -> bool {
        let (start, length) = (key.as_ptr().cast(), key.len() as c_uint);
        // SAFETY: it is a call, and the pointer and the length are one string's.
        !unsafe { LLVMGetCallSiteStringAttribute(self.raw(), WHOLE_CALL, start, length) }.is_null()
    }

    pub fn add_attribute(self, key: &str) {
        let (start, length) = (key.as_ptr().cast(), key.len() as c_uint);
        // SAFETY: it is a call, and LLVM copies the string.
        unsafe {
            let context = self.function().module().context();
            let attribute = LLVMCreateStringAttribute(context, start, length, start, 0);
            LLVMAddCallSiteAttribute(self.raw(), WHOLE_CALL, attribute)
        }
    }

    pub fn remove_attribute(self, key: &str) {
        let (start, length) = (key.as_ptr().cast(), key.len() as c_uint);
        // SAFETY: it is a call, and the pointer and the length are one string's.
        unsafe { LLVMRemoveCallSiteStringAttribute(self.raw(), WHOLE_CALL, start, length) }
    }

    /// For a plain call without bundles, whose last operand is the callee.
    pub fn set_callee(self, callee: Function) {
        assert!(self.signature() == callee.signature());
        self.set_operand(self.argument_count(), *callee);
    }

    /// Adds one of LLVM's own attributes, such as `noinline`.
    pub fn add_flag(self, name: &str) {
        // SAFETY: it is a call, and the pointer and the length are one string's.
        unsafe {
            let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
            let attribute = LLVMCreateEnumAttribute(self.function().module().context(), kind, 0);
            LLVMAddCallSiteAttribute(self.raw(), WHOLE_CALL, attribute)
        }
    }

    /// Calls `callee` instead, with one more argument. The handle must not be used again.
    pub fn replace_with_longer(self, callee: Function, last: Value) {
        let fits = self.direct_callee().is_some_and(|old| callee.extends(old, &[last.type_of()]));
        assert!(fits && self.as_plain_call().is_some() && last.type_of().is_pointer());
        // SAFETY: it is a plain call, and the arguments fit the new callee.
        unsafe { shim_replace_with_longer(self, callee, last) }
    }
}

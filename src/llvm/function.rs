//! A function: its parts, its linkage, and the attributes in which we keep facts about it.

use super::{Block, Call, Instruction, Module, Opcode, Type, Value, bytes, kind_of, shim};
use libc::c_uint;
use llvm_sys::LLVMLinkage;
use llvm_sys::comdat::LLVMGetComdat;
use llvm_sys::core::*;
use llvm_sys::error::LLVMConsumeError;
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::transforms::pass_builder::*;
use std::ffi::CString;
use std::iter::successors;

kind_of!(Function: Value);

shim! { Function:
    /// In instructions.
    fn size() -> usize = shim_instruction_count;
    /// The linker may pick a body that does something else.
    fn is_replaceable() -> bool = shim_is_replaceable;
    fn is_optnone() -> bool = shim_is_optnone;
    /// Nothing in its body stops LLVM's inliner. `Call::allows_inlining` has the other conditions.
    fn can_be_inlined() -> bool = shim_can_be_inlined;
    fn is_always_inline() -> bool = shim_is_always_inline;
    fn promises_non_null(parameter: usize) -> bool = shim_parameter_is_non_null;
    /// Erases it if nothing can call it. The handle must not be used again.
    fn erase_if_dead() = shim_erase_if_dead;
}

unsafe extern "C" {
    fn shim_copy_with_pointer_parameter(of: Function, name: *const u8, length: usize) -> Function;
    fn shim_named_local(function: Function, name: *const u8, length: usize) -> Option<Value>;
}

const WHOLE_FUNCTION: c_uint = llvm_sys::LLVMAttributeFunctionIndex;

impl Function {
    /// # Safety
    /// `raw` is a function in a valid module, which nothing else uses until the pass returns.
    pub unsafe fn from_raw(raw: LLVMValueRef) -> Function {
        Function(Value::new(raw))
    }

    pub fn module(self) -> Module {
        // SAFETY: a function is a global, and its module is as valid as it is.
        unsafe { Module::from_raw(LLVMGetGlobalParent(self.raw())) }
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        // SAFETY: both return a block or null.
        unsafe {
            successors(Block::found(LLVMGetFirstBasicBlock(self.raw())), |each| {
                Block::found(LLVMGetNextBasicBlock(each.raw()))
            })
        }
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction> {
        self.blocks().flat_map(Block::instructions)
    }

    /// Its calls and invokes.
    pub fn calls(self) -> impl Iterator<Item = Call> {
        self.instructions()
            .filter(|each| each.opcode() != Opcode::CallBr)
            .flat_map(|each| each.as_call())
    }

    pub fn parameters(self) -> impl ExactSizeIterator<Item = Value> {
        // SAFETY: each index is below the count.
        unsafe {
            (0..LLVMCountParams(self.raw()))
                .map(move |index| Value::new(LLVMGetParam(self.raw(), index)))
        }
    }

    pub fn parameter_array<const N: usize>(self) -> [Value; N] {
        let mut parameters = self.parameters();
        [(); N].map(|()| parameters.next().expect("it was defined with as many"))
    }

    pub fn signature(self) -> Type {
        // SAFETY: a function is a global.
        Type::new(unsafe { LLVMGlobalGetValueType(self.raw()) })
    }

    pub fn result_type(self) -> Type {
        // SAFETY: a signature is a function type.
        Type::new(unsafe { LLVMGetReturnType(self.signature().raw()) })
    }

    /// Its own value of that name, and its module's.
    pub fn named(self, name: &[u8]) -> [Option<Value>; 2] {
        // SAFETY: the pointer and the length are one slice's.
        [unsafe { shim_named_local(self, name.as_ptr(), name.len()) }, self.module().named(name)]
    }

    pub fn is_declaration(self) -> bool {
        // SAFETY: a function is a global.
        unsafe { LLVMIsDeclaration(self.raw()) != 0 }
    }

    pub fn is_intrinsic(self) -> bool {
        // SAFETY: this takes any function.
        unsafe { LLVMGetIntrinsicID(self.raw()) != 0 }
    }

    /// A new linked copy that `extends` this function.
    pub fn copy_with_pointer_parameter(self, name: &[u8]) -> Function {
        assert!(!self.is_declaration());
        // SAFETY: it has a body, and the pointer and the length are one slice's.
        unsafe { shim_copy_with_pointer_parameter(self, name.as_ptr(), name.len()) }
    }

    fn linkage(self) -> LLVMLinkage {
        // SAFETY: a function is a global.
        unsafe { LLVMGetLinkage(self.raw()) }
    }

    /// Its signature, with some more parameters at the end.
    fn signature_with(self, added: &[Type]) -> Type {
        let types = self.parameters().map(Value::type_of).chain(added.iter().copied());
        self.result_type().of_function(&Vec::from_iter(types))
    }

    pub fn extends(self, original: Function, added: &[Type]) -> bool {
        self.signature() == original.signature_with(added)
    }

    /// A new linked copy that `extends` this one. It has no blocks yet, and is never inlined.
    pub fn define_like(self, name: &[u8], added: &[Type]) -> Function {
        let new =
            self.module().function(name, self.signature_with(added)).expect("the name is free");
        new.make_linked_copy();
        new
    }

    /// For a declaration that is about to get a body, which is never inlined.
    pub fn make_linked_copy(self) {
        // SAFETY: a function is a global.
        unsafe { LLVMSetLinkage(self.raw(), LLVMLinkage::LLVMLinkOnceODRLinkage) };
        self.add_flag("noinline");
    }

    /// Adds one of LLVM's own attributes.
    pub fn add_flag(self, name: &str) {
        // SAFETY: it is a function, and the pointer and the length are one string's.
        unsafe {
            let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
            let attribute = LLVMCreateEnumAttribute(self.module().context(), kind, 0);
            LLVMAddAttributeAtIndex(self.raw(), WHOLE_FUNCTION, attribute);
        }
    }

    /// Gives its uses to another with the same signature, and erases it if it can.
    pub fn replace_by(self, other: Function) {
        if self.signature() == other.signature() {
            self.replace_uses(*other);
            self.erase_if_dead();
        }
    }

    pub fn add_block(self) -> Block {
        let context = self.module().context();
        // SAFETY: it is a function, and that is its context.
        Block::new(unsafe { LLVMAppendBasicBlockInContext(context, self.raw(), c"".as_ptr()) })
    }

    pub fn is_exported(self) -> bool {
        self.linkage() == LLVMLinkage::LLVMExternalLinkage
    }

    /// It is a copy, which is dropped if this module does not use it.
    pub fn is_linked_copy(self) -> bool {
        // SAFETY: a function is a global object.
        self.linkage() == LLVMLinkage::LLVMLinkOnceODRLinkage
            && unsafe { LLVMGetComdat(self.raw()) }.is_null()
    }

    fn attribute_at(&self, index: c_uint, key: &str) -> Option<&[u8]> {
        let mut length = 0;
        // SAFETY: LLVM checks the index, and an attribute lasts as long as its context.
        unsafe {
            let (start, count) = (key.as_ptr().cast(), key.len() as c_uint);
            let found = LLVMGetStringAttributeAtIndex(self.raw(), index, start, count);
            (!found.is_null())
                .then(|| bytes(LLVMGetStringAttributeValue(found, &mut length), length as usize))
        }
    }

    fn set_attribute_at(self, index: c_uint, key: &str, value: &str) {
        // SAFETY: LLVM copies both strings.
        unsafe {
            let attribute = LLVMCreateStringAttribute(
                self.module().context(),
                key.as_ptr().cast(),
                key.len() as c_uint,
                value.as_ptr().cast(),
                value.len() as c_uint,
            );
            LLVMAddAttributeAtIndex(self.raw(), index, attribute)
        }
    }

    pub fn attribute(&self, key: &str) -> Option<&[u8]> {
        self.attribute_at(WHOLE_FUNCTION, key)
    }

    pub fn set_attribute(self, key: &str, value: &str) {
        self.set_attribute_at(WHOLE_FUNCTION, key, value)
    }

    pub fn parameter_has(self, parameter: usize, key: &str) -> bool {
        self.attribute_at(parameter as c_uint + 1, key).is_some()
    }

    pub fn mark_parameter(self, parameter: usize, key: &str) {
        assert!(parameter < self.parameters().len());
        self.set_attribute_at(parameter as c_uint + 1, key, "")
    }

    /// Runs LLVM's own passes. Handles on its blocks and instructions must not be used again.
    pub fn optimise(self, passes: &str) {
        let passes = CString::new(passes).expect("a pipeline is text");
        // SAFETY: the options are ours, and these passes need no target machine.
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let machine = std::ptr::null_mut();
            let error = LLVMRunPassesOnFunction(self.raw(), passes.as_ptr(), machine, options);
            debug_assert!(error.is_null(), "LLVM knows {passes:?}");
            LLVMConsumeError(error);
            LLVMDisposePassBuilderOptions(options);
        }
    }
}

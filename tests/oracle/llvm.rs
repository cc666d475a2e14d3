//! Owned LLVM contexts and modules, and iterators over what they hold.
//!
//! Every `unsafe` block here and in the other modules calls LLVM's C API on handles that come from
//! a live `Module` of the calling thread.

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::error::LLVMGetErrorMessage;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::*;
use llvm_sys::transforms::pass_builder::*;
use std::ffi::{CStr, CString, c_char};
use std::iter::successors;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr::null_mut;

pub struct Context(LLVMContextRef);

pub struct Module<'a> {
    pub raw: LLVMModuleRef,
    context: PhantomData<&'a Context>,
}

impl Context {
    pub fn new() -> Self {
        Self(unsafe { LLVMContextCreate() })
    }

    pub fn parse(&self, text: &str) -> Module<'_> {
        let (mut raw, mut error) = (null_mut(), null_mut());
        unsafe {
            let start = text.as_ptr().cast();
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, text.len(), c"".as_ptr());
            let failed = LLVMParseIRInContext2(self.0, buffer, &mut raw, &mut error);
            LLVMDisposeMemoryBuffer(buffer);
            assert!(failed == 0, "{}\n{text}", message(error));
        }
        Module { raw, context: PhantomData }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        unsafe { LLVMContextDispose(self.0) }
    }
}

impl Module<'_> {
    pub fn text(&self) -> String {
        message(unsafe { LLVMPrintModuleToString(self.raw) })
    }

    pub fn verify(&self) -> Result<(), String> {
        let mut error = null_mut();
        let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
        let failed = unsafe { LLVMVerifyModule(self.raw, action, &mut error) };
        let error = message(error);
        if failed == 0 { Ok(()) } else { Err(error) }
    }

    pub fn optimise(&self, passes: &str) {
        let list = CString::new(passes).unwrap();
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            LLVMPassBuilderOptionsSetLoopVectorization(options, 0);
            let error = LLVMRunPasses(self.raw, list.as_ptr(), null_mut(), options);
            LLVMDisposePassBuilderOptions(options);
            assert!(error.is_null(), "{passes}: {:?}", CStr::from_ptr(LLVMGetErrorMessage(error)));
        }
    }

    /// Deletes every function that has a body, and takes those of `other`.
    pub fn replace_bodies(&self, other: Self) {
        for function in self.functions().collect::<Vec<_>>() {
            unsafe {
                LLVMReplaceAllUsesWith(function, LLVMGetPoison(LLVMTypeOf(function)));
                LLVMDeleteFunction(function);
            }
        }
        // Linking consumes `other`.
        assert_eq!(unsafe { LLVMLinkModules2(self.raw, ManuallyDrop::new(other).raw) }, 0);
    }

    /// The functions that have a body.
    pub fn functions(&self) -> impl Iterator<Item = LLVMValueRef> {
        chain(unsafe { LLVMGetFirstFunction(self.raw) }, LLVMGetNextFunction)
            .filter(|&function| unsafe { LLVMIsDeclaration(function) } == 0)
    }

    pub fn has_vectors(&self) -> bool {
        let kind = |value| unsafe { LLVMGetTypeKind(LLVMTypeOf(value)) };
        self.instructions().any(|value| kind(value) == llvm_sys::LLVMTypeKind::LLVMVectorTypeKind)
    }

    pub fn instructions(&self) -> impl Iterator<Item = LLVMValueRef> {
        self.functions().flat_map(blocks).flat_map(instructions)
    }
}

impl Clone for Module<'_> {
    fn clone(&self) -> Self {
        Self { raw: unsafe { LLVMCloneModule(self.raw) }, context: PhantomData }
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        unsafe { LLVMDisposeModule(self.raw) }
    }
}

pub fn blocks(function: LLVMValueRef) -> impl Iterator<Item = LLVMBasicBlockRef> {
    chain(unsafe { LLVMGetFirstBasicBlock(function) }, LLVMGetNextBasicBlock)
}

pub fn instructions(block: LLVMBasicBlockRef) -> impl Iterator<Item = LLVMValueRef> {
    chain(unsafe { LLVMGetFirstInstruction(block) }, LLVMGetNextInstruction)
}

pub fn parameters(function: LLVMValueRef) -> impl Iterator<Item = LLVMValueRef> {
    chain(unsafe { LLVMGetFirstParam(function) }, LLVMGetNextParam)
}

pub fn operands(value: LLVMValueRef) -> impl Iterator<Item = LLVMValueRef> {
    (0..unsafe { LLVMGetNumOperands(value) } as u32)
        .map(move |i| unsafe { LLVMGetOperand(value, i) })
}

/// Valid until the value is renamed or deleted.
pub fn name<'a>(value: LLVMValueRef) -> &'a str {
    let mut length = 0;
    let start = unsafe { LLVMGetValueName2(value, &mut length) };
    if length == 0 {
        return "";
    }
    str::from_utf8(unsafe { std::slice::from_raw_parts(start.cast(), length) }).unwrap()
}

pub fn is_refop(instruction: LLVMValueRef) -> bool {
    unsafe {
        !LLVMIsACallInst(instruction).is_null()
            && matches!(name(LLVMGetCalledValue(instruction)), "NRT_incref" | "NRT_decref")
    }
}

pub fn show(value: LLVMValueRef) -> String {
    message(unsafe { LLVMPrintValueToString(value) })
}

fn chain<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let some = |item: *mut T| (!item.is_null()).then_some(item);
    successors(some(first), move |&item| some(unsafe { next(item) }))
}

fn message(raw: *mut c_char) -> String {
    let text = unsafe { CStr::from_ptr(raw) }.to_string_lossy().into_owned();
    unsafe { LLVMDisposeMessage(raw) };
    text
}

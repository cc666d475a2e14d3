//! Two habits of hosts that would hide part of a module from the passes: loading it lazily, and
//! discarding the names of values.

use super::manager::{shim_has_named_argument, shim_materialize};
use crate::guard::warn;
use llvm_sys::core::{
    LLVMContextSetDiscardValueNames, LLVMContextShouldDiscardValueNames, LLVMDisposeMessage,
    LLVMGetModuleContext,
};
use llvm_sys::prelude::LLVMModuleRef;
use std::ffi::CStr;
use std::sync::Once;

/// Reads the bodies that a lazily loaded module has not read yet, or gives LLVM's complaint.
///
/// # Safety
/// `module` is a module, and no other thread uses its context.
pub unsafe fn load_bodies(module: LLVMModuleRef) -> Result<(), String> {
    // SAFETY: the caller's promise; the shim's message is ours to free.
    unsafe {
        let message = shim_materialize(module);
        if message.is_null() {
            return Ok(());
        }
        let why = format!("cannot read the module: {:?}", CStr::from_ptr(message));
        LLVMDisposeMessage(message);
        Err(why)
    }
}

/// Runs `work` while the module's context keeps names. Numba's calling convention shows only in
/// the names of arguments, so copies need theirs, and a module that has lost them gets a warning.
///
/// # Safety
/// `module` is a module, and no other thread uses its context.
pub unsafe fn keeping_names<T>(module: LLVMModuleRef, work: impl FnOnce() -> T) -> T {
    static WARNING: Once = Once::new();
    // SAFETY: the caller's promise.
    unsafe {
        let context = LLVMGetModuleContext(module);
        let discards = LLVMContextShouldDiscardValueNames(context);
        if discards != 0 && !shim_has_named_argument(module) {
            WARNING.call_once(|| {
                warn(
                    "this LLVM context discards value names, so fewer refops can be removed; \
                     turn that off before you load the module",
                );
            });
        }
        LLVMContextSetDiscardValueNames(context, 0);
        let result = work();
        LLVMContextSetDiscardValueNames(context, discards);
        result
    }
}

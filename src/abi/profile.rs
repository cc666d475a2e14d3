//! The exports behind `refprune.profile()`.

use crate::explain::{counters, tally};
use crate::llvm::Module;
use libc::c_char;
use llvm_sys::prelude::LLVMModuleRef;
use std::cell::RefCell;
use std::ffi::CString;

/// Starts or stops profiling. While it is on, modules from refprune_profile_module count what they
/// run, and each pruning of a module keeps its reasons for that function.
#[unsafe(no_mangle)]
pub extern "C" fn refprune_profile_switch(on: bool) {
    tally::switch(on);
}

/// Makes a module count its allocations and refops. It should be the module that this thread
/// pruned last, or a copy of that. Afterwards it can run only in this process.
///
/// # Safety
/// `module` is null, which does nothing, or valid IR from the LLVM that this library is linked to,
/// and no other thread uses its context.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn refprune_profile_module(module: LLVMModuleRef) {
    if !module.is_null() {
        // SAFETY: the caller's promise.
        counters::insert(unsafe { Module::from_raw(module) });
    }
}

/// All that the process has counted, as a JSON list. The string lives until this thread calls again.
#[unsafe(no_mangle)]
pub extern "C" fn refprune_profile_counts() -> *const c_char {
    thread_local!(static LATEST: RefCell<CString> = RefCell::default());
    LATEST.with_borrow_mut(|latest| {
        // JSON escapes every zero byte.
        *latest = CString::new(tally::json()).unwrap_or_default();
        latest.as_ptr()
    })
}

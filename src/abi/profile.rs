//! The exports behind `refprune.profile()` and the report.

use crate::explain::profile::{self, counters, tally};
use crate::explain::report;
use crate::llvm::{self, Module};
use libc::{c_char, c_void};
use llvm_sys::execution_engine::LLVMExecutionEngineRef;
use llvm_sys::prelude::LLVMModuleRef;
use std::cell::RefCell;
use std::ffi::CString;
use std::thread::LocalKey;

/// Starts or stops profiling. While it is on, modules from refprune_profile_module count what they
/// run, and each pruning of a module keeps its reasons for that function. A thread that runs them
/// is sampled, by a timer of its own and SIGURG.
#[unsafe(no_mangle)]
pub extern "C" fn refprune_profile_switch(on: bool) {
    profile::switch(on);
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

/// Starts or stops noting where an MCJIT engine loads the modules from refprune_profile_module.
/// Samples in their own code count only if it was noted.
///
/// # Safety
/// `engine` is a valid LLVMExecutionEngineRef, which no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn refprune_profile_engine(engine: *mut c_void, on: bool) {
    let engine: LLVMExecutionEngineRef = engine.cast();
    // SAFETY: the caller's promise.
    unsafe { llvm::read_numbers(engine, on.then_some(tally::add_code)) }
}

/// All that the process has counted, as a JSON list. The string lives until this thread calls again.
#[unsafe(no_mangle)]
pub extern "C" fn refprune_profile_counts() -> *const c_char {
    thread_local!(static LATEST: RefCell<CString> = RefCell::default());
    keep(&LATEST, tally::counts())
}

/// All that the process has sampled, as a JSON list. The string lives until this thread calls again.
#[unsafe(no_mangle)]
pub extern "C" fn refprune_profile_samples() -> *const c_char {
    thread_local!(static LATEST: RefCell<CString> = RefCell::default());
    keep(&LATEST, tally::samples())
}

/// Whether REFPRUNE_EXPLAIN asks for a report.
#[unsafe(no_mangle)]
pub extern "C" fn refprune_explains() -> bool {
    report::is_wanted()
}

fn keep(latest: &'static LocalKey<RefCell<CString>>, json: String) -> *const c_char {
    latest.with_borrow_mut(|latest| {
        // JSON escapes every zero byte.
        *latest = CString::new(json).unwrap_or_default();
        latest.as_ptr()
    })
}

//! Every export. cbindgen writes `include/refprune.h` from this module.

mod host;
/// cbindgen:ignore
mod manager;
mod plugin;
mod profile;
mod python;
mod stats;

use crate::guard::{print, warn};
use crate::llvm::{Function, Module};
use crate::model::{Changed, PruneStats};
use crate::options::{Mode, Options, Skip};
use crate::run::{self, Outcome};
use crate::schedule::Stage;
use libc::{c_char, c_int};
use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
use manager::Job;
use once_cell::sync::Lazy;
pub use stats::PRUNESTATS;
use std::ffi::{CStr, CString};

/// An `llvm::ModulePassManager`.
pub struct OpaqueModulePassManager;
/// An `llvm::FunctionPassManager`.
pub struct OpaqueFunctionPassManager;
pub type LLVMModulePassManagerRef = *mut OpaqueModulePassManager;
pub type LLVMFunctionPassManagerRef = *mut OpaqueFunctionPassManager;

#[repr(C)]
pub struct RefpruneOptions {
    /// "upstream", "classic" or "flow". Null or empty means the process's mode.
    pub mode: *const c_char,
    /// 1 per block, 2 diamond, 4 fanout, 8 fanout with raise. Other bits are ignored.
    pub subpasses: c_int,
    /// How many edges one fanout search may walk.
    pub subgraph_limit: usize,
}

/// Prunes every function of a module, with knowledge of their callees' bodies.
///
/// # Safety
/// `module` is valid IR, and no other thread uses its context.
pub unsafe fn prune_module(module: LLVMModuleRef, options: &Options) -> Outcome {
    // SAFETY: the caller's promise.
    counted(unsafe {
        host::keeping_names(module, || run::prune_module(Module::from_raw(module), options))
    })
}

/// Prunes one function, without looking at any other's body.
///
/// # Safety
/// `function` is a function in a valid module, and no other thread uses its context.
pub unsafe fn prune_function(function: LLVMValueRef, options: &Options) -> Outcome {
    // SAFETY: the caller's promise.
    counted(run::prune_function(unsafe { Function::from_raw(function) }, options))
}

fn counted(outcome: Outcome) -> Outcome {
    outcome.stats.add_to_process();
    outcome
}

fn job(options: Options) -> Job {
    unsafe extern "C" fn on_module(module: LLVMModuleRef, options: &Options) -> Changed {
        // SAFETY: a pass manager hands its passes valid IR, one at a time.
        unsafe { prune_module(module, options) }.changed
    }
    unsafe extern "C" fn on_function(function: LLVMValueRef, options: &Options) -> Changed {
        // SAFETY: as above.
        unsafe { prune_function(function, options) }.changed
    }
    Job { on_module, on_function: Some(on_function), options }
}

/// For a pass manager of llvmlite's, which Numba runs twice on each module.
fn job_in_numba(subpasses: c_int, subgraph_limit: usize) -> Job {
    unsafe extern "C" fn on_module(module: LLVMModuleRef, options: &Options) -> Changed {
        // SAFETY: a pass manager hands its passes valid IR, one at a time.
        unsafe {
            let stage = run::stage_in_numba(Module::from_raw(module), options);
            prune_module(module, &Options { stage, ..*options }).changed
        }
    }
    Job { on_module, ..job(options(Mode::of_process(), subpasses, subgraph_limit)) }
}

fn options(mode: Mode, subpasses: c_int, subgraph_limit: usize) -> Options {
    python::warn_of_unknown_numba();
    Options { subpasses: subpasses as u32, subgraph_limit, ..Options::new(mode) }
}

/// Adds the pass to a module pass manager. See RefpruneOptions for the mask and the limit.
///
/// # Safety
/// `manager` is null, which does nothing, or comes from the LLVM that this library is linked to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn LLVMPY_AddRefPrunePass_module(
    manager: LLVMModulePassManagerRef,
    subpasses: c_int,
    subgraph_limit: usize,
) {
    if !manager.is_null() {
        let job = job_in_numba(subpasses, subgraph_limit);
        // SAFETY: the caller's promise; the shim copies the job.
        unsafe { manager::shim_add_to_module(manager.cast(), &job) }
    }
}

/// Adds the pass to a function pass manager. See RefpruneOptions for the mask and the limit.
///
/// # Safety
/// `manager` is null, which does nothing, or comes from the LLVM that this library is linked to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn LLVMPY_AddRefPrunePass_function(
    manager: LLVMFunctionPassManagerRef,
    subpasses: c_int,
    subgraph_limit: usize,
) {
    if !manager.is_null() {
        let job = job_in_numba(subpasses, subgraph_limit);
        let first = Job { options: Options { stage: Stage::Lowered, ..job.options }, ..job };
        // SAFETY: the caller's promise; the shim copies the jobs.
        unsafe {
            if job.options.runs_in_full() {
                manager::shim_put_first(manager.cast(), &first);
            }
            manager::shim_add_to_function(manager.cast(), &job)
        }
    }
}

/// Reports what the process has pruned so far, in `buf` and, if `do_print` is set, on stderr.
///
/// # Safety
/// `buf` is null, which does nothing, or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn LLVMPY_DumpRefPruneStats(buf: *mut PRUNESTATS, do_print: bool) {
    if buf.is_null() {
        return;
    }
    let stats @ PruneStats { basicblock, diamond, fanout, fanout_raise } = PruneStats::of_process();
    if do_print {
        print(&format!(
            "refprune stats per-BB {basicblock} diamond {diamond} fanout {fanout} fanout+raise {fanout_raise} \n"
        ));
    }
    // SAFETY: the caller's promise.
    unsafe { buf.write(stats) }
}

/// Prunes a module without a pass manager, and reports in `removed` what this call removed.
/// Null `options` mean the process's mode, mask 15 and limit 1000. `removed` may be null.
/// Returns 0, or changes nothing and returns 1 for a null module or 2 for an unknown mode.
/// A lazily loaded module is read in full first; if that fails, the result is 3.
///
/// # Safety
/// The module is valid IR from the LLVM that this library is linked to, and no other thread uses
/// its context.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn refprune_prune_module(
    module: LLVMModuleRef,
    options: *const RefpruneOptions,
    removed: *mut PRUNESTATS,
) -> c_int {
    if module.is_null() {
        return 1;
    }
    // SAFETY: each pointer is null or valid, and `mode` ends in a zero byte.
    unsafe {
        let chosen = match options.as_ref() {
            None => Options::new(Mode::of_process()),
            Some(given) => {
                let typed = if given.mode.is_null() { c"" } else { CStr::from_ptr(given.mode) };
                let Ok(mode) = Mode::or(&typed.to_string_lossy(), Mode::of_process)
                    .inspect_err(|why| warn(why))
                else {
                    return 2;
                };
                self::options(mode, given.subpasses, given.subgraph_limit)
            }
        };
        if let Err(why) = host::load_bodies(module) {
            warn(&why);
            return 3;
        }
        let stats = prune_module(module, &chosen).stats;
        if !removed.is_null() {
            removed.write(stats);
        }
    }
    0
}

/// This library's version, such as "0.1.0". The string lives as long as the library.
#[unsafe(no_mangle)]
pub extern "C" fn refprune_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The process's mode: REFPRUNE_MODE, or the default. The string lives as long as the library.
#[unsafe(no_mangle)]
pub extern "C" fn refprune_mode() -> *const c_char {
    Mode::of_process().name().as_ptr()
}

/// Whether refprune knows the runtime of the Numba that the process has imported, if it has any.
/// With another Numba, it keeps to what needs no such knowledge.
#[unsafe(no_mangle)]
pub extern "C" fn refprune_knows_numba() -> bool {
    python::look_for_numba();
    crate::numba::release::is_known()
}

/// A word of letters, digits and underscores that differs whenever this process may prune
/// differently from another: it names this build's source and the process's settings. Put it in
/// the key of any cache of pruned code. The string lives as long as the library.
#[unsafe(no_mangle)]
pub extern "C" fn refprune_cache_key() -> *const c_char {
    static KEY: Lazy<CString> = Lazy::new(|| {
        let mode = Mode::of_process().name().to_string_lossy();
        let skipped: String = Skip::of_process().names().flat_map(|name| ["_no", name]).collect();
        CString::new(format!("refprune_{}_{mode}{skipped}", env!("REFPRUNE_FINGERPRINT")))
            .unwrap_or_default()
    });
    KEY.as_ptr()
}

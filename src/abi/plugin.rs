//! The entry point that `opt -load-pass-plugin` looks for, and the names that it adds.

use super::manager::{self, Job};
use super::{job, refprune_version};
use crate::guard::warn;
use crate::llvm::Module;
use crate::model::Changed;
use crate::options::Options;
use libc::{c_char, c_void};
use llvm_sys::prelude::LLVMModuleRef;

/// `llvm::PassPluginLibraryInfo`.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    #[cfg(llvm22)]
    before_code_generation: *const c_void,
}

#[unsafe(no_mangle)]
pub extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    PluginInfo {
        api_version: if cfg!(llvm22) { 2 } else { 1 },
        name: c"refprune".as_ptr(),
        version: refprune_version(),
        register,
        #[cfg(llvm22)]
        before_code_generation: std::ptr::null(),
    }
}

unsafe extern "C" fn register(builder: *mut c_void) {
    // SAFETY: LLVM calls this with its `PassBuilder`.
    unsafe { manager::shim_register(builder, parse) }
}

unsafe extern "C" fn parse(name: *const u8, length: usize, found: *mut Job) -> bool {
    if length == 0 {
        return false;
    }
    // SAFETY: the shim passes the two halves of a `StringRef`.
    let name = String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(name, length) });
    // SAFETY: the shim passes room for a job.
    named(&name).map(|job| unsafe { found.write(job) }).is_some()
}

fn named(name: &str) -> Option<Job> {
    unsafe extern "C" fn print(module: LLVMModuleRef, options: &Options) -> Changed {
        // SAFETY: a pass manager hands its passes valid IR, one at a time.
        crate::explain::print::print_module(unsafe { Module::from_raw(module) }, options);
        Changed::Nothing
    }
    let parameters = |prefix| name.strip_prefix(prefix)?.strip_suffix('>');
    let read = |parameters: &str| parameters.parse().inspect_err(|why: &String| warn(why)).ok();
    match parameters("print<refprune") {
        Some(rest) => Some(Job { on_module: print, on_function: None, options: read(rest)? }),
        None => read(if name == "refprune" { "" } else { parameters("refprune<")? }).map(job),
    }
}

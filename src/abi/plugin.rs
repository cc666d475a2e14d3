//! The entry point that `opt -load-pass-plugin` looks for, and the names that it adds.

use super::{job, refprune_version};
use crate::guard::warn;
use crate::llvm::pass::{self, Job};
use libc::{c_char, c_void};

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
    unsafe { pass::shim_register(builder, parse) }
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
    let parameters = match name.strip_prefix("refprune")? {
        "" => "",
        rest => rest.strip_prefix('<')?.strip_suffix('>')?,
    };
    parameters.parse().inspect_err(|why: &String| warn(why)).ok().map(job)
}

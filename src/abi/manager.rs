//! The Rust side of `pass.h` and `plugin.cpp`.

use crate::model::Changed;
use crate::options::Options;
use libc::{c_char, c_void};
use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};

#[repr(C)]
pub struct Job {
    pub on_module: unsafe extern "C" fn(LLVMModuleRef, &Options) -> Changed,
    /// `None` for a job that needs the whole module.
    pub on_function: Option<unsafe extern "C" fn(LLVMValueRef, &Options) -> Changed>,
    pub options: Options,
}

type Parse = unsafe extern "C" fn(name: *const u8, length: usize, found: *mut Job) -> bool;

unsafe extern "C" {
    pub fn shim_add_to_module(manager: *mut c_void, job: &Job);
    pub fn shim_add_to_function(manager: *mut c_void, job: &Job);
    pub fn shim_put_first(manager: *mut c_void, job: &Job);
    pub fn shim_register(builder: *mut c_void, parse: Parse);
    /// Null, or a message for `LLVMDisposeMessage`.
    pub fn shim_materialize(module: LLVMModuleRef) -> *mut c_char;
    pub fn shim_has_named_argument(module: LLVMModuleRef) -> bool;
}

//! Typed handles on LLVM's IR. All of the crate's calls into LLVM are here.
//!
//! Two things make those calls sound:
//!
//! - **The kind is in the type.** A `Call` is made only from a call, so a method that needs one
//!   cannot get anything else. That is why the shim's functions can be declared `safe`.
//! - **The object is alive.** A handle comes from `from_raw` or from another handle, and is dropped
//!   before the pass returns. Only an edit ends objects, and the reading that holds their
//!   handles is dropped after it.

mod block;
mod builder;
mod call;
mod code;
mod function;
mod instruction;
mod loops;
mod module;
mod numbers;
mod reporting;
mod types;
mod value;

pub use block::Block;
pub use builder::Builder;
pub use call::{Call, Traits};
pub use code::{Code, Lending};
pub use function::Function;
pub use instruction::{Instruction, Opcode, Phi, Predicate};
pub use loops::{Growth, Loop, Loops};
pub use module::{Module, host_symbol};
pub use numbers::Ranges;
pub use reporting::{Numbered, read_numbers, texts};
pub use types::{Shape, Type};
pub use value::Value;

use libc::c_char;
use std::ffi::CStr;

/// Defines a handle that is a more special kind of another, and can be used as one.
macro_rules! kind_of {
    ($(#[$doc:meta])* $name:ident: $general:ty) => {
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(pub(super) $general);

        impl std::ops::Deref for $name {
            type Target = $general;
            fn deref(&self) -> &$general {
                &self.0
            }
        }
    };
}
use kind_of;

/// Defines methods that the C++ beside this file or LLVM's C API implements. Those in this
/// folder take any value of their types. A rewrite may define its own, for the values that it matches.
macro_rules! shim {
    ($of:ty: $($(#[$doc:meta])* fn $name:ident($($argument:ident: $kind:ty),*) $(-> $result:ty)? = $c:ident;)*) => {
        #[allow(unsafe_code)]
        impl $of {$(
            $(#[$doc])*
            pub fn $name(self, $($argument: $kind),*) $(-> $result)? {
                unsafe extern "C" {
                    safe fn $c(this: $of, $($argument: $kind),*) $(-> $result)?;
                }
                $c(self, $($argument),*)
            }
        )*}
    };
}
pub(crate) use shim;

/// Takes over a string that LLVM allocated.
///
/// # Safety
/// `raw` is such a string, and is not used again.
unsafe fn message(raw: *mut c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe {
        let text = CStr::from_ptr(raw).to_string_lossy().into_owned();
        llvm_sys::core::LLVMDisposeMessage(raw);
        text
    }
}

/// A name or an attribute's value, which LLVM gives as a start and a length.
///
/// # Safety
/// Unless `length` is 0, that many bytes at `start` stay as they are for `'a`.
unsafe fn bytes<'a>(start: *const c_char, length: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } }
}

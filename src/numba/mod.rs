//! All that we assume about the code that Numba emits. `docs/internals/safety.md` gives the reasons.

pub mod allocators;
pub mod calls;
pub mod characters;
pub mod containers;
pub mod convention;
mod helpers;
pub mod layout;
pub mod linalg;
pub mod marks;
pub mod objects;
#[allow(unsafe_code)]
mod probe;
pub mod refops;
pub mod release;
pub mod symbols;

pub use helpers::{Helper, helper};

pub const INCREF: &[u8] = b"NRT_incref";
pub const DECREF: &[u8] = b"NRT_decref";
/// It takes a number of dimensions, and then two pointers at which it only reads as many words.
pub const RESHAPER: &[u8] = b"numba_attempt_nocopy_reshape";
/// They give a list or a set new storage. If they return null, it has none.
pub const RESIZERS: [&[u8]; 2] = [b"NRT_MemInfo_varsize_alloc", b"NRT_MemInfo_varsize_realloc"];
/// They make a Python object of a record, and of an array.
pub const RECORD_BOXER: &[u8] = b"numba_recreate_record";
pub const ARRAY_BOXER: &[u8] = b"NRT_adapt_ndarray_to_python_acqref";
/// How the name begins of each function that turns an exception's arguments into Python objects.
pub const BOX_EXCEPTION: &[u8] = b"__excinfo_unwrap_args";

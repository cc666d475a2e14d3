//! Which of the runtime's functions make a `MemInfo` on the heap.

use super::{Helper, helper};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Maker {
    /// Its first argument is the size of the data, in bytes.
    Allocator,
    /// The data belongs to an object of Python's.
    Adapter,
}

pub fn maker(name: &[u8]) -> Option<Maker> {
    match name {
        b"NRT_adapt_ndarray_from_python"
        | b"NRT_adapt_buffer_from_python"
        | b"NRT_meminfo_new_from_pyobject" => Some(Maker::Adapter),
        b"NRT_MemInfo_alloc_safe_aligned_external" => Some(Maker::Allocator),
        _ => matches!(helper(name)?, Helper::Allocates | Helper::AllocatesOwner)
            .then_some(Maker::Allocator),
    }
}

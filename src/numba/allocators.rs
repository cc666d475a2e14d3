//! The allocators whose objects can live in a frame instead. Each takes the size first.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Allocator {
    /// For strings.
    Plain,
    /// For arrays. Its second argument is the alignment.
    Aligned,
    /// For lists. Its second argument is a destructor, which takes the data.
    Resizable,
    /// For the instances of classes. Its second argument is a destructor too.
    Instance,
    /// For the copy of a slice's source. It returns the memory itself, and `FREE` takes that.
    Raw,
}

pub const FOR_ARRAYS: &[u8] = b"NRT_MemInfo_alloc_aligned";
pub const SCRATCH: &[u8] = b"NRT_Allocate";
pub const FREE: &[u8] = b"NRT_Free";

/// Numba calls these instead when its runtime is debugged. A refop may then take a second argument.
pub const DEBUGGING: [&[u8]; 3] =
    [b"NRT_MemInfo_alloc_safe", b"NRT_MemInfo_alloc_safe_aligned", b"NRT_MemInfo_alloc_dtor_safe"];

pub fn allocator(name: &[u8], arguments: usize) -> Option<Allocator> {
    match (name, arguments) {
        (b"NRT_MemInfo_alloc", 1) => Some(Allocator::Plain),
        (FOR_ARRAYS, 2) => Some(Allocator::Aligned),
        (b"NRT_MemInfo_new_varsize_dtor", 2) => Some(Allocator::Resizable),
        (b"NRT_MemInfo_alloc_dtor", 2) => Some(Allocator::Instance),
        (SCRATCH, 1) => Some(Allocator::Raw),
        _ => None,
    }
}

/// It releases a list's items, and does nothing else.
pub fn is_list_destructor(name: &[u8]) -> bool {
    name.starts_with(b".dtor.list.")
}

/// It compares the key that it is pointed to, and keeps nothing of it.
pub fn only_looks_up(name: &[u8]) -> bool {
    matches!(name, b"numba_dict_lookup" | b"numba_set_contains")
}

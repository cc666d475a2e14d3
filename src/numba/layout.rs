//! Where Numba keeps things in its objects, on a 64-bit machine.

/// A `MemInfo` is a count, a destructor, that one's argument, the data, its size and an allocator.
pub const MEMINFO_DESTRUCTOR: i64 = 8;
pub const MEMINFO_DESTRUCTOR_ARGUMENT: i64 = 16;
pub const MEMINFO_DATA: i64 = 24;
pub const MEMINFO_SIZE: i64 = 32;
pub const MEMINFO_ALLOCATOR: i64 = 40;
/// The count is its first word. No program releases this many references.
pub const ENDLESS_COUNT: u64 = 1 << 62;
/// An array starts with its `MemInfo`, a parent, a count of items, an item's size and the data.
/// Its shape and strides follow.
pub const ARRAY_FIELDS: u32 = 5;
pub const ARRAY_ITEMS: i64 = 16;
pub const ARRAY_ITEM_SIZE: i64 = 24;
pub const ARRAY_DATA: i64 = 32;
/// The width of each of a string's fields, or `None` for a pointer: its data, length, kind, whether
/// it is ASCII, its hash, `MemInfo` and parent.
pub const STRING: [Option<u32>; 7] = [None, Some(64), Some(32), Some(32), Some(64), None, None];
/// Of a string whose hash is not worked out yet.
pub const NO_HASH: i64 = -1;
pub const STRING_LENGTH: u64 = 8;
/// It is the number of bytes in each character.
pub const STRING_KIND: u64 = 16;
/// NumPy's limit.
pub const MOST_DIMENSIONS: i64 = 64;

/// The function takes a `MemInfo`, and returns the pointer to its data.
pub fn is_data_getter(name: &[u8]) -> bool {
    matches!(name, b"NRT_MemInfo_data_fast" | b"NRT_MemInfo_data")
}

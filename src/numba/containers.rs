//! The C structs behind typed lists, dicts and sets, as offsets in bytes.
//!
//! A dict or a set points to a *table*. That has a header, an index for each slot of a hash table,
//! and then the entries in the order of their insertion. An entry is a hash, a key and, in a dict,
//! a value, each aligned to 8. An index has 1, 2, 4 or 8 bytes, by the number of slots.

use super::probe;
use once_cell::sync::Lazy;

pub const LIST_LENGTH: u64 = 0;
pub const LIST_ALLOCATED: u64 = 16;
/// It has 32 bits.
pub const LIST_IS_MUTABLE: u64 = 24;
/// The callback that releases an item, or null.
pub const LIST_RELEASE: u64 = 40;
pub const LIST_ITEMS: u64 = 48;

pub const USED: u64 = 0;
pub const TABLE: u64 = 8;
pub const TABLE_SLOTS: u64 = 0;
/// How many more entries fit.
pub const TABLE_ROOM: u64 = 8;
/// Deleted ones count too.
pub const TABLE_ENTRIES: u64 = 16;
pub const TABLE_KEY_BYTES: u64 = 24;
pub const ENTRY_KEY: u64 = 8;
/// The index of a slot that was never used, and the hash of a deleted entry.
pub const EMPTY: u64 = -1i64 as u64;
/// After a slot, the next is `slot * 5 + 1` plus the hash, which loses this many bits each time.
pub const PERTURB_SHIFT: u64 = 5;
/// The most slots that indices of 1, 2 and 4 bytes serve.
pub const MOST_SLOTS: [(u64, u64); 3] = [(1, 0xff), (2, 0xffff), (4, 0xffff_ffff)];

/// An iterator is a dict or a set, its table and length at the start, and the next entry's number.
pub const ITERATOR_FIELDS: [u64; 4] = [0, 8, 16, 24];

/// The statuses other than 0, which have 32 bits.
pub const REPLACED: u64 = 1;
pub const OUTSIDE: u64 = -1i32 as u32 as u64;
pub const CHANGED_DURING_ITERATION: u64 = -2i32 as u32 as u64;
pub const EXHAUSTED: u64 = -3i32 as u32 as u64;
pub const IMMUTABLE: u64 = -5i32 as u32 as u64;

/// What differs between the tables of a dict and a set.
#[derive(Clone, Copy)]
pub struct TableLayout {
    pub entry_bytes: u64,
    /// How many bytes the indices take.
    pub indices_bytes: u64,
    pub indices: u64,
}

pub const DICT: TableLayout = TableLayout { entry_bytes: 40, indices_bytes: 48, indices: 96 };
pub const SET: TableLayout = TableLayout { entry_bytes: 32, indices_bytes: 40, indices: 72 };

/// Whether the helpers in this process, if it has any, keep these layouts.
pub fn are_as_expected() -> bool {
    static AGREE: Lazy<bool> = Lazy::new(probe::layouts_agree);
    !probe::has_helpers() || *AGREE
}

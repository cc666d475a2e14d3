//! Calls the running Numba's helpers: to see how they lay containers out, and describe characters.

use super::characters::DESCRIBER;
use super::containers::*;
use crate::llvm::host_symbol;
use std::ptr::NonNull;

/// Calls a helper whose arguments and result each fit a word. Returns `None` if there is none.
macro_rules! helper {
    (word $_:expr) => { u64 };
    ($name:expr, $($argument:expr),*) => {{
        let found = host_symbol($name)?;
        type Signature = unsafe extern "C" fn($(helper!(word $argument)),*) -> u64;
        std::mem::transmute::<NonNull<libc::c_void>, Signature>(found)($($argument as u64),*)
    }};
}

pub fn has_helpers() -> bool {
    host_symbol(c"numba_list_new").is_some()
}

pub fn layouts_agree() -> bool {
    let has_sets = host_symbol(c"numba_set_new_sized").is_some();
    // SAFETY: the release is a known one, so the helpers have these signatures.
    unsafe { list() == Some(true) && dict() == Some(true) && (!has_sets || set() == Some(true)) }
}

/// Each property is in the first bytes of its number.
pub fn describe(character: u64) -> Option<[u32; 6]> {
    let mut properties = [0u32; 6];
    let [a, b, c, d, e, f] = properties.each_mut().map(std::ptr::from_mut);
    // SAFETY: the release is a known one, so the helper writes at most 4 bytes at each pointer.
    unsafe { helper!(DESCRIBER, character, a, b, c, d, e, f) };
    Some(properties)
}

/// # Safety
/// There is a word at that place.
unsafe fn word(base: u64, offset: u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { *((base + offset) as *const u64) }
}

/// # Safety
/// The helpers have the signatures of a known release. So it is for the functions below.
unsafe fn list() -> Option<bool> {
    let (mut list, item, callbacks) = (0u64, 7u64, [11u64, 13]);
    // SAFETY: the caller's promise. The false callbacks are never called.
    unsafe {
        (helper!(c"numba_list_new", &raw mut list, 8, 3) as u32 == 0).then_some(())?;
        helper!(c"numba_list_append", list, &raw const item);
        helper!(c"numba_list_set_is_mutable", list, 5);
        helper!(c"numba_list_set_method_table", list, &raw const callbacks);
        let agrees = helper!(c"numba_list_size_address", list) == list + LIST_LENGTH
            && [LIST_LENGTH, LIST_ALLOCATED, LIST_RELEASE].map(|at| word(list, at)) == [1, 3, 13]
            && *((list + LIST_IS_MUTABLE) as *const u32) == 5
            && helper!(c"numba_list_base_ptr", list) == word(list, LIST_ITEMS);
        helper!(c"numba_list_set_method_table", list, [0u64; 2].as_ptr());
        helper!(c"numba_list_free", list);
        Some(agrees)
    }
}

/// Both start at slot 3 of 8, so the second goes on to `(3 * 5 + 1 + (75 >> 5)) % 8`.
const HASHES: [u64; 2] = [3, 75];
const INDICES: [i8; 8] = [-1, -1, 1, 0, -1, -1, -1, -1];

unsafe fn dict() -> Option<bool> {
    let (mut dict, mut iterator, mut old, value) = (0u64, [0u64; 8], 0u64, 9u64);
    // SAFETY: the caller's promise.
    unsafe {
        (helper!(c"numba_dict_new_sized", &raw mut dict, 0, 8, 8) as u32 == 0).then_some(())?;
        for hash in HASHES {
            helper!(
                c"numba_dict_insert",
                dict,
                &raw const hash,
                hash,
                &raw const value,
                &raw mut old
            );
        }
        helper!(c"numba_dict_iter", &raw mut iterator, dict);
        let agrees = table_agrees(dict, &iterator, DICT, &[HASHES[1], HASHES[1], value]);
        helper!(c"numba_dict_free", dict);
        Some(agrees)
    }
}

unsafe fn set() -> Option<bool> {
    let (mut set, mut iterator) = (0u64, [0u64; 8]);
    // SAFETY: the caller's promise.
    unsafe {
        (helper!(c"numba_set_new_sized", &raw mut set, 8, 0) as u32 == 0).then_some(())?;
        for hash in HASHES {
            helper!(c"numba_set_add", set, &raw const hash, hash);
        }
        helper!(c"numba_set_iter", &raw mut iterator, set);
        let agrees = table_agrees(set, &iterator, SET, &[HASHES[1]; 2]);
        helper!(c"numba_set_free", set);
        Some(agrees)
    }
}

unsafe fn table_agrees(owner: u64, iterator: &[u64], layout: TableLayout, second: &[u64]) -> bool {
    let bytes = 8 * second.len() as u64;
    // SAFETY: the caller's promise. No pointer is followed before the iterator has confirmed it.
    unsafe {
        let table = word(owner, TABLE);
        let header = [
            TABLE_SLOTS,
            TABLE_ROOM,
            TABLE_ENTRIES,
            TABLE_KEY_BYTES,
            layout.entry_bytes,
            layout.indices_bytes,
        ];
        word(owner, USED) == 2
            && ITERATOR_FIELDS.map(|at| iterator[at as usize / 8]) == [owner, table, 2, 0]
            && header.map(|at| word(table, at)) == [8, 3, 2, 8, bytes, 8]
            && *((table + layout.indices) as *const [i8; 8]) == INDICES
            && (0..)
                .zip(second)
                .all(|(at, &it)| word(table + layout.indices + 8 + bytes, 8 * at) == it)
    }
}

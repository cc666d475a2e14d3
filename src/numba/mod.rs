//! All that we assume about the code that Numba emits. `docs/safety.md` gives the reasons.

use once_cell::sync::Lazy;
use rustc_hash::FxHashMap;
use std::ffi::CStr;

pub const INCREF: &CStr = c"NRT_incref";
pub const DECREF: &CStr = c"NRT_decref";
/// The first two parameters of a compiled function, whose result is an `i32` status.
pub const RETPTR: &CStr = c"retptr";
pub const EXCINFO: &CStr = c"excinfo";
/// The metadata on the store to `%excinfo` that a `raise` makes.
pub const RAISE_TAG: &str = "numba_exception_output";

/// A value, `None`, and a generator's end. Every other status is an error.
pub const NORMAL_STATUSES: [i64; 3] = [0, -2, STOP_ITERATION];
/// An error when it is a callee's status that the caller passes on.
pub const STOP_ITERATION: i64 = -3;

/// What a runtime helper may do. `helpers.txt` defines the terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Helper {
    Inert,
    Counts,
    Keeps,
    Allocates,
    AllocatesOwner,
    /// The arguments whose type decides whether there are callbacks, as a bit set.
    CallsBack(u32),
    Releases,
}

pub fn helper(name: &[u8]) -> Option<Helper> {
    static TABLE: Lazy<FxHashMap<&[u8], Helper>> = Lazy::new(|| {
        let rows = include_str!("helpers.txt").lines().filter(|line| !line.starts_with('#'));
        rows.filter_map(|row| {
            let mut words = row.split(' ');
            let (name, effect) = (words.next()?, words.next()?);
            let helper = match effect {
                "inert" => Helper::Inert,
                "counts" => Helper::Counts,
                "keeps" => Helper::Keeps,
                "allocates" => Helper::Allocates,
                "allocates-owner" => Helper::AllocatesOwner,
                "calls-back" => Helper::CallsBack(
                    words.map(|at| Some(1 << at.parse::<u8>().ok()?)).sum::<Option<_>>()?,
                ),
                _ => Helper::Releases,
            };
            Some((name.as_bytes(), helper))
        })
        .collect()
    });
    TABLE.get(name).copied()
}

/// Whether `name` is `RETPTR` or `EXCINFO`. Numba names a recursive function's parameters again
/// at each call of itself, and llvmlite then adds a number, as in `retptr.1`.
pub fn is_named(name: &[u8], parameter: &CStr) -> bool {
    match name.strip_prefix(parameter.to_bytes()) {
        Some([]) => true,
        Some([b'.', number @ ..]) => !number.is_empty() && number.iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

/// A wrapper's name holds the mangled name of its function, whose body LLVM may inline into it.
pub fn is_wrapper(name: &[u8]) -> bool {
    name.windows(3).any(|part| part == b"_ZN")
}

pub fn is_python_api(name: &[u8]) -> bool {
    name.starts_with(b"Py") || name.starts_with(b"_Py")
}

/// A generator's `next` has the calling convention, but lends its result: the caller increfs it.
pub fn is_generator_step(name: &[u8], parameters: usize) -> bool {
    parameters == 3 && name.windows(5).any(|part| part == b"4next")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_read() {
        assert_eq!(helper(b"NRT_MemInfo_alloc_aligned"), Some(Helper::Allocates));
        assert_eq!(helper(b"numba_list_length"), Some(Helper::Inert));
        assert_eq!(helper(b"numba_dict_delitem"), Some(Helper::Releases));
        assert_eq!(helper(b"numba_dict_insert"), Some(Helper::CallsBack(0b1010)));
        assert_eq!(helper(b"clear"), None);
    }
}

//! Numba's helper that describes a character, and what it says of the first few.

use super::probe;
use once_cell::sync::Lazy;
use std::ffi::CStr;

/// It takes a code point, and a pointer at which to write each property.
pub const DESCRIBER: &CStr = c"numba_gettyperecord";
/// Of the upper, lower and title case, the decimal and digit value, and the flags.
pub const PROPERTY_BYTES: [u64; 6] = [4, 4, 4, 1, 1, 2];
/// The tables cover Latin-1.
pub const KNOWN: u64 = 256;

/// For each property, its value for each character in turn. `None` if this process has no helper.
pub fn tables() -> Option<&'static [Vec<u8>; 6]> {
    static TABLES: Lazy<Option<[Vec<u8>; 6]>> = Lazy::new(|| {
        let all: Vec<_> = (0..KNOWN).map(probe::describe).collect::<Option<_>>()?;
        Some(std::array::from_fn(|property| {
            let bytes = ..PROPERTY_BYTES[property] as usize;
            all.iter().flat_map(|it| it[property].to_ne_bytes()[bytes].to_vec()).collect()
        }))
    });
    TABLES.as_ref()
}

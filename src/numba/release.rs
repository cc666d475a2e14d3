//! Whether the Numba that has loaded us is one whose runtime we know.
//!
//! Numba asks only for a least version of llvmlite, so any release may load ours.

use std::sync::OnceLock;

/// The releases whose C sources agree with `helpers.txt` and `layout.rs`.
pub const KNOWN: [&str; 9] =
    ["0.63.0", "0.63.1", "0.64.0", "0.65.0", "0.65.1", "0.66.0", "0.67.0", "0.68.0", "0.68.1"];

/// Set once, when the process is first seen to have imported Numba.
pub static IN_USE: OnceLock<String> = OnceLock::new();

/// In a process without Numba, the IR is taken to come from a known release.
pub fn is_known() -> bool {
    IN_USE.get().is_none_or(|version| KNOWN.contains(&version.as_str()))
}

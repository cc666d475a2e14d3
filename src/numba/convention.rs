//! How compiled functions call one another, return and raise.
//!
//! A function returns an `i32` status. Its first parameter, `%retptr`, is where it stores its
//! result, and its second, `%excinfo`, where it stores an exception.

use super::symbols::{self, Symbol};

pub const RETPTR: &[u8] = b"retptr";
pub const EXCINFO: &[u8] = b"excinfo";
pub const STATUS_BITS: u32 = 32;
/// The metadata on the store to `%excinfo` that a `raise` makes.
pub const RAISE_TAG: &str = "numba_exception_output";

/// A value, `None`, and a generator's end. Every other status is an error.
pub const NORMAL_STATUSES: [i64; 3] = [0, -2, STOP_ITERATION];
const STOP_ITERATION: i64 = -3;

/// Whether a callee's status is still normal when its caller passes it on.
pub fn is_normal_when_forwarded(status: i64) -> bool {
    status != STOP_ITERATION
}

/// Whether a function without the convention, such as a wrapper, may mean an error by a status.
pub fn may_be_error_elsewhere(status: i64) -> bool {
    status >= 0
}

/// Whether `name` is `RETPTR` or `EXCINFO`. Numba names a recursive function's parameters again
/// at each call of itself, and llvmlite then adds a number, as in `retptr.1`.
pub fn is_named(name: &[u8], parameter: &[u8]) -> bool {
    match name.strip_prefix(parameter) {
        Some([]) => true,
        Some([b'.', number @ ..]) => !number.is_empty() && number.iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

/// By the names of a definition's first two parameters.
pub fn is_followed_by(first: &[u8], second: &[u8]) -> bool {
    is_named(first, RETPTR) && is_named(second, EXCINFO)
}

/// Whether a function with this many parameters has only those of the convention.
pub fn takes_nothing(parameters: usize) -> bool {
    parameters == 2
}

/// A declaration has no parameter names, but the caller's slot for its second argument has.
pub fn is_followed_at_call(second_argument: &[u8]) -> bool {
    second_argument.starts_with(EXCINFO)
}

/// A result comes with a reference, except from a generator's `next` as Numba makes it: its caller
/// increfs it. The Python package's `next` follows the rule, and says so by a tag in its symbol.
pub fn lends_result(function: &[u8], parameters: usize) -> bool {
    parameters == 3 && Symbol::parse(function).is_some_and(|it| it.is_generator_step())
}

/// Whether a function without the convention may take a call without arguments for harmless.
/// llvmlite's tests need that. In a user's code, such a call may reach a callback.
pub fn bare_call_is_harmless(caller: &[u8], callee: &[u8]) -> bool {
    !symbols::is_made_by_numba(caller) && !symbols::is_python_api(callee)
}

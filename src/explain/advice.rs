//! All that we advise. tests/python/test_advice.py follows each piece on a program.

pub const NONE: &str = "";
pub const REUSE: &str = "make the array once and use it again (a helper can take it as an \
    argument): fill it with a for loop, or give it last to a ufunc, as in np.add(a, b, result)";
pub const USE_ROWS: &str =
    "make one 2-D array beforehand, and write each result into a row of it with a for loop";
pub const REFILL: &str = "unless you keep each one, make the list, dict, set or object once, and \
    clear or refill it each time";
pub const USE_BYTES: &str = "do not make a new string each time: work on positions in the text, \
    or on its bytes, from np.frombuffer(text.encode(), np.uint8)";
pub const COMPILE_LOOP: &str = "move the Python loop that makes these calls into an @njit function";
pub const STORE_INDEX: &str = "store the array's index or the numbers that you need, not the array";
pub const READ_FIRST: &str = "read what you need from the array before that call, not after it";
pub const LAST_AXIS: &str = "lay the data out so that you take rows, a[i, :], not columns, \
    a[:, i]; or else write a for loop over the items";
pub const USE_ARRAY: &str =
    "if you know how many items there are, or the keys are small integers, use an array";

//! What a symbol's name tells.

/// Python's `int PyGILState_Check(void)`, which any thread may call.
pub const HOLDS_GIL: &[u8] = b"PyGILState_Check";

fn has(name: &[u8], part: &[u8]) -> bool {
    name.windows(part.len()).any(|each| each == part)
}

/// It is a compiled function, or a wrapper, whose name holds that of its function.
pub fn is_made_by_numba(name: &[u8]) -> bool {
    has(name, b"_ZN")
}

pub fn is_python_api(name: &[u8]) -> bool {
    name.starts_with(b"Py") || name.starts_with(b"_Py")
}

/// It runs Python code, as object mode does, which may call compiled code again.
pub fn calls_python(name: &[u8]) -> bool {
    name.starts_with(b"PyObject_Call")
}

/// It is the `next` of a generator.
pub fn is_generator_step(name: &[u8], parameters: usize) -> bool {
    parameters == 3 && has(name, b"4next")
}

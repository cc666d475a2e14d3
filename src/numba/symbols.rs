//! What a symbol's name tells.

/// Python's `int PyGILState_Check(void)`, which any thread may call.
pub const HOLDS_GIL: &[u8] = b"PyGILState_Check";
/// The same, for `int Py_IsInitialized(void)`. It is false during shutdown, when imports fail.
pub const IS_RUNNING: &[u8] = b"Py_IsInitialized";
/// The same, for a function that returns a pointer. That is null on a thread that Python does not
/// know, for which `HOLDS_GIL` is wrong once there has been a subinterpreter.
pub const THREAD_STATE: &[u8] = b"PyGILState_GetThisThreadState";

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

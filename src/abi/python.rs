//! Asks the process's Python, if it has one, which Numba it has imported.

use crate::guard::warn;
use crate::numba::{linalg, release};
use libc::{c_char, c_int, c_void};
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

type Object = *mut c_void;

/// Calls a function of Python's C API, which we do not link to. Returns `None` if there is none.
macro_rules! python {
    ($name:literal($($argument:expr => $of:ty),*) -> $result:ty) => {{
        let found = libc::dlsym(libc::RTLD_DEFAULT, $name.as_ptr());
        type Signature = unsafe extern "C" fn($($of),*) -> $result;
        std::mem::transmute::<Object, Option<Signature>>(found)?($($argument),*)
    }};
}

pub fn look_for_numba() {
    if release::IN_USE.get().is_none()
        && let Some(version) = numba_version()
    {
        release::IN_USE.get_or_init(|| version);
    }
}

pub fn warn_of_unknown_numba() {
    static WARNED: AtomicBool = AtomicBool::new(false);
    look_for_numba();
    if let Some(version) = release::IN_USE.get()
        && !release::is_known()
        && !WARNED.swap(true, Relaxed)
    {
        let known = release::KNOWN.join(", ");
        warn(&format!(
            "Numba {version:?} is not a release that refprune knows, so temporaries stay on the \
             heap, exceptions leak and fewer refops are removed; it knows {known}"
        ));
    }
}

fn numba_version() -> Option<String> {
    // SAFETY: each signature is Python's. The thread is one of Python's, so it may take the GIL.
    unsafe {
        if python!(c"Py_IsInitialized"() -> c_int) == 0
            || python!(c"PyGILState_GetThisThreadState"() -> Object).is_null()
        {
            return None;
        }
        let state = python!(c"PyGILState_Ensure"() -> c_int);
        let version = imported_version();
        python!(c"PyGILState_Release"(state => c_int) -> ());
        version
    }
}

/// # Safety
/// The thread holds the GIL.
unsafe fn imported_version() -> Option<String> {
    let present = |object: Object| (!object.is_null()).then_some(object);
    // SAFETY: each signature is Python's. All objects are borrowed, and no Python code runs.
    unsafe {
        let item = |dict: Object, key: &CStr| {
            present(
                python!(c"PyDict_GetItemString"(dict => Object, key.as_ptr() => *const c_char) -> Object),
            )
        };
        let numba = item(python!(c"PyImport_GetModuleDict"() -> Object), c"numba")?;
        let names = present(python!(c"PyModule_GetDict"(numba => Object) -> Object));
        let text = || {
            let version = item(names?, c"__version__")?;
            let text = present(python!(c"PyUnicode_AsUTF8"(version => Object) -> Object))?;
            Some(CStr::from_ptr(text.cast()).to_string_lossy().into_owned())
        };
        let text = text();
        let has_wide_pivots = || {
            let helpers = item(names?, c"_helperlib")?;
            let names = present(python!(c"PyModule_GetDict"(helpers => Object) -> Object))?;
            let flag = item(names, c"LAPACK_BUILD_ILP64")?;
            Some(python!(c"PyObject_IsTrue"(flag => Object) -> c_int) == 1)
        };
        has_wide_pivots().map(|it| linalg::HAS_WIDE_PIVOTS.set(it));
        python!(c"PyErr_Clear"() -> ());
        text
    }
}

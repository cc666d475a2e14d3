//! Keeps our faults from becoming the host's.

use std::cell::Cell;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local!(static GUARDED: Cell<bool> = const { Cell::new(false) });
thread_local!(static PANICS: Cell<usize> = const { Cell::new(0) });

/// How many panics `attempt` has contained on this thread since the last call.
pub fn take_panics() -> usize {
    PANICS.take()
}

/// Writes to stderr in one piece. Unlike `eprint!`, it does not panic when stderr is closed.
pub fn print(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

pub fn warn(message: &str) {
    print(&format!("refprune: {message}\n"));
}

/// Runs `last` when the process exits, or this library is unloaded.
#[allow(unsafe_code)]
pub fn at_exit(last: extern "C" fn()) {
    // SAFETY: `last` is a plain function of this library.
    unsafe { libc::atexit(last) };
}

/// Runs `work`, which must not edit the IR. A panic gives `None` and one line, once per process.
pub fn attempt<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    static HOOK: Once = Once::new();
    static REPORT: Once = Once::new();
    HOOK.call_once(|| {
        // A Rust host shares the hook with us, and keeps its own for its own panics.
        let hosts = panic::take_hook();
        panic::set_hook(Box::new(move |info| match GUARDED.get() {
            true => REPORT.call_once(|| {
                let cause = info.to_string().replace('\n', " ");
                warn(&format!("internal error, so a function was left as it was: {cause}"));
            }),
            false => hosts(info),
        }));
    });
    let outer = GUARDED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    GUARDED.set(outer);
    PANICS.set(PANICS.get() + usize::from(result.is_err()));
    result.ok().flatten()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_is_contained() {
        assert_eq!(super::attempt::<u8>(|| panic!("on purpose")), None);
        assert_eq!(super::attempt(|| Some(1)), Some(1));
        assert_eq!([super::take_panics(), super::take_panics()], [1, 0]);
    }
}

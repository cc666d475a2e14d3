//! Advisory locks on single bytes of a file. The standard library locks only whole files.

use libc::{F_OFD_SETLK, F_RDLCK, F_SETLK, F_SETLKW, F_UNLCK, F_WRLCK, c_int};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

pub enum Lock {
    Shared,
    Exclusive,
}

#[allow(unsafe_code)]
fn set(file: &File, command: c_int, kind: c_int, byte: i64) -> io::Result<()> {
    // SAFETY: `flock` is plain numbers, for which zeros are valid.
    let mut range: libc::flock = unsafe { std::mem::zeroed() };
    (range.l_type, range.l_start, range.l_len) = (kind as _, byte, 1);
    // SAFETY: the descriptor is open, and each of these commands takes a `flock`.
    while unsafe { libc::fcntl(file.as_raw_fd(), command, &range) } != 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(())
}

/// Takes a lock, or fails at once. It lasts until this process and its forks have closed `file`.
pub fn hold(file: &File, byte: i64, lock: Lock) -> io::Result<()> {
    set(file, F_OFD_SETLK, if matches!(lock, Lock::Shared) { F_RDLCK } else { F_WRLCK }, byte)
}

/// Waits until no other process, forks included, is in such a call, and then does `work`.
pub fn alone(file: &File, byte: i64, work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    set(file, F_SETLKW, F_WRLCK, byte)?;
    let result = work();
    result.and(set(file, F_SETLK, F_UNLCK, byte))
}

//! Interrupts each thread at the ticks of its own CPU time, and notes where it is.
//!
//! Such a timer needs no privilege, and never wakes a thread that is waiting. Its signal is
//! `SIGURG`: programs keep `SIGPROF` for themselves, and a stray `SIGURG` is ignored, even after
//! an `exec`.

use super::sums::Key;
use super::threads::{self, Thread};
use libc::{SIGURG, c_int, c_void, siginfo_t};
use std::mem::{transmute, zeroed as blank};
use std::ptr::{from_ref, null, null_mut};
use std::sync::Once;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicPtr};

/// In nanoseconds. The kernel rounds it up to its tick, of 1 to 10 ms.
const PERIOD: libc::c_long = 1_000_000;

/// Where a thread was.
#[derive(Clone, Copy)]
pub struct Sample {
    pub address: u64,
    pub outer: u32,
    pub inner: u32,
    /// The kernel was at work for it, and has lately given it new pages.
    pub is_paging: bool,
}

impl Sample {
    fn key(self) -> Key {
        let calls = u64::from(self.outer) << 32 | u64::from(self.inner);
        [self.address << 1 | u64::from(self.is_paging), calls]
    }

    pub fn from_key([at, calls]: Key) -> Sample {
        let (outer, inner) = ((calls >> 32) as u32, calls as u32);
        Sample { address: at >> 1, outer, inner, is_paging: at & 1 == 1 }
    }

    /// Whether it is in a file's code, such as `free`, and not in code that Numba has made.
    pub fn is_in_library(self) -> bool {
        // SAFETY: it only looks the address up.
        unsafe { libc::dladdr(self.address as *const c_void, &mut blank()) != 0 }
    }
}

#[derive(Default)]
pub struct Clock {
    was_started: AtomicBool,
    /// A timer's id may be null, so this says whether there is one.
    has_timer: AtomicBool,
    timer: AtomicPtr<c_void>,
    /// The thread's `usage` at its last sample.
    last: [AtomicI64; 3],
    /// In microseconds. The first sample stands for a whole tick, as most brief threads meet none.
    least: AtomicI64,
}

/// This thread's microseconds outside and inside the kernel, and its page faults.
fn usage() -> [i64; 3] {
    // SAFETY: the struct is plain data, and this is a bare system call.
    let usage = unsafe {
        let mut usage = blank();
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        usage
    };
    let time = |it: libc::timeval| it.tv_sec * 1_000_000 + it.tv_usec;
    [time(usage.ru_utime), time(usage.ru_stime), usage.ru_minflt]
}

impl Clock {
    pub fn was_started(&self) -> bool {
        self.was_started.load(Relaxed)
    }

    /// For the thread itself to call. If the system refuses a timer, there are no samples.
    pub fn start(&self, thread: &'static Thread) {
        self.stop();
        self.was_started.store(true, SeqCst);
        self.lap();
        let [it_value, it_interval] =
            [1, PERIOD].map(|tv_nsec| libc::timespec { tv_sec: 0, tv_nsec });
        let schedule = libc::itimerspec { it_value, it_interval };
        // SAFETY: the structs are plain data, and the thread's record is never freed.
        unsafe {
            let mut tick = blank();
            libc::clock_getres(libc::CLOCK_MONOTONIC_COARSE, &mut tick);
            self.least.store(tick.tv_nsec / 1000, Relaxed);
            let (mut event, mut timer): (libc::sigevent, _) = (blank(), null_mut());
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, SIGURG);
            event.sigev_notify_thread_id = libc::syscall(libc::SYS_gettid) as c_int;
            event.sigev_value.sival_ptr = from_ref(thread).cast_mut().cast();
            if libc::timer_create(libc::CLOCK_THREAD_CPUTIME_ID, &mut event, &mut timer) == 0 {
                libc::timer_settime(timer, 0, &schedule, null_mut());
                self.timer.store(timer, SeqCst);
                self.has_timer.store(true, SeqCst);
            }
        }
    }

    pub fn stop(&self) {
        if self.has_timer.swap(false, SeqCst) {
            // SAFETY: the timer is ours, and only one caller gets here.
            unsafe { libc::timer_delete(self.timer.load(SeqCst)) };
        }
        self.was_started.store(false, SeqCst);
    }

    /// What the thread has used since the last call.
    fn lap(&self) -> [i64; 3] {
        let now = usage();
        [0, 1, 2].map(|at| now[at] - self.last[at].swap(now[at], Relaxed))
    }
}

/// What the program had chosen for the signal. None is freed, since a handler may be reading it.
static PROGRAMS: AtomicPtr<libc::sigaction> = AtomicPtr::new(null_mut());

type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

/// The signal's action, and whether that is ours.
fn action() -> (libc::sigaction, bool) {
    // SAFETY: the struct is plain data.
    unsafe {
        let mut action: libc::sigaction = blank();
        libc::sigaction(SIGURG, null(), &mut action);
        (action, action.sa_sigaction == on_signal as Handler as usize)
    }
}

pub fn take_signal() {
    static AT_FORK: Once = Once::new();
    /// A child inherits no timer, and may get the same ids for its own.
    extern "C" fn forget_timers() {
        for Thread { clock, .. } in threads::all() {
            clock.has_timer.store(false, SeqCst);
            clock.stop();
        }
    }
    // SAFETY: it only stores to atomics.
    AT_FORK.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(forget_timers)) });
    if let (programs, false) = action() {
        PROGRAMS.store(Box::into_raw(Box::new(programs)), SeqCst);
        let mut ours = programs;
        ours.sa_sigaction = on_signal as Handler as usize;
        ours.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
        // SAFETY: the handler has the type that the flags promise.
        unsafe { libc::sigaction(SIGURG, &ours, null_mut()) };
    }
}

pub fn give_signal_back() {
    if action().1 {
        // SAFETY: it was stored before our action was set.
        unsafe { libc::sigaction(SIGURG, PROGRAMS.load(SeqCst), null_mut()) };
    }
}

extern "C" fn on_signal(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel gives both structs, and the program's handler has the type that its flags
    // promise. `errno` is this thread's.
    unsafe {
        let is_from = |it: &&Thread| from_ref(*it).cast() == (*info).si_value().sival_ptr;
        let (programs, errno) = (&*PROGRAMS.load(SeqCst), *libc::__errno_location());
        match threads::all().find(is_from).filter(|_| (*info).si_code == libc::SI_TIMER) {
            Some(thread) => sample(thread, address(&(*context.cast::<libc::ucontext_t>()))),
            None if [libc::SIG_DFL, libc::SIG_IGN].contains(&programs.sa_sigaction) => {}
            None if programs.sa_flags & libc::SA_SIGINFO == 0 => {
                transmute::<usize, extern "C" fn(c_int)>(programs.sa_sigaction)(signal)
            }
            None => transmute::<usize, Handler>(programs.sa_sigaction)(signal, info, context),
        }
        *libc::__errno_location() = errno;
    }
}

fn address(context: &libc::ucontext_t) -> u64 {
    #[cfg(target_arch = "x86_64")]
    return context.uc_mcontext.gregs[libc::REG_RIP as usize] as u64;
    #[cfg(target_arch = "aarch64")]
    return context.uc_mcontext.pc;
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    return 0;
}

fn sample(thread: &Thread, address: u64) {
    let [user, kernel, faults] = thread.clock.lap();
    let (outer, inner) = (thread.outer.load(Relaxed), thread.inner.load(Relaxed));
    let sample = Sample { address, outer, inner, is_paging: kernel > user && faults > 0 };
    let microseconds = (user + kernel).max(thread.clock.least.swap(0, Relaxed));
    thread.samples.add(sample.key(), microseconds as u64);
}

/// # Safety
/// Bytes that are all zero are a value of it.
pub unsafe trait Zeroable {}

/// Memory that is never freed, straight from the kernel. It is empty if there is none.
pub fn zeroed<T: Zeroable>(count: usize) -> &'static [T] {
    let (access, kind) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new mapping is zero, aligned, and ours alone.
    unsafe {
        match libc::mmap(null_mut(), count * size_of::<T>(), access, kind, -1, 0) {
            libc::MAP_FAILED => &[],
            start => std::slice::from_raw_parts(start.cast(), count),
        }
    }
}

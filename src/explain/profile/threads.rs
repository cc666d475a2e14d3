//! What each thread that runs counted code is doing and has done, and the hooks that it calls.
//!
//! Nothing here waits for a lock, so a fork or a signal can come at any point.

use super::sampler::{self, Clock};
use super::sums::Sums;
use once_cell::race::OnceRef;
use std::cell::Cell;
use std::iter::successors;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};

/// It is never freed. When its thread ends, another takes it over.
#[derive(Default)]
pub struct Thread {
    /// The spot of the call that it is in at one of the user's lines, or 0.
    pub outer: AtomicU32,
    /// The spot of the call by which it has left counted code, or 0 if that is not the program's.
    pub inner: AtomicU32,
    /// By spot and `outer`: how often, and how many bytes.
    pub counts: Sums,
    /// By `Sample`: how often, and how many microseconds.
    pub samples: Sums,
    pub clock: Clock,
    is_taken: AtomicBool,
    next: OnceRef<'static, Thread>,
}

static IS_ON: AtomicBool = AtomicBool::new(false);
static FIRST: OnceRef<'static, Thread> = OnceRef::new();

/// Gives the thread's record back as it ends.
struct Lease(&'static Thread);

impl Drop for Lease {
    fn drop(&mut self) {
        CURRENT.set(None);
        self.0.clock.stop();
        self.0.is_taken.store(false, SeqCst);
    }
}

thread_local! {
    static CURRENT: Cell<Option<&'static Thread>> = const { Cell::new(None) };
    static LEASE: Lease = Lease(take());
}

pub fn all() -> impl Iterator<Item = &'static Thread> {
    successors(FIRST.get(), |thread| thread.next.get())
}

fn take() -> &'static Thread {
    let mut link = &FIRST;
    loop {
        let thread = link.get_or_init(|| Box::leak(Box::default()));
        if !thread.is_taken.swap(true, SeqCst) {
            return thread;
        }
        link = &thread.next;
    }
}

pub fn is_on() -> bool {
    IS_ON.load(SeqCst)
}

/// A thread starts its own clock, when it next enters counted code.
pub fn switch(on: bool) {
    if on {
        sampler::take_signal();
    }
    IS_ON.store(on, SeqCst);
    if !on {
        all().for_each(|thread| thread.clock.stop());
        sampler::give_signal_back();
    }
}

/// Counted code calls this on entry.
pub extern "C" fn this_thread() -> &'static Thread {
    CURRENT.get().filter(|it| it.clock.was_started() || !is_on()).unwrap_or_else(join)
}

#[cold]
fn join() -> &'static Thread {
    // A thread that is ending has no lease left, and gets no clock that would outlive it.
    let Ok(thread) = LEASE.try_with(|lease| lease.0) else {
        return CURRENT.get().unwrap_or_else(|| {
            let thread = take();
            CURRENT.set(Some(thread));
            thread
        });
    };
    CURRENT.set(Some(thread));
    if is_on() {
        thread.clock.start(thread);
    }
    // The profile may have ended meanwhile.
    if !is_on() {
        thread.clock.stop();
    }
    thread
}

pub extern "C" fn count_refop(thread: &Thread, spot: u64, object: u64) {
    if object != 0 {
        count_allocation(thread, spot, 0);
    }
}

pub extern "C" fn count_allocation(thread: &Thread, spot: u64, bytes: u64) {
    if is_on() {
        thread.counts.add([spot, thread.outer.load(Relaxed).into()], bytes);
    }
}

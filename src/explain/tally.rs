//! Counts what really runs, for a profile.
//!
//! Counted code calls the hooks here. A site in one of Numba's routines has no line of its own, so
//! each thread keeps track of the user's line whose call it is in, and counts by site and line.

use super::{Account, Kind, Place, Why};
use once_cell::sync::Lazy;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A refop or an allocation in counted code.
pub struct Site {
    /// As Python knows it.
    pub function: String,
    pub kind: Kind,
    /// From `line_id`, or `NO_LINE`.
    pub line: u64,
    pub why: Why,
}

pub const NO_LINE: u64 = 0;

/// By site and calling line: how often, and how many bytes.
type Counts = FxHashMap<(u64, u64), (u64, u64)>;

#[derive(Default)]
struct Tables {
    sites: Vec<Site>,
    /// The place of line `id` is at `id - 1`.
    places: Vec<Place>,
    lines: FxHashMap<Place, u64>,
    /// One for each thread, so that threads do not wait for one another.
    counts: Vec<Arc<Mutex<Counts>>>,
}

static IS_ON: AtomicBool = AtomicBool::new(false);
static TABLES: Lazy<Mutex<Tables>> = Lazy::new(Mutex::default);

thread_local! {
    static CALLER: Cell<u64> = const { Cell::new(NO_LINE) };
    static COUNTS: Arc<Mutex<Counts>> = {
        let counts = Arc::default();
        lock(&TABLES).counts.push(Arc::clone(&counts));
        counts
    };
    /// From this thread's last run on a module.
    static REASONS: RefCell<Reasons> = RefCell::default();
}

/// By a function's symbol, why each of its sites stayed.
pub type Reasons = FxHashMap<String, Vec<Why>>;

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn switch(on: bool) {
    IS_ON.store(on, Relaxed);
}

pub fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

pub fn keep_reasons(accounts: &[Account]) {
    let whys = |account: &Account| account.remarks.iter().map(|it| it.why.clone()).collect();
    REASONS.set(accounts.iter().map(|account| (account.symbol.clone(), whys(account))).collect());
}

pub fn take_reasons() -> Reasons {
    REASONS.take()
}

pub fn line_id(place: &Place) -> u64 {
    let Tables { places, lines, .. } = &mut *lock(&TABLES);
    *lines.entry(place.clone()).or_insert_with(|| {
        places.push(place.clone());
        places.len() as u64
    })
}

pub fn site_id(site: Site) -> u64 {
    let sites = &mut lock(&TABLES).sites;
    sites.push(site);
    sites.len() as u64 - 1
}

/// What counted code calls. All hooks have this one type.
pub type Hook = extern "C" fn(u64, u64) -> u64;

/// Returns the line that the thread was in before.
pub extern "C" fn enter_line(line: u64, _: u64) -> u64 {
    CALLER.replace(line)
}

pub extern "C" fn count_refop(site: u64, object: u64) -> u64 {
    if object == 0 { 0 } else { count_allocation(site, 0) }
}

pub extern "C" fn count_allocation(site: u64, bytes: u64) -> u64 {
    if is_on() {
        // A thread that is ending has no table left.
        _ = COUNTS.try_with(|counts| {
            let mut counts = lock(counts);
            let count = counts.entry((site, CALLER.get())).or_default();
            *count = (count.0 + 1, count.1.wrapping_add(bytes));
        });
    }
    0
}

/// All that has been counted, as a JSON list with an object for each site and calling line.
pub fn json() -> String {
    let (tables, mut total) = (lock(&TABLES), Counts::default());
    for counts in &tables.counts {
        for (&key, &(times, bytes)) in lock(counts).iter() {
            let sum = total.entry(key).or_default();
            *sum = (sum.0 + times, sum.1.wrapping_add(bytes));
        }
    }
    let row = |((id, caller), (times, bytes)): ((u64, u64), (u64, u64))| {
        let site = &tables.sites[id as usize];
        let line = if site.line == NO_LINE { caller } else { site.line };
        let place = line.checked_sub(1).map(|at| &tables.places[at as usize]);
        serde_json::json!({
            "id": format!("{id}.{caller}"),
            "function": site.function,
            "kind": site.kind.name(),
            "directory": place.map(|place| &place.directory),
            "file": place.map(|place| &place.file),
            "line": place.map(|place| place.line),
            "reason": site.why.reason,
            "advice": site.why.advice,
            "count": times,
            "bytes": bytes,
        })
    };
    serde_json::Value::from_iter(total.into_iter().map(row)).to_string()
}

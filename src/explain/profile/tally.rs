//! Keeps the spots of all counted code, and adds up what the threads have counted and sampled.

use super::sampler::Sample;
use super::spots::{Cause, Spot};
use super::sums::{Key, Sums};
use super::threads::{self, Thread};
use crate::explain::{Account, Kind, Why, names, words};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

struct Tables {
    /// Spot `id` is at `id - 1`.
    spots: Vec<Spot>,
    /// By the start of some machine code, its end and its spot.
    code: BTreeMap<u64, (u64, u32)>,
}

static TABLES: Mutex<Tables> = Mutex::new(Tables { spots: Vec::new(), code: BTreeMap::new() });

thread_local! {
    /// From this thread's last run on a module.
    static REASONS: RefCell<Reasons> = RefCell::default();
}

/// By a function's symbol, why each of its sites stayed.
pub type Reasons = FxHashMap<String, Vec<Why>>;

fn tables() -> MutexGuard<'static, Tables> {
    TABLES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn keep_reasons(accounts: &[Account]) {
    let whys = |account: &Account| account.remarks.iter().map(|it| it.why.clone()).collect();
    REASONS.set(accounts.iter().map(|account| (account.symbol.clone(), whys(account))).collect());
}

pub(super) fn take_reasons() -> Reasons {
    REASONS.take()
}

pub(super) fn add_spot(spot: Spot) -> u32 {
    let spots = &mut tables().spots;
    spots.push(spot);
    spots.len() as u32
}

pub extern "C" fn add_code(start: u64, end: u64, spot: u32) {
    tables().code.insert(start, (end, spot));
}

fn total(of: fn(&Thread) -> &Sums) -> FxHashMap<Key, [u64; 2]> {
    let mut total = FxHashMap::<Key, [u64; 2]>::default();
    for (key, [times, amount]) in threads::all().flat_map(|thread| of(thread).read()) {
        let sum = total.entry(key).or_default();
        *sum = [sum[0] + times, sum[1].wrapping_add(amount)];
    }
    total
}

impl Tables {
    fn spot(&self, id: u32) -> Option<&Spot> {
        self.spots.get((id as usize).checked_sub(1)?)
    }

    /// What a count and a sample have in common. A spot without a line takes that of `outer`.
    fn row(&self, key: Key, spot: &Spot, outer: u32, why: Option<&Why>) -> Value {
        let place = spot.place.as_ref().or_else(|| self.spot(outer)?.place.as_ref());
        json!({
            "id": format!("{}.{}", key[0], key[1]),
            "function": spot.function,
            "directory": place.map(|place| &place.directory),
            "file": place.map(|place| &place.file),
            "line": place.map(|place| place.line),
            "reason": why.map_or("", |why| &why.reason),
            "advice": why.map_or("", |why| why.advice),
        })
    }

    /// `None` if the thread was in Python, or in the counters.
    fn explain(&self, sample: Sample) -> Option<(&Spot, Option<(Cause, Why)>)> {
        // A fault shows its own instruction, where an interrupt shows the next.
        let address = sample.address + u64::from(sample.is_paging);
        let code = self.code.range(..=address).next_back();
        let own = code.filter(|(_, (end, _))| address < *end).map(|(_, &(_, spot))| spot);
        let spot = self.spot(own.unwrap_or(sample.inner))?;
        let cause = match spot.cause.clone() {
            _ if spot.place.is_none() && names::is_python_wrapper(&spot.function) => {
                Some((Cause::FromPython, words::from_python()))
            }
            None | Some((Cause::SlowLoop, _)) if sample.is_paging => {
                Some((Cause::Memory, words::new_pages()))
            }
            Some((Cause::Site(Kind::Decref), _)) if sample.is_in_library() => {
                Some((Cause::Memory, words::freeing()))
            }
            // A helper may call back, as a dict does to compare its keys.
            None if spot.place.is_none() => self.spot(sample.outer).and_then(|it| it.cause.clone()),
            cause => cause,
        };
        Some((spot, cause))
    }
}

/// A JSON list with an object for each site and call that led to it.
pub fn counts() -> String {
    let tables = tables();
    let row = |(key, [times, bytes]): (Key, [u64; 2])| {
        let spot = tables.spot(key[0] as u32)?;
        let Some((Cause::Site(kind), why)) = &spot.cause else { return None };
        let mut row = tables.row(key, spot, key[1] as u32, Some(why));
        (row["kind"], row["count"], row["bytes"]) =
            (json!(kind.name()), json!(times), json!(bytes));
        Some(row)
    };
    Value::from_iter(total(|it| &it.counts).into_iter().filter_map(row)).to_string()
}

/// A JSON list with an object for each address and call that led to it.
pub fn samples() -> String {
    let tables = tables();
    let row = |(key, [times, microseconds]): (Key, [u64; 2])| {
        let sample = Sample::from_key(key);
        let (spot, cause) = tables.explain(sample)?;
        let mut row = tables.row(key, spot, sample.outer, cause.as_ref().map(|it| &it.1));
        row["cause"] = json!(cause.and_then(|it| it.0.name()));
        (row["count"], row["microseconds"]) = (json!(times), json!(microseconds));
        Some(row)
    };
    Value::from_iter(total(|it| &it.samples).into_iter().filter_map(row)).to_string()
}

//! The report that `REFPRUNE_EXPLAIN` asks for.
//!
//! The pass sees a function several times, and again in each module that links it, so the last word
//! is known only at exit. A pool's workers and a notebook's kernel may never get that far, so a
//! file is brought up to date after each module.

use super::ranking::Ranking;
use super::sink::{self, Sink};
use super::{Account, format};
use crate::guard::{at_exit, attempt, warn};
use crate::model::names::original;
use once_cell::sync::OnceCell;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// Past this many rows, a file waits until a quarter as many again have been recorded.
const ALWAYS_CURRENT: usize = 5000;

/// What one run of the pass left.
pub struct Run {
    /// The functions that the module exports, by which a later run on it is known.
    /// `None` for a run on one function.
    pub exports: Option<Vec<Vec<u8>>>,
    pub accounts: Vec<Account>,
}

struct Report {
    path: PathBuf,
    /// `None` once a write has failed.
    sink: Option<Sink>,
    process: u32,
    is_forked: bool,
    runs: Vec<Run>,
    /// How many rows the last write had, and how many have been recorded since.
    written: usize,
    recorded: usize,
}

static REPORT: OnceCell<Option<Mutex<Report>>> = OnceCell::new();

/// A process takes its share in the file as it loads us, so that the rows of workers which it
/// starts add up even if it compiles nothing itself.
#[used]
#[allow(unsafe_code)]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn open_early() {
        // A program may still set it, until its first compilation.
        if wanted_path().is_some() {
            report();
        }
    }
    open_early
};

fn wanted_path() -> Option<PathBuf> {
    sink::path_of(&std::env::var_os("REFPRUNE_EXPLAIN")?)
}

fn report() -> Option<&'static Mutex<Report>> {
    let open = || {
        let path = wanted_path()?;
        let sink = Some(Sink::open(&path).inspect_err(|why| complain(&path, why)).ok()?);
        at_exit(finish);
        let (process, runs) = (std::process::id(), Vec::new());
        let report =
            Report { path, sink, process, is_forked: false, runs, written: 0, recorded: 0 };
        Some(Mutex::new(report))
    };
    REPORT.get_or_init(open).as_ref()
}

fn complain(path: &Path, why: &std::io::Error) {
    warn(&format!("REFPRUNE_EXPLAIN: cannot write {path:?}: {why}"));
}

pub fn is_wanted() -> bool {
    report().is_some()
}

pub fn record(run: Run) {
    if let Some(Ok(mut report)) = report().map(Mutex::lock) {
        report.notice_fork();
        report.add(run);
    }
}

extern "C" fn finish() {
    // A forked child may have its parent's lock.
    if let Some(Ok(mut report)) = report().map(Mutex::try_lock) {
        report.notice_fork();
        report.write();
    }
}

impl Report {
    fn notice_fork(&mut self) {
        if self.process != std::process::id() {
            (self.process, self.is_forked, self.written) = (std::process::id(), true, 0);
            self.runs.clear();
            self.sink.iter_mut().for_each(Sink::disown);
        }
    }

    fn add(&mut self, run: Run) {
        let is_module = run.exports.is_some();
        let is_repeat = is_module && self.runs.last().is_some_and(|it| it.exports == run.exports);
        // A module's run replaces those that led up to it, so a function that has gone is forgotten.
        let led_up =
            |earlier: &mut Run| earlier.exports.is_none() || earlier.exports == run.exports;
        while run.exports.as_ref().is_some_and(|exports| !exports.is_empty())
            && self.runs.pop_if(led_up).is_some()
        {}
        self.recorded += rows(&run.accounts);
        self.runs.push(run);

        let is_due = self.written <= ALWAYS_CURRENT || 4 * self.recorded >= self.written;
        match self.sink {
            Some(Sink::Shared { .. }) if is_module && is_due => self.write(),
            // A fork ends without running exit handlers. Numba's second run on a module is its last.
            Some(Sink::Stream(_)) if self.is_forked && is_repeat => {
                self.write();
                self.runs.clear();
            }
            _ => {}
        }
    }

    /// The last account of each function. One without a name is known only within its module.
    fn latest(&self) -> Vec<&Account> {
        let mut latest = FxHashMap::default();
        for Run { exports, accounts } in &self.runs {
            for account in accounts {
                let module = exports.as_ref().filter(|_| account.symbol.starts_with('@'));
                latest.insert((module, original(account.symbol.as_bytes())), account);
            }
        }
        latest.into_values().collect()
    }

    fn write(&mut self) {
        let accounts = self.latest();
        let count = rows(accounts.iter().copied());
        let as_json = self.path.extension().is_some_and(|it| it.eq_ignore_ascii_case("jsonl"));
        let form = if as_json { format::json } else { format::text };
        let Some(mut text) = attempt(|| Some(form(&Ranking::new(accounts)))) else { return };
        if !as_json && !text.is_empty() && matches!(self.sink, Some(Sink::Shared { .. })) {
            text.insert_str(0, &format!("# process {}\n", self.process));
        }
        (self.written, self.recorded) = (count, 0);
        if let Some(Err(why)) = self.sink.as_mut().map(|sink| sink.write(text)) {
            complain(&self.path, &why);
            self.sink = None;
        }
    }
}

/// A function counts as a row too, since ranking it takes time.
fn rows<'a>(accounts: impl IntoIterator<Item = &'a Account>) -> usize {
    accounts.into_iter().map(|account| 1 + account.remarks.len()).sum()
}

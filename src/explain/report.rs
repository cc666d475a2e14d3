//! The report that `REFPRUNE_EXPLAIN` asks for.
//!
//! The pass sees a function several times, and again in each module that links it, so only at exit
//! is the last word known.

use super::{Remark, one_line};
use crate::guard::{at_exit, warn};
use crate::model::names;
use once_cell::sync::Lazy;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// What one run of the pass left.
pub struct Run {
    /// The functions that the module exports, by which a later run on it is known.
    /// `None` for a run on one function.
    pub exports: Option<Vec<Vec<u8>>>,
    pub functions: Vec<(Vec<u8>, Vec<Remark>)>,
}

struct Report {
    path: PathBuf,
    sink: Box<dyn Write + Send>,
    process: u32,
    runs: Vec<Run>,
}

static REPORT: Lazy<Option<Mutex<Report>>> = Lazy::new(|| {
    let path = PathBuf::from(std::env::var_os("REFPRUNE_EXPLAIN")?);
    let sink: Box<dyn Write + Send> = match path.to_string_lossy().trim() {
        "" | "0" => return None,
        "1" => Box::new(std::io::stderr()),
        _ => Box::new(File::create(&path).inspect_err(|why| complain(&path, why)).ok()?),
    };
    at_exit(write);
    Some(Mutex::new(Report { path, sink, process: std::process::id(), runs: Vec::new() }))
});

fn complain(path: &Path, why: &std::io::Error) {
    warn(&format!("REFPRUNE_EXPLAIN: cannot write {path:?}: {why}"));
}

/// Calls `run` only if a report is wanted.
pub fn record(run: impl FnOnce() -> Option<Run>) {
    let Some(report) = REPORT.as_ref() else { return };
    let (Some(run), Ok(mut report)) = (run(), report.lock()) else { return };
    // A module's run replaces the runs that led up to it, so a function that has gone is forgotten.
    let led_up = |earlier: &mut Run| earlier.exports.is_none() || earlier.exports == run.exports;
    while run.exports.as_ref().is_some_and(|exports| !exports.is_empty())
        && report.runs.pop_if(led_up).is_some()
    {}
    report.runs.push(run);
}

extern "C" fn write() {
    // A forked child has its parent's runs, and perhaps its lock.
    let Some(Ok(mut report)) = REPORT.as_ref().map(Mutex::try_lock) else { return };
    if report.process != std::process::id() {
        return;
    }
    let mut latest = FxHashMap::default();
    for (name, remarks) in
        std::mem::take(&mut report.runs).into_iter().flat_map(|run| run.functions)
    {
        latest.insert(names::original(&name).to_vec(), remarks);
    }
    let mut remarks: Vec<Remark> = latest.into_values().flatten().collect();
    remarks.sort_by_cached_key(|each| {
        (
            Reverse(each.frequency.depth),
            each.function.ends_with(" wrapper)"),
            each.symbol.clone(),
            each.number,
        )
    });
    // Numba compiles a function once for each signature.
    let mut versions = FxHashMap::<&str, BTreeSet<&str>>::default();
    remarks
        .iter()
        .for_each(|each| _ = versions.entry(&each.function).or_default().insert(&each.symbol));
    let version = |remark: &Remark| match &versions[&*remark.function] {
        symbols if symbols.len() > 1 => {
            format!(" (signature {})", symbols.range(..=&*remark.symbol).count())
        }
        _ => String::new(),
    };

    let as_json =
        report.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl"));
    let lines: String = remarks
        .iter()
        .map(|remark| if as_json { json(remark) } else { text(remark, &version(remark)) } + "\n")
        .collect();
    if let Err(why) = report.sink.write_all(lines.as_bytes()) {
        complain(&report.path, &why);
    }
}

fn text(remark: &Remark, version: &str) -> String {
    let Remark { function, refop, number, pointer, .. } = remark;
    let location = remark
        .location
        .as_ref()
        .map(|(file, line)| format!(" at {file}:{line}"))
        .unwrap_or_default();
    format!(
        "{}, {}",
        one_line(&format!("{function}{version}: #{number} {refop} of {pointer}{location}")),
        remark.why()
    )
}

fn json(remark: &Remark) -> String {
    let (file, line) = remark.location.clone().unzip();
    let object = serde_json::json!({
        "function": remark.function,
        "symbol": remark.symbol,
        "number": remark.number,
        "refop": remark.refop,
        "pointer": remark.pointer,
        "file": file,
        "line": line,
        "loop_depth": remark.frequency.depth,
        "runs": remark.frequency.runs,
        "cold": remark.frequency.is_cold,
        "every_iteration": remark.frequency.every_iteration,
        "reason": remark.reason,
        "blame": remark.blame,
    });
    object.to_string()
}

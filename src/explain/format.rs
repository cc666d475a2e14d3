//! The report's two forms: text for people, and JSON with every row.

use super::ranking::{Entry, Ranking};
use super::{CallSite, Kind, Place, Remark, names};
use crate::model::frequency::{Frequency, TURNS};
use rustc_hash::FxHashSet;
use std::fmt::Write;

/// Whether a character could end a line, steer a terminal, or reorder or hide the text around it.
fn is_unsafe(each: char) -> bool {
    each.is_control()
        || each.is_whitespace() && each != ' '
        || matches!(each, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}')
        || matches!(each, '\u{2060}'..='\u{206f}' | '\u{feff}')
}

fn escaped(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut out = String::with_capacity(text.len());
    text.chars()
        .for_each(|each| if is_unsafe(each) { out += &escape(each) } else { out.push(each) });
    out
}

pub fn one_line(text: &str) -> String {
    escaped(text, |each| each.escape_default().to_string())
}

impl Remark {
    /// For a comment in the IR: the loop depth, the reason, how often it runs, and the blame.
    pub fn comment(&self) -> String {
        let Remark { frequency, why, blame, .. } = self;
        let often = how_often(frequency, frequency.runs.into());
        let blame = blame.as_ref().map(|blame| format!(" [{blame}]")).unwrap_or_default();
        one_line(&format!("loop depth {}: {} ({often}){blame}", frequency.depth, why.reason))
    }
}

fn paths(frequency: &Frequency) -> Option<&'static str> {
    let paths = if frequency.every_iteration { "on every iteration" } else { "on some iterations" };
    (frequency.depth > 0).then_some(paths)
}

fn how_often(frequency: &Frequency, estimate: f64) -> String {
    if frequency.is_cold {
        return "only on an error path".into();
    }
    let paths = paths(frequency).map(|it| format!(", {it}")).unwrap_or_default();
    match estimate {
        ..0.05 => format!("seldom runs{paths}"),
        ..9.5 => format!("runs about {estimate:.1} times{paths}"),
        ..1e6 => format!("runs about {estimate:.0} times{paths}"),
        _ => format!("runs about {estimate:.0e} times{paths}"),
    }
}

/// The user's own functions, costliest first, and then how many rows were left out.
///
/// A row with a line speaks of the source. LLVM's copies of a loop share out the estimate, so such
/// a row gives none, and is ranked by its loops alone.
pub fn text(ranking: &Ranking) -> String {
    let mut lines = Vec::new();
    let mut add =
        |cost: f64, entry: &Entry, what: &str, at: &Option<Place>, often: &Frequency, why: &str| {
            let (name, depth) = (&entry.title, often.depth);
            let (cost, at, often) = match at {
                Some(place) => {
                    let turns = f64::from(TURNS).powi(depth as i32) / f64::from(often.runs);
                    let part = if often.every_iteration { 1.0 } else { 0.5 };
                    (cost * turns * part, format!("{place}: "), paths(often).map(String::from))
                }
                None => (cost, String::new(), Some(how_often(often, entry.estimate(often)))),
            };
            let subject = format!("{at}{name}: {what}");
            let often = often.map(|it| format!(" ({it})")).unwrap_or_default();
            let line = one_line(&format!("{subject}, loop depth {depth}: {why}{often}")) + "\n";
            // A line's refops come in dozens, and blame each other.
            let key = if what.ends_with("cref") { subject } else { subject + why };
            lines.push((cost, key, line));
        };
    let mut folded = 0;
    for (cost, entry, remark) in ranking.rows() {
        let Remark { kind, number, pointer, place, frequency, why, is_minor, .. } = remark;
        if entry.is_numbas || frequency.is_cold || *is_minor {
            folded += 1;
        } else {
            let in_ir = format!("#{number} {} of {pointer}", kind.name());
            let what = if place.is_some() { kind.name() } else { &in_ir };
            add(cost, entry, what, place, frequency, &why.reason);
        }
    }
    for (cost, entry, call, worst) in ranking.calls_into_numba() {
        let CallSite { callee, place, frequency, is_minor: false } = call else { continue };
        let what = format!("call to {}", names::readable(callee.as_bytes()));
        let does = if worst.kind == Kind::Allocation { "allocates" } else { "counts references" };
        let why = format!("it {does} inside Numba: {}", worst.why.reason);
        add(cost, entry, &what, place, frequency, &why);
    }
    lines.sort_by(|one, other| other.0.total_cmp(&one.0));
    let mut seen = FxHashSet::default();
    let distinct = lines.into_iter().filter_map(|(_, key, line)| seen.insert(key).then_some(line));
    let mut text: String = distinct.collect();
    if folded > 0 {
        let hidden = "in wrappers, in Numba's own routines, on error paths, in LLVM's copies of a \
            loop, or that only free an object";
        _ = writeln!(text, "({folded} more {hidden}; a .jsonl report has them all)");
    }
    text
}

/// One object a line, costliest first.
pub fn json(ranking: &Ranking) -> String {
    let process = std::process::id();
    let row = |(_, entry, remark): (f64, &Entry, &Remark)| {
        let gave_up = entry.account.gave_up.iter();
        let gave_up: serde_json::Map<_, _> =
            gave_up.map(|(pass, why)| (pass.to_string(), why.to_string().into())).collect();
        let place = remark.place.as_ref();
        let object = serde_json::json!({
            "function": entry.name,
            "symbol": entry.account.symbol,
            "number": remark.number,
            "refop": remark.kind.name(),
            "pointer": remark.pointer,
            "file": place.map(|place| &place.file),
            "line": place.map(|place| place.line),
            "loop_depth": remark.frequency.depth,
            "reason": remark.why.reason,
            "blame": remark.blame,
            "advice": remark.why.advice,
            "estimate": entry.estimate(&remark.frequency),
            "every_iteration": remark.frequency.every_iteration,
            "cold": remark.frequency.is_cold,
            "internal": entry.is_numbas,
            "gave_up": gave_up,
            "process": process,
        });
        // Every unsafe character fits in four digits, and can stand only inside a string.
        escaped(&object.to_string(), |each| format!("\\u{:04x}", u32::from(each))) + "\n"
    };
    ranking.rows().into_iter().map(row).collect()
}

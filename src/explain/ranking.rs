//! Estimates how often each function is called, from how often its callers reach their calls.

use super::{Account, CallSite, Remark, names};
use crate::model::frequency::{Frequency, TURNS};
use crate::model::names::original;
use crate::model::{Func, Lists, all};
use rustc_hash::FxHashMap;

/// Estimates multiply along a chain of calls, and stop here.
const MOST: f64 = 1e30;

pub struct Entry<'a> {
    pub account: &'a Account,
    /// As Python knows it.
    pub name: String,
    /// The name, made distinct from those of the function's other signatures.
    pub title: String,
    /// It is a wrapper, or one of Numba's own routines.
    pub is_numbas: bool,
    /// How often it is called, if Python calls each function once.
    calls: f64,
    /// For one of Numba's: what a call costs, and the remark that weighs most in that.
    inside: Option<(f64, &'a Remark)>,
}

impl Entry<'_> {
    pub fn estimate(&self, frequency: &Frequency) -> f64 {
        let runs = f64::from(frequency.runs);
        if frequency.is_cold { runs } else { self.calls * runs }
    }
}

pub struct Ranking<'a> {
    entries: Vec<Entry<'a>>,
    ids: FxHashMap<&'a [u8], Func>,
}

impl<'a> Ranking<'a> {
    pub fn new(mut accounts: Vec<&'a Account>) -> Ranking<'a> {
        accounts.sort_by_key(|account| &account.symbol);
        let symbols = accounts.iter().map(|account| original(account.symbol.as_bytes()));
        let ids = symbols.zip(all(accounts.len())).collect();
        let mut ranking = Ranking { entries: entries(accounts), ids };
        let mut graph = Lists::with_capacity(ranking.entries.len());
        for entry in &ranking.entries {
            graph.push(ranking.calls_of(entry.account).map(|(callee, _)| callee));
        }
        let components = graph.components();
        components.iter().flatten().for_each(|&id| ranking.sum_inside(id));
        ranking.count_calls(&graph, &components);
        ranking
    }

    /// The calls that count: those off the error paths, of functions that have an entry.
    fn calls_of(&self, account: &'a Account) -> impl Iterator<Item = (Func, &'a CallSite)> {
        let warm = account.calls.iter().filter(|call| !call.frequency.is_cold);
        warm.filter_map(|call| Some((*self.ids.get(original(call.callee.as_bytes()))?, call)))
    }

    /// Goes from callers to callees. Recursion counts as one more loop.
    fn count_calls(&mut self, graph: &Lists<Func>, components: &[Vec<Func>]) {
        let mut incoming = vec![0.0; self.entries.len()];
        for component in components.iter().rev() {
            let turns = if graph.is_cycle(component) { TURNS.into() } else { 1.0 };
            let entered: f64 = component.iter().map(|&id| incoming[id]).sum();
            let calls = (entered.max(1.0) * turns).min(MOST);
            for &id in component {
                self.entries[id].calls = calls;
                let account = self.entries[id].account;
                // The one call from Python is counted already.
                if !names::is_wrapper(&self.entries[id].name) {
                    for (callee, call) in self.calls_of(account) {
                        incoming[callee] += calls * f64::from(call.frequency.runs);
                    }
                }
            }
        }
    }

    /// Its callees are done.
    fn sum_inside(&mut self, id: Func) {
        let Entry { account, is_numbas: true, .. } = self.entries[id] else { return };
        let own = account.remarks.iter().filter(|remark| !remark.frequency.is_cold);
        let own = own.map(|it| (it.kind.cost() * f64::from(it.frequency.runs), it));
        let called = self.calls_of(account).filter_map(|(callee, call)| {
            let (cost, worst) = self.entries[callee].inside?;
            Some((cost * f64::from(call.frequency.runs), worst))
        });
        let parts: Vec<_> = own.chain(called).collect();
        let total = parts.iter().map(|part| part.0).sum::<f64>().min(MOST);
        let worst = parts.into_iter().max_by(|one, other| one.0.total_cmp(&other.0));
        self.entries[id].inside = worst.map(|(_, remark)| (total, remark));
    }

    /// Every remark with its cost, costliest first.
    pub fn rows(&self) -> Vec<(f64, &Entry<'a>, &'a Remark)> {
        let mut rows = Vec::new();
        for entry in &self.entries {
            let cost = |remark: &Remark| remark.kind.cost() * entry.estimate(&remark.frequency);
            rows.extend(entry.account.remarks.iter().map(|remark| (cost(remark), entry, remark)));
        }
        rows.sort_by(|one, other| other.0.total_cmp(&one.0));
        rows
    }

    /// The user's calls of those of Numba's routines in which something stays, each with its cost
    /// and the remark that weighs most in it.
    pub fn calls_into_numba(&self) -> Vec<(f64, &Entry<'a>, &'a CallSite, &'a Remark)> {
        let mut found = Vec::new();
        for entry in self.entries.iter().filter(|entry| !entry.is_numbas) {
            found.extend(self.calls_of(entry.account).filter_map(|(callee, call)| {
                let (cost, worst) = self.entries[callee].inside?;
                Some((cost * entry.estimate(&call.frequency), entry, call, worst))
            }));
        }
        found
    }
}

fn entries(accounts: Vec<&Account>) -> Vec<Entry<'_>> {
    let names: Vec<_> = accounts.iter().map(|it| names::readable(it.symbol.as_bytes())).collect();
    // Numba compiles a function once for each signature.
    let mut versions = FxHashMap::<&str, (usize, usize)>::default();
    names.iter().for_each(|name| versions.entry(name).or_default().1 += 1);
    let mut entries = Vec::new();
    for (account, name) in accounts.into_iter().zip(&names) {
        let (seen, total) = versions.entry(name).or_default();
        *seen += 1;
        let title = if *total > 1 { format!("{name} (signature {seen})") } else { name.clone() };
        let is_numbas = names::is_numbas(name);
        entries.push(Entry {
            account,
            name: name.clone(),
            title,
            is_numbas,
            calls: 1.0,
            inside: None,
        });
    }
    entries
}

//! Makes a finished module count its allocations and refops, for a profile. It adds only calls of
//! the hooks in `explain::tally`, and no pass runs afterwards.

use super::remarks::{maker, places, sites};
use super::tally::{self, Hook, NO_LINE, Site};
use super::{Kind, Place, Why, names, words};
use crate::frames::pool::Pool;
use crate::frames::recycler::Recycler;
use crate::llvm::{self, Call, Instruction, Module, Opcode, Traits};
use crate::model::names::with_suffix;
use crate::numba::objects::Maker;
use crate::numba::{self, Helper};
use once_cell::sync::Lazy;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Mutex, PoisonError};

/// The functions that counted modules have exported.
static EXPORTED: Lazy<Mutex<FxHashSet<Vec<u8>>>> = Lazy::new(Mutex::default);

pub fn insert(module: Module) {
    let mut reasons = tally::take_reasons();
    let mut exported = EXPORTED.lock().unwrap_or_else(PoisonError::into_inner);
    let (recycler, pool) = (Recycler::of(module), Pool::of(module));
    let ours = Vec::from_iter(
        recycler.map(Recycler::functions).into_iter().chain(pool.map(Pool::functions)).flatten(),
    );
    let calls_ours = |call: &Call| call.direct_callee().is_some_and(|it| ours.contains(&it));
    let nested = Vec::from_iter(ours.iter().flat_map(|it| it.calls()).filter(calls_ours));
    nested.into_iter().for_each(|call| _ = call.inline());
    let last = [recycler.map(|it| it.discard), pool.map(|it| it.drain)];
    let is_runtime = |it: &llvm::Function| numba::helper(it.name()).is_some() || ours.contains(it);
    for function in module.definitions().filter(|it| !is_runtime(it)) {
        let symbol = String::from_utf8_lossy(function.name());
        let whys = reasons.remove(&*symbol).unwrap_or_default();
        count_in(
            function,
            if ours.is_empty() { whys } else { inline_recycler(function, &ours, last, whys) },
        );
        // A call binds to the first body that was loaded under its callee's name. Counted copies
        // get names of their own, so that they bind among themselves as plain ones do.
        if function.is_exported() {
            exported.insert(function.name().to_vec());
        } else if function.is_linked_copy() && !exported.contains(function.name()) {
            function.rename(&with_suffix(function.name(), b"counted"));
        }
    }
}

/// Brings the recycler's own allocations and decrefs into view. `whys` is for the sites as they were
/// before recycling, and the result for those that the function has now. Only the `last` of
/// `ours` stand for no earlier site.
fn inline_recycler(
    function: llvm::Function,
    ours: &[llvm::Function],
    last: [Option<llvm::Function>; 2],
    whys: Vec<Why>,
) -> Vec<Why> {
    let plain: FxHashSet<Call> = sites(function).into_iter().map(|site| site.0).collect();
    let (mut whys, mut now) = (whys.into_iter(), Vec::new());
    let mut next = || whys.next().unwrap_or_else(words::not_pruned);
    for call in function.calls().collect::<Vec<_>>() {
        match call.direct_callee().filter(|it| ours.contains(it)) {
            Some(callee) => {
                let why = if last.contains(&Some(callee)) { words::last_spare() } else { next() };
                now.extend(std::iter::repeat_n(why, sites(callee).len()));
                call.inline();
            }
            None => now.extend(plain.contains(&call).then(&mut next)),
        }
    }
    now
}

/// `whys` has one for each site, or none.
fn count_in(function: llvm::Function, whys: Vec<Why>) {
    let (name, lines, sites) = (names::readable(function.name()), lines(function), sites(function));
    let calls: Vec<Call> = function.calls().filter(|&call| may_run_counted_code(call)).collect();
    let mut whys = whys.into_iter();
    for (call, kind) in sites.into_iter().filter(|site| site.0.argument_count() > 0) {
        let line = lines.get(&*call).copied().unwrap_or(NO_LINE);
        let why = words::seen_from_caller(&name, whys.next().unwrap_or_else(words::not_pruned));
        let site = call.word(tally::site_id(Site { function: name.clone(), kind, line, why }));
        let (first, of) = (call.operand(0), call.operand(0).type_of());
        let (hook, amount): (Hook, _) = match (kind, maker(call)) {
            (_, Some(Maker::Allocator)) if of.is_integer(64) => (tally::count_allocation, first),
            (Kind::Allocation, _) => (tally::count_allocation, call.word(0)),
            _ if of.is_pointer() => (tally::count_refop, first),
            _ => continue,
        };
        call.call_before(hook, [site, amount]);
    }
    for call in calls {
        if let (Some(&line), Some(after)) = (lines.get(&*call), call.next()) {
            let outer = call.call_before(tally::enter_line, [call.word(line), call.word(0)]);
            after.call_before(tally::enter_line, [outer, call.word(0)]);
        }
    }
}

/// A decref may: it can run a destructor.
fn may_run_counted_code(call: Call) -> bool {
    let is_closed = |callee: llvm::Function| {
        callee.is_intrinsic()
            || callee.name() == numba::INCREF
            || matches!(numba::helper(callee.name()), Some(Helper::Inert | Helper::Allocates))
    };
    call.opcode() == Opcode::Call
        && !call.traits().any(Traits::MUST_TAIL | Traits::NO_MEMORY)
        && !call.direct_callee().is_some_and(is_closed)
}

/// The user's line of each call that has one. LLVM drops the line of a call that it merges from
/// two. Such a call takes the line that made its first argument, or else that of a call nearby.
fn lines(function: llvm::Function) -> FxHashMap<Instruction, u64> {
    let line = |inst: Instruction| Place::of_user(&places(inst)).map(tally::line_id);
    if !function.has_debug_info() {
        return function.calls().filter_map(|call| Some((*call, line(*call)?))).collect();
    }
    let (mut lines, mut last) = (FxHashMap::default(), function.instructions().find_map(line));
    for call in function.calls() {
        last = line(*call).or(last);
        let made = || line(call.arguments().next()?.as_instruction()?);
        lines.extend(line(*call).or_else(made).or(last).map(|line| (*call, line)));
    }
    lines
}

//! Makes a finished module count its allocations and refops, and say where it is. No pass runs
//! afterwards.
//!
//! ```text
//!                          thread = this_thread(); before = thread.outer, thread.inner
//!   p = alloc(n)     ⇒     thread.outer = 7; thread.inner = 0; count(thread, 7, n)
//!                          thread.inner = 7; p = alloc(n)
//!   return                 thread.outer, thread.inner = before; return
//! ```

use super::spots::{Cause, Spot, may_call_library};
use super::tally;
use super::threads::{self, Thread};
use crate::explain::remarks::{maker, sites};
use crate::explain::{Kind, Why, lines, names, words};
use crate::frames::recycler::Recycler;
use crate::llvm::{self, Builder, Call, Instruction, Module, Numbered, Opcode, Traits, Value};
use crate::model::names::with_suffix;
use crate::numba;
use crate::numba::objects::Maker;
use once_cell::sync::Lazy;
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::offset_of;
use std::sync::{Mutex, PoisonError};

/// The functions that counted modules have exported.
static EXPORTED: Lazy<Mutex<FxHashSet<Vec<u8>>>> = Lazy::new(Mutex::default);

/// An instruction that calls, or may.
struct Departure {
    inst: Instruction,
    spot: u32,
    has_line: bool,
    /// The callee is counted too, so a sample finds its code.
    stays_inside: bool,
    /// The callee has no lines of its own.
    needs_caller: bool,
    site: Option<Kind>,
}

pub fn insert(module: Module) {
    let mut reasons = tally::take_reasons();
    let mut exported = EXPORTED.lock().unwrap_or_else(PoisonError::into_inner);
    let recycler = Recycler::of(module);
    // Those that the last passes have put between a site and the runtime.
    let has_no_account = |it: &llvm::Function| {
        let symbol = String::from_utf8_lossy(it.name());
        symbol.starts_with("refprune.") && !reasons.contains_key(&*symbol) && !sites(*it).is_empty()
    };
    let recycles = |it: &llvm::Function| recycler.is_some_and(|all| all.functions().contains(it));
    let is_ours = |it: &llvm::Function| recycles(it) || has_no_account(it);
    let ours = Vec::from_iter(module.definitions().filter(is_ours));
    let calls_ours = |call: &Call| call.direct_callee().is_some_and(|it| ours.contains(&it));
    let nested = Vec::from_iter(ours.iter().flat_map(|it| it.calls()).filter(calls_ours));
    nested.into_iter().for_each(|call| _ = call.inline());
    let drain = recycler.map(|it| it.drain);
    let (mut numbered, mut edits) = (Vec::new(), Vec::new());
    for function in module.definitions().filter(|it| is_counted(*it) && !ours.contains(it)) {
        let symbol = String::from_utf8_lossy(function.name());
        let whys = reasons.remove(&*symbol).unwrap_or_default();
        let whys =
            if ours.is_empty() { whys } else { inline_recycler(function, &ours, drain, whys) };
        edits.push((function, find_spots(function, whys, &mut numbered)));
        // A call binds to the first body that was loaded under its callee's name. Counted copies
        // get names of their own, so that they bind among themselves as plain ones do.
        if function.is_exported() {
            exported.insert(function.name().to_vec());
        } else if function.is_linked_copy() && !exported.contains(function.name()) {
            function.rename(&with_suffix(function.name(), b"counted"));
        }
    }
    module.number(&numbered);
    for (function, departures) in edits {
        // A thread's clock starts in the first wrapper that it enters. Others pay only if they must.
        let is_wrapper = names::is_wrapper(&names::readable(function.name()));
        if is_wrapper || departures.iter().any(|it| it.needs_caller) {
            announce(function, departures);
        }
    }
}

fn is_counted(function: llvm::Function) -> bool {
    !function.is_declaration() && numba::helper(function.name()).is_none()
}

/// Brings the recycler's own allocations and decrefs into view. `whys` is for the sites as they were
/// before recycling, and the result for those that the function has now. Of `ours`, only
/// `drain` stands for no earlier site.
fn inline_recycler(
    function: llvm::Function,
    ours: &[llvm::Function],
    drain: Option<llvm::Function>,
    whys: Vec<Why>,
) -> Vec<Why> {
    let plain: FxHashSet<Call> = sites(function).into_iter().map(|site| site.0).collect();
    let (mut whys, mut now) = (whys.into_iter(), Vec::new());
    let mut next = || whys.next().unwrap_or_else(words::not_pruned);
    for call in function.calls().collect::<Vec<_>>() {
        match call.direct_callee().filter(|it| ours.contains(it)) {
            Some(callee) => {
                let why = if drain == Some(callee) { words::last_spare() } else { next() };
                now.extend(std::iter::repeat_n(why, sites(callee).len()));
                call.inline();
            }
            None => now.extend(plain.contains(&call).then(&mut next)),
        }
    }
    now
}

/// Gives each instruction a spot. `whys` has one for each site, or none.
fn find_spots(
    function: llvm::Function,
    whys: Vec<Why>,
    numbered: &mut Vec<Numbered>,
) -> Vec<Departure> {
    let (name, lines) = (names::readable(function.name()), lines::all(function));
    let whys = whys.into_iter().chain(std::iter::repeat_with(words::not_pruned));
    let sites = sites(function).into_iter().zip(whys);
    let mut sites = FxHashMap::from_iter(sites.map(|((call, kind), why)| (*call, (kind, why))));
    let (mut plain, mut departures) = (FxHashMap::default(), Vec::new());
    for block in function.blocks() {
        let has_marks = block.instructions().any(Instruction::is_in_slow_loop);
        for inst in block.instructions() {
            let place = lines.get(&inst);
            let is_slow = inst.is_in_slow_loop() || has_marks && lines::own(inst).is_none();
            let add = |cause: Option<(Cause, Why)>| {
                let (function, place) = (name.clone(), place.map(|it| (**it).clone()));
                tally::add_spot(Spot { function, place, cause })
            };
            let own = || add(is_slow.then(|| (Cause::SlowLoop, words::slow_loop())));
            let own = *plain.entry((place, is_slow)).or_insert_with(own);
            numbered.push(Numbered(inst, own));

            let is_intrinsic = |it: &Call| it.direct_callee().is_some_and(|it| it.is_intrinsic());
            let call = inst.as_call().filter(|it| !is_intrinsic(it) && !it.is_assembly());
            let site =
                sites.remove(&inst).filter(|_| call.is_some_and(|it| it.argument_count() > 0));
            let kind = site.as_ref().map(|it| it.0);
            let stays_inside =
                site.is_none() && call.and_then(Call::direct_callee).is_some_and(is_counted);
            let spot = match (site, call) {
                (Some((kind, why)), _) => {
                    add(Some((Cause::Site(kind), words::seen_from_caller(&name, why))))
                }
                (None, Some(call)) if !stays_inside => add(Some(Cause::of_call(call))),
                _ if stays_inside || may_call_library(inst) => own,
                _ => continue,
            };
            let has_line = place.is_some();
            let needs_caller =
                !call.and_then(Call::direct_callee).is_some_and(|it| it.has_debug_info());
            departures.push(Departure {
                inst,
                spot,
                has_line,
                stays_inside,
                needs_caller,
                site: kind,
            });
        }
    }
    departures
}

fn announce(function: llvm::Function, departures: Vec<Departure>) {
    let start = function.instructions().find(|it| it.opcode() != Opcode::Alloca);
    let start = start.expect("it has a body");
    let (thread, code) =
        (start.call_before(threads::this_thread as _, &[]), Builder::before(start));
    let number = |spot: u32| code.integer(32, spot.into());
    let [outer, inner] = [offset_of!(Thread, outer), offset_of!(Thread, inner)]
        .map(|offset| code.offset(thread, code.word(offset as u64)));
    let before = [outer, inner].map(|it| code.load(number(0).type_of(), it));

    for Departure { inst, spot, has_line, stays_inside, site, .. } in departures {
        inst.publish_before(if has_line { number(spot) } else { before[0] }, outer);
        if let Some((hook, amount)) = inst.as_call().zip(site).and_then(counter) {
            inst.publish_before(number(0), inner);
            inst.call_before(hook, &[thread, code.word(spot.into()), amount]);
        }
        inst.publish_before(number(if stays_inside { 0 } else { spot }), inner);
    }
    let exits = function.blocks().map(|it| it.terminator()).filter(|it| it.opcode() == Opcode::Ret);
    for exit in exits {
        let must_be_last =
            |it: &Instruction| it.as_call().is_some_and(|it| it.traits().any(Traits::MUST_TAIL));
        let exit = exit.previous().filter(must_be_last).unwrap_or(exit);
        exit.publish_before(before[0], outer);
        exit.publish_before(before[1], inner);
    }
}

/// The hook that counts a site, and its last argument.
fn counter((call, kind): (Call, Kind)) -> Option<(*const (), Value)> {
    let (first, of) = (call.operand(0), call.operand(0).type_of());
    match (kind, maker(call)) {
        (_, Some(Maker::Allocator)) if of.is_integer(64) => {
            Some((threads::count_allocation as _, first))
        }
        (Kind::Allocation, _) => {
            Some((threads::count_allocation as _, Builder::before(*call).word(0)))
        }
        _ => of.is_pointer().then_some((threads::count_refop as _, first)),
    }
}

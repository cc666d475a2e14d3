//! Puts the reason why each refop stayed into words, with the IR's names and source lines.

use crate::analysis::frequency;
use crate::explain::reasons::{Reason, Reasons};
use crate::explain::{Remark, names};
use crate::llvm::ir::{self, Call, Instruction, Opcode, Value};
use crate::llvm::read::addresses::Addresses;
use crate::llvm::read::{
    Known, Reading, Summaries,
    counts::{self, Counted},
    refops::{Refop, Refops},
};
use crate::model::{Block, Graph, Op, Origin, Subject, all};
use rustc_hash::FxHashMap;

/// How much of the instruction to blame is quoted, in characters.
const QUOTED: usize = 120;

/// A remark for each call of a refop in `function`, in layout order.
/// `flowed` tells whether the options let the flow planner run.
pub fn of(function: ir::Function, summaries: &Summaries, flowed: bool) -> Vec<(Call, Remark)> {
    let names = Refops::new(function);
    let refops: Vec<_> =
        function.calls().filter_map(|call| Some((call, names.named_by(call)?))).collect();
    if refops.is_empty() {
        return Vec::new();
    }
    let known = Known::default();
    let reading = Reading::new(function, &known);
    let (frequencies, cfg) =
        (frequency::estimate(reading.branches()), &reading.branches_in_full().1);
    let (fallback, mut reasons) = match function.is_optnone() {
        true => ("the function is marked optnone", FxHashMap::default()),
        false => match explain(function, summaries, flowed) {
            Some(reasons) => ("it is in dead code, or is not a plain call on one pointer", reasons),
            None => ("the function has an aggregate too large to follow", FxHashMap::default()),
        },
    };

    let mut quotes = FxHashMap::default();
    let mut remark = |number, call: Call, refop| {
        let (reason, blame) = reasons.remove(&*call).unwrap_or((fallback.to_owned(), None));
        Remark {
            symbol: String::from_utf8_lossy(function.name()).into_owned(),
            function: names::readable(function.name()),
            refop: if refop == Refop::Incref { "incref" } else { "decref" },
            number,
            pointer: if call.argument_count() > 0 {
                pointer_name(call.operand(0))
            } else {
                "nothing".into()
            },
            location: call.location(),
            frequency: frequencies[cfg.ids[&call.block()]],
            reason,
            blame: blame.map(|blame: Instruction| {
                quotes.entry(blame).or_insert_with(|| quote(blame)).clone()
            }),
        }
    };
    (1..).zip(refops).map(|(number, (call, refop))| (call, remark(number, call, refop))).collect()
}

fn explain(
    llvm: ir::Function,
    summaries: &Summaries,
    flowed: bool,
) -> Option<FxHashMap<Instruction, (String, Option<Instruction>)>> {
    let read = counts::read(llvm, summaries, Counted::WithRefops).ok()?;
    let (function, graph) = (&read.function, Graph::new(&read.function));
    let reasons = Reasons::new(function, &graph);
    let mut found = FxHashMap::default();
    for node in all::<Block>(function.blocks.len()).flat_map(|block| graph.nodes_of(block)) {
        for at in graph.nodes[node].events.clone() {
            let Some((reason, blamed)) = reasons.of(node, at) else { continue };
            let blame = blamed.map(|at| read.handles.insts[function.events[at].inst]);
            let blame = blame.map(|blame| filler(blame).unwrap_or(blame));
            let it = blame.map(describe).unwrap_or_default();
            let words = match reason {
                Reason::Released
                    if blamed.is_some_and(|at| function.events[at].op == Op::Release) =>
                {
                    format!("may be released by {it}")
                }
                Reason::Released => format!("may be released by {it}, which may be it or own it"),
                Reason::Returned => "returned to the caller".into(),
                Reason::Given if blame.is_some_and(|blame| blame.opcode() == Opcode::Ret) => {
                    "returned to the caller".into()
                }
                Reason::Given if blame.is_some_and(|blame| blame.opcode() == Opcode::Store) => {
                    format!("stored by {it}")
                }
                Reason::Given => format!("may be kept by {it}"),
                Reason::Defined(Origin::Fresh) => format!("frees the object made by {it}"),
                Reason::Defined(_) if blame.is_some_and(|blame| blame.opcode() == Opcode::Load) => {
                    format!("releases a stored reference, read by {it}")
                }
                Reason::Defined(_) => format!("releases the result of {it}"),
                Reason::Inherited => "releases a reference that the function was given".into(),
                Reason::Unmatched => {
                    "no decref of it follows: the function keeps or leaks it".into()
                }
                Reason::Null => "its pointer is null, and the per-block rule is off".into(),
                Reason::Partial if flowed && function.numba => {
                    format!("cancelled by {it} on some paths only")
                }
                Reason::Partial => format!(
                    "no pairing rule matches it with {it}, and flow pruning does not run here"
                ),
                Reason::TooFar => "its partner, if any, is too far away to find".into(),
            };
            found.insert(read.handles.insts[function.events[at].inst], (words, blame));
        }
    }
    Some(found)
}

/// For a load from a stack slot that one function fills, a call of that function.
fn filler(load: Instruction) -> Option<Instruction> {
    let address = load.of_kind(Opcode::Load)?.operand(0);
    let slot = Addresses::default().of(address).base.of_kind(Opcode::Alloca)?;
    let calls = slot.users().filter_map(Value::as_plain_call);
    let mut calls =
        calls.filter(|call| !call.direct_callee().is_some_and(ir::Function::is_intrinsic));
    calls
        .next()
        .filter(|first| calls.all(|other| other.callee() == first.callee()))
        .map(|call| *call)
}

/// An instruction in words, with its source line.
fn describe(inst: Instruction) -> String {
    let what = match (inst.opcode(), inst.as_call()) {
        (_, Some(call)) if call.callee().as_function().is_none() => "an indirect call".into(),
        (_, Some(call)) => {
            match Refops::new(call.function()).named_by(call).filter(|_| call.argument_count() > 0)
            {
                Some(Refop::Incref) => format!("the incref of {}", pointer_name(call.operand(0))),
                Some(Refop::Decref) => format!("the decref of {}", pointer_name(call.operand(0))),
                None => format!("the call to {}", names::readable(call.callee().name())),
            }
        }
        _ if inst.synchronises() => "another thread, after an atomic operation".into(),
        (Opcode::Store, _) => "a write to memory".into(),
        (Opcode::Load, _) => "a load".into(),
        _ => "an operation on its pointer".into(),
    };
    match inst.location() {
        Some((file, line)) => format!("{what} at {file}:{line}"),
        None => what,
    }
}

fn pointer_name(pointer: Value) -> String {
    match pointer.name() {
        [] if pointer.is_constant() => "a constant".into(),
        [] => "an unnamed value".into(),
        name => format!("%{}", String::from_utf8_lossy(name)),
    }
}

fn quote(inst: Instruction) -> String {
    let text = inst.text();
    let text = text.trim();
    text.char_indices()
        .nth(QUOTED)
        .map_or(text.to_owned(), |(cut, _)| format!("{}...", &text[..cut]))
}

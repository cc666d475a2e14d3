//! Gives an account of what stays in a function, with the IR's names and source lines.

use super::reasons::{Obstacle, Reasons};
use super::words::{self, Culprit, Heap};
use super::{Account, CallSite, Kind, Remark, Why, copies, lines, names};
use crate::counts::model::Graph;
use crate::frames::Stay;
use crate::llvm::{self, Call, Instruction, Opcode, Value};
use crate::model::frequency::Frequency;
use crate::model::{Block, Reason, all};
use crate::numba::allocators::{Allocator, allocator};
use crate::numba::calls::makes_bare_instance;
use crate::numba::marks::FALLBACK;
use crate::numba::objects::{self, Maker};
use crate::numba::refops::{Refop, Refops};
use crate::read::Reading;
use crate::read::addresses::Addresses;
use rustc_hash::FxHashMap;

/// How much of the instruction to blame is quoted, in characters.
const QUOTED: usize = 120;

/// What the passes have said of one function.
pub struct Verdicts {
    pub gave_up: Vec<(&'static str, Reason)>,
    /// Why the flow pass did not finish here, if it did not.
    pub flow: Option<Why>,
    /// Why each allocation that the pass `temporaries` has judged is on the heap.
    pub allocations: FxHashMap<Instruction, Stay>,
    /// Why what the function returns is on the heap in a caller.
    pub in_caller: Option<Stay>,
    /// Why it has not judged the others.
    pub unjudged: String,
    /// The allocations that the pass `recycle` is about to change.
    pub recycled: Vec<Call>,
}

/// Why a refop stays, the instruction to blame, and whether it only frees an allocation.
type Explained = FxHashMap<Instruction, (Why, Option<Instruction>, bool)>;

pub fn maker(call: Call) -> Option<Maker> {
    objects::maker(call.callee().as_function()?.name())
}

/// A function's refops and allocations, in layout order.
pub fn sites(function: llvm::Function) -> Vec<(Call, Kind)> {
    let refops = Refops::new(function);
    let kind = |call| match refops.named_by(call) {
        Some(Refop::Incref) => Some(Kind::Incref),
        Some(Refop::Decref) => Some(Kind::Decref),
        None => maker(call).map(|_| Kind::Allocation),
    };
    function.calls().filter_map(|call| Some((call, kind(call)?))).collect()
}

/// Its remarks are in the order of `sites`. `symbol` names a function.
pub fn account(
    reading: &Reading,
    verdicts: Verdicts,
    symbol: impl Fn(llvm::Function) -> String,
) -> Account {
    let (function, sites) = (reading.function, sites(reading.function));
    let (mut refops, otherwise) = match function.is_optnone() {
        true => (Explained::default(), words::optnone()),
        false => match explain_refops(reading, verdicts.flow.as_ref()) {
            Ok(refops) => (refops, words::odd_refop()),
            Err(reason) => (Explained::default(), words::unread(reason)),
        },
    };
    let quotes = quotes(refops.values().filter_map(|found| found.1));

    let lines = lines::all(function);
    let lesser = copies::lesser(reading, &lines);
    let place = |call: Call| lines.get(&*call).map(|it| (**it).clone());
    let (mut numbers, name) = ([0, 0], names::readable(function.name()));
    let remark = |(call, kind): (Call, Kind)| {
        let is_unused = verdicts.allocations.get(&*call) == Some(&Stay::Unused);
        let (why, blame, is_idle) = match maker(call) {
            Some(Maker::Adapter) => (words::from_python(), None, false),
            Some(Maker::Allocator) => (explain_allocation(call, &verdicts), None, is_unused),
            None => refops.remove(&*call).unwrap_or_else(|| (otherwise.clone(), None, false)),
        };
        let pointer = if kind == Kind::Allocation { Some(**call) } else { call.arguments().next() };
        let number = &mut numbers[usize::from(kind == Kind::Allocation)];
        *number += 1;
        Remark {
            kind,
            number: *number,
            pointer: pointer.map_or("nothing".into(), pointer_name),
            place: place(call),
            frequency: frequency(reading, call),
            is_minor: lesser.contains(&call) || is_idle && lines.contains_key(&*call),
            why: if lines.contains_key(&*call) { why } else { words::within(&name, why) },
            blame: blame.map(|blame| quotes[&blame].clone()),
        }
    };
    let remarks = sites.into_iter().map(remark).collect();
    let calls = function.calls().filter_map(|call| {
        let callee = call.direct_callee().filter(|callee| !callee.is_declaration())?;
        let is_runtime = crate::numba::helper(callee.name()).is_some();
        let site = || CallSite {
            callee: symbol(callee),
            place: place(call),
            frequency: reading.frequency(call),
            is_minor: lesser.contains(&call),
        };
        (!is_runtime).then(site)
    });
    Account { symbol: symbol(function), remarks, calls: calls.collect(), gave_up: verdicts.gave_up }
}

/// We tell LLVM that an object seldom exceeds its buffer, but a large one does so every time.
fn frequency(reading: &Reading, call: Call) -> Frequency {
    let (frequencies, cfg) = reading.frequencies();
    let test = call.block().predecessors().next().filter(|_| call.has_attribute(FALLBACK));
    let test = test.filter(|&it| call.block().predecessors().eq([it]));
    frequencies[cfg.ids[&test.unwrap_or(call.block())]]
}

fn explain_allocation(call: Call, verdicts: &Verdicts) -> Why {
    let kind = allocator(call.callee().name(), call.arguments().len());
    let heap = match (verdicts.allocations.get(&*call), verdicts.in_caller) {
        (Some(Stay::Returned), Some(stay)) => Heap::InCaller(stay),
        (Some(&stay), _) => Heap::Judged(stay),
        _ if call.has_attribute(FALLBACK) => Heap::Fallback,
        _ if kind.is_none() || kind == Some(Allocator::Instance) && !makes_bare_instance(call) => {
            Heap::OtherAllocator
        }
        _ => Heap::Unjudged(&verdicts.unjudged),
    };
    let why = words::allocation(heap, kind);
    if verdicts.recycled.contains(&call) { words::recycled(why) } else { why }
}

fn explain_refops(reading: &Reading, flow: Option<&Why>) -> Result<Explained, Reason> {
    let mut found = Explained::default();
    if reading.survey().increfs + reading.survey().decrefs == 0 {
        return Ok(found);
    }
    let (read, refops) = (reading.counts()?, Refops::new(reading.function));
    let (function, graph) = (&read.function, Graph::new(&read.function));
    let (reasons, mut fillers) = (Reasons::new(function, &graph), Fillers::default());
    let inst = |at: usize| read.handles.insts[function.events[at].inst];
    for node in all::<Block>(function.blocks.len()).flat_map(|block| graph.nodes_of(block)) {
        for at in graph.nodes[node].events.clone() {
            let Some((obstacle, blamed)) = reasons.of(node, at) else { continue };
            let blame = blamed.map(inst).map(|blame| fillers.of(blame).unwrap_or(blame));
            let culprit = match blame.map(|blame| blame.opcode()) {
                _ if blamed.is_some_and(|at| function.events[at].is_decref()) => Culprit::Decref,
                Some(Opcode::Load) => Culprit::Load,
                Some(Opcode::Store) => Culprit::Store,
                Some(Opcode::Ret) => Culprit::Return,
                _ => Culprit::Other,
            };
            let it = blame.map(|blame| describe(blame, &refops)).unwrap_or_default();
            let why = words::refop(obstacle, culprit, &it, flow);
            found.insert(inst(at), (why, blame, obstacle == Obstacle::Made));
        }
    }
    Ok(found)
}

/// For each stack slot that only one function fills, a call of that function.
#[derive(Default)]
struct Fillers(Addresses, FxHashMap<Instruction, Option<Instruction>>);

impl Fillers {
    fn of(&mut self, load: Instruction) -> Option<Instruction> {
        let address = load.of_kind(Opcode::Load)?.operand(0);
        let slot = self.0.of(address).base.of_kind(Opcode::Alloca)?;
        *self.1.entry(slot).or_insert_with(|| {
            let calls = slot.users().filter_map(Value::as_plain_call);
            let mut calls = calls
                .filter(|call| !call.direct_callee().is_some_and(llvm::Function::is_intrinsic));
            let first = calls.next()?;
            calls.all(|other| other.callee() == first.callee()).then_some(*first)
        })
    }
}

/// An instruction in words, with its source line.
fn describe(inst: Instruction, refops: &Refops) -> String {
    let what = match (inst.opcode(), inst.as_call()) {
        (_, Some(call)) if call.callee().as_function().is_none() => "an indirect call".into(),
        (_, Some(call)) => match refops.named_by(call).filter(|_| call.argument_count() > 0) {
            Some(Refop::Incref) => format!("the incref of {}", object(call)),
            Some(Refop::Decref) => format!("the decref of {}", object(call)),
            None if maker(call) == Some(Maker::Allocator) => "the allocation".into(),
            None => format!("the call to {}", names::readable(call.callee().name())),
        },
        _ if inst.synchronises() => "another thread, after an atomic operation".into(),
        (Opcode::Store, _) => "a write to memory".into(),
        (Opcode::Load, _) => "a load".into(),
        _ => "an operation on its pointer".into(),
    };
    match lines::own(inst) {
        Some(place) => format!("{what} at {place}"),
        None => what,
    }
}

/// What a refop counts. Where there are lines, the reader knows the source and not the IR.
fn object(refop: Call) -> String {
    let name = pointer_name(refop.operand(0));
    match name.strip_prefix("%arg.").and_then(|it| it.split('.').next()) {
        _ if !refop.function().has_debug_info() => name,
        Some(parameter) => format!("`{parameter}`"),
        None => "an object".into(),
    }
}

fn pointer_name(pointer: Value) -> String {
    match pointer.name() {
        [] if pointer.is_constant() => "a constant".into(),
        [] => "an unnamed value".into(),
        name => format!("%{}", String::from_utf8_lossy(name)),
    }
}

fn quotes(insts: impl Iterator<Item = Instruction>) -> FxHashMap<Instruction, String> {
    let insts = Vec::from_iter(rustc_hash::FxHashSet::from_iter(insts));
    let shorten = |text: String| {
        let text = text.split_once(", !").map_or(&*text, |(before_metadata, _)| before_metadata);
        let cut = text.char_indices().nth(QUOTED);
        cut.map_or(text.to_owned(), |(cut, _)| format!("{}...", &text[..cut]))
    };
    insts.iter().copied().zip(llvm::texts(&insts).into_iter().map(shorten)).collect()
}

//! Builds the model of what a function does to reference counts.
//!
//! `scan` notes what each instruction does to any pointer. Only then can `webs` tell which pointers
//! have a refop, and `events` keeps the notes on those.

mod effects;
mod events;
pub mod exposed;
pub mod lender;
mod loose;
pub mod needed_leaks;
mod scan;
pub mod slots;
pub mod unwinding;
pub mod upstream;
mod webs;

use super::Summary;
use super::analysis::callees::Interface;
use super::model::{Event, Function, Op};
use super::read::slots::Slot;
use crate::llvm::{self, Call, Instruction, Opcode, Value};
use crate::model::{Block, Move, TooLarge, Val};
use crate::numba::calls::has_convention;
use crate::numba::refops::{Refop, Refops};
use crate::read::Known;
use crate::read::addresses::Addresses;
use crate::read::cfg::Cfg;
use crate::read::exits;
use crate::read::pointers::Pointer;
use crate::read::pointers::Pointers;
use rustc_hash::{FxHashMap, FxHashSet};

pub type Summaries = FxHashMap<llvm::Function, Summary>;

/// What the model's ids stand for.
#[derive(Default)]
pub struct Handles {
    pub blocks: Vec<llvm::Block>,
    /// By `Inst`.
    pub insts: Vec<Instruction>,
    /// By `Val`. Empty in upstream mode, which inserts nothing.
    pub values: Vec<Pointer>,
    /// An incref and a decref for new ones to imitate.
    pub samples: Option<[Call; 2]>,
}

/// The pointers whose references are followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Counted {
    WithRefops,
    /// Also what is made and returned without any refop, since that too is held meanwhile.
    AndResults,
    /// Also all that is known to come with a reference, whatever becomes of it.
    AndNewObjects,
}

pub struct Counts {
    pub function: Function,
    pub handles: Handles,
    pub interface: Interface,
    pub pointers: Pointers,
    provenance: Provenance,
}

/// What only the cleanup of error paths needs to know.
#[derive(Default)]
struct Provenance {
    reachable: Vec<bool>,
    /// The values that are read from a call's result.
    results: Vec<(Call, Val)>,
}

enum Note {
    /// A refop, a give, a return, a release or a barrier.
    Event(Op),
    /// The pointer is kept elsewhere, with a reference that is not ours.
    Shared(Val),
    /// The instruction defines pointers.
    Definition,
    /// One pointer that a select defines, and its two operands.
    Select(Val, [Val; 2]),
    LifetimeEnd,
    HeapUse,
}

struct Reader<'a> {
    function: llvm::Function,
    summaries: &'a Summaries,
    counted: Counted,
    refops: Refops,
    cfg: Cfg,
    reachable: Vec<bool>,
    /// The blocks that a failing edge leads to.
    after_failure: Vec<bool>,
    /// `%retptr`, if the function has Numba's calling convention.
    retptr: Option<Value>,
    pointers: Pointers,
    addresses: Addresses,
    slots: FxHashMap<Value, Slot>,
    notes: Vec<(Block, Instruction, Note)>,
    phis: Vec<((Block, Block), Move)>,
    results: Vec<(i64, Val)>,
    /// A pointer is stored or copied to the heap, so a later incref of a load may be for that.
    fills_heap: bool,
    /// The stack slots that a pointer is stored in.
    filled_slots: FxHashSet<Value>,
    /// The addresses from which an integer is loaded and stored again.
    copied_words: FxHashSet<(Value, i64)>,
    /// The values that are stored in `filled_slots`.
    spilt: Vec<Val>,
    /// The roots of the addresses from which memory is copied in bulk.
    copied_roots: FxHashSet<Value>,
    /// Each value that is stored in the heap, with the base and offset of its address.
    stored: Vec<(Val, (Value, i64))>,
    new_objects: Vec<Val>,
    provenance: Provenance,
}

pub fn read(
    function: llvm::Function,
    Known { summaries, .. }: &Known,
    counted: Counted,
) -> Result<Counts, TooLarge> {
    let cfg = Cfg::new(function);
    let mut reachable = vec![false; cfg.blocks.len()];
    let postorder = cfg.successors.postorder([Block(0)], &mut reachable);
    let retptr = function.parameters().next().filter(|_| has_convention(function));
    let failing = exits::failing_edges(&cfg, &postorder, retptr.is_some());
    let mut after_failure = vec![false; cfg.blocks.len()];
    cfg.successors.postorder(failing.iter().map(|edge| edge.1), &mut after_failure);
    let plain_branches = postorder.iter().all(|&block| {
        let last = cfg.blocks[block].terminator().opcode();
        matches!(last, Opcode::Br | Opcode::Switch | Opcode::Ret | Opcode::Unreachable)
    });

    let mut reader = Reader {
        function,
        summaries,
        counted,
        refops: Refops::new(function),
        cfg,
        reachable,
        after_failure,
        retptr,
        pointers: Pointers::new(function),
        addresses: Addresses::default(),
        slots: FxHashMap::default(),
        notes: Vec::new(),
        phis: Vec::new(),
        results: Vec::new(),
        fills_heap: false,
        filled_slots: FxHashSet::default(),
        copied_words: FxHashSet::default(),
        spilt: Vec::new(),
        stored: Vec::new(),
        copied_roots: FxHashSet::default(),
        new_objects: Vec::new(),
        provenance: Provenance::default(),
    };
    reader.scan()?;
    let mut interface = reader.interface()?;
    let values = reader.webs();
    let events::Events { events, blocks, selects, insts } = reader.events(&values)?;

    let Reader { cfg, mut phis, pointers, new_objects, reachable, provenance, .. } = reader;
    interface.new_objects = new_objects;
    phis.retain(|(_, each)| values.web(each.to).counted);
    phis.sort_unstable_by_key(|&(edge, each)| (edge, each.to));
    phis.dedup_by_key(|&mut (edge, each)| (edge, each.to));
    let samples = samples(&events, &insts);
    let function = Function {
        values,
        phis,
        selects,
        failing,
        numba: retptr.is_some(),
        can_insert: plain_branches && samples.is_some(),
        ..Function::new(events, blocks, cfg.successors)
    };
    let handles = Handles { blocks: cfg.blocks, insts, values: pointers.all.clone(), samples };
    Ok(Counts {
        function,
        handles,
        interface,
        pointers,
        provenance: Provenance { reachable, ..provenance },
    })
}

impl Refop {
    fn on(self, value: Val) -> Op {
        match self {
            Refop::Incref => Op::Incref(value),
            Refop::Decref => Op::Decref(value),
        }
    }
}

impl Reader<'_> {
    fn slot(&mut self, base: Value) -> &Slot {
        self.slots.entry(base).or_insert_with(|| Slot::new(base))
    }

    fn interface(&mut self) -> Result<Interface, TooLarge> {
        let parameters = self.function.parameters().map(|each| {
            Ok(self.pointers.inside(each)?.into_iter().map(|(_, value)| value).collect())
        });
        let parameters = parameters.collect::<Result<_, _>>()?;
        let mut results = std::mem::take(&mut self.results);
        let result = self.retptr.map(|retptr| self.slot(retptr));
        let in_view = result.filter(|slot| !slot.written_blindly && !slot.captured);
        results.retain(|(offset, _)| in_view.is_some_and(|slot| !slot.integers.contains(offset)));
        Ok(Interface { parameters, results, new_objects: Vec::new() })
    }
}

/// An incref and a decref for new ones to imitate, if they serve for every value anywhere.
fn samples(events: &[Event], insts: &[Instruction]) -> Option<[Call; 2]> {
    let of_kind = |kind: fn(&Event) -> bool| {
        events
            .iter()
            .filter(move |event| kind(event))
            .filter_map(|event| insts[event.inst].as_call())
    };
    let samples = [of_kind(Event::is_incref).next()?, of_kind(Event::is_decref).next()?];
    let is_alike = |call: Call| {
        call.operand(0).type_of() == samples[0].operand(0).type_of()
            && call.operands().skip(1).all(Value::is_constant)
    };
    of_kind(|event| event.is_incref() || event.is_decref()).all(is_alike).then_some(samples)
}

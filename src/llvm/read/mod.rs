//! Builds the full model of a function.
//!
//! `scan` notes what each instruction does to any pointer. Only then are the webs known, and
//! `finish` keeps the notes on those that have a refop.

mod calls;
mod exits;
mod finish;
mod pointers;
mod slots;

use super::Handles;
use super::ir::{Module, Opcode, Shape, Traits, Value};
use super::skeleton::{Cfg, Names, Refop, is_ordinary};
use crate::analysis::callees::{Claim, Interface};
use crate::model::{Block, Function, Move, NULL, Op, Val, all};
use crate::numba;
use calls::Effect;
pub use calls::{Summaries, has_numba_convention};
use pointers::{Pointers, is_copy};
use rustc_hash::{FxHashMap, FxHashSet};
use slots::{Slot, base_of};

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
    function: Value,
    module: Module,
    summaries: &'a Summaries,
    names: Names,
    cfg: Cfg,
    reachable: Vec<bool>,
    /// `%retptr`, if the function has Numba's calling convention.
    retptr: Option<Value>,
    pointers: Pointers,
    slots: FxHashMap<Value, Slot>,
    notes: Vec<(Block, Value, Note)>,
    phis: Vec<((Block, Block), Move)>,
    results: Vec<(i64, Val)>,
    /// A pointer is stored or copied to the heap, so a later incref of a load may be for that.
    fills_heap: bool,
    /// The stack slots that a pointer is stored in.
    filled_slots: FxHashSet<Value>,
    /// The addresses from which an integer is loaded and stored again.
    copied_words: FxHashSet<(Value, i64)>,
    /// Every edge can be split.
    plain_branches: bool,
    /// A web that is returned is counted, even without a refop.
    counts_results: bool,
}

pub struct Read {
    pub function: Function,
    pub handles: Handles,
    pub interface: Interface,
    pointers: Pointers,
}

impl Read {
    /// The model's name for a pointer, if it has one.
    pub fn value_of(&self, pointer: Value) -> Option<Val> {
        self.pointers.find(pointer)
    }
}

/// `None` if the function holds something too large to follow.
pub fn read(function: Value, summaries: &Summaries) -> Option<Read> {
    read_counting(function, summaries, false)
}

/// Also counts what is made and returned without any refop, since that too is held meanwhile.
pub fn read_as_lender(function: Value, summaries: &Summaries) -> Option<Read> {
    read_counting(function, summaries, true)
}

fn read_counting(function: Value, summaries: &Summaries, counts_results: bool) -> Option<Read> {
    let cfg = Cfg::new(function, function.blocks().collect());
    let mut reachable = vec![false; cfg.blocks.len()];
    let postorder = cfg.successors.postorder([Block(0)], &mut reachable);
    let retptr = function.parameters().next().filter(|_| has_numba_convention(function));
    let failing = exits::failing_edges(&cfg, &postorder, retptr.is_some());
    let mut after_failure = vec![false; cfg.blocks.len()];
    cfg.successors.postorder(failing.iter().map(|edge| edge.1), &mut after_failure);

    let mut reader = Reader {
        function,
        module: function.module(),
        summaries,
        names: Names::new(function),
        cfg,
        reachable,
        retptr,
        pointers: Pointers::new(function),
        slots: FxHashMap::default(),
        notes: Vec::new(),
        phis: Vec::new(),
        results: Vec::new(),
        fills_heap: false,
        filled_slots: FxHashSet::default(),
        copied_words: FxHashSet::default(),
        plain_branches: true,
        counts_results,
    };
    for block in all::<Block>(reader.cfg.blocks.len()) {
        // Dead code never runs, and may be its own operand.
        if !reader.reachable[block] {
            continue;
        }
        for inst in reader.cfg.blocks[block].instructions() {
            if after_failure[block] && reader.uses_heap(inst) {
                reader.notes.push((block, inst, Note::HeapUse));
            }
            reader.scan(block, inst)?;
        }
        let last = reader.cfg.blocks[block].terminator().opcode();
        reader.plain_branches &=
            matches!(last, Opcode::Br | Opcode::Switch | Opcode::Ret | Opcode::Unreachable);
    }
    reader.finish(failing, &after_failure)
}

impl Reader<'_> {
    fn scan(&mut self, block: Block, inst: Value) -> Option<()> {
        let opcode = inst.opcode();
        match opcode {
            Opcode::InsertValue
            | Opcode::ExtractValue
            | Opcode::ICmp
            | Opcode::Br
            | Opcode::Switch => return Some(()),
            Opcode::Add | Opcode::And | Opcode::Or | Opcode::Xor => return Some(()),
            Opcode::Phi => return self.scan_phi(block, inst),
            Opcode::Select => {
                for (offset, value) in self.pointers.inside(inst)? {
                    let arms = [
                        self.pointers.id((inst.operand(1), offset))?,
                        self.pointers.id((inst.operand(2), offset))?,
                    ];
                    self.notes.push((block, inst, Note::Select(value, arms)));
                }
                return Some(());
            }
            _ if is_copy(inst) => return Some(()),
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => self.scan_call(block, inst)?,
            Opcode::Store => self.scan_store(block, inst)?,
            Opcode::Load | Opcode::Gep | Opcode::Alloca => {}
            // Whatever else is done to a pointer may take it anywhere.
            _ => inst
                .operands()
                .try_for_each(|operand| self.give(block, inst, operand, Claim::Takes))?,
        }
        if matches!(
            opcode,
            Opcode::Load | Opcode::Store | Opcode::Fence | Opcode::AtomicRmw | Opcode::CmpXchg
        ) && inst.synchronises()
        {
            self.notes.push((block, inst, Note::Event(Op::Release)));
        }
        if matches!(inst.type_of().shape(), Shape::Pointer | Shape::Struct | Shape::Array(..)) {
            self.notes.push((block, inst, Note::Definition));
        }
        Some(())
    }

    fn scan_phi(&mut self, block: Block, phi: Value) -> Option<()> {
        for (offset, to) in self.pointers.inside(phi)? {
            for (source, operand) in phi.incoming() {
                let source = self.cfg.ids[&source];
                if self.reachable[source] {
                    self.phis.push((
                        (source, block),
                        Move { to, from: self.pointers.id((operand, offset))? },
                    ));
                }
            }
        }
        Some(())
    }

    fn refop(&self, call: Value) -> Option<Refop> {
        let ordinary =
            || call.opcode() == Opcode::Call && call.callee().is_function() && is_ordinary(call);
        self.names
            .refop(call.callee())
            .filter(|_| ordinary() && call.operand(0).type_of().is_pointer())
    }

    fn scan_call(&mut self, block: Block, call: Value) -> Option<()> {
        if let Some(refop) = self.refop(call) {
            let value = self.pointers.id((call.operand(0), 0))?;
            self.notes.push((block, call, Note::Event(refop.on(value))));
            return Some(());
        }
        let traits = call.traits();
        let name = call.callee();
        if traits.any(Traits::LIFETIME) || name.name().starts_with(b"llvm.stackrestore") {
            self.notes.push((block, call, Note::LifetimeEnd));
            return Some(());
        }
        self.fills_heap |= [&b"llvm.memcpy"[..], b"llvm.memmove", b"memcpy", b"memmove"]
            .iter()
            .any(|copier| name.name().starts_with(copier));
        let effect = Effect::of(call, self.summaries, self.retptr.is_some());
        for argument in 0..call.argument_count() {
            self.give(block, call, call.operand(argument), effect.claim(argument as usize))?;
        }
        if effect.releases {
            self.notes.push((block, call, Note::Event(Op::Release)));
        }
        if traits.any(Traits::NO_RETURN) {
            self.notes.push((block, call, Note::Event(Op::Barrier)));
        }
        Some(())
    }

    fn give(&mut self, block: Block, inst: Value, operand: Value, claim: Claim) -> Option<()> {
        if claim != Claim::Borrows {
            for (_, value) in self.pointers.inside(operand)? {
                let note = if claim == Claim::Takes {
                    Note::Event(Op::Give(value))
                } else {
                    Note::Shared(value)
                };
                self.notes.push((block, inst, note));
            }
        }
        Some(())
    }

    fn scan_store(&mut self, block: Block, store: Value) -> Option<()> {
        self.fills_heap |= matches!(store.operand(0).type_of().shape(), Shape::Vector(element) if element.is_pointer());
        let stored = store.operand(0);
        // LLVM copies a lone pointer as an integer.
        if stored.opcode() == Opcode::Load && matches!(stored.type_of().shape(), Shape::Integer(_))
        {
            self.copied_words.insert(self.module.strip_offset(stored.operand(0)));
        }
        for (inner, value) in self.pointers.inside(stored)? {
            let (base, offset) = self.module.strip_offset(store.operand(1));
            let (offset, is_result) =
                (offset.wrapping_add(inner as i64), Some(base) == self.retptr);
            let unread = (is_result || base.opcode() == Opcode::Alloca)
                && !self.slot(base).is_read_at(offset);
            if is_result {
                self.results.push((offset, value));
            }
            if unread && self.slot(base).shown {
                self.notes.push((block, store, Note::Shared(value)));
            }
            match (unread, is_result) {
                (true, true) => self.notes.push((block, store, Note::Event(Op::Return(value)))),
                (true, false) => {}
                (false, _) => {
                    let local = base_of(base);
                    if value != NULL && self.is_heap(local) {
                        self.fills_heap = true;
                    } else if value != NULL {
                        self.filled_slots.insert(local);
                    }
                    self.notes.push((block, store, Note::Event(Op::Give(value))));
                }
            }
        }
        Some(())
    }

    fn slot(&mut self, base: Value) -> &Slot {
        self.slots.entry(base).or_insert_with(|| Slot::new(self.module, base))
    }

    fn is_heap(&self, base: Value) -> bool {
        !(base.opcode() == Opcode::Alloca
            || Some(base) == self.retptr
            || base.is_argument() && numba::is_named(base.name(), numba::EXCINFO))
    }

    /// Whether an instruction may touch a counted object, other than to release it.
    fn uses_heap(&self, inst: Value) -> bool {
        let outside = |pointer| self.is_heap(base_of(pointer)) && !base_of(pointer).is_constant();
        match inst.opcode() {
            Opcode::Load => outside(inst.operand(0)),
            Opcode::Store => outside(inst.operand(1)),
            Opcode::Call if self.refop(inst) == Some(Refop::Decref) => false,
            Opcode::Call => !inst.traits().any(Traits::LIFETIME | Traits::NO_MEMORY),
            Opcode::Invoke | Opcode::CallBr | Opcode::AtomicRmw | Opcode::CmpXchg => true,
            _ => false,
        }
    }
}

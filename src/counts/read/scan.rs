//! Notes what each instruction does to any pointer.

use super::effects::Effect;
use super::{Counted, Note, Reader};
use crate::counts::analysis::callees::Claim;
use crate::counts::model::Op;
use crate::llvm::{self, Call, Instruction, Opcode, Phi, Shape, Traits, Value};
use crate::model::{Block, Move, NULL, TooLarge, all};
use crate::numba::calls::is_conventional;
use crate::numba::convention;
use crate::numba::marks::{REFERENCE, STAMP};
use crate::numba::refops::Refop;
use crate::read::pointers::is_copy;

const COPIERS: [&[u8]; 4] = [b"llvm.memcpy", b"llvm.memmove", b"memcpy", b"memmove"];

type Scanned = Result<(), TooLarge>;

impl Reader<'_> {
    pub(super) fn scan(&mut self) -> Scanned {
        for block in all::<Block>(self.cfg.blocks.len()) {
            // Dead code never runs, and may be its own operand.
            if !self.reachable[block] {
                continue;
            }
            for inst in self.cfg.blocks[block].instructions() {
                if self.after_failure[block] && self.uses_heap(inst) {
                    self.notes.push((block, inst, Note::HeapUse));
                }
                self.scan_instruction(block, inst)?;
            }
        }
        Ok(())
    }

    fn scan_instruction(&mut self, block: Block, inst: Instruction) -> Scanned {
        use Opcode::*;
        let opcode = inst.opcode();
        match opcode {
            InsertValue | ExtractValue | ICmp | Br | Switch | Add | And | Or | Xor => return Ok(()),
            Phi => return inst.as_phi().map_or(Ok(()), |phi| self.scan_phi(block, phi)),
            Select => return self.scan_select(block, inst),
            _ if is_copy(inst) => return Ok(()),
            Call | Invoke | CallBr => {
                inst.as_call().map_or(Ok(()), |it| self.scan_call(block, it))?
            }
            Store => self.scan_store(block, inst)?,
            Load if self.is_unread_result(*inst) => _ = self.pointers.id((*inst, 0))?,
            Load | Gep | Alloca => {}
            // Whatever else is done to a pointer may take it anywhere.
            _ => inst.operands().try_for_each(|each| self.give(block, inst, each, Claim::Takes))?,
        }
        if matches!(opcode, Load | Store | Fence | AtomicRmw | CmpXchg) && inst.synchronises() {
            self.notes.push((block, inst, Note::Event(Op::Release)));
        }
        if matches!(inst.type_of().shape(), Shape::Pointer | Shape::Struct(_) | Shape::Array(..)) {
            self.notes.push((block, inst, Note::Definition));
        }
        Ok(())
    }

    fn scan_phi(&mut self, block: Block, phi: Phi) -> Scanned {
        for (offset, to) in self.pointers.inside(**phi)? {
            for (source, operand) in phi.incoming() {
                let source = self.cfg.ids[&source];
                if self.reachable[source] {
                    let from = self.pointers.id((operand, offset))?;
                    self.phis.push(((source, block), Move { to, from }));
                }
            }
        }
        Ok(())
    }

    fn scan_select(&mut self, block: Block, select: Instruction) -> Scanned {
        for (offset, value) in self.pointers.inside(*select)? {
            let mut arm = |index| self.pointers.id((select.operand(index), offset));
            let arms = [arm(1)?, arm(2)?];
            self.notes.push((block, select, Note::Select(value, arms)));
        }
        Ok(())
    }

    fn scan_call(&mut self, block: Block, call: Call) -> Scanned {
        if let Some(refop) = self.refops.of(call) {
            let value = self.pointers.id((call.operand(0), 0))?;
            self.notes.push((block, *call, Note::Event(refop.on(value))));
            return Ok(());
        }
        let (traits, callee) = (call.traits(), call.callee());
        if traits.any(Traits::LIFETIME) || callee.name().starts_with(b"llvm.stackrestore") {
            self.notes.push((block, *call, Note::LifetimeEnd));
            return Ok(());
        }
        if COPIERS.iter().any(|copier| callee.name().starts_with(copier)) {
            self.fills_heap = true;
            self.copied_roots.extend(call.arguments().nth(1).map(|it| self.addresses.root(it)));
        }
        let effect = Effect::of(call, self.summaries);
        // By Numba's convention a callee only borrows. A cleanup has a second witness if it does not.
        // Our own edits may hide that from the summary of a callee that Numba made.
        let is_trusted =
            |it: llvm::Function| it.attribute(STAMP).is_some() || !self.summaries.contains_key(&it);
        let borrows = self.counted == Counted::AndNewObjects
            && is_conventional(call)
            && call.direct_callee().is_none_or(is_trusted);
        for (at, argument) in call.arguments().enumerate() {
            let claim =
                if borrows { effect.claim(at).min(Claim::Shares) } else { effect.claim(at) };
            self.give(block, *call, argument, claim)?;
        }
        if effect.releases {
            self.notes.push((block, *call, Note::Event(Op::Release)));
        }
        if traits.any(Traits::NO_RETURN) {
            self.notes.push((block, *call, Note::Event(Op::Barrier)));
        }
        Ok(())
    }

    fn give(&mut self, block: Block, inst: Instruction, operand: Value, claim: Claim) -> Scanned {
        let note = match claim {
            Claim::Borrows => return Ok(()),
            Claim::Shares => Note::Shared,
            Claim::Takes => |value| Note::Event(Op::Give(value)),
        };
        let pointers = self.pointers.inside(operand)?;
        self.notes.extend(pointers.into_iter().map(|(_, value)| (block, inst, note(value))));
        Ok(())
    }

    fn scan_store(&mut self, block: Block, store: Instruction) -> Scanned {
        let stored = store.operand(0);
        match (stored.type_of().shape(), stored.of_kind(Opcode::Load)) {
            (Shape::Vector(element), load) => {
                self.fills_heap |= element.is_pointer();
                self.copied_roots.extend(load.map(|load| self.addresses.root(load.operand(0))));
            }
            // LLVM copies a lone pointer as an integer.
            (Shape::Integer(_), Some(load)) => {
                let source = self.addresses.of(load.operand(0));
                self.copied_words.insert((source.base, source.offset));
            }
            _ => {}
        }
        for (inner, value) in self.pointers.inside(stored)? {
            let address = self.addresses.of(store.operand(1));
            let (base, offset) = (address.base, address.offset.wrapping_add(inner as i64));
            let is_result = Some(base) == self.retptr;
            let unread = (is_result || base.opcode() == Opcode::Alloca)
                && !self.slot(base).is_read_at(offset);
            if is_result {
                self.results.push((offset, value));
            }
            if unread && self.slot(base).shown {
                self.notes.push((block, store, Note::Shared(value)));
            }
            match (unread, is_result) {
                // A generator's `next` only lends its result, so no reference is due to it.
                (true, true) if self.lends_result() => {
                    self.notes.push((block, store, Note::Event(Op::Give(value))))
                }
                (true, true) => self.notes.push((block, store, Note::Event(Op::Return(value)))),
                (true, false) => {}
                (false, _) => {
                    if value != NULL && self.is_heap(address.root) {
                        self.fills_heap = true;
                        self.stored.push((value, (base, offset)));
                    } else if value != NULL {
                        self.filled_slots.insert(address.root);
                        self.spilt.extend((!is_result).then_some(value));
                    }
                    self.notes.push((block, store, Note::Event(Op::Give(value))));
                }
            }
        }
        Ok(())
    }

    /// See `results`.
    pub(super) fn is_unread_result(&self, value: Value) -> bool {
        let kind = || self.function.module().metadata_kind(REFERENCE);
        self.counted == Counted::AndNewObjects
            && value.users().next().is_none()
            && value.of_kind(Opcode::Load).is_some_and(|load| load.has_metadata(kind()))
    }

    fn lends_result(&self) -> bool {
        convention::lends_result(self.function.name(), self.function.parameters().len())
    }

    fn is_heap(&self, root: Value) -> bool {
        !(root.opcode() == Opcode::Alloca
            || Some(root) == self.retptr
            || root.is_argument() && convention::is_named(root.name(), convention::EXCINFO))
    }

    /// Whether an instruction may touch a counted object, other than to release it.
    fn uses_heap(&self, inst: Instruction) -> bool {
        let outside = |pointer| {
            let root = self.addresses.root(pointer);
            self.is_heap(root) && !root.is_constant()
        };
        match (inst.opcode(), inst.as_plain_call()) {
            (Opcode::Load, _) => outside(inst.operand(0)),
            (Opcode::Store, _) => outside(inst.operand(1)),
            (_, Some(call)) => {
                self.refops.of(call) != Some(Refop::Decref)
                    && !call.traits().any(Traits::LIFETIME | Traits::NO_MEMORY)
            }
            (Opcode::Invoke | Opcode::CallBr | Opcode::AtomicRmw | Opcode::CmpXchg, _) => true,
            _ => false,
        }
    }
}

//! Reads the order of refops and uses of memory in each block that has a decref.

use super::{StaleUse, Step};
use crate::llvm::{self, Call, Instruction, Opcode, Traits, Value};
use crate::model::{Id, NULL, Val};
use crate::numba::calls::is_memset;
use crate::numba::marks::BLOCK_END;
use crate::numba::refops::{Refop, Refops};
use crate::numba::{convention, layout};
use crate::read::addresses::Addresses;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many values we pass in search of an address's array, for each instruction.
const SEARCH: usize = 32;

/// How many instructions of later blocks we search for a read of a released array.
const BEYOND: usize = 512;

#[derive(Default)]
pub struct Timelines {
    pub steps: Vec<Vec<Step>>,
    /// The instruction of each step. For a run of uses, it is the last.
    pub insts: Vec<Vec<Instruction>>,
}

/// An array, by its `MemInfo`, or by the address from which that is loaded.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Array {
    Counted(Value),
    StoredAt(Value, i64),
}

/// The arrays that some instructions may point into.
#[derive(Default)]
struct Touched {
    arrays: FxHashSet<Array>,
    traced: FxHashSet<Value>,
}

struct Reader {
    refops: Refops,
    addresses: Addresses,
    values: FxHashMap<Value, Val>,
    /// The operands of the function's refops.
    meminfos: FxHashSet<Value>,
    /// A counted object lies on the stack.
    on_stack: bool,
}

/// `blocks` are reachable, and each has a decref.
pub fn read(function: llvm::Function, blocks: impl Iterator<Item = llvm::Block>) -> Timelines {
    let (addresses, values) = Default::default();
    let refops = Refops::new(function);
    let counting = function.calls().filter(|&call| refops.of(call).is_some());
    let meminfos = counting.map(|refop| refop.operand(0)).collect();
    let mut reader = Reader { refops, addresses, values, meminfos, on_stack: false };
    let mut found = Timelines::default();
    for block in blocks {
        let end = block.end();
        let mut rest = block.instructions().take_while(|&inst| inst != end).peekable();
        reader.on_stack = false;
        while rest.peek().is_some() {
            let (steps, insts) = reader.timeline(&mut rest, block);
            found.steps.push(steps);
            found.insts.push(insts);
        }
    }
    found
}

impl Reader {
    /// Reads on to the end of the block, or to where it ends on stock.
    fn timeline(
        &mut self,
        rest: impl Iterator<Item = Instruction>,
        block: llvm::Block,
    ) -> (Vec<Step>, Vec<Instruction>) {
        let (mut steps, mut insts, mut last) = (Vec::new(), Vec::new(), block.terminator());
        for inst in rest {
            if inst.as_plain_call().is_some_and(|call| call.callee().name() == BLOCK_END) {
                last = inst;
                break;
            }
            let Some(step) = self.step(inst) else { continue };
            if step == Step::Use && steps.last() == Some(&Step::Use) {
                insts.pop();
            } else {
                steps.push(step);
            }
            insts.push(inst);
        }
        self.find_stale_uses(last, &mut steps, &insts);
        (steps, insts)
    }

    fn step(&mut self, inst: Instruction) -> Option<Step> {
        let address = match inst.opcode() {
            Opcode::Call => return self.call_step(inst.as_call()?),
            Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg => inst.operand(0),
            Opcode::Store => inst.operand(1),
            Opcode::Fence => return Some(Step::Call),
            _ => return None,
        };
        // A read of a count, as by `get_refcount`, must see the decrefs that it sees on stock.
        let reads_count = inst.type_of().is_integer(64) && self.meminfos.contains(&address);
        match inst.synchronises() || reads_count {
            true => Some(Step::Call),
            false => self.may_be_in_object(address).then_some(Step::Use),
        }
    }

    fn call_step(&mut self, call: Call) -> Option<Step> {
        if let Some(refop) = self.refops.of(call) {
            let pointer = call.operand(0);
            let is_slot = |each| self.addresses.root(each).opcode() == Opcode::Alloca;
            self.on_stack |= refop == Refop::Decref && choices(pointer).into_iter().any(is_slot);
            let next = Val::new(self.values.len() + 1);
            let value = match pointer.is_null_pointer() {
                true => NULL,
                false => *self.values.entry(pointer).or_insert(next),
            };
            return match refop {
                Refop::Incref => Some(Step::Incref(value)),
                Refop::Decref => {
                    (value != NULL).then_some(Step::Decref { value, stale: StaleUse::None })
                }
            };
        }
        let (traits, callee) = (call.traits(), call.callee());
        if traits.any(Traits::LIFETIME) || callee.name().starts_with(b"llvm.stackrestore") {
            self.on_stack.then_some(Step::Barrier)
        } else if traits.any(Traits::NO_RETURN) && call.argument_count() == 0 {
            Some(Step::Barrier)
        } else if traits.any(Traits::NO_MEMORY)
            || is_memset(call) && !self.may_be_in_object(call.operand(0))
        {
            None
        } else if traits.any(Traits::ONLY_READS)
            || callee.as_function().is_some_and(llvm::Function::is_intrinsic)
        {
            Some(Step::Use)
        } else {
            Some(Step::Call)
        }
    }

    fn may_be_in_object(&self, address: Value) -> bool {
        let root = self.addresses.root(address);
        let is_named = |name| root.is_argument() && convention::is_named(root.name(), name);
        root.opcode() != Opcode::Alloca
            && !is_named(convention::RETPTR)
            && !is_named(convention::EXCINFO)
    }

    /// It matters only in a block without an incref.
    fn find_stale_uses(&self, last: Instruction, steps: &mut [Step], insts: &[Instruction]) {
        let is_decref = |step: &Step| matches!(step, Step::Decref { .. });
        let Some(first) = steps.iter().position(is_decref) else { return };
        if steps[first..].iter().all(is_decref)
            || steps.iter().any(|it| matches!(it, Step::Incref(_)))
        {
            return;
        }
        let (mut read, mut written) = (Touched::default(), Touched::default());
        let mut at = steps.len();
        for inst in std::iter::successors(Some(last), |inst| inst.previous()) {
            at -= usize::from(insts[at - 1] == inst);
            match (steps.get_mut(at), inst.opcode()) {
                (Some(Step::Decref { stale, .. }), _) if insts[at] == inst => {
                    let meminfo = inst.operand(0);
                    *stale = match [&read, &written].map(|touched| self.is_among(meminfo, touched))
                    {
                        [_, true] if self.is_read_after(last, meminfo) => StaleUse::Beyond,
                        [false, false] => StaleUse::None,
                        _ => StaleUse::InBlock,
                    }
                }
                (_, Opcode::Load) => self.trace(inst, &mut read),
                (_, Opcode::Store | Opcode::Call) => self.trace(inst, &mut written),
                _ => {}
            }
            if at == first {
                break;
            }
        }
    }

    /// Whether the code soon after `last` loads from the array, before it is made anew.
    fn is_read_after(&self, last: Instruction, meminfo: Value) -> bool {
        let home = meminfo.as_instruction().map(Instruction::block);
        let (mut blocks, mut read, mut left) = (vec![last.block()], Touched::default(), BEYOND);
        let rest = std::iter::successors(last.next(), |inst| inst.next()).take(BEYOND);
        rest.filter(|it| it.opcode() == Opcode::Load).for_each(|it| self.trace(it, &mut read));
        for at in 0..SEARCH {
            let Some(&from) = blocks.get(at) else { break };
            for next in from.successors().take(SEARCH).filter(|&next| Some(next) != home) {
                if !blocks.contains(&next) {
                    blocks.push(next);
                    let insts = next.instructions().take(left).inspect(|_| left -= 1);
                    insts
                        .filter(|it| it.opcode() == Opcode::Load)
                        .for_each(|it| self.trace(it, &mut read));
                }
            }
        }
        self.is_among(meminfo, &read)
    }

    fn is_among(&self, meminfo: Value, touched: &Touched) -> bool {
        !touched.arrays.is_empty()
            && self.names(meminfo).any(|array| touched.arrays.contains(&array))
    }

    /// The arrays that a `MemInfo` may belong to.
    fn names(&self, meminfo: Value) -> impl Iterator<Item = Array> {
        choices(meminfo).into_iter().flat_map(|value| {
            let source = value.of_kind(Opcode::Load).map(|load| self.addresses.of(load.operand(0)));
            let stored = source.map(|source| Array::StoredAt(source.base, source.offset));
            [Array::Counted(value)].into_iter().chain(stored)
        })
    }

    /// Adds the arrays into which the operands of `user` may point, as pointers or as integers.
    fn trace(&self, user: Instruction, Touched { arrays: read, traced: seen }: &mut Touched) {
        let mut values: Vec<Value> = user.operands().collect();
        use Opcode::*;
        for _ in 0..SEARCH + values.len() {
            let Some(value) = values.pop() else { return };
            let Some(inst) = value.as_instruction().filter(|_| seen.insert(value)) else {
                continue;
            };
            match (inst.opcode(), inst.as_plain_call()) {
                (Gep | PtrToInt | IntToPtr | Freeze, _) => values.push(inst.operand(0)),
                (Phi | Select | Add | Sub | And | Or, _) => {
                    values.extend(inst.operands().take(SEARCH))
                }
                (Load, _) => {
                    let source = self.addresses.of(inst.operand(0));
                    let start = source.offset.wrapping_sub(layout::ARRAY_DATA);
                    read.insert(Array::StoredAt(source.base, start));
                    read.extend(
                        (source.offset == layout::MEMINFO_DATA)
                            .then_some(Array::Counted(source.base)),
                    );
                }
                (_, Some(call)) if layout::is_data_getter(call.callee().name()) => {
                    read.extend(call.arguments().map(Array::Counted))
                }
                _ => {}
            }
        }
    }
}

/// A value, and the nearest of those that it may be through phis and selects.
fn choices(value: Value) -> Vec<Value> {
    let (mut values, mut at) = (vec![value], 0);
    while at < values.len() && values.len() < SEARCH {
        let merge = values[at].as_instruction();
        let merge = merge.filter(|it| matches!(it.opcode(), Opcode::Phi | Opcode::Select));
        values.extend(merge.into_iter().flat_map(|it| it.operands().take(SEARCH)));
        at += 1;
    }
    values
}

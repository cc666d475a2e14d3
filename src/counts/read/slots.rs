//! How a stack slot, or the function's result, is used.

use crate::llvm::{Call, Instruction, Opcode, Shape, Traits, Value};
use crate::model::{Block, Lists};
use crate::numba::Helper;
use crate::numba::calls::is_memset;
use crate::numba::calls::{helper_of, returns_reference};
use crate::read::addresses::Addresses;
use crate::read::cfg::Cfg;

/// How many instructions may lie between a call and the load of its result.
const RESULT_DISTANCE: usize = 512;
/// A load of more bytes than this is taken to read all of its slot.
const WIDEST_READ: u64 = 64;

#[derive(Default)]
pub struct Slot {
    /// Its address goes where we cannot follow, so anything may read or write it.
    pub captured: bool,
    /// A container may copy from it, with a reference of its own.
    pub shown: bool,
    /// A callee stores its result in it.
    passed: bool,
    /// How many loads may read a pointer at any offset.
    wide_reads: usize,
    /// The offsets of the other loads.
    reads: Vec<i64>,
    /// The offsets at which an integer, which may be an address, is stored.
    pub integers: Vec<i64>,
    /// Something other than a plain store at a known offset may put a pointer in it.
    pub written_blindly: bool,
}

impl Slot {
    pub fn new(base: Value) -> Slot {
        let mut slot = Slot::default();
        // Each address in the slot, with its offset if that is a constant.
        let mut addresses = vec![(base, Some(0i64))];
        while let Some((address, offset)) = addresses.pop() {
            for user in address.users().filter_map(Value::as_instruction) {
                match (user.opcode(), user.as_plain_call()) {
                    (Opcode::Gep, _) if user.type_of().is_pointer() => {
                        let steps = offset.zip(user.constant_step());
                        addresses.push((*user, steps.map(|(at, step)| at.wrapping_add(step))))
                    }
                    (Opcode::Load, _) => slot.note_load(user, offset),
                    (Opcode::Store, _) if user.operand(0) != address => {
                        slot.note_store(user.operand(0), offset)
                    }
                    (Opcode::ICmp, _) => {}
                    (_, Some(call)) => slot.note_call(call, address),
                    _ => slot.captured = true,
                }
            }
        }
        slot.reads.sort_unstable();
        slot
    }

    fn note_load(&mut self, load: Instruction, offset: Option<i64>) {
        let size = || load.function().module().size_of(load.type_of());
        match (load.type_of().shape(), offset) {
            (Shape::Pointer | Shape::Integer(..=64), Some(offset)) => self.reads.push(offset),
            (Shape::Integer(..=64) | Shape::Other, _) => {}
            (Shape::Struct(_) | Shape::Array(..), Some(offset)) if size() <= WIDEST_READ => {
                self.reads.extend((0..size()).map(|byte| offset.wrapping_add(byte as i64)))
            }
            _ => self.wide_reads += 1,
        }
    }

    fn note_store(&mut self, stored: Value, offset: Option<i64>) {
        match (stored.type_of().shape(), offset) {
            _ if stored.is_zero() => {}
            (Shape::Integer(..=64), Some(offset)) => self.integers.push(offset),
            (Shape::Vector(element), _) if matches!(element.shape(), Shape::Other) => {}
            (Shape::Integer(_) | Shape::Vector(_), _) | (_, None) => self.written_blindly = true,
            _ => {}
        }
    }

    fn note_call(&mut self, call: Call, address: Value) {
        if call.traits().any(Traits::LIFETIME) || is_memset(call) {
            return;
        }
        match helper_of(call) {
            Some(Helper::Inert | Helper::EntersPython) => {}
            Some(Helper::Counts | Helper::CallsBack(_)) => self.shown = true,
            _ if returns_reference(call) && call.operands().skip(1).all(|each| each != address) => {
                self.passed = true
            }
            _ => return self.captured = true,
        }
        self.written_blindly = true;
    }

    pub fn is_read_at(&self, offset: i64) -> bool {
        self.captured || self.passed || self.loads_at(offset) > 0
    }

    pub fn loads_at(&self, offset: i64) -> usize {
        self.wide_reads + self.reads.partition_point(|&read| read <= offset)
            - self.reads.partition_point(|&read| read < offset)
    }
}

/// The call that was the last to be given the stack slot that `load` reads, if it was given it as
/// its first argument, and the slot was not stored to since.
pub fn filler(
    load: Instruction,
    cfg: &Cfg,
    predecessors: &Lists<Block>,
    addresses: &Addresses,
) -> Option<Call> {
    let slot = addresses.root(load.operand(0));
    let earlier = std::iter::successors(Some(load), |inst| {
        inst.previous().or_else(|| match predecessors.of(cfg.ids[&inst.block()]) {
            [first, rest @ ..] if rest.iter().all(|other| other == first) => {
                Some(cfg.blocks[*first].terminator())
            }
            _ => None,
        })
    });
    let writer = earlier.take(RESULT_DISTANCE).find(|inst| match inst.as_plain_call() {
        Some(call) => {
            !call.traits().any(Traits::NO_MEMORY)
                && call.arguments().any(|argument| addresses.root(argument) == slot)
        }
        None => inst.opcode() == Opcode::Store && addresses.root(inst.operand(1)) == slot,
    });
    writer?.as_plain_call().filter(|call| call.operand(0) == slot)
}

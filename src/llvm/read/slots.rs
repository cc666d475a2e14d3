//! How a stack slot, or the function's result, is used.

use super::calls::returns_reference;
use crate::llvm::ir::{Module, Opcode, Shape, Traits, Value};
use crate::numba::{self, Helper};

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
    pub fn new(module: Module, base: Value) -> Slot {
        let mut slot = Slot::default();
        let mut addresses = vec![base];
        while let Some(address) = addresses.pop() {
            let offset = Some(module.strip_offset(address))
                .filter(|stripped| stripped.0 == base)
                .map(|stripped| stripped.1);
            for user in address.users() {
                match user.opcode() {
                    Opcode::Gep if user.type_of().is_pointer() => addresses.push(user),
                    Opcode::Load => match (user.type_of().shape(), offset) {
                        (Shape::Pointer | Shape::Integer(..=64), Some(offset)) => {
                            slot.reads.push(offset)
                        }
                        (Shape::Integer(..=64) | Shape::Other, _) => {}
                        _ => slot.wide_reads += 1,
                    },
                    Opcode::Store if user.operand(0) != address => {
                        match (user.operand(0).type_of().shape(), offset) {
                            _ if user.operand(0).is_zero() => {}
                            (Shape::Integer(..=64), Some(offset)) => slot.integers.push(offset),
                            (Shape::Vector(element), _)
                                if matches!(element.shape(), Shape::Other) => {}
                            (Shape::Integer(_) | Shape::Vector(_), _) | (_, None) => {
                                slot.written_blindly = true
                            }
                            _ => {}
                        }
                    }
                    Opcode::ICmp => {}
                    Opcode::Call if user.traits().any(Traits::LIFETIME) || is_memset(user) => {}
                    Opcode::Call
                        if matches!(
                            helper(user),
                            Some(Helper::Inert | Helper::Counts | Helper::CallsBack(_))
                        ) =>
                    {
                        slot.written_blindly = true;
                        slot.shown |= helper(user) != Some(Helper::Inert);
                    }
                    Opcode::Call
                        if returns_reference(user)
                            && user.operands().skip(1).all(|operand| operand != address) =>
                    {
                        slot.passed = true;
                        slot.written_blindly = true;
                    }
                    _ => slot.captured = true,
                }
            }
        }
        slot.reads.sort_unstable();
        slot
    }

    pub fn is_read_at(&self, offset: i64) -> bool {
        self.captured || self.passed || self.loads_at(offset) > 0
    }

    pub fn loads_at(&self, offset: i64) -> usize {
        self.wide_reads + self.reads.partition_point(|&read| read <= offset)
            - self.reads.partition_point(|&read| read < offset)
    }
}

fn helper(call: Value) -> Option<Helper> {
    numba::helper(call.direct_callee().filter(|callee| callee.is_declaration())?.name())
}

fn is_memset(call: Value) -> bool {
    call.callee().name().starts_with(b"llvm.memset.")
}

/// What a pointer is an offset from, even a variable one.
pub fn base_of(mut pointer: Value) -> Value {
    while pointer.opcode() == Opcode::Gep {
        pointer = pointer.operand(0);
    }
    pointer
}

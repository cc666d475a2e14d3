//! What each address is an offset from.

use crate::llvm::{Opcode, Value};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

#[derive(Clone, Copy)]
pub struct Address {
    /// The farthest pointer from which it is a constant offset.
    pub base: Value,
    pub offset: i64,
    /// What it is an offset from, even a variable one.
    pub root: Value,
}

/// As `Addresses::root`, but only a few steps back, so the pointer may be in dead code.
pub fn near_root(pointer: Value) -> Value {
    let bases =
        std::iter::successors(Some(pointer), |it| Some(it.of_kind(Opcode::Gep)?.operand(0)));
    bases.take(8).last().unwrap_or(pointer)
}

/// Remembers each answer, so that a long chain of offsets is walked once.
#[derive(Default)]
pub struct Addresses(RefCell<FxHashMap<Value, Address>>);

impl Addresses {
    /// For a pointer in reachable code, where no instruction is its own operand.
    pub fn of(&self, mut pointer: Value) -> Address {
        let (mut known, mut chain) = (self.0.borrow_mut(), Vec::new());
        let mut address = loop {
            let Some(step) = pointer.of_kind(Opcode::Gep) else {
                break Address { base: pointer, offset: 0, root: pointer };
            };
            if let Some(&address) = known.get(&pointer) {
                break address;
            }
            chain.push(step);
            pointer = step.operand(0);
        };
        for step in chain.into_iter().rev() {
            (address.base, address.offset) = match step.constant_step() {
                Some(distance) => (address.base, address.offset.wrapping_add(distance)),
                None => (*step, 0),
            };
            known.insert(*step, address);
        }
        address
    }

    pub fn root(&self, pointer: Value) -> Value {
        self.of(pointer).root
    }
}

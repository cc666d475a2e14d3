//! The model of the stack.
//!
//! Each `alloca` makes a slot, aligned as it asks and no better. A slot can be touched only within
//! its bounds, until its frame returns or its lifetime ends, and not by a `tail` call of its frame.

use super::Stop;
use super::address::{self, GARBAGE, Region};
use super::poison::State;
use std::ops::Range;

/// The depth of the frame that calls the function under test.
pub const OUTSIDE: usize = 63;

struct Slot {
    bytes: Range<usize>,
    alignment: usize,
    depth: usize,
    alive: bool,
}

#[derive(Default)]
pub struct Stack {
    slots: Vec<Slot>,
    bytes: Vec<u8>,
    /// Of each byte.
    states: Vec<State>,
    /// The depths of the frames that are in a `tail` call, as bits.
    pub in_tail_call: u64,
}

impl Stack {
    pub fn reset(&mut self) {
        self.slots.clear();
        self.bytes.clear();
        self.states.clear();
        self.in_tail_call = 0;
    }

    pub fn push(&mut self, size: usize, alignment: usize, depth: usize) -> u64 {
        let bytes = self.bytes.len()..self.bytes.len() + size;
        self.bytes.resize(bytes.end, GARBAGE as u8);
        self.states.resize(bytes.end, State::Undef);
        self.slots.push(Slot { bytes, alignment, depth, alive: true });
        Region::Stack.address(self.slots.len() - 1) + alignment as u64
    }

    pub fn height(&self) -> usize {
        self.slots.len()
    }

    /// Ends the slots that were made since the stack had this height.
    pub fn leave(&mut self, height: usize) {
        self.slots[height..].iter_mut().for_each(|slot| slot.alive = false);
    }

    /// Starts or ends a slot's lifetime. Either way its content is lost.
    pub fn set_alive(&mut self, address: u64, alive: bool) {
        if Region::of(address) == Some(Region::Stack) {
            let slot = &mut self.slots[address::index(address)];
            slot.alive = alive;
            self.bytes[slot.bytes.clone()].fill(GARBAGE as u8);
            self.states[slot.bytes.clone()].fill(State::Undef);
        }
    }

    pub fn is_alive(&self, address: u64) -> bool {
        self.slots.get(address::index(address)).is_some_and(|slot| slot.alive)
    }

    /// The `size` bytes from `address` on, and their states.
    pub fn at(&mut self, address: u64, size: usize) -> Result<(&mut [u8], &mut [State]), Stop> {
        let slot = self.slots.get(address::index(address)).ok_or(Stop::Undefined)?;
        if !slot.alive {
            return Err(Stop::DeadStack);
        }
        if self.in_tail_call & 1 << slot.depth != 0 {
            return Err(Stop::TailCallTouchesFrame);
        }
        let start = address::offset(address).wrapping_sub(slot.alignment);
        if start.saturating_add(size) > slot.bytes.len() {
            return Err(Stop::Undefined);
        }
        let range = slot.bytes.start + start..;
        Ok((&mut self.bytes[range.clone()][..size], &mut self.states[range][..size]))
    }
}

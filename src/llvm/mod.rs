//! The only code that touches LLVM. `ir` holds the unsafe calls; the rest is built on it.

pub mod copies;
pub mod counters;
pub mod edit;
mod frames;
#[allow(unsafe_code)]
pub mod ir;
#[allow(unsafe_code)]
pub mod pass;
pub mod read;
pub mod recycler;
pub mod remarks;

use ir::{Block, Call, Instruction, Value};

/// A pointer in the IR: a value, and a byte offset into it if it is an aggregate.
pub type Pointer = (Value, u64);

/// What the model's ids stand for.
#[derive(Default)]
pub struct Handles {
    pub blocks: Vec<Block>,
    /// By `Inst`.
    pub insts: Vec<Instruction>,
    /// By `Val`. Empty in upstream mode, which inserts nothing.
    pub values: Vec<Pointer>,
    /// An incref and a decref for new ones to imitate.
    pub samples: Option<[Call; 2]>,
}

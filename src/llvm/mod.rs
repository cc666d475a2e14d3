//! The only code that touches LLVM. `ir` holds the unsafe calls; the rest is built on it.

pub mod apply;
pub mod ir;
pub mod lending;
pub mod pass;
pub mod read;
pub mod skeleton;
pub mod split;
mod types;

use crate::model::Inst;
use ir::{BasicBlock, Value};

/// A pointer in the IR: a value, and a byte offset into it if it is an aggregate.
pub type Pointer = (Value, u64);

/// What the model's ids stand for.
#[derive(Default)]
pub struct Handles {
    pub blocks: Vec<BasicBlock>,
    /// By `Inst`.
    pub insts: Vec<Value>,
    /// By `Val`. Empty in upstream mode, which inserts nothing.
    pub values: Vec<Pointer>,
    /// An incref and a decref for new ones to imitate.
    pub samples: [Option<Inst>; 2],
}

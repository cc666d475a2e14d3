//! Recognises the request for random states that the pass `seed` puts at a function's entry.

use super::effects::seeded_by;
use crate::llvm::ir::{self, Block, Call, Opcode, Predicate, Value};
use crate::model::Seeds;
use crate::numba::symbols::HOLDS_GIL;

#[derive(Default)]
pub struct Seeding {
    /// The entry, and the block after it that makes the request if the thread holds the GIL.
    blocks: Vec<Block>,
    generators: Seeds,
}

impl Seeding {
    pub fn of(function: ir::Function) -> Seeding {
        let found = function.blocks().next().and_then(|entry| Some((entry, with_gil(entry)?)));
        let Some((entry, block)) = found else { return Seeding::default() };
        // Without the volatile load, LLVM could move a request or delete it.
        let calls = block.instructions().filter_map(|inst| inst.as_plain_call());
        let anchored = calls.filter(|call| call.users().any(Value::is_volatile_load));
        Seeding {
            blocks: vec![entry, block],
            generators: anchored.fold(0, |all, it| all | seeded_by(it)),
        }
    }

    /// The generators whose seeding can no longer let another thread in during `call`. A thread
    /// without the GIL never kept the others out.
    pub fn done_by(&self, call: Call) -> Seeds {
        if self.generators == 0 || self.blocks.contains(&call.block()) {
            0
        } else {
            self.generators
        }
    }
}

/// Where `entry` goes if the thread holds the GIL, if that is what it branches on.
fn with_gil(entry: Block) -> Option<Block> {
    let branch =
        entry.terminator().of_kind(Opcode::Br).filter(|_| entry.successors().len() == 2)?;
    let test = branch.operand(0).of_kind(Opcode::ICmp)?;
    let asks = test.operand(0).as_plain_call()?.callee().name() == HOLDS_GIL;
    let taken = match test.predicate().filter(|_| asks && test.operand(1).is_zero())? {
        Predicate::LLVMIntNE => 0,
        Predicate::LLVMIntEQ => 1,
        _ => return None,
    };
    entry.successors().nth(taken)
}

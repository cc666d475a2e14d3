//! Recognises the request for random states that the pass `seed` puts at a function's entry.

use super::effects::seeded_by;
use crate::llvm::ir::{self, Block, Call, Value};
use crate::model::Seeds;
use crate::numba::symbols::HOLDS_GIL;

/// On a function that makes the request: its generators, as a number.
pub const REQUESTS: &str = "refprune-requests";

pub fn requested_by(function: ir::Function) -> Seeds {
    let digits = function.attribute(REQUESTS).and_then(|it| std::str::from_utf8(it).ok());
    digits.and_then(|digits| digits.parse().ok()).unwrap_or(0)
}

#[derive(Default)]
pub struct Seeding {
    /// The entry, and the block after it that makes the request if the thread holds the GIL.
    blocks: Vec<Block>,
    generators: Seeds,
}

impl Seeding {
    pub fn of(function: ir::Function) -> Seeding {
        let Some(entry) = function.blocks().next().filter(|&it| asks_for_gil(it)) else {
            return Seeding::default();
        };
        let requests = entry.successors().map(|block| (block, anchored_requests(block)));
        let found = requests.max_by_key(|each| each.1).filter(|each| each.1 != 0);
        found.map_or_else(Seeding::default, |(block, generators)| Seeding {
            blocks: vec![entry, block],
            generators,
        })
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

fn calls(block: Block) -> impl Iterator<Item = Call> {
    block.instructions().filter_map(|inst| inst.as_plain_call())
}

fn asks_for_gil(entry: Block) -> bool {
    entry.function().module().named(HOLDS_GIL).is_some()
        && entry.successors().len() == 2
        && calls(entry).any(|call| call.callee().name() == HOLDS_GIL)
}

/// Without the volatile load, LLVM could move a request or delete it. Only ours have one.
fn anchored_requests(block: Block) -> Seeds {
    let anchored = calls(block).filter(|call| call.users().any(Value::is_volatile_load));
    anchored.fold(0, |all, call| all | seeded_by(call))
}

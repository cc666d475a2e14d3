//! Reads what tells how often each block runs.

use super::cfg::Cfg;
use super::exits::failing_edges;
use crate::llvm::{self, Opcode, Traits};
use crate::model::frequency::Branches;
use crate::model::{Block, all};
use crate::numba::calls::has_convention;

/// With the blocks that the view's ids stand for.
pub fn read(function: llvm::Function) -> (Branches, Cfg) {
    let cfg = Cfg::new(function);
    let count = cfg.blocks.len();
    let postorder = cfg.successors.postorder(all(count.min(1)), &mut vec![false; count]);
    let failing = failing_edges(&cfg, &postorder, has_convention(function));
    let mut cold: Vec<bool> = all(count).map(|block: Block| block != Block(0)).collect();
    for &block in &postorder {
        for &next in cfg.successors.of(block) {
            cold[next] &= failing.binary_search(&(block, next)).is_ok();
        }
    }
    for block in postorder {
        cold[block] |= cfg.raises[block] || gives_up(cfg.blocks[block]);
    }

    let mut weights = Vec::with_capacity(cfg.successors.total());
    let kind = function.module().metadata_kind("prof");
    for block in &cfg.blocks {
        let (given, edges) = (block.terminator().numbers(kind), block.successors().len());
        match given.len() == edges {
            true => weights.extend(given.into_iter().map(|weight| weight as u32)),
            false => weights.resize(weights.len() + edges, 0),
        }
    }
    (Branches { successors: cfg.successors.clone(), weights, cold }, cfg)
}

fn gives_up(block: llvm::Block) -> bool {
    let mut calls = block.instructions().filter_map(|each| each.as_call());
    block.terminator().opcode() == Opcode::Unreachable
        || calls.any(|call| call.traits().any(Traits::COLD | Traits::NO_RETURN))
}

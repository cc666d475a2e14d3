//! A function's blocks and edges.

use crate::llvm::{self, Opcode};
use crate::model::{Block, Id, Lists};
use crate::numba::convention::{EXCINFO, RAISE_TAG};
use rustc_hash::FxHashMap;

pub struct Cfg {
    pub blocks: Vec<llvm::Block>,
    pub ids: FxHashMap<llvm::Block, Block>,
    pub successors: Lists<Block>,
    /// Whether each block holds a store that Numba tagged as a raise.
    pub raises: Vec<bool>,
}

impl Cfg {
    pub fn new(function: llvm::Function) -> Cfg {
        let blocks: Vec<_> = function.blocks().collect();
        let ids: FxHashMap<_, _> =
            blocks.iter().enumerate().map(|(index, &block)| (block, Block::new(index))).collect();
        let mut successors = Lists::with_capacity(blocks.len());
        for block in &blocks {
            successors.push(block.successors().map(|next| ids[&next]));
        }
        let mut raises = vec![false; blocks.len()];
        for excinfo in function.named(EXCINFO).into_iter().flatten() {
            let tag = function.module().metadata_kind(RAISE_TAG);
            for store in excinfo.users().filter_map(|user| user.of_kind(Opcode::Store)) {
                if store.operand(1) == excinfo
                    && store.has_metadata(tag)
                    && let Some(&block) = ids.get(&store.block())
                {
                    raises[block] = true;
                }
            }
        }
        Cfg { blocks, ids, successors, raises }
    }

    /// The reachable blocks, each after those that dominate it.
    pub fn in_flow_order(&self) -> Vec<llvm::Block> {
        let postorder = self.successors.postorder([Block(0)], &mut vec![false; self.blocks.len()]);
        postorder.into_iter().rev().map(|block| self.blocks[block]).collect()
    }
}

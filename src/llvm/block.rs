//! A basic block.

use super::{Function, Instruction, Phi, Value, shim};
use llvm_sys::LLVMBasicBlock;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMBasicBlockRef;
use std::iter::successors;
use std::ptr::NonNull;

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block(NonNull<LLVMBasicBlock>);

shim! { Block:
    /// The first instruction that a call may be put before.
    fn start() -> Instruction = shim_block_start;
    /// The last instruction that a call may be put before.
    fn end() -> Instruction = shim_block_end;
}

unsafe extern "C" {
    fn shim_add_landings(
        target: Block,
        sources: *const Block,
        landing_of: *const u32,
        source_count: usize,
        onward: *const u32,
        landings: *mut Block,
        landing_count: usize,
    );
}

impl Block {
    pub(super) fn new(raw: LLVMBasicBlockRef) -> Block {
        Block::found(raw).expect("LLVM gave a block")
    }

    pub(super) fn found(raw: LLVMBasicBlockRef) -> Option<Block> {
        NonNull::new(raw).map(Block)
    }

    pub(super) fn raw(self) -> LLVMBasicBlockRef {
        self.0.as_ptr()
    }

    pub fn function(self) -> Function {
        // SAFETY: every block that we see is in a function.
        Function(Value::new(unsafe { LLVMGetBasicBlockParent(self.raw()) }))
    }

    pub fn first(self) -> Instruction {
        // SAFETY: a valid block is not empty.
        Instruction(Value::new(unsafe { LLVMGetFirstInstruction(self.raw()) }))
    }

    pub fn terminator(self) -> Instruction {
        // SAFETY: a valid block has a terminator.
        Instruction(Value::new(unsafe { LLVMGetBasicBlockTerminator(self.raw()) }))
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction> {
        successors(Some(self.first()), |each| each.next())
    }

    /// One for each edge.
    pub fn phis(self) -> impl Iterator<Item = Phi> {
        self.instructions().map_while(|it| it.as_phi())
    }

    pub fn predecessors(self) -> impl Iterator<Item = Block> {
        // SAFETY: a block is a value.
        let users = Value::new(unsafe { LLVMBasicBlockAsValue(self.raw()) }).users();
        users.filter_map(Value::as_instruction).map(Instruction::block)
    }

    pub fn successors(self) -> impl ExactSizeIterator<Item = Block> {
        let last = self.terminator().raw();
        // SAFETY: it is a terminator, and each index is below the count.
        unsafe {
            (0..LLVMGetNumSuccessors(last)).map(move |at| Block::new(LLVMGetSuccessor(last, at)))
        }
    }

    /// Puts a tree of new blocks before this one, and returns them. Landing `i` goes on to landing
    /// `onward[i]`, which is an earlier one, or here for `None`. Each source ends in a branch or a
    /// switch, and is sent to the landing given with it. Each landing must lie on some source's way.
    pub fn add_landings(self, onward: &[Option<usize>], sources: &[(Block, usize)]) -> Vec<Block> {
        assert!(onward.iter().enumerate().all(|(at, next)| next.is_none_or(|next| next < at)));
        assert!(sources.iter().all(|&(_, landing)| landing < onward.len()));
        let count = onward.len();
        let onward: Vec<u32> = onward.iter().map(|next| next.unwrap_or(count) as u32).collect();
        let (blocks, landing_of): (Vec<Block>, Vec<u32>) =
            sources.iter().map(|&(block, landing)| (block, landing as u32)).unzip();
        let mut landings = vec![self; count];
        // SAFETY: the lengths are the slices', and the indices are in range.
        unsafe {
            shim_add_landings(
                self,
                blocks.as_ptr(),
                landing_of.as_ptr(),
                blocks.len(),
                onward.as_ptr(),
                landings.as_mut_ptr(),
                count,
            )
        };
        landings
    }
}

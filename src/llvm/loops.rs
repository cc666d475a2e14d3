//! Loops, and making second versions of them.

use super::{Block, Function, Instruction, Value, shim};
use libc::c_void;
use rustc_hash::FxHashSet;

unsafe extern "C" {
    safe fn shim_new_loops(function: Function) -> *mut c_void;
    fn shim_drop_loops(loops: *mut c_void);
    fn shim_header_around(loops: *mut c_void, block: Block, outward: u32) -> Option<Block>;
    fn shim_loop_blocks(loops: *mut c_void, header: Block, count: &mut usize) -> *const Block;
    fn shim_align_loop(loops: *mut c_void, header: Block, bytes: u32);
    fn shim_dominates(loops: *mut c_void, value: Value, position: Instruction) -> bool;
    fn shim_add_version(
        entry: Instruction,
        test: Value,
        blocks: *const Block,
        block_count: usize,
        facts: *const [Value; 2],
        fact_count: usize,
    );
    fn shim_add_bypass(entry: Instruction, test: Value, exit: Block);
}

shim! { Instruction:
    fn touches_memory() -> bool = shim_touches_memory;
    /// It may write, raise or never return.
    fn has_side_effects() -> bool = shim_has_side_effects;
    /// A load or a store that is neither atomic nor volatile.
    fn is_plain_access() -> bool = shim_is_plain_access;
    /// Moves it and what follows into a new block, which it returns. It must be no phi.
    fn split_before() -> Block = shim_split_before;
    /// Whether it is a `getelementptr` whose index counts bytes.
    fn steps_by_bytes() -> bool = shim_steps_by_bytes;
    /// For the jump that ends a turn of a loop.
    fn forbid(growth: Growth) = shim_forbid_growth;
    /// The copy has no flag by which it could be undefined.
    fn copy_before(position: Instruction) -> Instruction = shim_copy_before;
}

/// The ways in which LLVM makes more code of a loop whose length it does not know.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum Growth {
    Nothing = 0,
    Unrolling = 1,
    Vectorising = 2,
    Both = 3,
}

/// LLVM's analysis of a function's loops. It holds until an edge is changed.
pub struct Loops(*mut c_void);

/// A loop with one way in, whose values leave it only through phis.
pub struct Loop {
    /// The header comes first.
    pub blocks: Vec<Block>,
    members: FxHashSet<Block>,
    /// The jump into it.
    pub entry: Instruction,
}

impl Loops {
    /// `at` needs `loop-simplify` and `lcssa` to have run.
    pub fn new(function: Function) -> Loops {
        Loops(shim_new_loops(function))
    }

    /// The headers of the loops around a block, the innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Block> {
        // SAFETY: the analysis is alive.
        (0..).map_while(move |outward| unsafe { shim_header_around(self.0, block, outward) })
    }

    pub fn is_within(&self, block: Block, header: Block) -> bool {
        self.around(block).any(|it| it == header)
    }

    /// `None` if the block heads no loop.
    pub fn blocks_at(&self, header: Block) -> Option<&[Block]> {
        self.around(header).next().filter(|&it| it == header)?;
        let mut count = 0;
        // SAFETY: the block heads a loop, whose list lasts as long as the analysis.
        Some(unsafe {
            std::slice::from_raw_parts(shim_loop_blocks(self.0, header, &mut count), count)
        })
    }

    pub fn align(&self, header: Block, bytes: u32) {
        assert!(self.blocks_at(header).is_some());
        // SAFETY: the analysis is alive, and the block heads a loop.
        unsafe { shim_align_loop(self.0, header, bytes) }
    }

    /// `None` if the block heads no loop, or the loop has more than `most` blocks.
    pub fn at(&self, header: Block, most: usize) -> Option<Loop> {
        let blocks = self.blocks_at(header)?;
        let members =
            FxHashSet::from_iter(Some(blocks).filter(|it| it.len() <= most)?.iter().copied());
        let outside: Vec<_> = header.predecessors().filter(|it| !members.contains(it)).collect();
        let [from] = outside[..] else { return None };
        (from.successors().len() == 1).then(|| Loop {
            blocks: blocks.into(),
            members,
            entry: from.terminator(),
        })
    }

    pub fn dominates(&self, value: Value, position: Instruction) -> bool {
        // SAFETY: the analysis is alive.
        unsafe { shim_dominates(self.0, value, position) }
    }
}

impl Drop for Loops {
    fn drop(&mut self) {
        // SAFETY: the analysis is ours alone.
        unsafe { shim_drop_loops(self.0) }
    }
}

impl Loop {
    pub fn has(&self, block: Block) -> bool {
        self.members.contains(&block)
    }

    /// Whether a value is defined before the loop.
    pub fn is_fixed(&self, value: Value) -> bool {
        value.as_instruction().is_none_or(|it| !self.has(it.block()))
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    /// Runs a copy instead if `test` holds. There the second of each fact stands for the first.
    pub fn add_version(&self, test: Value, facts: &[[Value; 2]]) {
        assert!(
            test.type_of().is_integer(1) && facts.iter().all(|[a, b]| a.type_of() == b.type_of())
        );
        let blocks = &self.blocks;
        // SAFETY: the types fit, and the lengths are the slices'.
        unsafe {
            shim_add_version(
                self.entry,
                test,
                blocks.as_ptr(),
                blocks.len(),
                facts.as_ptr(),
                facts.len(),
            )
        }
    }

    /// Tells a profile whether it runs only when nothing faster fits.
    pub fn mark_slow(&self, is_slow: bool) {
        self.instructions().for_each(|it| it.mark_slow(is_slow));
    }

    /// Goes straight to `exit` if `test` holds.
    pub fn add_bypass(&self, test: Value, exit: Block) {
        assert!(test.type_of().is_integer(1) && exit.first().as_phi().is_none());
        self.mark_slow(true);
        // SAFETY: the type fits, and no phi lacks an input afterwards.
        unsafe { shim_add_bypass(self.entry, test, exit) }
    }
}

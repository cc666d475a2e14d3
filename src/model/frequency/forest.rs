//! Finds a function's loops, and how they nest, in one depth-first walk.
//!
//! A loop's header is the first of its blocks that the walk meets, so a loop may have other
//! entries too. The method is Havlak's, with Ramalingam's bound: an edge is not looked at until the
//! walk leaves the lowest block that is above both its ends.

use crate::model::{Block, Lists, all};

/// A loop that is nested deeper counts as part of the one around it.
pub const DEEPEST: u32 = 32;

pub struct Forest {
    /// The reachable blocks. Only an edge back to a header goes against this order.
    pub order: Vec<Block>,
    /// The header of the innermost loop around each block. For a header, that is not its own loop.
    pub parent: Vec<Option<Block>>,
    /// How many loops each block is in.
    pub depth: Vec<u32>,
}

impl Forest {
    pub fn new(successors: &Lists<Block>) -> Forest {
        let Walk { finished: mut order, mut parent, is_header, .. } = Walk::over(successors);
        order.reverse();
        let (mut depth, mut is_kept) = (vec![0; parent.len()], is_header);
        for &block in &order {
            parent[block] =
                parent[block].and_then(|it| if is_kept[it] { Some(it) } else { parent[it] });
            let around = parent[block].map_or(0, |header| depth[header]);
            is_kept[block] &= around < DEEPEST;
            depth[block] = around + u32::from(is_kept[block]);
        }
        Forest { order, parent, depth }
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.depth[block] > self.parent[block].map_or(0, |header| self.depth[header])
    }

    /// The header of the innermost loop that a block is in.
    pub fn innermost(&self, block: Block) -> Option<Block> {
        if self.is_header(block) { Some(block) } else { self.parent[block] }
    }

    /// `block` itself, or the header of a loop around it, whichever is directly in the loop of
    /// `header`. `None` for `header` stands for the whole function.
    pub fn member_holding(&self, header: Option<Block>, block: Block) -> Option<Block> {
        std::iter::successors(Some(block), |&inner| self.parent[inner])
            .find(|&inner| self.parent[inner] == header)
    }
}

/// Sets of blocks, each known by one of them.
struct Sets(Vec<Block>);

impl Sets {
    fn find(&mut self, mut block: Block) -> Block {
        while self.0[block] != block {
            self.0[block] = self.0[self.0[block]];
            block = self.0[block];
        }
        block
    }
}

struct Walk {
    finished: Vec<Block>,
    parent: Vec<Option<Block>>,
    is_header: Vec<bool>,
    /// Each loop found so far, known by its header.
    loops: Sets,
    /// The edges that wait for the walk to leave each block.
    waiting: Vec<Vec<(Block, Block)>>,
    /// The sources of the edges into each block or loop, of those that wait no longer.
    sources: Vec<Vec<Block>>,
}

impl Walk {
    fn over(successors: &Lists<Block>) -> Walk {
        let count = successors.len();
        let mut walk = Walk {
            finished: Vec::with_capacity(count),
            parent: vec![None; count],
            is_header: vec![false; count],
            loops: Sets(all(count).collect()),
            waiting: vec![Vec::new(); count],
            sources: vec![Vec::new(); count],
        };
        // A finished block is known by the lowest block above it that the walk has not left.
        let (mut open, mut seen) = (Sets(all(count).collect()), vec![false; count]);
        let mut stack = vec![(Block(0), successors.of(Block(0)).iter())];
        seen[0] = true;
        while let Some((block, rest)) = stack.last_mut() {
            let block = *block;
            match rest.next() {
                Some(&next) if seen[next] => walk.waiting[open.find(next)].push((block, next)),
                Some(&next) => {
                    seen[next] = true;
                    walk.waiting[block].push((block, next));
                    stack.push((next, successors.of(next).iter()));
                }
                None => {
                    stack.pop();
                    walk.leave(block);
                    open.0[block] = stack.last().map_or(block, |above| above.0);
                }
            }
        }
        walk
    }

    /// Gathers the loop that `block` heads, if any, backwards from the edges that return to it.
    fn leave(&mut self, block: Block) {
        let mut inside = Vec::new();
        for (from, to) in std::mem::take(&mut self.waiting[block]) {
            match to == block {
                true => inside.push(from),
                false => self.sources[self.loops.find(to)].push(from),
            }
        }
        self.is_header[block] = !inside.is_empty();
        while let Some(member) = inside.pop() {
            let member = self.loops.find(member);
            if member != block {
                (self.loops.0[member], self.parent[member]) = (block, Some(block));
                inside.append(&mut self.sources[member]);
            }
        }
        self.finished.push(block);
    }
}

//! Estimates how often each block runs, from the shape of its function alone.
//!
//! A loop turns `TURNS` times. A branch follows its weights, or else prefers to stay in its loop.
//! An error path hardly ever runs. Each loop shares out one turn among its members, inner loops
//! first, and to the loop around it counts as one block that is left as often as it is entered.

mod forest;
#[cfg(test)]
mod tests;

use super::Lists;
use super::{Block, Id, all};
use forest::Forest;

pub const TURNS: f32 = 8.0;
/// A block that runs less often than this, for each call, is not worth more code.
pub const SELDOM: f32 = 0.011;
/// No cold block is taken to run more often than this.
const RARELY: f32 = 1e-6;

pub struct Branches {
    pub successors: Lists<Block>,
    /// One for each successor of each block: 0 where the IR has no branch weights.
    pub weights: Vec<u32>,
    /// Whether each block is reached only by failing edges, raises, or does not expect to go on.
    pub cold: Vec<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frequency {
    /// For each call of the function.
    pub runs: f32,
    /// How many loops it is in.
    pub depth: u32,
    /// It runs only on the way to or from an error, or never.
    pub is_cold: bool,
    /// Its innermost loop cannot complete a turn without it. False outside loops.
    pub every_iteration: bool,
}

/// One for each block.
pub type Frequencies = Vec<Frequency>;

pub fn estimate(branches: &Branches) -> Frequencies {
    let count = branches.successors.len();
    let dead = Frequency { runs: 0.0, depth: 0, is_cold: true, every_iteration: false };
    let mut found = vec![dead; count];
    if count == 0 {
        return found;
    }
    let forest = Forest::new(&branches.successors);
    let mut flow = Flow::new(branches, &forest);
    for header in forest.order.iter().rev().copied().filter(|&block| forest.is_header(block)) {
        flow.share_out(Some(header));
    }
    flow.share_out(None);

    for &block in &forest.order {
        let around = forest.parent[block].map_or(1.0, |header| found[header].runs);
        let turns = if forest.is_header(block) { TURNS } else { 1.0 };
        found[block] = Frequency {
            runs: around * flow.share[block] * turns,
            depth: forest.depth[block],
            is_cold: flow.is_cold[block],
            every_iteration: forest.is_header(block) || flow.is_unavoidable[block],
        };
    }
    found.iter_mut().filter(|it| it.is_cold).for_each(|it| it.runs = it.runs.min(RARELY));
    found
}

/// The blocks that are marked cold, lead only to such blocks, or are reached only through them.
fn cold_blocks(branches: &Branches, order: &[Block]) -> Vec<bool> {
    let mut doomed = branches.cold.clone();
    for &block in order.iter().rev() {
        let next = branches.successors.of(block);
        doomed[block] |= !next.is_empty() && next.iter().all(|&next| doomed[next]);
    }
    let mut is_cold = vec![true; doomed.len()];
    for block in branches.successors.postorder([Block(0)], &mut doomed) {
        is_cold[block] = false;
    }
    is_cold
}

/// Ways onward, each with its part of the whole.
type Onward = Vec<(Block, f32)>;

struct Flow<'a> {
    branches: &'a Branches,
    forest: &'a Forest,
    is_cold: Vec<bool>,
    /// Each loop's own blocks and its inner loops' headers, in order. The function's come last.
    members: Vec<Vec<Block>>,
    /// Where each block stands in the forest's order.
    position: Vec<usize>,
    /// How often a member is entered for each turn of the loop around it.
    share: Vec<f32>,
    /// No way round the loop leaves this member out.
    is_unavoidable: Vec<bool>,
    /// By its header, the ways out of each loop that is done.
    exits: Vec<Onward>,
}

impl<'a> Flow<'a> {
    fn new(branches: &'a Branches, forest: &'a Forest) -> Flow<'a> {
        let count = branches.successors.len();
        let (mut members, mut position) = (vec![Vec::new(); count + 1], vec![0; count]);
        for (at, &block) in forest.order.iter().enumerate() {
            members[forest.parent[block].map_or(count, Block::index)].push(block);
            position[block] = at;
        }
        Flow {
            branches,
            forest,
            is_cold: cold_blocks(branches, &forest.order),
            members,
            position,
            share: all(count).map(|block: Block| f32::from(block == Block(0))).collect(),
            is_unavoidable: vec![false; count],
            exits: vec![Vec::new(); count],
        }
    }

    /// Follows one turn of the loop with this header, or one call of the function.
    fn share_out(&mut self, header: Option<Block>) {
        let list = header.map_or(self.share.len(), Block::index);
        let members = std::mem::take(&mut self.members[list]);
        // A member can be avoided exactly if an edge jumps over it.
        let (mut exits, mut furthest) = (Onward::new(), 0);
        for block in header.into_iter().chain(members) {
            let is_own_header = Some(block) == header;
            let share = if is_own_header { 1.0 } else { self.share[block] };
            let onward = match self.forest.is_header(block) && !is_own_header {
                true => std::mem::take(&mut self.exits[block]),
                false => self.edges(block),
            };
            self.is_unavoidable[block] = header.is_some() && furthest <= self.position[block];
            for (next, part) in onward {
                if Some(next) == header {
                    furthest = usize::MAX;
                } else if let Some(member) = self.forest.member_holding(header, next) {
                    furthest = furthest.max(self.position[member]);
                    if self.position[member] > self.position[block] {
                        self.share[member] += share * part;
                    }
                } else {
                    exits.push((next, share * part));
                }
            }
        }
        if let Some(header) = header {
            self.exits[header] = normalised(exits);
        }
    }

    fn edges(&self, block: Block) -> Onward {
        let Branches { successors, weights, .. } = self.branches;
        let weights = &weights[successors.span(block)];
        let has_weights = weights.iter().any(|&weight| weight > 0);
        let own_loop = self.forest.innermost(block);
        let weigh = |(&next, &weight): (&Block, &u32)| {
            let stays =
                Some(next) == own_loop || self.forest.member_holding(own_loop, next).is_some();
            let guess = if stays { TURNS - 1.0 } else { 1.0 };
            let weight = if has_weights { weight.max(1) as f32 } else { guess };
            (next, if self.is_cold[next] { RARELY } else { weight })
        };
        normalised(successors.of(block).iter().zip(weights).map(weigh).collect())
    }
}

fn normalised(mut onward: Onward) -> Onward {
    // A part may have become too small for an `f32`, and the whole must not.
    onward.iter_mut().for_each(|way| way.1 = way.1.max(f32::MIN_POSITIVE));
    let total: f32 = onward.iter().map(|way| way.1).sum();
    onward.iter_mut().for_each(|way| way.1 /= total);
    onward
}

//! An incref cancels a decref that post-dominates it, when no block between them has a decref.
//!
//! ```text
//!     incref p
//!      ╱    ╲
//!      ╲    ╱
//!     decref p
//! ```

use super::{Raises, Refop, Rules, roots};
use crate::model::{Block, OverBudget, all};

impl Rules<'_, '_> {
    pub(super) fn diamonds(&mut self, count: &mut usize) -> Result<(), OverBudget> {
        let (nearest, may_leave) = (self.nearest_decrefs(), self.may_leave());
        for at in 0..self.increfs.len() {
            let incref = self.increfs[at];
            // The tail is the only block with a decref that the head reaches first.
            let hopeless =
                |tail| self.decrefs[tail] > 0 && self.first_decref(tail, incref.value).is_none();
            if self.decrefs[incref.block] > 0
                || may_leave[incref.block]
                || nearest[incref.block].is_none_or(hopeless)
            {
                continue;
            }
            if let Some(decref) = self.only_way_on(incref)?
                && self.entered_only_from(incref.block, &[decref.block], Raises::Ordinary)?
            {
                self.propose(incref, &[decref], &[], count)?;
            }
        }
        Ok(())
    }

    /// Whether each block reaches an exit without a decref, so that none post-dominates it.
    fn may_leave(&mut self) -> Vec<bool> {
        let mut leaves = vec![false; self.function.blocks.len()];
        let is_exit = |&block: &Block| self.function.successors.of(block).is_empty();
        self.stack.clear();
        self.stack.extend(all::<Block>(leaves.len()).filter(is_exit));
        while let Some(block) = self.stack.pop() {
            if self.decrefs[block] == 0 && !std::mem::replace(&mut leaves[block], true) {
                self.stack.extend(self.predecessors.of(block));
            }
        }
        leaves
    }

    /// For each block, a block with a decref that it reaches through no other such block.
    /// A block that has a decref itself may lose it, so it gets one of its successors' too.
    fn nearest_decrefs(&mut self) -> Vec<Option<Block>> {
        let mut nearest = vec![None; self.function.blocks.len()];
        self.stack.clear();
        self.stack.extend(all::<Block>(nearest.len()).filter(|&block| self.decrefs[block] > 0));
        while let Some(block) = self.stack.pop() {
            let found = if self.decrefs[block] > 0 { Some(block) } else { nearest[block] };
            for &before in self.predecessors.of(block) {
                if nearest[before].is_none() {
                    nearest[before] = found;
                    self.stack.extend(Some(before).filter(|&before| self.decrefs[before] == 0));
                }
            }
        }
        nearest
    }

    /// The related decref whose block post-dominates the incref's, with no decref in between.
    fn only_way_on(&mut self, incref: Refop) -> Result<Option<Refop>, OverBudget> {
        let mut tail = None;
        let mut between = Vec::new();
        self.seen.clear();
        self.seen.insert(incref.block);
        self.stack.clear();
        self.stack.push(incref.block);
        while let Some(block) = self.stack.pop() {
            let successors = self.function.successors.of(block);
            self.budget.spend(1 + successors.len())?;
            if successors.is_empty() {
                return Ok(None);
            }
            between.push(block);
            for &next in successors {
                if !self.seen.insert(next) {
                    continue;
                }
                if self.decrefs[next] == 0 {
                    self.stack.push(next);
                    continue;
                }
                let related = self.first_decref(next, incref.value);
                if related.is_none() || tail.is_some() {
                    return Ok(None);
                }
                tail = related;
            }
        }
        let roots = self
            .roots
            .get_or_insert_with(|| roots::find(&self.function.successors, &self.predecessors));
        Ok(tail.filter(|_| !between.iter().any(|&block| roots[block])))
    }
}

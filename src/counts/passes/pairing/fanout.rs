//! An incref cancels one decref on each path from it. With raises, a path may end in a raising
//! block instead.
//!
//! ```text
//!       incref p
//!      ╱    │    ╲
//! decref p  raise  decref p
//! ```

use super::{Raises, Refop, Rules};
use crate::model::{Block, OverBudget, Val};

/// The longest path that is followed, in blocks.
const DEPTH: usize = 15;

#[derive(Default)]
struct Walk {
    raises_are: Raises,
    /// How many more edges may be walked.
    steps: usize,
    path: Vec<Block>,
    decrefs: Vec<Refop>,
    raises: Vec<Block>,
}

enum Failure {
    ThisIncref,
    /// The block's other increfs are not tried either, although some might succeed.
    WholeBlock,
}

impl Rules<'_, '_> {
    pub(super) fn fanouts(
        &mut self,
        raises_are: Raises,
        limit: usize,
        count: &mut usize,
    ) -> Result<(), OverBudget> {
        let with_raises = raises_are == Raises::Ends;
        if with_raises && !self.function.blocks.iter().any(|block| block.raises) {
            return Ok(());
        }
        let mut walk = Walk { raises_are, path: Vec::with_capacity(DEPTH), ..Walk::default() };
        let mut tails = Vec::new();
        let mut bad = None;
        for at in 0..self.increfs.len() {
            let incref = self.increfs[at];
            if bad == Some(incref.block) || self.decrefs[incref.block] > 0 {
                continue;
            }
            walk.steps = limit;
            walk.path.clear();
            walk.decrefs.clear();
            walk.raises.clear();
            let found = self.walk_on(incref.block, incref.value, &mut walk);
            self.budget.spend(1)?;
            if let Err(Failure::WholeBlock) = found {
                bad = Some(incref.block);
            }
            if found.is_err() || walk.decrefs.is_empty() || with_raises && walk.raises.is_empty() {
                continue;
            }
            walk.decrefs.sort_unstable_by_key(|decref| decref.block);
            walk.decrefs.dedup_by_key(|decref| decref.block);
            walk.raises.sort_unstable();
            walk.raises.dedup();
            tails.clear();
            tails.extend(
                walk.decrefs.iter().map(|decref| decref.block).chain(walk.raises.iter().copied()),
            );
            tails.sort_unstable();
            if self.entered_only_from(incref.block, &tails, raises_are)? {
                self.propose(incref, &walk.decrefs, &walk.raises, count)?;
            }
        }
        Ok(())
    }

    /// Follows every path out of `block`. The recursion is no deeper than `DEPTH`.
    fn walk_on(&self, block: Block, value: Val, walk: &mut Walk) -> Result<(), Failure> {
        let successors = self.function.successors.of(block);
        walk.path.push(block);
        if successors.is_empty() || walk.path.len() >= DEPTH {
            return Err(Failure::ThisIncref);
        }
        for &next in successors {
            if walk.steps == 0 || next == walk.path[0] || self.budget.spend(2).is_err() {
                return Err(Failure::WholeBlock);
            }
            walk.steps -= 1;
            if self.decrefs[next] > 0 {
                walk.decrefs.push(self.first_decref(next, value).ok_or(Failure::WholeBlock)?);
            } else if walk.raises_are == Raises::Ends && self.function.blocks[next].raises {
                walk.raises.push(next);
            } else if !walk.path.contains(&next) {
                self.walk_on(next, value, walk)?;
            }
        }
        walk.path.pop();
        Ok(())
    }
}

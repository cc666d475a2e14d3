//! A bound on a planner's work, in proportion to the function's size.

use super::{Counts, Function};
use std::cell::Cell;

/// Steps for each block and event.
const STEPS: usize = 1024;
/// How many values may have a count at one point.
const WIDTH: usize = 512;

pub struct Budget(Cell<usize>);

impl Budget {
    pub fn of(function: &Function) -> Budget {
        Budget(Cell::new(STEPS * (function.blocks.len() + function.events.len())))
    }

    pub fn unlimited() -> Budget {
        Budget(Cell::new(usize::MAX))
    }

    /// `None` once the budget is used up.
    #[must_use]
    pub fn spend(&self, steps: usize) -> Option<()> {
        self.0.set(self.0.get().saturating_sub(steps));
        (self.0.get() > 0).then_some(())
    }

    /// Pays for one pass over `counts`.
    #[must_use]
    pub fn carry(&self, counts: &Counts) -> Option<()> {
        self.spend(if counts.len() > WIDTH { usize::MAX } else { 1 + counts.len() / 4 })
    }
}

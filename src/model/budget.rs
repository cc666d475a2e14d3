//! A bound on a pass's work, in proportion to the function's size.

use super::Function;
use std::cell::Cell;

/// Steps for each block and event.
const STEPS: usize = 1024;
/// How many values and webs may have a count at one point.
const WIDTH: usize = 512;

/// The budget ran out before the work was done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OverBudget;

pub struct Budget {
    granted: usize,
    left: Cell<usize>,
}

impl Budget {
    pub fn new(steps: usize) -> Budget {
        Budget { granted: steps, left: Cell::new(steps) }
    }

    pub fn of(function: &Function) -> Budget {
        Budget::new(STEPS * (function.blocks.len() + function.events.len()))
    }

    pub fn unlimited() -> Budget {
        Budget::new(usize::MAX)
    }

    /// A separate budget, as large as this one was at first.
    pub fn fresh(&self) -> Budget {
        Budget::new(self.granted)
    }

    /// Pays for work that has to be finished anyway. If that was too much, the next `spend` fails.
    pub fn charge(&self, steps: usize) {
        self.left.set(self.left.get().saturating_sub(steps));
    }

    pub fn spend(&self, steps: usize) -> Result<(), OverBudget> {
        self.charge(steps);
        if self.left.get() > 0 { Ok(()) } else { Err(OverBudget) }
    }

    /// Pays for one pass over the counts at a point, of which there are `width`.
    pub fn carry(&self, width: usize) -> Result<(), OverBudget> {
        self.spend(if width > WIDTH { usize::MAX } else { 1 + width / 4 })
    }
}

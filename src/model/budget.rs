//! Bounds on work: one for a whole run, and out of that one for each job on a function.

use std::cell::Cell;
use std::rc::Rc;

/// Steps for one job, for each block and event of its function.
const STEPS: usize = 1024;
/// Steps for all the jobs of a run, for each instruction that it is given.
const STEPS_IN_ALL: usize = 2048;
/// How many values and webs may have a count at one point.
const WIDTH: usize = 512;
/// Each point has its own counts, so a job costs its function's length times its width. A long
/// function gets only the width that keeps the product within `AREA`, or else `LEAST_WIDTH`.
const AREA: usize = 1 << 21;
const LEAST_WIDTH: usize = 64;

/// The budget ran out before the work was done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OverBudget;

/// The steps that a run has left.
#[derive(Clone)]
pub struct Work(Rc<Cell<usize>>);

impl Work {
    pub fn for_size(instructions: usize) -> Work {
        Work(Rc::new(Cell::new(STEPS_IN_ALL.saturating_mul(instructions))))
    }

    pub fn budget(&self, blocks: usize, events: usize) -> Budget {
        let width = (AREA / blocks.max(events).max(1)).clamp(LEAST_WIDTH, WIDTH);
        Budget { width, ..self.grant(STEPS * (blocks + events)) }
    }

    /// For a job that follows few values at once.
    pub fn budget_for(&self, items: usize) -> Budget {
        self.grant(STEPS * items)
    }

    pub fn unlimited() -> Work {
        Work::for_size(usize::MAX)
    }

    fn grant(&self, steps: usize) -> Budget {
        let left = Cell::new(steps.min(self.0.get()));
        Budget { granted: steps, width: WIDTH, left, work: self.clone() }
    }
}

pub struct Budget {
    granted: usize,
    width: usize,
    left: Cell<usize>,
    work: Work,
}

impl Budget {
    /// One that is part of no run's.
    pub fn new(steps: usize) -> Budget {
        Work::for_size(usize::MAX).grant(steps)
    }

    pub fn unlimited() -> Budget {
        Budget::new(usize::MAX)
    }

    /// A separate budget, as large as this one was at first.
    pub fn fresh(&self) -> Budget {
        Budget { width: self.width, ..self.work.grant(self.granted) }
    }

    /// Pays for work that has to be finished anyway. If that was too much, the next `spend` fails.
    pub fn charge(&self, steps: usize) {
        let steps = steps.min(self.left.get());
        self.left.set(self.left.get() - steps);
        self.work.0.set(self.work.0.get().saturating_sub(steps));
    }

    pub fn spend(&self, steps: usize) -> Result<(), OverBudget> {
        self.charge(steps);
        if self.left.get() > 0 { Ok(()) } else { Err(OverBudget) }
    }

    /// Pays for one pass over the counts at a point, of which there are `width`.
    pub fn carry(&self, width: usize) -> Result<(), OverBudget> {
        if width > self.width {
            self.left.set(0);
        }
        self.spend(1 + width / 4)
    }
}

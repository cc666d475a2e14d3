//! The four counters that llvmlite reads.

use std::ops::AddAssign;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Instructions removed, by rule.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PruneStats {
    pub basicblock: usize,
    pub diamond: usize,
    pub fanout: usize,
    pub fanout_raise: usize,
}

#[allow(clippy::upper_case_acronyms)]
pub type PRUNESTATS = PruneStats;

static TOTALS: [AtomicUsize; 4] = [const { AtomicUsize::new(0) }; 4];

impl PruneStats {
    pub(super) fn of_process() -> PruneStats {
        let [basicblock, diamond, fanout, fanout_raise] =
            TOTALS.each_ref().map(|total| total.load(Relaxed));
        PruneStats { basicblock, diamond, fanout, fanout_raise }
    }

    pub(super) fn add_to_process(self) {
        for (total, count) in
            TOTALS.iter().zip([self.basicblock, self.diamond, self.fanout, self.fanout_raise])
        {
            total.fetch_add(count, Relaxed);
        }
    }
}

impl AddAssign for PruneStats {
    fn add_assign(&mut self, other: PruneStats) {
        self.basicblock += other.basicblock;
        self.diamond += other.diamond;
        self.fanout += other.fanout;
        self.fanout_raise += other.fanout_raise;
    }
}

//! The four counters that llvmlite reads.

use crate::model::PruneStats;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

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

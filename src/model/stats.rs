//! What llvmlite chooses the pairing rules by, and what it counts.

use std::ops::AddAssign;

/// The bits of the subpass mask.
pub mod subpass {
    pub const PER_BLOCK: u32 = 1;
    pub const DIAMOND: u32 = 2;
    pub const FANOUT: u32 = 4;
    pub const FANOUT_RAISE: u32 = 8;
    pub const ALL: u32 = 15;
}

/// Instructions removed, by rule.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PruneStats {
    pub basicblock: usize,
    pub diamond: usize,
    pub fanout: usize,
    pub fanout_raise: usize,
}

impl AddAssign for PruneStats {
    fn add_assign(&mut self, other: PruneStats) {
        self.basicblock += other.basicblock;
        self.diamond += other.diamond;
        self.fanout += other.fanout;
        self.fanout_raise += other.fanout_raise;
    }
}

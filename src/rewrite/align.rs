//! Starts each tight loop on a cache line. One that straddles two can take a third longer, and any
//! change to the code before it decides by chance whether it does.

use crate::llvm::{Block, Function, Loops};
use crate::model::{Changed, Reason};
use crate::numba::calls::has_convention;
use crate::pass::{Limits, Rewrite};
use crate::read::Reading;

/// In bytes.
const LINE: u32 = 64;
/// A loop with more instructions or blocks is longer than a line anyway.
const MOST_INSTRUCTIONS: usize = 24;
const MOST_BLOCKS: usize = 6;

pub struct Align;

impl Rewrite for Align {
    const NAME: &str = "align";
    /// With the headers of the tight loops.
    type Found = (Loops, Vec<Block>);

    fn find(reading: &Reading, _: &Limits) -> Result<Self::Found, Reason> {
        let function = reading.function;
        Reason::NotNumba.unless(has_convention(function))?;
        let (loops, hints) = (Loops::new(function), function.module().metadata_kind("llvm.loop"));
        let (frequencies, cfg) = reading.frequencies();
        let headers = Reason::if_none(function.blocks().filter_map(|latch| {
            let header = loops.around(latch).next()?;
            // LLVM leaves hints on the loops that only finish another's last few turns.
            let is_due = latch.successors().any(|it| it == header)
                && !latch.terminator().has_metadata(hints)
                && !frequencies[cfg.ids[&latch]].is_cold;
            let blocks = loops.blocks_at(header).filter(|it| is_due && it.len() <= MOST_BLOCKS)?;
            let mut work =
                blocks.iter().flat_map(|it| it.instructions()).filter(|it| it.as_phi().is_none());
            work.nth(MOST_INSTRUCTIONS).is_none().then_some(header)
        }))?;
        Ok((loops, headers))
    }

    fn edit(_: Function, (loops, headers): Self::Found) -> Changed {
        headers.into_iter().for_each(|header| loops.align(header, LINE));
        Changed::Instructions
    }
}

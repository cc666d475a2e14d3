//! Tests 64 items at once in the two loops behind `a[mask]` and `np.nonzero`: one counts the items
//! that pass, and the other picks them.

mod counting;
mod picking;
mod scan;

use crate::llvm::{Block, Function, Loops};
use crate::model::{Changed, Reason};
use crate::numba::calls::has_convention;
use crate::pass::{Limits, Rewrite};
use crate::read::Reading;
use counting::Counting;
use picking::Picking;
use scan::{MOST_BLOCKS, Scan};

/// About how many instructions a loop gains.
const GROWTH: usize = 100;

pub struct Masks;

enum Kind {
    Counting(Counting),
    Picking(Picking),
}

impl Rewrite for Masks {
    const NAME: &str = "masks";
    /// How many such loops there are.
    type Found = usize;

    fn find(reading: &Reading, _: &Limits) -> Result<usize, Reason> {
        let function = reading.function;
        Reason::NotNumba.unless(has_convention(function) && function.is_exported())?;
        Reason::NothingToDo.unless(function.module().is_little_endian())?;
        let loops = Loops::new(function);
        Ok(Reason::if_none(function.blocks().filter_map(|it| loop_at(&loops, it)))?.len())
    }

    fn growth(count: &usize) -> usize {
        GROWTH * count
    }

    fn edit(function: Function, _: usize) -> Changed {
        function.optimise("loop-simplify,lcssa");
        let loops = Loops::new(function);
        let found =
            function.blocks().filter_map(|it| loop_at(&loops, it).zip(loops.at(it, MOST_BLOCKS)));
        for ((scan, kind), turns) in Vec::from_iter(found) {
            match kind {
                Kind::Counting(it) => it.rewrite(&scan, &turns),
                Kind::Picking(it) => it.rewrite(&scan, &turns),
            }
        }
        Changed::Blocks
    }
}

fn loop_at(loops: &Loops, header: Block) -> Option<(Scan, Kind)> {
    let scan = Scan::find(loops, header)?;
    let kind = Counting::find(&scan).map(Kind::Counting);
    let kind = kind.or_else(|| Picking::find(&scan).map(Kind::Picking))?;
    Some((scan, kind))
}

//! Tests 64 items at once in the two loops behind `a[mask]` and `np.nonzero`: one counts the items
//! that pass, and the other picks them.

mod counting;
mod picking;
mod scan;

use crate::llvm::{Block, Builder, Function, Loop, Loops, Predicate};
use crate::model::{Changed, Reason};
use crate::numba::calls::has_convention;
use crate::pass::{Limits, Rewrite};
use crate::read::Reading;
use counting::Counting;
use picking::Picking;
use rustc_hash::FxHashSet;
use scan::{MOST_BLOCKS, Scan, Walk};

/// About how many instructions a loop gains.
const GROWTH: usize = 130;
/// A loop of fewer turns runs as it was, since getting ready would cost more than it saves.
const FEWEST_TURNS: u64 = 256;

pub struct Masks;

enum Kind {
    Counting(Counting),
    Picking(Picking),
}

impl Kind {
    fn items(&self) -> &Walk {
        match self {
            Kind::Counting(it) => &it.test.items,
            Kind::Picking(it) => &it.test.items,
        }
    }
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
        let mut headers = FxHashSet::default();
        for (scan, kind, turns) in loops_in(function, |_| true) {
            let code = Builder::before(turns.entry);
            let count = code.sub(scan.end(), scan.start());
            let is_long = code.compare(Predicate::LLVMIntUGE, count, code.word(FEWEST_TURNS));
            let (_, is_dense) = kind.items().start(scan.start(), turns.entry);
            // The copy is the loop as it was.
            turns.add_version(code.is_zero(code.freeze(code.and(is_long, is_dense))), &[]);
            headers.insert(scan.header());
        }
        for (scan, kind, turns) in loops_in(function, |it| headers.contains(it)) {
            match kind {
                Kind::Counting(it) => it.rewrite(&scan, &turns),
                Kind::Picking(it) => it.rewrite(&scan, &turns),
            }
        }
        Changed::Blocks
    }
}

/// Puts the loops in the form that the rewrites need, and finds those with a `wanted` header.
fn loops_in(function: Function, wanted: impl Fn(&Block) -> bool) -> Vec<(Scan, Kind, Loop)> {
    function.optimise("loop-simplify,lcssa");
    let loops = Loops::new(function);
    let at = |header| {
        let (scan, kind) = loop_at(&loops, header)?;
        Some((scan, kind, loops.at(header, MOST_BLOCKS)?))
    };
    function.blocks().filter(wanted).filter_map(at).collect()
}

fn loop_at(loops: &Loops, header: Block) -> Option<(Scan, Kind)> {
    let scan = Scan::find(loops, header)?;
    let kind = Counting::find(&scan).map(Kind::Counting);
    let kind = kind.or_else(|| Picking::find(&scan, loops).map(Kind::Picking))?;
    Some((scan, kind))
}

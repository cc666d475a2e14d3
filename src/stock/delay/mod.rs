//! Keeps each object alive at least as long as stock does. It is a checked pass.

mod check;
mod plan;
mod read;

use crate::model::{Changed, Reason, Val, Verdict};
use crate::pass::{Checked, Limits, Needs};
use crate::read::Reading;
use crate::read::cfg::Cfg;
use crate::run::Turn;
pub use read::Timelines;
use rustc_hash::FxHashSet;

/// A *timeline* is the steps of one block that has a decref.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Incref(Val),
    Decref {
        value: Val,
        stale: StaleUse,
    },
    /// Loads and stores, which may touch any object but allocate and release none.
    Use,
    /// A call that may do anything.
    Call,
    /// Something that no decref may be moved past.
    Barrier,
}

/// How the code goes on to use addresses inside the very array that a decref releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StaleUse {
    None,
    InBlock,
    /// The block writes to it, and a later block reads it.
    Beyond,
}

/// In one timeline, a decref moves to right after another step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shift {
    pub timeline: usize,
    pub decref: usize,
    pub after: usize,
}

fn timelines<'a>(reading: &'a Reading) -> &'a Timelines {
    reading.timelines.get_or_init(|| {
        // Dead code never runs, and may be its own operand.
        let reachable = FxHashSet::from_iter(Cfg::new(reading.function).in_flow_order());
        let blocks = reading.survey().with_decrefs.iter().copied();
        read::read(reading.function, blocks.filter(|block| reachable.contains(block)))
    })
}

pub struct Delay;

impl Checked for Delay {
    const NAME: &str = "delay";
    const NEEDS: Needs = Needs::Nothing;
    type Plan = Vec<Shift>;

    /// A plan with nothing in it still has the checker verify that nothing is needed.
    fn plan(reading: &Reading, limits: &Limits) -> Result<Vec<Shift>, Reason> {
        Reason::NothingToDo.unless(reading.survey().decrefs > 0)?;
        Ok(plan::plan(&timelines(reading).steps, limits.subpasses))
    }

    fn check(reading: &Reading, plan: &Vec<Shift>, limits: &Limits) -> Verdict<usize> {
        check::check(&timelines(reading).steps, plan, limits.subpasses).and(Ok(0))
    }

    fn edit(reading: &Reading, plan: Vec<Shift>, _: &mut Turn) -> Changed {
        let insts = &timelines(reading).insts;
        // Backwards, so that decrefs which follow one step keep their order.
        for &Shift { timeline, decref, after } in plan.iter().rev() {
            let position = insts[timeline][after].next().expect("a step is no terminator");
            insts[timeline][decref].move_before(position);
        }
        if plan.is_empty() { Changed::Nothing } else { Changed::Instructions }
    }
}

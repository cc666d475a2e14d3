//! Reads a function into the model. Nothing here changes the IR.

pub mod addresses;
mod branches;
mod calls;
pub mod cfg;
pub mod counts;
pub mod effects;
mod exits;
mod layouts;
mod pointers;
pub mod refops;
mod slots;
mod timelines;
pub mod upstream;

use super::copies;
use super::ir::{self, Call, Value};
use crate::analysis::callees::Summary;
use crate::model::{
    Block, Branches, Calls, Function, Identity, Lender, Outline, Step, Subject, TooLarge,
};
use cfg::Cfg;
use counts::{Counted, Counts};
use effects::has_convention;
use refops::{Refop, Refops};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use timelines::Timelines;

pub type Summaries = FxHashMap<ir::Function, Summary>;

/// What one run has learnt of a module's other functions.
#[derive(Default)]
pub struct Known {
    /// Of the callees that are done.
    pub summaries: Summaries,
    /// From the callers that are done.
    pub holders: FxHashMap<ir::Function, Holders>,
}

/// Some calls of one function, and the parameters that all of them hold.
pub struct Holders {
    pub calls: usize,
    pub parameters: Vec<usize>,
}

/// One state of one function. The editor takes it, so no view outlives a change.
pub struct Reading<'a> {
    pub function: ir::Function,
    known: &'a Known,
    survey: OnceCell<Survey>,
    counts: OnceCell<Result<Counts, TooLarge>>,
    timelines: OnceCell<Timelines>,
    branches: OnceCell<(Branches, Cfg)>,
    calls: OnceCell<(Calls, Vec<Call>)>,
    lender: OnceCell<Result<(Lender, Vec<Call>), TooLarge>>,
}

/// What one quick look at each call shows.
#[derive(Default)]
struct Survey {
    outline: Outline,
    with_decrefs: Vec<ir::Block>,
    /// The calls of functions that the module defines, other than refops.
    calls: Vec<(Call, ir::Function)>,
}

impl<'a> Reading<'a> {
    pub fn new(function: ir::Function, known: &'a Known) -> Reading<'a> {
        let (survey, counts, timelines, branches, calls, lender) = Default::default();
        Reading { function, known, survey, counts, timelines, branches, calls, lender }
    }

    fn survey(&self) -> &Survey {
        self.survey.get_or_init(|| {
            let (refops, mut survey) = (Refops::new(self.function), Survey::default());
            survey.outline.numba = has_convention(self.function);
            for call in self.function.calls() {
                match refops.named_by(call) {
                    Some(Refop::Incref) => survey.outline.increfs += 1,
                    Some(Refop::Decref) => {
                        survey.outline.decrefs += 1;
                        survey.outline.releases_null |= call.arguments().any(may_be_null_constant);
                        survey.with_decrefs.push(call.block());
                    }
                    None => {
                        let callee = call.callee().as_function().filter(|it| !it.is_declaration());
                        survey.calls.extend(callee.map(|callee| (call, callee)))
                    }
                }
            }
            survey.with_decrefs.dedup();
            survey
        })
    }

    /// With repeats.
    pub fn callees(&self) -> impl Iterator<Item = ir::Function> {
        self.survey().calls.iter().map(|&(_, callee)| callee)
    }

    pub fn counts(&self) -> Result<&Counts, TooLarge> {
        let read = || counts::read(self.function, &self.known.summaries, Counted::WithRefops);
        self.counts.get_or_init(read).as_ref().map_err(|&why| why)
    }

    pub fn timelines_in_full(&self) -> &Timelines {
        self.timelines.get_or_init(|| {
            // Dead code never runs, and may be its own operand.
            let cfg = Cfg::new(self.function);
            let mut reachable = vec![false; cfg.blocks.len()];
            cfg.successors.postorder([Block(0)], &mut reachable);
            let blocks = self.survey().with_decrefs.iter().copied();
            timelines::read(self.function, blocks.filter(|block| reachable[cfg.ids[block]]))
        })
    }

    /// With the blocks that its ids stand for.
    pub fn branches_in_full(&self) -> &(Branches, Cfg) {
        self.branches.get_or_init(|| branches::read(self.function))
    }

    /// With the instruction of each.
    pub fn calls_in_full(&self) -> &(Calls, Vec<Call>) {
        self.calls.get_or_init(|| calls::read(self))
    }

    /// With the instruction of each of its calls.
    pub fn lender_in_full(&self) -> Result<&(Lender, Vec<Call>), TooLarge> {
        self.lender.get_or_init(|| calls::read_lender(self)).as_ref().map_err(|&why| why)
    }
}

/// Whether the model may see null in a value: it looks through copies and aggregates.
fn may_be_null_constant(value: Value) -> bool {
    use ir::Opcode::*;
    value.is_zero() || matches!(value.opcode(), ExtractValue | Freeze | BitCast | Gep)
}

impl Subject for Reading<'_> {
    fn identity(&self) -> Identity {
        copies::identity(self.function)
    }

    fn outline(&self) -> Outline {
        self.survey().outline
    }

    fn function(&self) -> Result<&Function, TooLarge> {
        Ok(&self.counts()?.function)
    }

    fn timelines(&self) -> &[Vec<Step>] {
        &self.timelines_in_full().steps
    }

    fn calls(&self) -> &Calls {
        &self.calls_in_full().0
    }

    fn branches(&self) -> &Branches {
        &self.branches_in_full().0
    }

    fn may_lend_or_borrow(&self) -> bool {
        self.known.holders.get(&self.function).is_some_and(|it| !it.parameters.is_empty())
            || self.callees().any(|callee| calls::is_borrower(callee, self.known))
    }

    fn lender(&self) -> Result<&Lender, TooLarge> {
        Ok(&self.lender_in_full()?.0)
    }
}

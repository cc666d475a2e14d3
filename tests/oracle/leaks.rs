//! Explains why a module still leaks after an error.
//!
//! The cleanup leaks where a count is in doubt, and `docs/guarantees.md` says when that is. We take
//! those causes away in turn and judge the module again. A leak that outlasts them all is a fault.

use crate::campaign::Sample;
use crate::generate;
use crate::judge::{Step, Tally, Trial};
use crate::llvm::Context;
use refprune::{Options, Skip, Stage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// Several calls return through one stack slot. If one result is then stored, an incref of
    /// another may be for that copy.
    SharedSlot,
    /// LLVM's passes ran before the cleanup, and may give one reference two names. So may the `lcssa`
    /// that a rewrite of loops runs, until its phis are folded, as Numba's next passes do.
    TwoNames,
    /// Pruning ran before the cleanup, and an incref that it moves to an error path has no witness.
    MovedIncref,
    /// An item is loaded from a container. An incref of it may be for a copy, and a later store of
    /// it is no witness that the function owns it.
    LoadedItem,
}

/// The cause without which, and without those before it, `sample` has no fault.
pub fn cause(context: &Context, sample: &Sample) -> Option<Cause> {
    let text = generate::with_a_slot_for_each_call(&sample.text);
    let is_right = |text: &str, trial: Trial, steps: &[Step]| {
        trial.judge(&context.parse(text), steps, &mut Tally::default()).is_ok()
    };
    if is_right(&text, sample.trial, &sample.steps) {
        return Some(Cause::SharedSlot);
    }
    let cleanup = sample.steps.iter().position(Step::prunes_module)?;
    let mut steps = sample.steps.clone();
    steps.extract_if(..cleanup, |step| matches!(step, Step::Optimise(_))).for_each(drop);
    if matches!(steps[0], Step::PruneModule(Stage::Lowered)) {
        steps.insert(1, Step::Optimise("function(instsimplify)".into()));
    }
    if is_right(&text, sample.trial, &steps) {
        return Some(Cause::TwoNames);
    }
    let skipped: Vec<_> = sample.trial.options.skip.names().chain(["pairing", "flow"]).collect();
    let options = &Options { skip: Skip::read(&skipped.join(",")).0, ..*sample.trial.options };
    let unpruned = Trial { options, ..sample.trial };
    if is_right(&text, unpruned, &steps) {
        return Some(Cause::MovedIncref);
    }
    is_right(&generate::with_items_from_calls(&text), unpruned, &steps).then_some(Cause::LoadedItem)
}

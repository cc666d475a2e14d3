//! Reference counts. Each pass here is checked, and this file wires its four parts together:
//!
//! ```text
//!   read ─▶ model ─▶ passes ─▶ plan ─▶ check ─▶ edit
//! ```

pub mod analysis;
pub mod check;
pub mod edit;
pub mod model;
pub mod passes;
pub mod read;
pub mod results;

use crate::llvm::Call;
use crate::model::{Budget, Changed, Reason, TooLarge, Verdict};
use crate::numba::calls::has_convention;
use crate::numba::marks;
use crate::pass::{Checked, Limits, Needs, Passes};
use crate::read::Reading;
use crate::run::Turn;
use crate::stock::identify;
use analysis::callees;
pub use analysis::callees::Summary;
use model::{Function, Halves, Lender, Loans, Pruning, Unwinding};
use read::exposed::Exposed;
use read::{Counted, Counts, Handles};
use std::cell::OnceCell;

/// A cleanup may add this many instructions for each of its function's, whatever the run has left.
const CLEANUP_GROWTH: usize = 2;
const READ: &str = "the plan was made from this view";

type View<T> = OnceCell<Result<T, TooLarge>>;

#[derive(Default)]
pub struct Views {
    counts: View<Counts>,
    lender: View<(Lender, Vec<Call>)>,
    unwinding: View<(Unwinding, Handles)>,
    exposed: OnceCell<Exposed>,
}

fn view<T>(cell: &View<T>, read: impl FnOnce() -> Result<T, TooLarge>) -> Result<&T, TooLarge> {
    cell.get_or_init(read).as_ref().map_err(|&why| why)
}

impl Reading<'_> {
    pub fn counts(&self) -> Result<&Counts, TooLarge> {
        view(&self.counts.counts, || read::read(self.function, self.known, Counted::WithRefops))
    }

    /// With the instruction of each of its calls.
    fn lender(&self) -> Result<&(Lender, Vec<Call>), TooLarge> {
        view(&self.counts.lender, || read::lender::read(self))
    }

    fn unwinding(&self) -> Result<&(Unwinding, Handles), TooLarge> {
        let read = || read::unwinding::read(self.function, self.known, self.exposed());
        view(&self.counts.unwinding, read)
    }

    fn exposed(&self) -> &Exposed {
        let Reading { function, known, .. } = *self;
        let in_module = || read::needed_leaks::needs_leaks(function.module(), &known.summaries);
        self.counts.exposed.get_or_init(|| match known.needs_leaks.get_or_init(in_module) {
            true => Exposed::of(function),
            false => Exposed::default(),
        })
    }

    /// The model of a function that has a pair to remove, and a budget for working on it.
    fn with_pairs(&self, limits: &Limits) -> Result<(&Function, Budget), Reason> {
        Reason::NothingToDo.unless(self.survey().increfs > 0 && self.survey().decrefs > 0)?;
        Reason::NotNumba.unless(has_convention(self.function))?;
        let function = &self.counts()?.function;
        Ok((function, function.budget(&limits.work)))
    }
}

pub fn summary(reading: &Reading, limits: &Limits) -> Option<Summary> {
    let Counts { function, interface, .. } =
        reading.counts().ok().filter(|_| !reading.function.is_replaceable())?;
    callees::summarise(function, interface, &function.budget(&limits.work)).ok()
}

pub struct Pairing;

impl Checked for Pairing {
    const NAME: &str = "pairing";
    const NEEDS: Needs = Needs::Nothing;
    type Plan = Pruning;

    fn plan(reading: &Reading, limits: &Limits) -> Result<Pruning, Reason> {
        Reason::NothingToDo
            .unless(reading.survey().increfs > 0 || reading.survey().releases_null)?;
        let function = &reading.counts()?.function;
        let budget = &function.budget(&limits.work);
        passes::pairing::plan(function, limits.subpasses, limits.subgraph_limit, budget)
    }

    fn check(reading: &Reading, plan: &Pruning, _: &Limits) -> Verdict<usize> {
        let function = &reading.counts().expect(READ).function;
        check::pruning(function, plan).map(|()| plan.growth(function))
    }

    fn edit(reading: &Reading, plan: Pruning, turn: &mut Turn) -> Changed {
        let Counts { function, handles, .. } = reading.counts().expect(READ);
        turn.run.outcome.stats += plan.stats;
        edit::pruning::apply(reading.function, function, handles, &plan)
    }
}

pub struct Flow;

impl Checked for Flow {
    const NAME: &str = "flow";
    type Plan = Pruning;

    fn plan(reading: &Reading, limits: &Limits) -> Result<Pruning, Reason> {
        reading
            .with_pairs(limits)
            .and_then(|(function, budget)| passes::flow::plan(function, &budget))
    }

    fn check(reading: &Reading, plan: &Pruning, limits: &Limits) -> Verdict<usize> {
        Pairing::check(reading, plan, limits)
    }

    fn edit(reading: &Reading, plan: Pruning, turn: &mut Turn) -> Changed {
        Pairing::edit(reading, plan, turn)
    }
}

pub struct Split;

impl Checked for Split {
    const NAME: &str = "split";
    type Plan = Halves;

    fn plan(reading: &Reading, limits: &Limits) -> Result<Halves, Reason> {
        // A join takes two edges.
        let edges = reading.function.blocks().flat_map(|block| block.successors());
        Reason::NothingToDo.unless(edges.take(2).count() == 2)?;
        reading
            .with_pairs(limits)
            .and_then(|(function, budget)| passes::split::plan(function, &budget))
    }

    fn check(reading: &Reading, plan: &Halves, _: &Limits) -> Verdict<usize> {
        check::split(&reading.counts().expect(READ).function, plan)?;
        Ok(2 * plan.joins.iter().flatten().count() + plan.decrefs.len())
    }

    /// The halves that `flow` does not drop are joined again, so it runs in the middle.
    fn edit(reading: &Reading, plan: Halves, turn: &mut Turn) -> Changed {
        let handles = &reading.counts().expect(READ).handles;
        let Some(halves) = edit::split::apply(handles, &plan) else { return Changed::Nothing };
        let before = std::mem::take(&mut turn.run.outcome.stats);
        <dyn Passes>::checked(turn, Flow);
        // What was removed counts less the decrefs that splitting has added.
        let stats = &mut turn.run.outcome.stats;
        let removed = std::mem::replace(stats, before);
        stats.fanout += (removed.fanout + removed.fanout_raise).saturating_sub(halves.tidy());
        Changed::Instructions
    }
}

pub struct Lend;

impl Checked for Lend {
    const NAME: &str = "lend";
    type Plan = Loans;

    fn plan(reading: &Reading, limits: &Limits) -> Result<Loans, Reason> {
        Reason::NothingToDo.unless(read::lender::may_lend_or_borrow(reading))?;
        let (lender, _) = reading.lender()?;
        Ok(passes::lend::plan(lender, &lender.function.budget(&limits.work))?)
    }

    fn check(reading: &Reading, plan: &Loans, _: &Limits) -> Verdict<usize> {
        check::lending(&reading.lender().expect(READ).0, plan).and(Ok(0))
    }

    fn edit(reading: &Reading, plan: Loans, turn: &mut Turn) -> Changed {
        let (lender, calls) = reading.lender().expect(READ);
        for (borrower, call) in lender.calls.iter().zip(calls).filter(|it| !it.0.is_recursive) {
            let held = (0..borrower.arguments.len()).filter(|&at| plan.cover(borrower, at));
            turn.left.loans.extend(call.direct_callee().map(|callee| (callee, held.collect())));
        }
        if plan.borrowed.is_empty() {
            return Changed::Nothing;
        }
        plan.borrowed.iter().for_each(|&at| reading.function.mark_parameter(at, marks::LENT));
        let name = identify::full_name(reading.function, reading.known);
        turn.left.is_merged = identify::rename_or_merge(reading.function, &name);
        Changed::Blocks
    }
}

pub struct Cleanup;

impl Checked for Cleanup {
    const NAME: &str = "cleanup";
    const NEEDS: Needs = Needs::KnownNumba;
    type Plan = model::Cleanup;

    /// An empty plan too records that the function has had its turn.
    fn plan(reading: &Reading, _: &Limits) -> Result<model::Cleanup, Reason> {
        let function = reading.function;
        Reason::NothingToDo.unless(marks::awaits_cleanup(function))?;
        let found = reading.unwinding().map_err(Reason::from);
        let found =
            found.and_then(|view| passes::cleanup::plan(&view.0, CLEANUP_GROWTH * function.size()));
        Ok(found.unwrap_or_else(|why| model::Cleanup { gave_up: Some(why), ..Default::default() }))
    }

    fn check(reading: &Reading, plan: &model::Cleanup, limits: &Limits) -> Verdict<usize> {
        match plan.is_empty() {
            true => Ok(0),
            false => check::cleanup(&reading.unwinding().expect(READ).0, plan)
                .map(|it| it.min(limits.growth)),
        }
    }

    fn edit(reading: &Reading, plan: model::Cleanup, _: &mut Turn) -> Changed {
        marks::mark_cleaned(reading.function, plan.gave_up);
        if reading.exposed().concerns_callers(reading.function) {
            reading.function.set_attribute(marks::NEEDS_LEAKS, "");
        }
        if plan.is_empty() {
            return Changed::Nothing;
        }
        marks::restamp(reading.function);
        let (view, handles) = reading.unwinding().expect(READ);
        edit::pruning::clean(reading.function, &view.function, handles, &plan)
    }
}

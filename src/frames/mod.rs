//! Objects on the stack, and spares. The pass `temporaries` is checked, and this file wires its
//! reader, its planner, its checker and its editor together.

mod buffers;
mod check;
mod edit;
mod escape;
pub mod model;
mod placement;
mod read;
mod recycle;
pub mod recycler;
mod temporaries;

use crate::llvm::{Call, Function};
use crate::model::{Changed, Reason, TooLarge, Verdict};
use crate::numba::allocators::allocator;
use crate::numba::calls::has_convention;
use crate::numba::{convention, symbols};
use crate::pass::{Checked, Limits, Needs};
use crate::read::Reading;
use crate::run::Turn;
pub use edit::Buffered;
pub use model::{Conduct, Offer, Stack};
use placement::Placement;
pub use placement::Stay;
use read::UsesInFull;
pub use recycle::{Recycle, Restore};
use std::cell::OnceCell;
use temporaries::Subject;

pub type View = OnceCell<Result<UsesInFull, TooLarge>>;

const READ: &str = "the plan was made from this view";

impl Reading<'_> {
    fn uses(&self) -> Result<&UsesInFull, TooLarge> {
        self.uses.get_or_init(|| read::read(self.function, self.known)).as_ref().map_err(|&why| why)
    }

    /// Whether `uses` is worth reading.
    fn may_allocate(&self) -> bool {
        let allocates =
            |call: &Call| allocator(call.callee().name(), call.arguments().len()).is_some();
        let offers = |callee| self.known.conducts.get(&callee).is_some_and(|it| it.offer.is_some());
        self.survey().runtime_calls.iter().any(allocates) || self.callees().any(offers)
    }

    fn subject<'a>(&'a self, limits: &'a Limits) -> Result<Subject<'a>, Reason> {
        let function = self.function;
        Reason::NotNumba.unless(has_convention(function))?;
        Reason::NothingToDo.unless(self.may_allocate())?;
        Ok(Subject {
            uses: &self.uses()?.uses,
            frequencies: &self.frequencies().0,
            is_bare_entry: function.is_exported()
                && convention::takes_nothing(function.parameters().len())
                && symbols::is_made_by_numba(function.name()),
            stack: self.stack(),
            buffer: self.known.buffers.get(&function),
            growth: limits.growth,
            work: &limits.work,
        })
    }
}

pub fn is_allocator(function: Function) -> bool {
    allocator(function.name(), function.parameters().len()).is_some()
}

/// What the function's callers need to know.
pub fn conduct(reading: &Reading, limits: &Limits) -> Result<Conduct, Reason> {
    let (function, uses) = (reading.function, &reading.uses()?.uses);
    let fates = escape::fates_of_parameters(uses, &uses.budget(&limits.work))?;
    let can_take_buffer = !uses.allocations.is_empty()
        && !convention::lends_result(function.name(), function.parameters().len())
        && function.can_be_inlined();
    let subject = can_take_buffer.then(|| reading.subject(limits).ok()).flatten();
    Ok(Conduct { fates, offer: subject.and_then(|subject| temporaries::offer(&subject)) })
}

/// Why each allocation stays on the heap.
pub fn stays(reading: &Reading, limits: &Limits) -> Result<Vec<(Call, Stay)>, Reason> {
    let (stays, made) =
        (temporaries::stays(&reading.subject(limits)?)?, &reading.uses()?.allocations);
    Ok(stays.into_iter().map(|(allocation, stay)| (made[allocation].call, stay)).collect())
}

pub struct Temporaries;

impl Checked for Temporaries {
    const NAME: &str = "temporaries";
    const NEEDS: Needs = Needs::KnownNumba;
    /// With the alignment of the buffers.
    type Plan = (Placement, u64);

    fn plan(reading: &Reading, limits: &Limits) -> Result<Self::Plan, Reason> {
        Ok((temporaries::plan(&reading.subject(limits)?)?, buffers::alignment(reading)))
    }

    fn check(reading: &Reading, (plan, _): &Self::Plan, limits: &Limits) -> Verdict<usize> {
        let Subject { uses, stack, buffer, .. } = reading.subject(limits).expect(READ);
        check::check(uses, stack, buffer, plan)?;
        Ok(plan.homes.iter().map(|home| uses.allocations[home.allocation].growth).sum())
    }

    fn edit(reading: &Reading, (plan, alignment): Self::Plan, turn: &mut Turn) -> Changed {
        let read = reading.uses().expect(READ);
        turn.left.copies.extend(edit::place(
            reading.function,
            reading.known,
            read,
            &plan,
            alignment,
        ));
        Changed::Blocks
    }
}

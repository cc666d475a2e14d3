//! Takes one function through its passes.

use super::Run;
use crate::frames::Buffered;
use crate::guard::{attempt, warn};
use crate::llvm::Function;
use crate::model::{Changed, Reason};
use crate::pass::{Checked, Needs, Passes, Rewrite};
use crate::read::{Known, Reading};

pub struct Turn<'a> {
    pub run: &'a mut Run,
    function: Function,
    known: &'a Known,
    /// Of the function as it is now, if a pass has read that.
    reading: Option<Box<Reading<'a>>>,
    pub(super) knows_more: bool,
    pub left: Left,
}

/// What a turn leaves for the rest of its sweep.
#[derive(Default)]
pub struct Left {
    pub edited: bool,
    /// An equal copy has taken the function's place.
    pub is_merged: bool,
    /// For each call of a borrower, its callee and the arguments that it holds.
    pub loans: Vec<(Function, Vec<usize>)>,
    /// The copies of callees that it has come to call.
    pub copies: Vec<Buffered>,
}

impl Passes for Turn<'_> {
    fn run(&mut self, name: &'static str, needs: Needs, pass: fn(&mut Turn) -> bool) -> bool {
        self.run.options.enables(name, needs) && !self.function.is_optnone() && pass(self)
    }

    fn knows_more_of_a_callee(&self) -> bool {
        self.knows_more
    }
}

impl<'a> Turn<'a> {
    pub fn new(run: &'a mut Run, function: Function, known: &'a Known) -> Turn<'a> {
        Turn { run, function, known, reading: None, knows_more: false, left: Left::default() }
    }

    pub(super) fn take_reading(&mut self) -> Box<Reading<'a>> {
        self.reading.take().unwrap_or_else(|| Reading::new(self.function, self.known).into())
    }

    pub fn carry_out<P: Checked>(&mut self) -> bool {
        let reading = self.take_reading();
        let changed = match attempt(|| self.checked_plan::<P>(&reading)) {
            Some(plan) => P::edit(&reading, plan, self),
            None => Changed::Nothing,
        };
        self.record(changed, reading)
    }

    fn checked_plan<P: Checked>(&mut self, reading: &Reading) -> Option<P::Plan> {
        let plan = self.note(P::NAME, P::plan(reading, &self.run.limits))?;
        let verdict = P::check(reading, &plan, &self.run.limits).inspect_err(|why| {
            self.run.outcome.rejected += 1;
            let name = String::from_utf8_lossy(self.function.name());
            warn(&format!("dropped an unsafe plan for {name:?}, from the pass {}: {why}", P::NAME));
        });
        self.grow(P::NAME, verdict.ok()?).and(Some(plan))
    }

    pub fn apply<R: Rewrite>(&mut self) -> bool {
        let (reading, mut changed) = (self.take_reading(), Changed::Nothing);
        let edited = attempt(|| {
            let found = self.note(R::NAME, R::find(&reading, &self.run.limits))?;
            self.grow(R::NAME, R::growth(&found))?;
            // That stands if the edit panics.
            changed = Changed::Blocks;
            Some(R::edit(self.function, found))
        });
        self.record(edited.unwrap_or(changed), reading)
    }

    fn note<T>(&mut self, pass: &'static str, answer: Result<T, Reason>) -> Option<T> {
        self.run.notes.take_down(pass, self.function, answer.as_ref().err());
        answer.ok()
    }

    fn grow(&mut self, pass: &'static str, added: usize) -> Option<usize> {
        let left = self.run.limits.growth.checked_sub(added).ok_or(Reason::NoRoomToGrow);
        self.note(pass, left).inspect(|&left| self.run.limits.growth = left)
    }

    /// No view of the function outlives a change.
    fn record(&mut self, changed: Changed, reading: Box<Reading<'a>>) -> bool {
        let is_changed = changed != Changed::Nothing;
        self.reading = (!is_changed).then_some(reading);
        self.run.outcome.changed = self.run.outcome.changed.max(changed);
        self.left.edited |= is_changed && !self.left.is_merged;
        is_changed && !self.left.is_merged
    }
}

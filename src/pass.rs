//! The two kinds of pass, and what the schedule asks of whatever runs it.

use crate::llvm::{Function, Module};
use crate::model::{Changed, Reason, Verdict, Work};
use crate::read::Reading;
use crate::run::Turn;
use crate::schedule::{self, Stage};
use once_cell::sync::Lazy;

/// It changes who holds an object, so a checker that shares no code with it verifies its plan.
pub trait Checked {
    /// As `REFPRUNE_SKIP` and the messages know it.
    const NAME: &'static str;
    const NEEDS: Needs = Needs::Flow;
    type Plan;

    fn plan(reading: &Reading, limits: &Limits) -> Result<Self::Plan, Reason>;
    /// Returns how many instructions the plan adds, out of the run's budget.
    fn check(reading: &Reading, plan: &Self::Plan, limits: &Limits) -> Verdict<usize>;
    /// It reads only the views that the checker has, so nothing is left to fail.
    fn edit(reading: &Reading, plan: Self::Plan, turn: &mut Turn) -> Changed;
}

/// It swaps IR for equal IR. No checker sees it: its tests run the IR before and after.
pub trait Rewrite {
    const NAME: &'static str;
    const NEEDS: Needs = Needs::Flow;
    type Found;

    fn find(reading: &Reading, limits: &Limits) -> Result<Self::Found, Reason>;
    fn growth(_: &Self::Found) -> usize {
        0
    }
    fn edit(function: Function, found: Self::Found) -> Changed;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// It runs in classic mode too.
    Nothing,
    /// Flow mode, with every subpass on.
    Flow,
    /// That, and a release of Numba whose layouts and helpers we know.
    KnownNumba,
}

pub struct Limits {
    pub subpasses: u32,
    pub subgraph_limit: usize,
    /// How many instructions the module may still gain.
    pub growth: usize,
    pub work: Work,
}

/// The orders in which a run goes through a module's functions. `run/sweeps.rs` has what each learns.
#[derive(Clone, Copy)]
pub enum Order {
    Any,
    CalleesFirst,
    CallersFirst,
    CalleesAgain,
    Placing,
}

pub trait Sweeps {
    fn sweep(&mut self, order: Order, passes: fn(&mut dyn Passes));
    fn once(&mut self, step: fn(Module));
}

/// One function's turn in a sweep.
pub trait Passes {
    fn run(&mut self, name: &'static str, needs: Needs, pass: fn(&mut Turn) -> bool) -> bool;
    fn knows_more_of_a_callee(&self) -> bool;
}

impl dyn Passes + '_ {
    pub fn checked<P: Checked>(&mut self, _: P) -> bool {
        self.run(P::NAME, P::NEEDS, |turn| turn.carry_out::<P>())
    }

    pub fn rewrite<R: Rewrite>(&mut self, _: R) -> bool {
        self.run(R::NAME, R::NEEDS, |turn| turn.apply::<R>())
    }
}

/// Every pass, in the order in which the schedule first comes to it.
pub static NAMES: Lazy<Vec<&str>> = Lazy::new(|| {
    let mut names = Vec::new();
    schedule::lowered(&mut names);
    schedule::module(&mut names, Stage::Whole);
    schedule::last(&mut names, Stage::Whole);
    names
});

impl Sweeps for Vec<&'static str> {
    fn sweep(&mut self, _: Order, passes: fn(&mut dyn Passes)) {
        passes(self)
    }

    fn once(&mut self, _: fn(Module)) {}
}

impl Passes for Vec<&'static str> {
    fn run(&mut self, name: &'static str, _: Needs, _: fn(&mut Turn) -> bool) -> bool {
        self.extend((!self.contains(&name)).then_some(name));
        true
    }

    fn knows_more_of_a_callee(&self) -> bool {
        true
    }
}

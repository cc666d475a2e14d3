//! Collects what the passes say of each function, when a report or a profile wants it.

use super::Run;
use crate::explain::{Account, report, tally, words};
use crate::guard::attempt;
use crate::llvm::copies;
use crate::llvm::ir::{self, Call, Module};
use crate::llvm::read::{Known, Reading};
use crate::llvm::remarks::{self, Verdicts};
use crate::model::{Plan, Reason, Stay, Subject, names};
use crate::passes::{Pass, cleanup, flow, recycle, temporaries};
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell, RefCell};

pub use crate::explain::tally::{json as profile_counts, switch as switch_profile};
pub use crate::llvm::counters::insert as insert_counters;

/// Through how many callers a returned object is followed.
const RETURNS: usize = 16;

thread_local!(static IS_PRINTING: Cell<bool> = const { Cell::new(false) });

/// Has the passes' reasons taken down during `work`, whatever the process wants.
pub(super) fn with_notes<T>(work: impl FnOnce() -> T) -> T {
    IS_PRINTING.set(true);
    let result = work();
    IS_PRINTING.set(false);
    result
}

type GaveUp = Vec<(&'static str, Reason)>;

/// By the name that Numba gave a function, the passes that last gave up on it. `None` if nobody
/// will ask.
pub(super) struct Notes(Option<RefCell<FxHashMap<Vec<u8>, GaveUp>>>);

impl Notes {
    pub fn new() -> Notes {
        let is_wanted = report::is_wanted() || tally::is_on() || IS_PRINTING.get();
        Notes(is_wanted.then(RefCell::default))
    }

    /// Notes a pass's answer, and returns its plan.
    pub fn take_down(
        &self,
        pass: &Pass,
        function: ir::Function,
        answer: Result<Plan, Reason>,
    ) -> Option<Plan> {
        if let Some(mut notes) = self.0.as_ref().map(RefCell::borrow_mut) {
            let list = notes.entry(names::original(function.name()).to_vec()).or_default();
            list.retain(|&(name, _)| name != pass.name);
            let reason = answer.as_ref().err().filter(|&&reason| reason != Reason::NothingToDo);
            list.extend(reason.map(|&reason| (pass.name, reason)));
        }
        answer.ok()
    }

    fn of(&self, function: ir::Function) -> GaveUp {
        let name = names::original(function.name());
        self.0.as_ref().and_then(|notes| notes.borrow().get(name).cloned()).unwrap_or_default()
    }
}

impl Run<'_> {
    pub(super) fn explain_function(&self, function: ir::Function, known: &Known) {
        if report::is_wanted() && !function.is_declaration() {
            let accounts = Inquiry::new(self, known).account(function).into_iter().collect();
            report::record(report::Run { exports: None, accounts });
        }
    }

    pub(super) fn explain_module(&self, module: Module, known: &Known) {
        if self.notes.0.is_none() {
            return;
        }
        let inquiry = Inquiry::of_module(self, known, module);
        let accounts: Vec<_> = module.definitions().filter_map(|it| inquiry.account(it)).collect();
        if tally::is_on() {
            tally::keep_reasons(&accounts);
        }
        let exports = module.definitions().filter(|function| function.is_exported());
        let exports = Some(exports.map(|function| function.name().to_vec()).collect());
        report::record(report::Run { exports, accounts });
    }
}

/// Asks a run that is over about the functions that it has left.
pub(super) struct Inquiry<'a> {
    run: &'a Run<'a>,
    known: &'a Known,
    /// What the pass `temporaries` says of each function that it runs on. A call of a function that
    /// returns a new object counts as an allocation too.
    stays: FxHashMap<ir::Function, Result<Vec<(Call, Stay)>, Reason>>,
    /// For such a function, one caller, and why the object stays on the heap there.
    receivers: FxHashMap<ir::Function, (ir::Function, Stay)>,
    /// The functions without a name, numbered in their module's order.
    unnamed: OnceCell<FxHashMap<ir::Function, usize>>,
}

impl<'a> Inquiry<'a> {
    fn new(run: &'a Run, known: &'a Known) -> Inquiry<'a> {
        let (stays, receivers, unnamed) = Default::default();
        Inquiry { run, known, stays, receivers, unnamed }
    }

    pub fn of_module(run: &'a Run, known: &'a Known, module: Module) -> Inquiry<'a> {
        let mut inquiry = Inquiry::new(run, known);
        let is_on = run.options.enables(&temporaries::PASS);
        for function in module.definitions().filter(|function| is_on && !function.is_optnone()) {
            let Some(stays) = attempt(|| Some(inquiry.ask_temporaries(function))) else { continue };
            for &(call, stay) in stays.iter().flatten().filter(|it| it.1 != Stay::Cold) {
                if let Some(callee) = call.direct_callee() {
                    inquiry.receivers.entry(callee).or_insert((function, stay));
                }
            }
            inquiry.stays.insert(function, stays);
        }
        inquiry
    }

    fn ask_temporaries(&self, function: ir::Function) -> Result<Vec<(Call, Stay)>, Reason> {
        let reading = Reading::new(function, self.known);
        let stays = temporaries::stays(&self.run.input(&reading))?;
        let made = &reading.uses_in_full()?.allocations;
        Ok(stays.into_iter().map(|(allocation, stay)| (made[allocation].call, stay)).collect())
    }

    pub fn account(&self, function: ir::Function) -> Option<Account> {
        attempt(|| {
            let reading = Reading::new(function, self.known);
            Some(remarks::account(&reading, self.verdicts(&reading), |it| self.symbol(it)))
        })
    }

    /// A function without a name is `@0`, `@1` and so on.
    fn symbol(&self, function: ir::Function) -> String {
        if !function.name().is_empty() {
            return String::from_utf8_lossy(function.name()).into_owned();
        }
        let unnamed = || function.module().functions().filter(|each| each.name().is_empty());
        format!("@{}", self.unnamed.get_or_init(|| unnamed().zip(0..).collect())[&function])
    }

    fn verdicts(&self, reading: &Reading) -> Verdicts {
        let (function, Run { notes, options, .. }) = (reading.function, self.run);
        let mut gave_up = notes.of(function);
        gave_up.extend(copies::why_not_cleaned(function).map(|why| (cleanup::PASS.name, why)));
        let flow = match gave_up.iter().find(|(pass, _)| *pass == flow::PASS.name) {
            _ if !(options.enables(&flow::PASS) && reading.outline().numba) => {
                Some(words::flow_is_off())
            }
            found => found.map(|&(_, reason)| words::flow_gave_up(reason)),
        };
        let (stays, unjudged) = match self.stays.get(&function) {
            Some(Ok(stays)) => (&stays[..], "the pass `temporaries` passed it over".into()),
            Some(Err(reason)) => (&[][..], reason.to_string()),
            None => (&[][..], "the pass `temporaries` does not run here".into()),
        };
        let why = |stay| match (stay, self.stay_in_caller(function)) {
            (Stay::Returned, Some(reason)) => words::stay_in_caller(reason),
            _ => words::stay(stay),
        };
        let allocations = stays.iter().map(|&(call, stay)| (*call, why(stay))).collect();
        let recycled = self.recycled(reading).unwrap_or_default();
        Verdicts { gave_up, flow, allocations, unjudged, recycled }
    }

    fn recycled(&self, reading: &Reading) -> Option<Vec<Call>> {
        let runs = self.run.is_last && self.run.options.enables(&recycle::PASS);
        runs.then_some(()).filter(|()| !reading.function.is_optnone())?;
        let plan = recycle::plan(&self.run.input(reading)).ok()?;
        let made = &reading.uses_in_full().ok()?.allocations;
        Some(plan.allocations.iter().map(|&(allocation, _)| made[allocation].call).collect())
    }

    /// The reason of the first caller that does not return the object in its turn.
    fn stay_in_caller(&self, function: ir::Function) -> Option<Stay> {
        let first = self.receivers.get(&function);
        let callers = std::iter::successors(first, |(caller, _)| self.receivers.get(caller));
        callers.take(RETURNS).map(|&(_, stay)| stay).find(|&stay| stay != Stay::Returned)
    }
}

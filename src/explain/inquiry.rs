//! Collects what the passes say of each function, when a report or a profile wants it.

use super::profile::{self, tally};
use super::remarks::{self, Verdicts};
use super::{Account, report, words};
use crate::counts::{Cleanup, Flow};
use crate::frames::{self, Recycle, Stay, Temporaries};
use crate::guard::attempt;
use crate::llvm::{self, Call, Module};
use crate::model::{Reason, names};
use crate::numba::calls::has_convention;
use crate::numba::marks;
use crate::pass::{Checked, Rewrite};
use crate::read::{Known, Reading};
use crate::run::Run;
use crate::schedule::Stage;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

/// Through how many callers a returned object is followed.
const RETURNS: usize = 16;

type GaveUp = Vec<(&'static str, Reason)>;

/// By the name that Numba gave a function, the passes that last gave up on it. `None` if nobody
/// will ask.
pub struct Notes(pub Option<FxHashMap<Vec<u8>, GaveUp>>);

impl Notes {
    pub fn if_wanted() -> Notes {
        Notes((report::is_wanted() || profile::is_on()).then(FxHashMap::default))
    }

    pub fn take_down(
        &mut self,
        pass: &'static str,
        function: llvm::Function,
        why: Option<&Reason>,
    ) {
        if let Some(notes) = &mut self.0 {
            let list = notes.entry(names::original(function.name()).to_vec()).or_default();
            list.retain(|&(name, _)| name != pass);
            list.extend(why.filter(|&&why| why != Reason::NothingToDo).map(|&why| (pass, why)));
        }
    }

    fn of(&self, function: llvm::Function) -> GaveUp {
        let name = names::original(function.name());
        self.0.as_ref().and_then(|notes| notes.get(name).cloned()).unwrap_or_default()
    }
}

pub fn report_function(run: &Run, known: &Known, function: llvm::Function) {
    if report::is_wanted() && !function.is_declaration() {
        let accounts = Inquiry::new(run, known).account(function).into_iter().collect();
        report::record(report::Run { exports: None, accounts });
    }
}

pub fn report_module(run: &Run, known: &Known, module: Module) {
    if run.notes.0.is_none() {
        return;
    }
    let inquiry = Inquiry::of_module(run, known, module);
    let accounts: Vec<_> = module.definitions().filter_map(|it| inquiry.account(it)).collect();
    if profile::is_on() {
        tally::keep_reasons(&accounts);
    }
    let exports = module.definitions().filter(|function| function.is_exported());
    let exports = Some(exports.map(|function| function.name().to_vec()).collect());
    report::record(report::Run { exports, accounts });
}

/// Asks a run that is over about the functions that it has left.
pub(super) struct Inquiry<'a> {
    run: &'a Run,
    known: &'a Known,
    /// What the pass `temporaries` says of each function that it runs on. A call of a function that
    /// returns a new object counts as an allocation too.
    stays: FxHashMap<llvm::Function, Result<Vec<(Call, Stay)>, Reason>>,
    /// For such a function, one caller, and why the object stays on the heap there.
    receivers: FxHashMap<llvm::Function, (llvm::Function, Stay)>,
    /// The functions without a name, numbered in their module's order.
    unnamed: OnceCell<FxHashMap<llvm::Function, usize>>,
}

impl<'a> Inquiry<'a> {
    fn new(run: &'a Run, known: &'a Known) -> Inquiry<'a> {
        let (stays, receivers, unnamed) = Default::default();
        Inquiry { run, known, stays, receivers, unnamed }
    }

    pub fn of_module(run: &'a Run, known: &'a Known, module: Module) -> Inquiry<'a> {
        let mut inquiry = Inquiry::new(run, known);
        let is_on = run.options.enables(Temporaries::NAME, Temporaries::NEEDS);
        for function in module.definitions().filter(|function| is_on && !function.is_optnone()) {
            let ask = || Some(frames::stays(&Reading::new(function, known), &run.limits));
            let Some(stays) = attempt(ask) else { continue };
            for &(call, stay) in stays.iter().flatten().filter(|it| it.1 != Stay::Cold) {
                if let Some(callee) = call.direct_callee() {
                    inquiry.receivers.entry(callee).or_insert((function, stay));
                }
            }
            inquiry.stays.insert(function, stays);
        }
        inquiry
    }

    pub fn account(&self, function: llvm::Function) -> Option<Account> {
        attempt(|| {
            let reading = Reading::new(function, self.known);
            Some(remarks::account(&reading, self.verdicts(&reading), |it| self.symbol(it)))
        })
    }

    /// A function without a name is `@0`, `@1` and so on.
    fn symbol(&self, function: llvm::Function) -> String {
        if !function.name().is_empty() {
            return String::from_utf8_lossy(function.name()).into_owned();
        }
        let unnamed = || function.module().functions().filter(|each| each.name().is_empty());
        format!("@{}", self.unnamed.get_or_init(|| unnamed().zip(0..).collect())[&function])
    }

    fn verdicts(&self, reading: &Reading) -> Verdicts {
        let (function, Run { notes, options, limits, .. }) = (reading.function, self.run);
        let mut gave_up = notes.of(function);
        gave_up.extend(marks::why_not_cleaned(function).map(|why| (Cleanup::NAME, why)));
        let flow = match gave_up.iter().find(|(pass, _)| *pass == Flow::NAME) {
            _ if !(options.enables(Flow::NAME, Flow::NEEDS) && has_convention(function)) => {
                Some(words::flow_is_off())
            }
            found => found.map(|&(_, reason)| words::flow_gave_up(reason)),
        };
        let (stays, unjudged) = match self.stays.get(&function) {
            Some(Ok(stays)) => (&stays[..], "the pass `temporaries` passed it over".into()),
            Some(Err(reason)) => (&[][..], reason.to_string()),
            None => (&[][..], "the pass `temporaries` does not run here".into()),
        };
        let allocations = stays.iter().map(|&(call, stay)| (*call, stay)).collect();
        let in_caller = self.stay_in_caller(function);
        let recycles = options.stage != Stage::Linked
            && options.enables(Recycle::NAME, Recycle::NEEDS)
            && !function.is_optnone();
        let found = recycles.then(|| Recycle::find(reading, limits).ok()).flatten();
        let recycled = found.into_iter().flat_map(|it| it.allocations).map(|it| it.0).collect();
        Verdicts { gave_up, flow, allocations, in_caller, unjudged, recycled }
    }

    /// The reason of the first caller that does not return the object in its turn.
    fn stay_in_caller(&self, function: llvm::Function) -> Option<Stay> {
        let first = self.receivers.get(&function);
        let callers = std::iter::successors(first, |(caller, _)| self.receivers.get(caller));
        callers.take(RETURNS).map(|&(_, stay)| stay).find(|&stay| stay != Stay::Returned)
    }
}

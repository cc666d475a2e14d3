//! Judges one mode on generated modules, seed after seed, and reports.

use crate::generate::{self, Family};
use crate::judge::{Fault, Kind, Step, Tally, Trial};
use crate::leaks::{self, Cause};
use crate::llvm::{Context, Module};
use crate::shrink::shrink;
use crate::stock;
use fastrand::Rng;
use refprune::{Mode, Options};
use std::collections::BTreeMap;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

const INPUTS: u64 = 16;
/// A context keeps every constant that it has seen, so it is replaced now and then.
const SEEDS_PER_CONTEXT: usize = 256;
/// Each leak after an error needs a cause. Even so, more than one in this many modules is a
/// regression: about one in 400 has one.
const SEEDS_PER_LEAK: usize = 200;
/// In flow mode, one module in this many has Numba's symbols and goes through Numba's sequence.
const NUMBAS_SHARE: u8 = 16;

/// Each costs a small part of `default<O2>`, and gives the refops shapes that it also would.
const CHEAP_PASSES: &[&str] = &[
    "function(sroa,early-cse)",
    "function(sroa,instcombine<no-verify-fixpoint>)",
    "function(sroa,simplifycfg<hoist-common-insts;sink-common-insts>)",
    "function(simplifycfg<switch-range-to-icmp;sink-common-insts>,instsimplify)",
    "function(sroa,jump-threading)",
    "function(loop(loop-rotate),simplifycfg)",
    "function(sroa,gvn)",
    "function(sccp,correlated-propagation,adce)",
    "cgscc(inline,function(sroa,simplifycfg))",
    "cgscc(inline,function(sroa,simplifycfg))",
    "cgscc(function-attrs),function(early-cse<memssa>,dse)",
];

/// One seed's module, and what is done to it.
pub struct Sample<'a> {
    pub text: String,
    pub steps: Vec<Step>,
    pub trial: Trial<'a>,
    reference: Reference,
}

/// What the pruned code must be as good as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reference {
    Unpruned,
    Stock,
}

impl<'a> Sample<'a> {
    pub fn new(seed: u64, options: &'a Options, family: Family, reference: Reference) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (mut text, code) = generate::module(&mut rng, family, reference);
        let (mut trial, mut steps) =
            (Trial::new(options, seed, INPUTS, code), steps(&mut rng, options.mode));
        if options.mode == Mode::Flow && rng.u8(..NUMBAS_SHARE) == 0 {
            (text, steps) = (generate::with_numbas_symbols(&text), Step::as_in_numba());
        }
        // Numba inlines no callee before we have seen it. What one leaks on the way to a handler in
        // its caller would be a leak on a normal path.
        let mut early = steps.iter().take_while(|step| !step.prunes_module());
        let inlines = |passes: &str| passes.contains("inline") || passes.contains("default");
        trial.errors_must_not_leak &=
            !early.any(|step| matches!(step, Step::Optimise(passes) if inlines(passes)));
        Self { text, steps, trial, reference }
    }

    fn judge(
        &self,
        trial: &Trial,
        module: &Module,
        steps: &[Step],
        tally: &mut Tally,
    ) -> Result<(), Fault> {
        match self.reference {
            Reference::Unpruned => trial.judge(module, steps, tally),
            Reference::Stock => stock::judge(trial, module, steps, tally),
        }
    }

    /// The module as the step to blame found it, shrunk, under a header that says what happens.
    fn report(&self, fault: &Fault) -> String {
        let context = Context::new();
        let module = context.parse(&self.text);
        for step in &self.steps[..fault.step] {
            self.trial.apply(&module, step).unwrap();
        }
        let step = &self.steps[fault.step..=fault.step];
        // More inputs than before, to keep code that was always right from shrinking to wrong code.
        let trial = Trial { inputs: 8 * INPUTS, ..self.trial };
        let judge = |module: &Module| self.judge(&trial, module, step, &mut Tally::default()).err();
        let text = module.text();
        // Any module shrinks to one that leaks, by losing a decref.
        let kind = judge(&module).map(|it| it.kind).filter(|&kind| kind != Kind::ErrorExitLeaks);
        let text =
            shrink(text, |module| kind.is_some() && judge(module).map(|fault| fault.kind) == kind);
        let header = format!(
            "seed {}, {:?} code, step {} of {:?}\n{}",
            trial.seed,
            trial.code,
            fault.step + 1,
            self.steps,
            judge(&context.parse(&text)).as_ref().unwrap_or(fault),
        );
        format!("; {}\n{text}", header.replace('\n', "\n; "))
    }
}

/// Numba's order: the function stage and two module stages, each after LLVM's passes.
/// Of 100 seeds in flow mode, 2 use `default<O2>` or `<O3>`, 64 the cheap passes and 34 none.
/// In classic mode 1 uses the cheap passes, and the others have one stage and no passes.
fn steps(rng: &mut Rng, mode: Mode) -> Vec<Step> {
    let stages = [Step::PruneFunctions, Step::WHOLE, Step::WHOLE];
    let passes: fn(&mut Rng) -> &'static str = match (mode, rng.u8(..100)) {
        (Mode::Flow, 0) => |_| "default<O2>",
        (Mode::Flow, 1) => |_| "default<O3>",
        (Mode::Flow, 2..66) | (_, 0) => |rng| CHEAP_PASSES[rng.usize(..CHEAP_PASSES.len())],
        (Mode::Flow, _) => return stages[rng.usize(..2)..].into(),
        _ => return vec![stages[rng.usize(..2)].clone()],
    };
    let steps = stages.into_iter().flat_map(|stage| [Step::Optimise(passes(rng).into()), stage]);
    let mut steps: Vec<_> = steps.collect();
    // Numba runs few passes before the function stage, so it often sees the code as lowered.
    steps.drain(..rng.usize(..2));
    steps
}

fn setting(name: &str, default: u64) -> u64 {
    match std::env::var(name).as_deref().map(str::trim) {
        Ok("") | Err(_) => default,
        Ok(text) => {
            text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number, not {text:?}"))
        }
    }
}

pub fn fails_fast() -> bool {
    setting("REFPRUNE_ORACLE_FAIL_FAST", 0) != 0
}

/// Written past the test harness's capture, so that a run which passes shows its figures too.
pub fn say(text: &str) {
    writeln!(std::io::stderr().lock(), "{text}").unwrap();
}

pub fn run(mode: Mode, family: Family, reference: Reference, quick_count: u64) {
    let count = setting("REFPRUNE_ORACLE_COUNT", quick_count) as usize;
    let first = setting("REFPRUNE_ORACLE_SEED", 0);
    let fail_fast = fails_fast();
    let options = Options::new(mode);
    let (mut tally, mut faults) = (Tally::default(), BTreeMap::<Kind, Vec<u64>>::new());
    let (mut context, mut seeds, mut leaks) = (Context::new(), 0, BTreeMap::<Cause, usize>::new());
    while tally.functions < count && (faults.is_empty() || !fail_fast) {
        let seed = first.wrapping_add(seeds as u64);
        let sample = Sample::new(seed, &options, family, reference);
        let judge = || {
            let (trial, steps) = (sample.trial, &sample.steps);
            let verdict = sample.judge(&trial, &context.parse(&sample.text), steps, &mut tally);
            let leak = verdict.as_ref().err().filter(|fault| fault.kind == Kind::ErrorExitLeaks);
            let Some(cause) = leak.and_then(|_| leaks::cause(&context, &sample)) else {
                return verdict;
            };
            *leaks.entry(cause).or_default() += 1;
            // The leak must hide no other fault.
            let lenient = Trial { errors_must_not_leak: false, ..trial };
            sample.judge(&lenient, &context.parse(&sample.text), steps, &mut Tally::default())
        };
        let panicked =
            Fault { kind: Kind::CannotExecute, step: 0, detail: String::new(), runs: None };
        let fault = catch_unwind(AssertUnwindSafe(judge)).unwrap_or(Err(panicked)).err();
        if let Some(fault) = fault {
            let alike = faults.entry(fault.kind).or_default();
            if fail_fast || fault.kind == Kind::CannotExecute {
                say(&format!("seed {seed}: {fault}"));
            } else if alike.is_empty() {
                say(&sample.report(&fault));
            }
            alike.push(seed);
        }
        seeds += 1;
        if seeds % SEEDS_PER_CONTEXT == 0 {
            context = Context::new();
        }
    }
    let Tally { functions, executions, skipped_inputs, excused, refops, removed, .. } = tally;
    let Tally { allocations, avoided, rescued, rescued_by_leak, rescued_by_deletion, .. } = tally;
    let total: usize = faults.values().map(Vec::len).sum();
    let gain = match reference {
        Reference::Unpruned => format!(
            "{removed} of {refops} refops removed, {avoided} of {allocations} allocations no longer run, \
             leaks after an error {leaks:?}"
        ),
        Reference::Stock => format!(
            "{rescued} right only once stock has pruned, of which {rescued_by_leak} need its leaks \
             and {rescued_by_deletion} its deleting a pair on a dead object"
        ),
    };
    say(&format!(
        "{mode:?}, {family:?} against {reference:?}: {total} faults in {functions} functions ({seeds} seeds \
         from {first}); {executions} executions judged, {skipped_inputs} inputs skipped, {excused} excused; {gain}"
    ));
    for (kind, seeds) in &faults {
        say(&format!(
            "  {kind:?}: {}, first at seeds {:?}",
            seeds.len(),
            &seeds[..seeds.len().min(8)]
        ));
    }
    assert!(
        total == 0,
        "to repeat one, set REFPRUNE_ORACLE_SEED to its seed and REFPRUNE_ORACLE_COUNT to 1"
    );
    let explained: usize = leaks.values().sum();
    assert!(explained <= 2 + seeds / SEEDS_PER_LEAK, "too many modules leak after an error");
    let judged = if reference == Reference::Stock { rescued > 0 } else { removed > 0 };
    assert!(count < 100 || judged, "pruning made no difference, so nothing was judged");
    let places = (mode, family, reference) == (Mode::Flow, Family::Arrays, Reference::Unpruned);
    assert!(
        count < 100 || !places || avoided > 0,
        "no array left the heap, so no buffer was judged"
    );
}

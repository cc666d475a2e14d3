//! The oracle: runs LLVM IR before and after pruning, against a model of counts and memory.
//! It shares no code with the planners or the checker.
//!
//!     cargo test --test oracle                           # a quick share
//!     REFPRUNE_ORACLE_COUNT=1000000 cargo test --release --test oracle flow_is_right
//!
//! | variable | meaning |
//! |---|---|
//! | `REFPRUNE_ORACLE_COUNT` | how many generated functions to judge in each mode |
//! | `REFPRUNE_ORACLE_SEED` | the first seed; each makes one module of two to five functions |
//! | `REFPRUNE_ORACLE_FAIL_FAST=1` | stop at the first fault, without shrinking it |
//!
//! `judge` says what a pruning must keep, `stock` what it must keep of the C++'s luck, and `execute`
//! how code runs. `leaks` says when an error may still leak. `model` shows on written code
//! that right changes pass and wrong ones do not.
//!
//! Every case in `tests/ir` runs too, unless its header has a line `; Oracle: cannot run, as ...`.
//! One that has Numba's symbols also goes through Numba's sequence, as a share of the generated do.
//!
//! The first fault of each kind is printed as a shrunk module, with its seed and its input.

#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)] // `llvm` gives the one reason for all.

mod campaign;
mod execute;
mod generate;
mod judge;
mod leaks;
mod llvm;
mod model;
mod shrink;
mod stock;
mod upstream;

use campaign::{Reference, Sample};
use execute::Machine;
use generate::Family;
use judge::{Code, FUEL, Step, Tally, Trial};
use llvm::{Context, Module};
use llvm_sys::prelude::LLVMValueRef;
use refprune::{Mode, Options, Skip};
use std::panic::{AssertUnwindSafe, catch_unwind};

#[test]
fn classic_is_right_on_generated_code() {
    campaign::run(Mode::Classic, Family::Objects, Reference::Unpruned, 4_000);
}

#[test]
fn flow_is_right_on_generated_code() {
    campaign::run(Mode::Flow, Family::Objects, Reference::Unpruned, 9_000);
}

#[test]
fn classic_is_right_when_another_thread_runs() {
    campaign::run(Mode::Classic, Family::Threads, Reference::Unpruned, 1_000);
}

#[test]
fn flow_is_right_when_another_thread_runs() {
    campaign::run(Mode::Flow, Family::Threads, Reference::Unpruned, 1_500);
}

#[test]
fn flow_is_right_on_array_code() {
    campaign::run(Mode::Flow, Family::Arrays, Reference::Unpruned, 2_400);
}

#[test]
fn classic_is_right_where_stock_is() {
    campaign::run(Mode::Classic, Family::Objects, Reference::Stock, 2_000);
}

#[test]
fn flow_is_right_where_stock_is() {
    campaign::run(Mode::Flow, Family::Objects, Reference::Stock, 4_000);
}

#[test]
fn flow_is_right_where_stock_is_on_array_code() {
    campaign::run(Mode::Flow, Family::Arrays, Reference::Stock, 1_000);
}

#[test]
fn upstream_shows_each_fault_on_generated_code() {
    let (context, options) = (Context::new(), Options::new(Mode::Upstream));
    let mut first_seeds = [None; 6];
    for seed in 0..50_000 {
        let sample = Sample::new(seed, &options, Family::Objects, Reference::Unpruned);
        let module = context.parse(&sample.text);
        if sample.trial.judge(&module, &[Step::WHOLE], &mut Tally::default()).is_ok() {
            continue;
        }
        for fault in upstream::faults(&context, &sample.text, sample.trial) {
            first_seeds[fault - 1].get_or_insert(seed);
        }
        if !first_seeds.contains(&None) {
            return campaign::say(&format!(
                "Upstream: F1 to F6 at seeds {:?}",
                first_seeds.map(Option::unwrap)
            ));
        }
    }
    panic!("the first seeds of F1 to F6 are {first_seeds:?}");
}

#[test]
fn a_cleanup_that_does_nothing_has_no_excuse() {
    let options = Options { skip: Skip::read("cleanup").0, ..Options::new(Mode::Flow) };
    let context = Context::new();
    let samples =
        (0..30).map(|seed| Sample::new(seed, &options, Family::Arrays, Reference::Unpruned));
    let leaking = samples.filter(|Sample { text, steps, trial, .. }| {
        trial.judge(&context.parse(text), steps, &mut Tally::default()).is_err()
    });
    let causes: Vec<_> = leaking.map(|sample| leaks::cause(&context, &sample)).collect();
    assert!(causes.len() > 5 && causes.iter().all(Option::is_none), "{causes:?}");
}

/// The name and text of each file in `tests/ir` that starts with one of `prefixes`.
fn cases(prefixes: &[&str]) -> Vec<(String, String)> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/ir")).unwrap();
    let mut cases = Vec::new();
    for entry in folder.map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if name.ends_with(".ll") && prefixes.iter().any(|prefix| name.starts_with(prefix)) {
            cases.push((name, std::fs::read_to_string(entry.path()).unwrap()));
        }
    }
    assert!(!cases.is_empty());
    cases.sort();
    cases
}

/// A written case is right only on the heaps that its author had in mind, so many are tried.
fn written(options: &Options) -> Trial<'_> {
    Trial::new(options, 0, 2_000, Code::Written)
}

const CANNOT_RUN: &str = "; Oracle: cannot run, as ";

/// How many functions have a run without a fault. `None` if the executor lacks part of the module.
fn runnable(module: &Module) -> Option<usize> {
    let (options, mut tally) = (Options::new(Mode::Classic), Tally::default());
    let run = || written(&options).judge(module, &[], &mut tally);
    catch_unwind(AssertUnwindSafe(run)).ok().map(|_| tally.functions)
}

#[test]
fn written_cases_run_as_before() {
    let (context, mut faults) = (Context::new(), String::new());
    for (name, text) in cases(&[""]) {
        if campaign::fails_fast() && !faults.is_empty() {
            break;
        }
        let excused = text.lines().any(|line| line.starts_with(CANNOT_RUN));
        let module = context.parse(&text);
        let runnable = runnable(&module);
        match (runnable == Some(module.functions().count()), excused) {
            (true, true) => faults += &format!("{name} can run, though it says that it cannot\n"),
            (false, false) => faults += &format!("{name} must run, or say `{CANNOT_RUN}...`\n"),
            _ => {}
        }
        if runnable.is_none() {
            continue;
        }
        for mode in [Mode::Classic, Mode::Flow] {
            let mut sequences = vec![vec![Step::PruneFunctions, Step::WHOLE], vec![Step::WHOLE; 2]];
            sequences.extend(module.functions().any(is_numbas).then(Step::as_in_numba));
            for steps in sequences {
                let options = Options::new(mode);
                let (trial, module) = (written(&options), context.parse(&text));
                if let Err(fault) = trial.judge(&module, &steps, &mut Tally::default()) {
                    faults += &format!("{name}, {mode:?}, {:?}: {fault}\n", steps[fault.step]);
                }
            }
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

fn is_numbas(function: LLVMValueRef) -> bool {
    llvm::name(function).starts_with("_ZN")
}

/// Where Numba's arithmetic is undefined there is nothing to compare with. So such a case has a
/// function `@meant`, which says in defined operations what its other function must come to.
#[test]
fn undefined_arithmetic_comes_to_what_was_meant() {
    let context = Context::new();
    for (name, text) in cases(&["numba_arithmetic_"]) {
        let original = execute::lower(&context.parse(&text));
        let meant = original.functions.iter().find(|it| it.name == "meant").expect(&name);
        let is_as_meant = |options: Options| {
            let (module, trial) = (context.parse(&text), written(&options));
            Step::as_in_numba().iter().for_each(|step| trial.apply(&module, step).unwrap());
            let (program, mut machine) = (execute::lower(&module), Machine::default());
            let ours = program.functions.iter().find(|it| it.exported && it.name != "meant");
            trial.each_input().all(|input| {
                let right = machine.run(&original, meant, input, FUEL);
                assert_eq!(right.stop, None, "{name}: {}", execute::describe(meant, input));
                let run = machine.run(&program, ours.unwrap(), input, FUEL);
                run.stop.is_none() && !run.differs_from(&right)
            })
        };
        for options in [Mode::Classic, Mode::Flow].map(Options::new) {
            assert!(is_as_meant(options), "{name}, {:?}", options.mode);
            let without = Options { skip: Skip::read("arithmetic").0, ..options };
            assert!(!is_as_meant(without), "{name} does not need the pass");
        }
    }
}

#[test]
fn written_faults_are_classified_as_named() {
    let (context, options) = (Context::new(), Options::new(Mode::Upstream));
    for (name, text) in cases(&["fault_f"]) {
        let mut found = upstream::faults(&context, &text, written(&options));
        found.dedup();
        assert_eq!(found, [name["fault_f".len()..][..1].parse::<usize>().unwrap()], "{name}");
    }
}

/// Shows that the inputs reach every refop of the written cases, and that the judge misses none.
#[test]
fn deleting_any_one_refop_is_a_fault() {
    let (context, options) = (Context::new(), Options::new(Mode::Classic));
    for (name, text) in cases(&["fault_", "missed_"]) {
        let original = context.parse(&text);
        for (index, refop) in
            original.instructions().enumerate().filter(|&(_, i)| llvm::is_refop(i))
        {
            let module = context.parse(&text);
            let delete = |_: &Step| {
                shrink::apply(&module, shrink::Edit::Delete(index, None));
                Ok(())
            };
            let verdict = written(&options).judge_changes(
                &module,
                &[Step::WHOLE],
                &mut Tally::default(),
                delete,
            );
            assert!(verdict.is_err(), "{name} runs as before without {}", llvm::show(refop));
        }
    }
}

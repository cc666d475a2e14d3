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
//! The first fault of each kind is printed as a shrunk module, with its seed and its input.

#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)] // `llvm` gives the one reason for all.

mod campaign;
mod execute;
mod generate;
mod judge;
mod llvm;
mod shrink;
mod upstream;

use campaign::Sample;
use judge::{Code, Step, Tally, Trial};
use llvm::Context;
use refprune::{Mode, Options};

#[test]
fn classic_is_right_on_generated_code() {
    campaign::run(Mode::Classic, 20_000);
}

#[test]
fn flow_is_right_on_generated_code() {
    campaign::run(Mode::Flow, 8_000);
}

#[test]
fn upstream_shows_each_fault_on_generated_code() {
    let (context, options) = (Context::new(), Options::new(Mode::Upstream));
    let mut first_seeds = [None; 6];
    for seed in 0..50_000 {
        let sample = Sample::new(seed, &options);
        let module = context.parse(&sample.text);
        if sample.trial.judge(&module, &[Step::PruneModule], &mut Tally::default()).is_ok() {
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
    cases
}

/// A written case is right only on the heaps that its author had in mind, so many are tried.
fn written(options: &Options) -> Trial<'_> {
    Trial { options, seed: 0, inputs: 2_000, code: Code::Written }
}

#[test]
fn written_cases_run_as_before() {
    let (context, mut faults) = (Context::new(), String::new());
    for (name, text) in cases(&["across_", "fault_", "trap_", "missed_"]) {
        for mode in [Mode::Classic, Mode::Flow] {
            for first in [Step::PruneFunctions, Step::PruneModule] {
                let (module, mut tally) = (context.parse(&text), Tally::default());
                let functions = module.functions().count();
                let steps = [first, Step::PruneModule];
                if let Err(fault) = written(&Options::new(mode)).judge(&module, &steps, &mut tally)
                {
                    faults += &format!("{name}, {mode:?}, {:?}: {fault}\n", steps[fault.step]);
                }
                assert_eq!(
                    tally.functions, functions,
                    "{name} has a function that is faulty on every input"
                );
            }
        }
    }
    assert!(faults.is_empty(), "{faults}");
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
                &[Step::PruneModule],
                &mut Tally::default(),
                delete,
            );
            assert!(verdict.is_err(), "{name} runs as before without {}", llvm::show(refop));
        }
    }
}

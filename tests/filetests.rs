//! Prunes each `tests/ir/*.ll` in every mode, and compares with `tests/ir/expected`.
//! A case named `numba_PASS_*` goes through Numba's sequence instead, and shows what that pass does.
//! `BLESS=1` rewrites the expected files. The oracle runs the cases; this shows what changed.

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::prelude::LLVMModuleRef;
use llvm_sys::transforms::pass_builder::*;
use refprune::{Mode, Options, Outcome, Skip, Stage};
use std::ffi::CStr;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

/// What `run` returns, and the module's text after it.
fn after(text: &str, run: impl FnOnce(LLVMModuleRef) -> Outcome) -> (Outcome, String) {
    // SAFETY: every object is made, used and disposed of here, in order.
    unsafe {
        let context = LLVMContextCreate();
        let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
            text.as_ptr().cast(),
            text.len(),
            c"case".as_ptr(),
        );
        let (mut module, mut message) = (null_mut(), null_mut());
        assert_eq!(
            LLVMParseIRInContext2(context, buffer, &mut module, &mut message),
            0,
            "{:?}",
            CStr::from_ptr(message)
        );
        let outcome = run(module);
        let broken =
            LLVMVerifyModule(module, LLVMVerifierFailureAction::LLVMPrintMessageAction, null_mut());
        assert_eq!((broken, outcome.rejected, outcome.panics), (0, 0, 0), "on\n{text}");
        let raw = LLVMPrintModuleToString(module);
        let printed = CStr::from_ptr(raw).to_string_lossy().into_owned();
        LLVMDisposeMessage(raw);
        LLVMDisposeMemoryBuffer(buffer);
        LLVMContextDispose(context);
        (outcome, printed)
    }
}

/// The outcome, and the text of the functions that the module defines.
fn prune(text: &str, options: &Options) -> (Outcome, String) {
    // SAFETY: `after` lends a valid module.
    let (outcome, printed) =
        after(text, |module| unsafe { refprune::prune_module(module, options) });
    (outcome, bodies(&printed).collect())
}

fn bodies(printed: &str) -> impl Iterator<Item = String> {
    printed.split("\ndefine ").skip(1).map(|rest| {
        let body = without_stamps(&format!("define {}\n}}", rest.split("\n}").next().unwrap()));
        let lines = body.lines().filter(|line| !line.is_empty());
        lines
            .map(|line| format!("{}\n", line.split("; preds").next().unwrap().trim_end()))
            .collect()
    })
}

/// Numba's sequence, as far as our run in the stage `last`.
///
/// # Safety
/// `module` is valid.
unsafe fn run_as_numba(module: LLVMModuleRef, options: &Options, last: Stage) -> Outcome {
    let mut outcomes = Vec::new();
    // SAFETY: the caller's promise. A run on a function deletes no function.
    unsafe {
        outcomes
            .push(refprune::prune_module(module, &Options { stage: Stage::Lowered, ..*options }));
        let mut function = LLVMGetFirstFunction(module);
        while !function.is_null() {
            if LLVMIsDeclaration(function) == 0 {
                outcomes.push(refprune::prune_function(function, options));
            }
            function = LLVMGetNextFunction(function);
        }
        outcomes
            .push(refprune::prune_module(module, &Options { stage: Stage::Linked, ..*options }));
        if last == Stage::Optimised {
            let settings = LLVMCreatePassBuilderOptions();
            assert!(LLVMRunPasses(module, c"default<O3>".as_ptr(), null_mut(), settings).is_null());
            LLVMDisposePassBuilderOptions(settings);
            outcomes.push(refprune::prune_module(module, &Options { stage: last, ..*options }));
        }
    }
    let worst = outcomes.into_iter().max_by_key(|outcome| outcome.rejected + outcome.panics);
    worst.expect("the module was pruned")
}

/// Numba's functions after each of our runs on the module.
fn in_numba(text: &str, options: &Options) -> String {
    let stages = [Stage::Linked, Stage::Optimised].map(|stage| {
        // SAFETY: `after` lends a valid module.
        let printed = after(text, |module| unsafe { run_as_numba(module, options, stage) }).1;
        let is_numbas = |body: &String| body.lines().next().unwrap().contains(" @_ZN");
        let shown: String = bodies(&printed).filter(is_numbas).collect();
        format!("; {stage:?}\n{}", without_inferences(&shown, &printed))
    });
    stages.concat()
}

/// Leaves out what LLVM infers of parameters, and of each group of attributes in `module` all but
/// its say on inlining.
fn without_inferences(code: &str, module: &str) -> String {
    let inlining = |group: &str| {
        let line = module.lines().find(|line| line.starts_with(&format!("attributes {group} ")))?;
        line.split(' ').find(|&word| word == "noinline" || word == "alwaysinline")
    };
    let line = |line: &str| match line.split_once(" @").filter(|_| line.starts_with("define ")) {
        Some((_, rest)) => format!("define @{} {{\n", rest.split('(').next().unwrap()),
        None => {
            let words = line.split(' ');
            let kept =
                words.filter_map(|it| if it.starts_with('#') { inlining(it) } else { Some(it) });
            kept.collect::<Vec<_>>().join(" ") + "\n"
        }
    };
    code.lines().map(line).collect()
}

fn in_each_mode(text: &str) -> String {
    let (mut report, mut previous) = (String::new(), String::new());
    for mode in [Mode::Upstream, Mode::Classic, Mode::Flow] {
        let (Outcome { stats, .. }, pruned) = prune(text, &Options::new(mode));
        let counts = [stats.basicblock, stats.diamond, stats.fanout, stats.fanout_raise];
        let shown = if pruned == previous { "; as above\n" } else { &pruned };
        write!(report, "; {mode:?}: {counts:?}\n{shown}").unwrap();
        previous = pruned;
    }
    report
}

/// A stamp is a hash, which differs between versions of LLVM.
fn without_stamps(text: &str) -> String {
    let is_stamped = |rest: &str| rest.bytes().take_while(u8::is_ascii_hexdigit).count() == 16;
    let parts = text.split(".h").map(|rest| match is_stamped(rest) {
        true => format!("STAMP{}", &rest[16..]),
        false => rest.to_owned(),
    });
    parts.collect::<Vec<_>>().join(".h")
}

fn cases(prefix: &str) -> Vec<(PathBuf, String)> {
    let paths = std::fs::read_dir("tests/ir").unwrap().map(|entry| entry.unwrap().path());
    let chosen = paths.filter(|path| {
        path.is_file() && path.file_name().unwrap().to_string_lossy().starts_with(prefix)
    });
    let cases: Vec<_> =
        chosen.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect();
    assert!(!cases.is_empty());
    cases
}

#[test]
fn each_case_gives_its_expected_output() {
    let mut stale = Vec::new();
    for (path, text) in cases("") {
        let report = match path.to_string_lossy().contains("/numba_") {
            true => in_numba(&text, &Options::new(Mode::Flow)),
            false => in_each_mode(&text),
        };
        let expected =
            Path::new("tests/ir/expected").join(path.file_name().unwrap()).with_extension("txt");
        if std::env::var_os("BLESS").is_some() {
            std::fs::write(&expected, &report).unwrap();
        }
        if std::fs::read_to_string(&expected).ok().as_ref() != Some(&report) {
            stale.push(format!("{}:\n{report}", path.display()));
        }
    }
    assert!(stale.is_empty(), "not as expected:\n{}", stale.join("\n"));
}

#[test]
fn each_rewrite_changes_its_cases_in_numbas_sequence() {
    let flow = Options::new(Mode::Flow);
    for (path, text) in cases("numba_") {
        let name = path.file_name().unwrap().to_string_lossy();
        let without = Options { skip: Skip::read(name.split('_').nth(1).unwrap()).0, ..flow };
        assert_ne!(in_numba(&text, &flow), in_numba(&text, &without), "{name}");
    }
}

#[test]
fn one_call_places_a_temporary_in_a_new_function_of_numbas() {
    let text = &cases("temporary_unstamped")[0].1;
    let allocates = |stage| {
        prune(text, &Options { stage, ..Options::new(Mode::Flow) }).1.contains("@NRT_MemInfo_alloc")
    };
    assert_eq!([Stage::Linked, Stage::Whole].map(allocates), [true, false]);
}

#[test]
fn each_case_verifies_under_every_mask() {
    for (_, text) in cases("") {
        for mode in [Mode::Upstream, Mode::Classic, Mode::Flow] {
            for subpasses in 0..16 {
                let options = Options { subpasses, ..Options::new(mode) };
                let with_unknown_bits = Options { subpasses: subpasses | 0xfff0, ..options };
                assert_eq!(prune(&text, &options).1, prune(&text, &with_unknown_bits).1);
            }
        }
    }
}

#[test]
fn missed_pairs_reach_the_count_in_their_header() {
    for (path, text) in cases("missed_") {
        let promise = text.split("; Right: ").nth(1).unwrap();
        let count = promise.split(' ').find_map(|word| word.parse().ok());
        // The counts are of what pruning leaves, before any object moves to the stack.
        let options = Options { skip: Skip::read("temporaries").0, ..Options::new(Mode::Flow) };
        let left = prune(&text, &options).1;
        if promise.starts_with("each normal path") {
            // The counts are unchanged on those paths, so without an incref one decref is all.
            assert!(!left.contains("@NRT_incref("), "{}:\n{left}", path.display());
            continue;
        }
        let refops = left.matches("@NRT_incref(").count() + left.matches("@NRT_decref(").count();
        assert_eq!(Some(refops), count, "{}:\n{left}", path.display());
    }
}

#[test]
fn a_cleanup_does_not_depend_on_the_growth_that_the_run_has_left() {
    const COUNT: usize = 8;
    let each = |line: fn(usize) -> String| (0..COUNT).map(line).collect::<String>();
    let made =
        each(|i| format!("%m{i} = call ptr @NRT_MemInfo_alloc_aligned(i64 65536, i32 32)\n"));
    let exits = each(|i| format!("br i1 %c, label %e{i}, label %b{i}\ne{i}:\nret i32 1\nb{i}:\n"));
    let freed = each(|i| format!("call void @NRT_decref(ptr %m{i})\n"));
    // Each function has 33 instructions and needs 64 decrefs, so the run's growth serves only six.
    let body =
        format!("(ptr %retptr, ptr %excinfo, i1 %c) {{\n{made}{exits}{freed}ret i32 0\n}}\n");
    let text = (0..COUNT).map(|i| format!("define i32 @f{i}{body}")).collect::<String>()
        + "declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)\ndeclare void @NRT_decref(ptr)";
    let left = prune(&text, &Options::new(Mode::Flow)).1;
    assert_eq!(left.matches("@NRT_decref(").count(), COUNT * COUNT * (COUNT + 1));
}

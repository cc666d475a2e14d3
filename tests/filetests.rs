//! Prunes each `tests/ir/*.ll` in every mode, and compares with `tests/ir/expected`.
//! `BLESS=1` rewrites the expected files. The oracle runs the cases; this shows what changed.

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use refprune::{Mode, Options, Outcome, Skip};
use std::ffi::CStr;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

/// The outcome, and the text of the functions that the module defines.
fn prune(text: &str, options: &Options) -> (Outcome, String) {
    // SAFETY: every object is made, used and disposed of here, in order.
    let (outcome, printed) = unsafe {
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
        let outcome = refprune::prune_module(module, options);
        let broken =
            LLVMVerifyModule(module, LLVMVerifierFailureAction::LLVMPrintMessageAction, null_mut());
        assert_eq!((broken, outcome.rejected), (0, 0), "{options:?} on\n{text}");
        let raw = LLVMPrintModuleToString(module);
        let printed = CStr::from_ptr(raw).to_string_lossy().into_owned();
        LLVMDisposeMessage(raw);
        LLVMDisposeMemoryBuffer(buffer);
        LLVMContextDispose(context);
        (outcome, printed)
    };
    let bodies = printed
        .split("\ndefine ")
        .skip(1)
        .map(|rest| format!("define {}\n}}\n", rest.split("\n}").next().unwrap()));
    let lines = without_stamps(&bodies.collect::<String>());
    (
        outcome,
        lines
            .lines()
            .filter(|line| !line.is_empty())
            .map(|line| format!("{}\n", line.split("; preds").next().unwrap().trim_end()))
            .collect(),
    )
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
        let (mut report, mut previous) = (String::new(), String::new());
        for mode in [Mode::Upstream, Mode::Classic, Mode::Flow] {
            let (Outcome { stats, .. }, pruned) = prune(&text, &Options::new(mode));
            let counts = [stats.basicblock, stats.diamond, stats.fanout, stats.fanout_raise];
            let shown = if pruned == previous { "; as above\n" } else { &pruned };
            write!(report, "; {mode:?}: {counts:?}\n{shown}").unwrap();
            previous = pruned;
        }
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

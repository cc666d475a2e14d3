//! Shows on written code that the model accepts right changes and refuses wrong ones.

use crate::campaign::Reference;
use crate::execute::Stop;
use crate::generate::{self, OnError};
use crate::judge::{Code, Fault, Kind, Step, Tally, Trial};
use crate::llvm::Context;
use refprune::{Mode, Options};

/// Judges `after` as if a pruning had made it of `before`.
fn judge(before: &str, after: &str) -> Result<Tally, Fault> {
    let (context, options) = (Context::new(), Options::new(Mode::Flow));
    let [module, changed] = [before, after].map(|body| context.parse(&generate::around(body)));
    let trial = Trial::new(&options, 0, 300, Code::NumbaLike);
    let mut tally = Tally::default();
    let change = |_: &Step| {
        module.replace_bodies(changed.clone());
        Ok(())
    };
    trial.judge_changes(&module, &[Step::WHOLE], &mut tally, change).and(Ok(tally))
}

fn kind(before: &str, after: &str) -> Option<Kind> {
    judge(before, after).err().map(|fault| fault.kind)
}

fn stop(before: &str, after: &str) -> Option<Stop> {
    judge(before, after).err()?.runs?[1].stop
}

/// Defines `%m` and `%data`, on the heap and in `%buffer`.
const HEAP: &str = "%m = call ptr @NRT_MemInfo_alloc_aligned(i64 16, i32 32)
    %field = getelementptr i8, ptr %m, i64 24
    %data = load ptr, ptr %field";
const STACK: &str = "%m = freeze ptr null
    %data = freeze ptr %buffer";

/// `y = f(y)` in a loop, where the new array is written before the old one is read.
fn carried(place: &str) -> String {
    format!(
        "define i64 @f(ptr %a.array, ptr %a.data, i64 %n) {{
        entry:
          %buffer = alloca [64 x i8], align 32
          call void @NRT_incref(ptr %a.array)
          br label %loop
        loop:
          %i = phi i64 [0, %entry], [%next, %loop]
          %y = phi ptr [%a.array, %entry], [%m, %loop]
          %y.data = phi ptr [%a.data, %entry], [%data, %loop]
          {place}
          tail call void @llvm.memset.p0.i64(ptr %data, i8 0, i64 16, i1 false)
          %old = load i64, ptr %y.data
          %new = add i64 %old, 3
          store i64 %new, ptr %data
          call void @NRT_decref(ptr %y)
          %next = add i64 %i, 1
          %again = icmp ult i64 %next, %n
          br i1 %again, label %loop, label %done
        done:
          call void @NRT_decref(ptr nonnull %m)
          ret i64 %new
        }}"
    )
}

const ROTATING: &str = "%m = freeze ptr null
    %turn = and i64 %i, 1
    %data = getelementptr [32 x i8], ptr %buffer, i64 %turn";

fn without_marks(text: &str) -> String {
    text.replace("tail ", "").replace("nonnull ", "")
}

#[test]
fn a_carried_array_needs_two_buffers() {
    let tally = judge(&carried(HEAP), &without_marks(&carried(ROTATING))).unwrap();
    assert!(tally.avoided > 0 && tally.avoided == tally.allocations);
    assert_eq!(kind(&carried(HEAP), &without_marks(&carried(STACK))), Some(Kind::DifferentResult));
}

#[test]
fn a_buffer_must_be_large_enough() {
    let small = without_marks(&carried(ROTATING)).replace("[64 x i8]", "[40 x i8]");
    assert_eq!(stop(&carried(HEAP), &small), Some(Stop::Undefined));
}

#[test]
fn tail_and_nonnull_must_go_with_the_allocation() {
    let keeping = |other| stop(&carried(HEAP), &carried(ROTATING).replace(other, ""));
    assert_eq!(keeping("nonnull "), Some(Stop::TailCallTouchesFrame));
    assert_eq!(keeping("tail "), Some(Stop::BrokenPromise));
}

#[test]
fn an_array_that_escapes_must_stay_on_the_heap() {
    for destination in ["%box", "%retptr"] {
        let escaping = |place| {
            format!(
                "define i32 @f(ptr %retptr, ptr %excinfo, ptr %box) {{
                  %buffer = alloca [16 x i8], align 32
                  {place}
                  store i64 7, ptr %data
                  %old = load ptr, ptr {destination}
                  %second = getelementptr i8, ptr {destination}, i64 8
                  store ptr %m, ptr {destination}
                  store ptr %data, ptr %second
                  call void @NRT_decref(ptr %old)
                  ret i32 0
                }}"
            )
        };
        assert_eq!(kind(&escaping(HEAP), &escaping(STACK)), Some(Kind::DeadStack));
        let other_content = escaping(HEAP).replace("i64 7", "i64 6");
        assert_eq!(kind(&escaping(HEAP), &other_content), Some(Kind::DifferentResult));
    }
}

#[test]
fn a_returned_buffer_must_be_the_callers() {
    let making = |place: &str| {
        format!(
            "define linkonce_odr {{ptr, ptr}} @make(i64 %n, ptr %lent) {{
              %buffer = alloca [16 x i8], align 32
              {place}
              store i64 %n, ptr %data
              %half = insertvalue {{ptr, ptr}} undef, ptr %m, 0
              %whole = insertvalue {{ptr, ptr}} %half, ptr %data, 1
              ret {{ptr, ptr}} %whole
            }}
            define i64 @f(i64 %n) {{
              %buffer = alloca [16 x i8], align 32
              %array = call {{ptr, ptr}} @make(i64 %n, ptr %buffer)
              %m = extractvalue {{ptr, ptr}} %array, 0
              %data = extractvalue {{ptr, ptr}} %array, 1
              %value = load i64, ptr %data
              call void @NRT_decref(ptr %m)
              ret i64 %value
            }}"
        )
    };
    assert_eq!(kind(&making(HEAP), &making(&STACK.replace("%buffer", "%lent"))), None);
    assert_eq!(stop(&making(HEAP), &making(STACK)), Some(Stop::DeadStack));
}

/// An array of a size known at run time, in the buffer if `fits` holds. Then one that is returned.
fn sized(fits: &str) -> String {
    format!(
        "define i32 @f(ptr %retptr, ptr %excinfo, i64 %n) {{
        entry:
          %buffer = alloca [64 x i8], align 32
          %huge = icmp eq i64 %n, 19
          %bytes = shl i64 %n, 3
          %size = select i1 %huge, i64 -8, i64 %bytes
          %fits = {fits}
          br i1 %fits, label %use, label %heap
        heap:
          %first = call ptr @NRT_MemInfo_alloc(i64 %size)
          %failed = icmp eq ptr %first, null
          br i1 %failed, label %raise, label %allocated
        raise:
          ret i32 1
        allocated:
          %first.field = getelementptr i8, ptr %first, i64 24
          %first.data = load ptr, ptr %first.field
          br label %use
        use:
          %t = phi ptr [null, %entry], [%first, %allocated]
          %t.data = phi ptr [%buffer, %entry], [%first.data, %allocated]
          call void @llvm.memset.p0.i64(ptr %t.data, i8 1, i64 %size, i1 false)
          call void @NRT_decref(ptr %t)
          {HEAP}
          store ptr %m, ptr %retptr
          ret i32 0
        }}"
    )
}

#[test]
fn a_size_must_be_tested_and_the_heap_array_released() {
    let (before, right) = (sized("freeze i1 false"), sized("icmp ule i64 %size, 64"));
    let tally = judge(&before, &right).unwrap();
    assert!(0 < tally.avoided && tally.avoided < tally.allocations / 2);
    for wrong in ["icmp ule i64 %size, 72", "icmp sle i64 %size, 64"] {
        assert_eq!(kind(&before, &sized(wrong)), Some(Kind::Undefined));
    }
    let leaking = right.replace("call void @NRT_decref(ptr %t)", "");
    assert_eq!(kind(&before, &leaking), Some(Kind::Leak));
}

#[test]
fn only_the_first_random_number_releases() {
    let drawing = |incref: [&str; 2], decref: &str| {
        format!(
            "define i32 @f(ptr %retptr, ptr %excinfo, ptr %owner) {{
              %a = load ptr, ptr %owner
              {}
              call ptr @numba_get_np_random_state()
              {}
              call i64 @numba_list_length(ptr %a)
              {decref}
              ret i32 0
            }}",
            incref[0], incref[1]
        )
    };
    let (incref, decref) = ("call void @NRT_incref(ptr %a)", "call void @NRT_decref(ptr %a)");
    let again = "%state = call ptr @numba_get_np_random_state()\n load volatile i32, ptr %state";
    let before = drawing([incref, ""], decref);
    assert_eq!(kind(&before, &drawing([incref, again], decref)), None);
    assert_eq!(kind(&before, &drawing(["", ""], "")), Some(Kind::UseAfterFree));
}

/// `@inner` holds its argument and a new array when it raises, and `@f` catches that.
fn catching(cleanup: &[&str]) -> String {
    let decrefs = cleanup.iter().map(|value| format!("call void @NRT_decref(ptr {value})\n"));
    format!(
        "define linkonce_odr i32 @inner(ptr %retptr, ptr %excinfo, ptr %a, ptr %b, i1 %c) {{
          call void @NRT_incref(ptr %a)
          {HEAP}
          br i1 %c, label %raise, label %done
        raise:
          {}
          ret i32 1
        done:
          call void @NRT_decref(ptr %m)
          call void @NRT_decref(ptr %a)
          ret i32 0
        }}
        define i32 @f(ptr %retptr, ptr %excinfo, ptr %a, ptr %b, i1 %c) {{
          call i32 @inner(ptr %retptr, ptr %excinfo, ptr %a, ptr %b, i1 %c)
          ret i32 0
        }}",
        decrefs.collect::<String>()
    )
}

#[test]
fn an_error_exit_may_release_what_it_holds_and_no_more() {
    let cleaning = |cleanup| kind(&catching(&[]), &catching(cleanup));
    assert_eq!(cleaning(&["%a", "%m"]), None);
    assert_eq!(cleaning(&["%m", "%m"]), Some(Kind::DoubleFree));
    assert_eq!(cleaning(&["%a", "%a"]), Some(Kind::Uncounted));
    assert_eq!(cleaning(&["%b"]), Some(Kind::Uncounted));
    assert_eq!(kind(&catching(&["%a"]), &catching(&[])), Some(Kind::ErrorExitLeaksMore));
}

/// The generator writes each module with and without releases on its error exits.
#[test]
fn array_code_leaks_only_by_its_error_exits() {
    let (context, options) = (Context::new(), Options::new(Mode::Flow));
    let faults = |on_error| {
        let fault = |seed| {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (text, code) = generate::array_module(&mut rng, Reference::Unpruned, on_error);
            let trial =
                Trial { errors_must_not_leak: true, ..Trial::new(&options, seed, 16, code) };
            let (module, steps) = (context.parse(&text), [Step::WHOLE]);
            trial.judge_changes(&module, &steps, &mut Tally::default(), |_| Ok(())).err()
        };
        (0..200).filter_map(fault).map(|fault| fault.kind).collect::<Vec<_>>()
    };
    assert_eq!(faults(OnError::Release), []);
    let leaks = faults(OnError::Leak);
    assert!(
        leaks.len() > 50 && leaks.iter().all(|&kind| kind == Kind::ErrorExitLeaks),
        "{leaks:?}"
    );
}

/// `%x` is computed from `%n`, which is small, and then reaches `sink`.
fn reaching(x: &str, sink: &str) -> String {
    format!(
        "define i32 @f(ptr %retptr, ptr %excinfo, ptr %a, i64 %n) {{
          %slot = alloca i64
          %other = alloca i64
          {x}
          %is_odd = trunc i64 %x to i1
          %same = select i1 %is_odd, ptr %a, ptr %a
          {sink}
          ret i32 0
        }}"
    )
}

const SINKS: [&str; 5] = [
    "br i1 %is_odd, label %next, label %next\n next:",
    "load i64, ptr %same",
    "call void @NRT_incref(ptr %same)\n call void @NRT_decref(ptr %same)",
    "store i64 %x, ptr %retptr",
    "store i64 %x, ptr %other
     call void @llvm.memcpy.p0.p0.i64(ptr %retptr, ptr %other, i64 8, i1 false)",
];

/// Each second form has the bits of the first, so only its being undefined can be the fault.
const UNDEFINED: [[&str; 2]; 7] = [
    ["%x = add i64 %n, 9223372036854775800", "%x = add nsw i64 %n, 9223372036854775800"],
    ["%x = sub i64 %n, 2", "%x = sub nuw i64 %n, 2"],
    ["%x = mul i64 %n, 4611686018427387904", "%x = mul nsw i64 %n, 4611686018427387904"],
    ["%x = shl i64 %n, 1", "%x = shl i64 %n, 65"],
    ["%x = lshr i64 %n, 1", "%x = lshr exact i64 %n, 1"],
    ["%x = fptoui double 0.0 to i64", "%x = fptoui double 0x43F0000000000000 to i64"],
    ["%x = freeze i64 undef", "%x = load i64, ptr %slot"],
];

#[test]
fn poison_is_a_fault_where_it_matters_unless_it_is_frozen() {
    for [right, wrong] in UNDEFINED {
        let frozen = wrong.replace("%x", "%raw") + "\n %x = freeze i64 %raw";
        for sink in SINKS {
            let becoming = |x| kind(&reaching(right, sink), &reaching(x, sink));
            assert_eq!(becoming(wrong), Some(Kind::Poison), "{wrong}; {sink}");
            assert_eq!(becoming(&frozen), None, "{frozen}; {sink}");
        }
        assert_eq!(kind(&reaching(right, ""), &reaching(wrong, "")), None, "{wrong}");
    }
}

#[test]
fn a_read_past_a_slot_is_a_fault_even_if_unused() {
    let reading = |ty| reaching("%x = add i64 %n, 0", &format!("load {ty}, ptr %slot"));
    assert_eq!(kind(&reading("i64"), &reading("[2 x i64]")), Some(Kind::Undefined));
}

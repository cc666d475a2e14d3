//! Seeded generators of LLVM modules.

mod array_calls;
mod array_statements;
mod arrays;
mod builder;
mod calls;
mod control;
mod hasty;
mod numba;
mod statements;
mod wild;

use crate::campaign::Reference;
use crate::judge::Code;
pub use arrays::OnError;
use fastrand::Rng;

const HEADER: &str = "target datalayout = \"e-i64:64-n8:16:32:64\"\n";

/// Each is added to the modules that mention it. `execute::runtime` says what the functions do.
const DECLARATIONS: &[(&str, &str)] = &[
    ("@empty", "@empty = external global [4 x i64]"),
    ("@error", "@error = external constant i8"),
    ("@checksum", "@checksum = external global i32"),
    ("@llvm.memset", "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)"),
    ("@llvm.memcpy", "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)"),
    ("@numba_get_np_random_state", "declare ptr @numba_get_np_random_state()"),
    ("@NRT_MemInfo_alloc(", "declare noalias ptr @NRT_MemInfo_alloc(i64)"),
    ("@dtor", "declare void @dtor(ptr, i64, ptr)"),
    ("@NRT_decref", "declare void @NRT_decref(ptr)"),
    ("@NRT_Allocate", "declare ptr @NRT_Allocate(i64)"),
    ("@NRT_Free", "declare void @NRT_Free(ptr)"),
    ("@no_dtor", "define linkonce_odr void @no_dtor(ptr %data, i64 %size, ptr %info) { ret void }"),
    (
        "@refuse",
        "define linkonce_odr i32 @refuse(ptr %retptr, ptr %excinfo) noinline {
           store ptr @error, ptr %excinfo
           ret i32 1
         }",
    ),
    ("@NRT_MemInfo_alloc_aligned", "declare noalias ptr @NRT_MemInfo_alloc_aligned(i64, i32)"),
    ("@NRT_MemInfo_alloc_dtor", "declare noalias ptr @NRT_MemInfo_alloc_dtor(i64, ptr)"),
    ("@NRT_MemInfo_data", "declare ptr @NRT_MemInfo_data(ptr)"),
    ("@NRT_MemInfo_release", "declare void @NRT_MemInfo_release(ptr)"),
    ("@numba_list_length", "declare i64 @numba_list_length(ptr)"),
    ("@numba_list_append", "declare i32 @numba_list_append(ptr, ptr)"),
    ("@numba_list_getitem", "declare i32 @numba_list_getitem(ptr, i64, ptr)"),
    ("@numba_list_setitem", "declare i32 @numba_list_setitem(ptr, i64, ptr)"),
    ("@numba_dict_delitem", "declare i32 @numba_dict_delitem(ptr, i64, i64)"),
    ("@read_only", "declare i64 @read_only(ptr) nofree nosync nounwind memory(argmem: read)"),
    ("@use", "declare void @use(ptr)"),
    ("@clear", "declare void @clear(ptr)"),
    ("@take", "declare void @take(ptr)"),
    ("@keep", "declare void @keep(ptr)"),
    ("@drop_kept", "declare void @drop_kept(i64)"),
    ("@drop_all", "declare void @drop_all()"),
    ("3gen4nextE", "declare i32 @_ZN8__main__3gen4nextE5State(ptr, ptr, ptr)"),
    ("@compiled", "declare i32 @compiled(ptr, ptr, ptr, ptr, i32)"),
];

/// As the function stage sees it, and with what LLVM infers once its body is linked in.
const INCREFS: [&str; 2] = [
    "declare void @NRT_incref(ptr)\n",
    "declare void @NRT_incref(ptr captures(address_is_null)) nofree nounwind willreturn memory(argmem: readwrite)\n",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Objects that own one another. Three modules in four are Numba-like, and the fourth is wild.
    Objects,
    /// Numba-like objects, in code that draws random numbers and so lets another thread run.
    Threads,
    /// Arithmetic on arrays, most of which are temporaries.
    Arrays,
}

/// Against stock, Numba-like code also releases values too early, as Numba at times does.
pub fn module(rng: &mut Rng, family: Family, reference: Reference) -> (String, Code) {
    if family == Family::Arrays {
        let on_error = if rng.u8(..8) == 0 { OnError::Release } else { OnError::Leak };
        return array_module(rng, reference, on_error);
    }
    let mut body = String::with_capacity(8192);
    let code =
        if family == Family::Objects && rng.u8(..4) == 0 { Code::Wild } else { Code::NumbaLike };
    if code == Code::NumbaLike {
        let mut extra = Vec::new();
        if family == Family::Threads {
            extra.extend([numba::Function::random_number as statements::Statement; 6]);
        }
        if reference == Reference::Stock {
            extra.extend(hasty::HASTY.repeat(2));
        }
        numba::functions(rng, family, &extra, &mut body);
    } else {
        (0..4).for_each(|index| wild::function(rng, index, &mut body));
    }
    (complete(&body, INCREFS[rng.usize(..2)]), code)
}

pub fn array_module(rng: &mut Rng, reference: Reference, on_error: OnError) -> (String, Code) {
    let mut body = String::with_capacity(8192);
    arrays::functions(rng, reference, on_error, &mut body);
    (complete(&body, INCREFS[rng.usize(..2)]), Code::Arrays)
}

/// Renames `@f0` and its like as Numba would, so that the passes take them for its functions.
pub fn with_numbas_symbols(text: &str) -> String {
    let rename =
        |text: String, i| text.replace(&format!("@f{i}("), &format!("@_ZN3app2f{i}B2v1E("));
    let renamed = (0..10).fold(text.to_owned(), rename);
    assert_ne!(renamed, text);
    renamed
}

/// In array code, a function's calls share the slot `%v0`, which is zeroed before each of them.
pub fn with_a_slot_for_each_call(text: &str) -> String {
    const TYPE: &str = "[2 x {ptr, ptr, i64}]";
    let zeroing = format!("store {TYPE} zeroinitializer, ptr %v0");
    let (mut out, mut calls) = (String::new(), 0);
    for line in text.lines() {
        if line.contains(&format!("%v0 = alloca {TYPE}")) {
            out.extend(
                (0..=text.matches(&zeroing).count()).map(|i| format!("%slot{i} = alloca {TYPE}\n")),
            );
        } else {
            calls += usize::from(line.contains(&zeroing));
            out.extend([&line.replace("%v0", &format!("%slot{calls}")), "\n"]);
        }
    }
    out
}

/// Where array code loads the item of `%box` and increfs it, a call now returns that reference.
pub fn with_items_from_calls(text: &str) -> String {
    const GETTER: &str =
        "define linkonce_odr i32 @item(ptr %retptr, ptr %excinfo, ptr %box) noinline {
        %item = load ptr, ptr %box
        call void @NRT_incref(ptr %item)
        store ptr %item, ptr %retptr
        ret i32 0
    }";
    let (mut lines, mut entry) = (Vec::from_iter(text.lines().map(String::from)), 0);
    for at in 0..lines.len() {
        if lines[at].trim() == "b0:" {
            entry = at;
        }
        // A load of the data pointer may take two lines between. An item that is replaced has no incref.
        if let Some(item) = lines[at].trim().strip_suffix(" = load ptr, ptr %box")
            && let call = format!("@NRT_incref(ptr {item})")
            && let Some(incref) = (at..lines.len()).take(4).find(|&it| lines[it].ends_with(&call))
        {
            lines[at] = format!(
                "call i32 @item(ptr %item{at}, ptr %excinfo, ptr %box)\n{item} = load ptr, ptr %item{at}"
            );
            lines[incref].clear();
            lines[entry] += &format!("\n%item{at} = alloca ptr");
        }
    }
    lines.join("\n") + "\n" + GETTER
}

/// A module of written functions.
pub fn around(body: &str) -> String {
    complete(body, INCREFS[0])
}

fn complete(body: &str, incref: &str) -> String {
    let mut text = [HEADER, incref].concat();
    let is_needed =
        |name: &str| body.contains(name) || name == "@error" && body.contains("@refuse");
    for (_, declaration) in DECLARATIONS.iter().filter(|(name, _)| is_needed(name)) {
        text.extend([declaration, "\n"]);
    }
    text.extend([body, "!0 = !{i1 true}\n"]);
    text
}

/// Repeats each item by its weight, but leaves a random part of them out altogether: a function
/// with every hazard in it would give the pruner nothing to do.
fn menu<T: Copy>(rng: &mut Rng, weighted: &[(usize, T)]) -> Vec<T> {
    let share = rng.u8(2..7);
    let chosen = weighted.iter().enumerate().filter(|(i, _)| *i < 2 || rng.u8(..8) < share);
    chosen.flat_map(|(_, &(weight, item))| std::iter::repeat_n(item, weight)).collect()
}

//! Seeded generators of LLVM modules.

mod builder;
mod calls;
mod control;
mod numba;
mod statements;
mod wild;

use crate::judge::Code;
use fastrand::Rng;

const HEADER: &str = "target datalayout = \"e-i64:64-n8:16:32:64\"\n";

/// Each is added to the modules that mention it. `execute::runtime` says what the functions do.
const DECLARATIONS: &[(&str, &str)] = &[
    ("@empty", "@empty = external global [4 x i64]"),
    ("@error", "@error = external constant i8"),
    ("@dtor", "declare void @dtor(ptr, i64, ptr)"),
    ("@NRT_decref", "declare void @NRT_decref(ptr)"),
    ("@NRT_Allocate", "declare ptr @NRT_Allocate(i64)"),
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
    ("4nextE", "declare i32 @_ZN8__main__3gen4nextE5State(ptr, ptr, ptr)"),
    ("@compiled", "declare i32 @compiled(ptr, ptr, ptr, ptr, i32)"),
];

/// As the function stage sees it, and with what LLVM infers once its body is linked in.
const INCREFS: [&str; 2] = [
    "declare void @NRT_incref(ptr)\n",
    "declare void @NRT_incref(ptr captures(address_is_null)) nofree nounwind willreturn memory(argmem: readwrite)\n",
];

/// Three modules in four follow Numba's conventions, and the fourth is wild.
pub fn module(rng: &mut Rng) -> (String, Code) {
    let mut body = String::with_capacity(8192);
    let code = if rng.u8(..4) > 0 { Code::NumbaLike } else { Code::Wild };
    if code == Code::NumbaLike {
        numba::functions(rng, &mut body);
    } else {
        (0..4).for_each(|index| wild::function(rng, index, &mut body));
    }
    let mut text = [HEADER, INCREFS[rng.usize(..2)]].concat();
    for (_, declaration) in DECLARATIONS.iter().filter(|(name, _)| body.contains(name)) {
        text.extend([declaration, "\n"]);
    }
    text.extend([&body, "!0 = !{i1 true}\n"]);
    (text, code)
}

/// Repeats each item by its weight, but leaves a random part of them out altogether: a function
/// with every hazard in it would give the pruner nothing to do.
fn menu<T: Copy>(rng: &mut Rng, weighted: &[(usize, T)]) -> Vec<T> {
    let share = rng.u8(2..7);
    let chosen = weighted.iter().enumerate().filter(|(i, _)| *i < 2 || rng.u8(..8) < share);
    chosen.flat_map(|(_, &(weight, item))| std::iter::repeat_n(item, weight)).collect()
}

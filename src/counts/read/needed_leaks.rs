//! Finds the modules in which an error path may have to leak as it does on stock. In those, `exposed`
//! tells which objects.

use super::Summaries;
use super::loose::lets_memory_out;
use crate::llvm::{Function, Instruction, Module, Value};
use crate::numba;
use crate::numba::calls::has_convention;
use crate::numba::marks::NEEDS_LEAKS;
use crate::numba::symbols::{self, Symbol};

pub fn needs_leaks(module: Module, summaries: &Summaries) -> bool {
    let mut globals = module.variables().chain(module.functions().map(|function| *function));
    let is_loose = |function: Function| {
        if symbols::is_gufunc_loop(function.name()) {
            // The body of a `prange` is inlined here, and has lost its mark.
            lets_memory_out(function, summaries)
        } else if function.is_linked_copy() {
            // It was judged in its own module, before its temporaries lost their `MemInfo`.
            function.attribute(NEEDS_LEAKS).is_some()
        } else {
            has_convention(function) && lets_memory_out(function, summaries)
        }
    };
    globals.any(|global| names_fragile_type(global.name()))
        || raises_view(module)
        || has_object_mode(module)
        || module.definitions().any(is_loose)
}

/// The destructor of a deferred type recurses once for each link of a chain, which may overflow the
/// stack. In the body of a `prange` no array has a `MemInfo`, and a container could keep one.
fn names_fragile_type(name: &[u8]) -> bool {
    Symbol::of_destructor(name).or_else(|| Symbol::parse(name)).is_some_and(|it| {
        it.takes_record()
            || it.takes_deferred_type()
            || it.is_parallel_body() && it.takes_container()
    })
}

fn callers(callee: Value) -> impl Iterator<Item = Function> {
    callee.users().filter_map(Value::as_instruction).map(Instruction::function)
}

/// An exception holds a record by its address alone, and so it does an array without a `MemInfo`,
/// such as an item of `np.nditer`.
fn raises_view(module: Module) -> bool {
    raises_with(module, numba::RECORD_BOXER) || raises_with(module, numba::ARRAY_BOXER)
}

pub fn raises_with(module: Module, boxer: &[u8]) -> bool {
    let mut users = module.named(boxer).into_iter().flat_map(callers);
    users.any(|function| function.name().starts_with(numba::BOX_EXCEPTION))
}

/// No symbol spells the types that come out of an `objmode` block.
fn has_object_mode(module: Module) -> bool {
    let into_python = module.functions().filter(|it| symbols::calls_python(it.name()));
    into_python.flat_map(|it| callers(*it)).any(has_convention)
}

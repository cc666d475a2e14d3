//! Finds the modules whose error paths must leak as they do on stock.
//!
//! The answer is the whole module's, since any frame that an exception passes may hold the object.

use super::effects::{has_convention, is_conventional};
use crate::llvm::ir::{Call, Function, Instruction, Module, Value};
use crate::numba::{self, symbols};

pub fn needs_leaks(module: Module) -> bool {
    let mut globals = module.variables().chain(module.functions().map(|function| *function));
    globals.any(|global| names_fragile_type(global.name()))
        || raises_view(module)
        || has_object_mode(module)
        || module.definitions().flat_map(Function::calls).any(lends_to_unseen_code)
}

/// A function's name spells its argument types. So does that of its environment, a variable that
/// stays when the function is inlined. A destructor's name spells the types of the fields.
fn names_fragile_type(name: &[u8]) -> bool {
    let name = String::from_utf8_lossy(name);
    let spells = |part: &&str| name.contains(part);
    numba::RECORD_TYPES.iter().chain([&numba::DEFERRED_TYPE]).any(spells)
        || spells(&numba::PARALLEL_BODY) && numba::CONTAINER_TYPES.iter().any(spells)
}

fn callers(callee: Value) -> impl Iterator<Item = Function> {
    callee.users().filter_map(Value::as_instruction).map(Instruction::function)
}

/// An exception holds a record by its address alone, and so it does an array without a `MemInfo`,
/// such as an item of `np.nditer`.
fn raises_view(module: Module) -> bool {
    let mut users = numba::BOXERS.iter().filter_map(|name| module.named(name)).flat_map(callers);
    users.any(|function| function.name().starts_with(numba::BOX_EXCEPTION))
}

/// No symbol spells the types that come out of an `objmode` block.
fn has_object_mode(module: Module) -> bool {
    let into_python = module.functions().filter(|it| symbols::calls_python(it.name()));
    into_python.flat_map(|it| callers(*it)).any(has_convention)
}

/// A first-class function has its body in another module, and may raise a record in what it gets.
/// Its first two arguments are the places for its result and its exception.
fn lends_to_unseen_code(call: Call) -> bool {
    call.callee().as_function().is_none()
        && is_conventional(call)
        && call.arguments().skip(2).any(|argument| argument.type_of().is_pointer())
}

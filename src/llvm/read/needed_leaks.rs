//! Finds the modules whose error paths must leak as they do on stock.
//!
//! The answer is the whole module's, since any frame that an exception passes may hold the object.

use super::effects::is_conventional;
use crate::llvm::ir::{Call, Function, Instruction, Module, Value};
use crate::numba;

pub fn needs_leaks(module: Module) -> bool {
    let mut globals = module.variables().chain(module.functions().map(|function| *function));
    globals.any(|global| names_fragile_type(global.name()))
        || raises_record(module)
        || module.definitions().flat_map(Function::calls).any(lends_to_unseen_code)
}

/// A function's name spells its argument types. So does that of its environment, a variable that
/// stays when the function is inlined. A destructor's name spells the types of the fields.
fn names_fragile_type(name: &[u8]) -> bool {
    let name = String::from_utf8_lossy(name);
    numba::RECORD_TYPES.iter().chain([&numba::DEFERRED_TYPE]).any(|part| name.contains(part))
}

/// An exception holds a record by its address alone.
fn raises_record(module: Module) -> bool {
    let boxings = module.named(numba::BOX_RECORD).into_iter().flat_map(Value::users);
    let mut boxers = boxings.filter_map(Value::as_instruction).map(Instruction::function);
    boxers.any(|function| function.name().starts_with(numba::BOX_EXCEPTION))
}

/// A first-class function has its body in another module, and may raise a record in what it gets.
/// Its first two arguments are the places for its result and its exception.
fn lends_to_unseen_code(call: Call) -> bool {
    call.callee().as_function().is_none()
        && is_conventional(call)
        && call.arguments().skip(2).any(|argument| argument.type_of().is_pointer())
}

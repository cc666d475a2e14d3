//! Adds the request for random generators' states to a function's entry.

use crate::llvm::ir::{self, Builder, Predicate};
use crate::llvm::read::seeding::{REQUESTS, requested_by};
use crate::model::{Changed, Seeds};
use crate::numba::{self, symbols};

/// LLVM takes the request for pure, so a volatile load of the state keeps it in its place. A thread
/// without the GIL skips it: it would have to wait for the GIL, perhaps for ever.
pub fn apply(function: ir::Function, generators: Seeds) -> Changed {
    let start = function.instructions().find(|inst| inst.allocated_type().is_none());
    let start = start.expect("a block ends in a terminator");
    let (module, entry) = (function.module(), Builder::before(start));
    let (int, pointer) = (entry.integer(32, 0).type_of(), module.pointer_type());
    let questions =
        [(symbols::HOLDS_GIL, int), (symbols::IS_RUNNING, int), (symbols::THREAD_STATE, pointer)];
    let questions = questions.map(|(name, answer)| module.getter(name, answer));
    let Some(questions) = questions.into_iter().collect::<Option<Vec<_>>>() else {
        return Changed::Nothing;
    };
    let answers = questions.into_iter().map(|question| **entry.call(question, &[]));
    let yeses = answers.map(|it| entry.compare(Predicate::LLVMIntNE, it, it.type_of().null()));
    let may_ask = yeses.reduce(|a, b| entry.and(a, b)).expect("there are questions");

    let generators = generators | requested_by(function);
    function.set_attribute(REQUESTS, &generators.to_string());
    let builder = Builder::before(start.rare_branch_before(may_ask));
    let getters = numba::generators(generators).filter_map(|name| module.getter(name, pointer));
    for getter in getters {
        builder.load_unseen(builder.integer(8, 0).type_of(), **builder.call(getter, &[]));
    }
    Changed::Blocks
}

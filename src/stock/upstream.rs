//! Upstream mode: the C++ pass exactly, so with no checker and no budget.

use crate::counts::edit::pruning;
use crate::counts::passes::pairing;
use crate::counts::read::upstream;
use crate::guard::attempt;
use crate::llvm::{self, Value};
use crate::numba::marks;
use crate::options::Options;
use crate::run::Outcome;
use rustc_hash::FxHashSet;

pub fn prune_function(function: llvm::Function, options: &Options, outcome: &mut Outcome) {
    let planned = attempt(|| {
        let (model, handles) = upstream::read(function).ok().filter(|_| !function.is_optnone())?;
        let plan = pairing::plan_as_upstream(&model, options.subpasses, options.subgraph_limit);
        Some((plan.ok()?, model, handles))
    });
    if let Some((plan, model, handles)) = planned {
        outcome.stats += plan.stats;
        outcome.changed = outcome.changed.max(pruning::apply(function, &model, &handles, &plan));
    }
}

/// A copy from flow mode may rely on its callers, whose pairs the C++ would remove.
pub fn prune_module(module: llvm::Module, options: &Options, outcome: &mut Outcome) {
    let copies = module.definitions().filter(|function| function.is_linked_copy());
    let borrowers = copies.filter(|&function| marks::lent_parameters(function).next().is_some());
    let calls = borrowers.flat_map(|function| function.users()).filter_map(Value::as_call);
    let lenders: FxHashSet<_> = calls.map(|call| call.function()).collect();
    for function in module.definitions().filter(|function| !lenders.contains(function)) {
        prune_function(function, options, outcome);
    }
}

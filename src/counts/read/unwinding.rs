//! Reads a function for the cleanup of its error paths.

use super::exposed::Exposed;
use super::{Counted, Counts, Handles};
use crate::counts::model::Function;
use crate::counts::model::{Op, Origin, Unwinding};
use crate::llvm::{self, Block, Opcode, Predicate, Value};
use crate::model::{self, Lists, TooLarge, all};
use crate::numba::{self, convention};
use crate::read::{Known, exits};
use rustc_hash::FxHashMap;

/// A callee's status after a `raise`.
const RAISED: i64 = 1;

pub fn read(
    function: llvm::Function,
    known: &Known,
    exposed: &Exposed,
) -> Result<(Unwinding, Handles), TooLarge> {
    if !function.blocks().any(may_fail_at) {
        let nothing = Function::new(Vec::new(), Vec::new(), Lists::with_capacity(0));
        return Ok((Unwinding::new(nothing, Vec::new()), Handles::default()));
    }
    let mut counts = super::read(function, known, Counted::AndNewObjects)?;
    let blocks = counts.handles.blocks.clone();
    let ids: FxHashMap<Block, model::Block> =
        blocks.iter().copied().zip(all(blocks.len())).collect();
    let (mut nulls, mut spoilt) = (Vec::new(), Vec::new());
    let reachable = |block: &Block| counts.provenance.reachable[ids[block]];
    for (block, pointer, target) in blocks.iter().copied().filter(reachable).filter_map(null_test) {
        let edge = (ids[&block], ids[&target]);
        nulls.extend(counts.pointers.find(pointer).map(|value| (edge, value)));
        if let Some(object) = resized_by(pointer) {
            spoilt.push((edge, counts.pointers.id((object, 0))?));
        }
    }
    for &(call, value) in &counts.provenance.results {
        let [failed, succeeded] = [RAISED, 0].map(|it| exits::target(call.block(), **call, it));
        if let Some(failed) = failed.filter(|_| failed != succeeded) {
            nulls.push(((ids[&call.block()], ids[&failed]), value));
        }
    }
    nulls.sort_unstable();
    spoilt.sort_unstable();

    let Counts { function: mut model, handles, pointers, .. } = counts;
    // A spoilt object may have had no id yet.
    let handles = Handles { values: pointers.all, ..handles };
    model.can_insert = blocks.iter().all(|&block| has_plain_end(block))
        && [numba::INCREF, numba::DECREF].iter().all(|name| is_free_or_refop(function, name));
    let returns = |&id: &model::Block| blocks[id].terminator().opcode() == Opcode::Ret;
    let view = Unwinding::new(model, all(blocks.len()).filter(returns).collect());
    let mut view = Unwinding { fails_at_once: returns_error(blocks[0]), nulls, spoilt, ..view };
    weigh_events(&mut view);
    let Function { values, successors, .. } = &view.function;
    for value in all::<model::Val>(values.len()) {
        view.exposed[values.web_id(value)] |= exposed.contains(handles.values[value].0);
    }
    view.after_exposure = vec![false; blocks.len()];
    successors.postorder(exposed.blocks.iter().map(|it| ids[it]), &mut view.after_exposure);
    Ok((view, handles))
}

/// Whether `block` may return an error, or find that a resize has failed.
fn may_fail_at(block: Block) -> bool {
    let status = block.terminator().of_kind(Opcode::Ret).and_then(|it| it.operands().next());
    status.is_some_and(|it| it.as_integer().is_none() || returns_error(block))
        || null_test(block).is_some_and(|(_, pointer, _)| resized_by(pointer).is_some())
}

/// A give to come shows that a reference is the function's own.
fn weigh_events(view: &mut Unwinding) {
    let Function { values, events, .. } = &mut view.function;
    for value in all(values.len()) {
        let web = values.web_mut(value);
        web.opaque |= web.copied;
    }
    for event in events {
        if let Op::Give(value) = event.op
            && !values.may_be(value, Origin::Borrowed)
        {
            event.op = Op::Return(value);
        }
    }
}

/// If `block` branches on whether a pointer is null: the pointer, and where it goes if so.
fn null_test(block: Block) -> Option<(Block, Value, Block)> {
    let branch = block.terminator().of_kind(Opcode::Br)?;
    let [yes, no] = block.successors().collect::<Vec<_>>().try_into().ok()?;
    let test = branch.operand(0).as_instruction().filter(|_| yes != no)?;
    let target = match test.predicate()? {
        Predicate::LLVMIntEQ => yes,
        Predicate::LLVMIntNE => no,
        _ => return None,
    };
    test.operand(1).is_null_pointer().then(|| (block, test.operand(0), target))
}

/// The object whose new storage `pointer` is.
fn resized_by(pointer: Value) -> Option<Value> {
    let call = pointer.as_plain_call().filter(|call| call.argument_count() > 0)?;
    let object = call.operand(0);
    (numba::RESIZERS.contains(&call.callee().name()) && object.type_of().is_pointer())
        .then_some(object)
}

fn has_plain_end(block: Block) -> bool {
    let last = block.terminator();
    matches!(last.opcode(), Opcode::Br | Opcode::Switch | Opcode::Ret | Opcode::Unreachable)
        && block.end() == last
}

/// Whether a refop of that name can be called, once it is declared if need be. When Numba's runtime
/// is debugged it takes a second pointer, to a traceback.
fn is_free_or_refop(function: llvm::Function, name: &[u8]) -> bool {
    let module = function.module();
    match module.named(name) {
        Some(named) => named.as_function().is_some_and(|it| {
            let is_traced = it.parameters().len() == 2
                && it.parameters().all(|each| each.type_of() == module.pointer_type());
            is_traced || it.signature() == module.refop_signature()
        }),
        None => {
            numba::allocators::DEBUGGING.iter().all(|allocator| module.named(allocator).is_none())
        }
    }
}

fn returns_error(block: Block) -> bool {
    let status = block.terminator().of_kind(Opcode::Ret).and_then(|it| it.operands().next());
    status.and_then(Value::as_integer).is_some_and(|it| !convention::NORMAL_STATUSES.contains(&it))
}

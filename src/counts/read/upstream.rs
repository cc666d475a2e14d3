//! Reads a function as the C++ pass sees it: its blocks and refops, and nothing else.

use super::Handles;
use crate::counts::model::{BlockFacts, Event, Function, Op};
use crate::llvm;
use crate::model::{Id, Inst, NULL, Reason, Val};
use crate::numba::refops::{Refops, is_ordinary};
use crate::read::cfg::Cfg;
use rustc_hash::FxHashMap;

/// Gives up on a function with a refop that the C++ would abort on or break.
pub fn read(function: llvm::Function) -> Result<(Function, Handles), Reason> {
    let refops = Some(Refops::new(function)).filter(Refops::any).ok_or(Reason::NothingToDo)?;
    let (mut events, mut facts, mut handles) = (Vec::new(), Vec::new(), Handles::default());
    let mut values = FxHashMap::default();
    for block in function.blocks() {
        let start = events.len();
        for call in block.instructions().filter_map(|inst| inst.as_plain_call()) {
            let Some(refop) = refops.named_by(call) else { continue };
            let pointer = is_ordinary(call).then(|| call.operand(0)).ok_or(Reason::OddRefop)?;
            let next = Val::new(values.len() + 1);
            let value = if pointer.is_null_pointer() {
                NULL
            } else {
                *values.entry(pointer).or_insert(next)
            };
            events.push(Event { op: refop.on(value), inst: Inst::new(events.len()) });
            handles.insts.push(*call);
        }
        facts.push(BlockFacts { events: start..events.len(), ..BlockFacts::default() });
    }
    // Without an incref, only a decref of null can go.
    if !events.iter().any(|event| event.is_incref() || event.op == Op::Decref(NULL)) {
        return Err(Reason::NothingToDo);
    }
    let cfg = Cfg::new(function);
    facts.iter_mut().zip(cfg.raises).for_each(|(block, raises)| block.raises = raises);
    handles.blocks = cfg.blocks;
    Ok((Function::new(events, facts, cfg.successors), handles))
}

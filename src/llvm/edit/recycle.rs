//! Sends allocations and decrefs through the recycler, and takes them out of it again.

use crate::llvm::frames::FALLBACK;
use crate::llvm::ir::{self, Builder, Call, Opcode, Traits, Value};
use crate::llvm::read::uses::UsesInFull;
use crate::llvm::recycler::Recycler;
use crate::model::{Changed, Recycling};
use std::collections::BTreeMap;

pub fn apply(function: ir::Function, read: &UsesInFull, plan: &Recycling) -> Changed {
    let Some(recycler) = Recycler::define(function.module()) else { return Changed::Nothing };
    let takers = plan.allocations.iter().map(|&(at, spare)| (read.allocations[at].call, spare));
    let givers = plan.decrefs.iter().map(|&(at, spare)| (read.refops[at], spare));

    let (mut spares, null) = (BTreeMap::new(), function.module().pointer_type().null());
    for (call, spare) in takers.chain(givers).filter(|it| !it.0.traits().any(Traits::BUNDLES)) {
        let substitute = match call.direct_callee() {
            Some(callee) if callee == recycler.allocator => recycler.take,
            Some(callee) if callee == recycler.decref => recycler.retire,
            _ => continue,
        };
        let slot = *spares.entry(spare).or_insert_with(|| {
            let entry = Builder::on_entry(function);
            let slot = *entry.stack_bytes(8, 8);
            entry.store(null, slot);
            slot
        });
        redirect(call, substitute, call.arguments().chain([slot]).collect());
    }
    for exit in function.blocks().filter(|block| block.terminator().opcode() == Opcode::Ret) {
        for &slot in spares.values() {
            Builder::before(exit.end()).call(recycler.discard, &[slot]);
        }
    }
    Changed::Instructions
}

/// The spares' slots stay, and nothing reads them.
pub fn restore(function: ir::Function) -> Changed {
    let Some(recycler) = Recycler::of(function.module()) else { return Changed::Nothing };
    for (call, callee) in recycler.calls_in(function).collect::<Vec<_>>() {
        let original = match callee {
            _ if callee == recycler.take => recycler.allocator,
            _ if callee == recycler.retire => recycler.decref,
            _ => {
                call.erase();
                continue;
            }
        };
        redirect(call, original, call.arguments().take(original.parameters().len()).collect());
    }
    Changed::Instructions
}

fn redirect(call: Call, callee: ir::Function, arguments: Vec<Value>) {
    let (new, name) = (Builder::before(*call).call(callee, &arguments), call.name().to_vec());
    new.copy_metadata(*call);
    if call.has_attribute(FALLBACK) {
        new.add_attribute(FALLBACK);
    }
    call.replace_uses(**new);
    call.erase();
    new.rename(&name);
}

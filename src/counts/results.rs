//! Loads each reference that a call returns and nothing reads, so that the cleanup can release it.
//! On a path that only raises, LLVM has deleted that load.
//!
//! ```text
//!   call f(slot)             store null, slot
//!   return 1            ⇒    call f(slot)
//!                            t = load slot
//!                            return 1
//! ```
//!
//! A pointer in a result is a reference if the callee's body shows that, or if the function
//! releases it after another call of that callee.

use super::read::slots::filler;
use crate::llvm::{Builder, Call, Function, Opcode, Value};
use crate::model::{Changed, Reason};
use crate::numba::calls::returns_reference;
use crate::numba::marks;
use crate::numba::refops::{Refop, Refops};
use crate::pass::{Limits, Needs, Rewrite};
use crate::read::Reading;
use crate::read::addresses::Addresses;
use crate::read::cfg::Cfg;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

pub struct Results;

impl Rewrite for Results {
    const NAME: &str = "results";
    const NEEDS: Needs = Needs::KnownNumba;
    /// Each call, with an offset in its result.
    type Found = Vec<(Call, i64)>;

    fn find(reading: &Reading, _: &Limits) -> Result<Self::Found, Reason> {
        let function = reading.function;
        Reason::NothingToDo.unless(marks::awaits_cleanup(function))?;
        let (cfg, addresses, refops) =
            (Cfg::new(function), Addresses::default(), Refops::new(function));
        let (predecessors, blocks) = (cfg.successors.reversed(), cfg.in_flow_order());
        let instructions = || blocks.iter().flat_map(|block| block.instructions());
        let is_decref =
            |it: Value| it.as_call().and_then(|it| refops.of(it)) == Some(Refop::Decref);

        let (mut read, mut released) =
            (FxHashSet::default(), FxHashMap::<_, BTreeSet<_>>::default());
        for load in instructions().filter(|it| it.opcode() == Opcode::Load) {
            let address = addresses.of(load.operand(0));
            if address.base.opcode() == Opcode::Alloca
                && let Some(call) = filler(load, &cfg, &predecessors, &addresses)
            {
                // An aggregate may hold any part of the result.
                let is_word = function.module().size_of(load.type_of()) <= 8;
                read.insert((call, is_word.then_some(address.offset)));
                if load.users().any(is_decref) {
                    released.entry(call.callee()).or_default().insert(address.offset);
                }
            }
        }
        let calls = instructions().filter_map(|it| it.as_plain_call()).filter(|&call| {
            returns_reference(call)
                && call.operand(0).opcode() == Opcode::Alloca
                && !read.contains(&(call, None))
        });
        let unread = calls.flat_map(|call| {
            let summary = call.direct_callee().and_then(|it| reading.known.summaries.get(&it));
            let mut offsets = released.get(&call.callee()).cloned().unwrap_or_default();
            offsets.extend(summary.iter().flat_map(|it| &it.references));
            offsets.into_iter().map(move |offset| (call, offset))
        });
        Reason::if_none(unread.filter(|&(call, offset)| !read.contains(&(call, Some(offset)))))
    }

    fn growth(found: &Self::Found) -> usize {
        3 * found.len()
    }

    fn edit(function: Function, found: Self::Found) -> Changed {
        let (module, pointer) = (function.module(), function.module().pointer_type());
        for (call, offset) in found {
            let before = Builder::before(*call);
            let address = before.offset(call.operand(0), before.word(offset as u64));
            // A callee that fails stores nothing, and LLVM may have deleted Numba's zeroes too.
            before.store(pointer.null(), address);
            let after = Builder::before(call.next().expect("a plain call ends no block"));
            let load = after.load(pointer, address).as_instruction().expect("it is not folded");
            load.set_tag(module.metadata_kind(marks::REFERENCE), 1);
        }
        Changed::Instructions
    }
}

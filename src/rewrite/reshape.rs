//! Gives the helper behind `reshape` copies of an array's shape and strides.
//!
//! Numba passes it their addresses, so the whole array has to stay in a stack slot. Its `MemInfo` is
//! then stored and loaded, and no pass can tell that the two are one reference.
//!
//! ```text
//!   slot = a                       dims = a.shape
//!   try_reshape(&slot.shape)  ⇒    try_reshape(&dims)
//!   incref slot.meminfo            incref a.meminfo
//! ```
//!
//! `min` and `max` reshape their first item into a vector. That needs no helper.

use crate::llvm::{Builder, Call, Function, Opcode, Predicate, Shape};
use crate::model::{Changed, Reason};
use crate::numba::calls::has_signature;
use crate::numba::{RESHAPER, layout};
use crate::pass::{Limits, Needs, Rewrite};
use crate::read::Reading;
use crate::read::addresses::near_root;

pub struct Reshape;

/// A call, the position of an argument, and how many bytes the helper reads there.
type Lent = (Call, u32, u64);

impl Rewrite for Reshape {
    const NAME: &str = "reshape";
    const NEEDS: Needs = Needs::KnownNumba;
    type Found = Vec<Lent>;

    fn find(reading: &Reading, _: &Limits) -> Result<Vec<Lent>, Reason> {
        Reason::if_none(
            reading.survey().runtime_calls.iter().filter_map(|&call| lent_by(call)).flatten(),
        )
    }

    fn growth(found: &Vec<Lent>) -> usize {
        2 * found.len()
    }

    fn edit(function: Function, found: Vec<Lent>) -> Changed {
        for (call, at, bytes) in found {
            let copy = *Builder::on_entry(function).stack_bytes(bytes, 8);
            Builder::before(*call).copy(copy, call.operand(at), bytes);
            call.set_operand(at, copy);
        }
        function.optimise("sroa");
        Changed::Blocks
    }
}

fn lent_by(call: Call) -> Option<impl Iterator<Item = Lent>> {
    call.as_plain_call()?
        .direct_callee()
        .filter(|it| it.name() == RESHAPER && call.argument_count() > 2)?;
    let dimensions =
        call.operand(0).as_integer().filter(|it| (1..=layout::MOST_DIMENSIONS).contains(it))?;
    let is_in_struct = move |&at: &u32| {
        let slot = near_root(call.operand(at)).allocated_type();
        slot.is_some_and(|of| matches!(of.shape(), Shape::Struct(_)))
    };
    Some([1, 2].into_iter().filter(is_in_struct).map(move |at| (call, at, 8 * dimensions as u64)))
}

pub struct OneItem;

impl Rewrite for OneItem {
    const NAME: &str = Reshape::NAME;
    const NEEDS: Needs = Needs::KnownNumba;
    type Found = Vec<Call>;

    /// The arguments are the old dimensions, shape and strides, the new ones, the size of an item, and
    /// whether the order is Fortran's.
    fn find(reading: &Reading, _: &Limits) -> Result<Vec<Call>, Reason> {
        Reason::if_none(reading.survey().runtime_calls.iter().copied().filter(|&call| {
            call.callee().name() == RESHAPER
                && has_signature(call, "iwppwppwi")
                && [0, 3, 7].map(|at| call.operand(at).as_integer()) == [0, 1, 0].map(Some)
        }))
    }

    fn edit(function: Function, calls: Vec<Call>) -> Changed {
        for call in calls {
            let (code, item) = (Builder::before(*call), call.operand(6));
            let length = code.load(item.type_of(), call.operand(4));
            code.store(item, call.operand(5));
            let fits = code.compare(Predicate::LLVMIntEQ, length, code.word(1));
            call.replace_uses(code.cast(Opcode::ZExt, fits, call.type_of()));
            call.erase();
        }
        function.optimise("sroa");
        Changed::Blocks
    }
}

//! Finds the shapes and strides that the helper behind `reshape` reads from inside an array's slot.

use super::addresses::near_root;
use crate::llvm::ir::{Call, Shape};
use crate::numba::{RESHAPER, layout};

/// The positions of such arguments, each with the number of bytes that are read there.
pub fn lent_by(call: Call) -> Vec<(u32, u64)> {
    let is_reshaper = call.as_plain_call().is_some()
        && call.direct_callee().is_some_and(|it| it.is_declaration() && it.name() == RESHAPER)
        && call.argument_count() > 2;
    let dimensions = is_reshaper.then(|| call.operand(0).as_integer()).flatten();
    let Some(dimensions @ 1..=layout::MOST_DIMENSIONS) = dimensions else { return Vec::new() };
    let is_in_struct = |&at: &u32| {
        let slot = near_root(call.operand(at)).allocated_type();
        slot.is_some_and(|of| matches!(of.shape(), Shape::Struct(_)))
    };
    [1, 2].into_iter().filter(is_in_struct).map(|at| (at, 8 * dimensions as u64)).collect()
}

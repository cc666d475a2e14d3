//! What we record in the IR, so that a later run knows its own output.

use super::calls::has_convention;
use super::convention;
use crate::llvm::Function;
use crate::llvm::Opcode;
use crate::model::{Reason, names};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// On a function: a hash of the module that it was compiled in.
pub const STAMP: &str = "refprune-stamp";
/// On a parameter: every caller holds it until the call returns.
pub const LENT: &str = "refprune-lent";
/// On a stamped function: the pass `cleanup` has had its turn.
const CLEANED: &str = "refprune-cleaned";
/// On a function: an exception must leak what it holds, and what its callers do.
pub const NEEDS_LEAKS: &str = "refprune-needs-leaks";
/// On a call through a pointer: it draws a random number, and calls no compiled function.
pub const DRAW: &str = "refprune-draw";
/// On a call of BLAS: its alpha is 1 and its beta 0. Their stack slots show that only until LLVM's
/// code generator merges slots, which it does in the IR that callers then link.
pub const PLAIN_PRODUCT: &str = "refprune-plain-product";
/// On any function: why that pass gave up. Later runs, and other modules, report it too.
const NOT_CLEANED: &str = "refprune-not-cleaned";
/// On a call that serves only what its fast path does not, such as an object too large for its buffer.
pub const FALLBACK: &str = "refprune-fallback";
/// On the call of an allocator: every byte of the array is written right away.
pub const FILLED: &str = "refprune-filled";
/// A call of this makes no code. It stands where stock has the test of an allocation that we have
/// removed, so that no decref is delayed further than there.
pub const BLOCK_END: &[u8] = b"llvm.sideeffect";
/// Metadata on an `alloca` for temporaries: its size in bytes.
pub const BUFFER: &str = "refprune.buffer";

/// The bytes of a function's own buffers, with those that were inlined into it.
pub fn buffer_bytes(function: Function) -> u64 {
    let kind = function.module().metadata_kind(BUFFER);
    let entry = function.blocks().take(1).flat_map(|block| block.instructions());
    let sizes = entry.filter(|inst| inst.opcode() == Opcode::Alloca).filter_map(|it| it.tag(kind));
    sizes.fold(0, |sum: u64, bytes| sum.saturating_add(bytes as u64))
}

/// Numba's functions are cleaned up once, in their own module, before LLVM inlines their callees.
/// So all copies agree. A generator's `next` leaves what it holds to the generator.
pub fn awaits_cleanup(function: Function) -> bool {
    let is_first_turn = function.is_exported() && function.attribute(CLEANED).is_none();
    (function.attribute(STAMP).is_none() || is_first_turn)
        && has_convention(function)
        && !convention::lends_result(function.name(), function.parameters().len())
}

/// A copy that was compiled without a cleanup releases less, so it must not share this one's name.
pub fn restamp(function: Function) {
    if let Some(old) = function.attribute(STAMP) {
        function.set_attribute(STAMP, &names::stamp(FxBuildHasher.hash_one(old)));
    }
}

pub fn mark_cleaned(function: Function, gave_up: Option<Reason>) {
    if function.attribute(STAMP).is_some() {
        function.set_attribute(CLEANED, "");
    }
    if gave_up != why_not_cleaned(function) {
        function.set_attribute(NOT_CLEANED, &gave_up.map_or(String::new(), |it| format!("{it:?}")));
    }
}

pub fn why_not_cleaned(function: Function) -> Option<Reason> {
    let name = function.attribute(NOT_CLEANED)?;
    let reasons = [Reason::OverBudget, Reason::TooLarge, Reason::TooManyCleanups];
    reasons.into_iter().find(|it| format!("{it:?}").as_bytes() == name)
}

pub fn lent_parameters(function: Function) -> impl Iterator<Item = usize> {
    (0..function.parameters().len()).filter(move |&at| function.parameter_has(at, LENT))
}

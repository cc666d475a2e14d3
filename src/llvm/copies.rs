//! What the IR records about Numba's linked copies: their stamps, and what they borrow.

use super::ir::Function;
use super::read::effects::has_convention;
use crate::model::{Identity, Reason, names};
use crate::numba::{convention, symbols};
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
/// On any function: why that pass gave up. Later runs, and other modules, report it too.
const NOT_CLEANED: &str = "refprune-not-cleaned";

pub fn identity(function: Function) -> Identity {
    match function.attribute(STAMP) {
        None if function.is_exported()
            && has_convention(function)
            && symbols::is_made_by_numba(function.name()) =>
        {
            Identity::Unstamped
        }
        Some(_) if function.is_linked_copy() && !names::is_stamped(function.name()) => {
            Identity::Namesake
        }
        _ => Identity::Settled,
    }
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

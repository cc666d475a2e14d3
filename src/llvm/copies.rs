//! What the IR records about Numba's linked copies: their stamps, and what they borrow.

use super::ir::{Function, Value};
use super::read::effects::has_convention;
use crate::model::{Identity, names};
use crate::numba::{convention, symbols};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// On a function: a hash of the module that it was compiled in.
pub const STAMP: &str = "refprune-stamp";
/// On a parameter: every caller holds it until the call returns.
pub const LENT: &str = "refprune-lent";
/// On a stamped function: the pass `cleanup` has had its turn.
const CLEANED: &str = "refprune-cleaned";
/// On a function that has had temporaries placed, and so may be much smaller than on stock.
const PLACED: &str = "refprune-placed";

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

pub fn mark_cleaned(function: Function) {
    if function.attribute(STAMP).is_some() {
        function.set_attribute(CLEANED, "");
    }
}

pub fn mark_placed(function: Function) {
    function.set_attribute(PLACED, "");
}

pub fn was_placed(function: Function) -> bool {
    function.attribute(PLACED).is_some()
}

/// Whether LLVM would leave a call of this copy on stock, as far as we can tell.
pub fn is_called_on_stock(copy: Function) -> bool {
    const MOST_INSTRUCTIONS: usize = 500;
    const CALLS_ASKED: usize = 4;
    let mut calls = copy.users().filter_map(Value::as_call).take(CALLS_ASKED);
    was_placed(copy)
        || copy.size() > MOST_INSTRUCTIONS
        || calls.any(|call| call.direct_callee() != Some(copy) || !call.is_cheap_to_inline())
}

pub fn lent_parameters(function: Function) -> impl Iterator<Item = usize> {
    (0..function.parameters().len()).filter(move |&at| function.parameter_has(at, LENT))
}

//! What the IR records about Numba's linked copies: their stamps, and what they borrow.

use super::ir::Function;
use super::read::effects::has_convention;
use crate::model::{Identity, names};
use crate::numba::symbols;

/// On a function: a hash of the module that it was compiled in.
pub const STAMP: &str = "refprune-stamp";
/// On a parameter: every caller holds it until the call returns.
pub const LENT: &str = "refprune-lent";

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

pub fn lent_parameters(function: Function) -> impl Iterator<Item = usize> {
    (0..function.parameters().len()).filter(move |&at| function.parameter_has(at, LENT))
}

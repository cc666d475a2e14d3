//! What a call may do: from Numba's helpers, the callee's summary, or LLVM's attributes.

use crate::analysis::callees::{Claim, Summary};
use crate::llvm::ir::{Opcode, Shape, Traits, Value};
use crate::model::Origin;
use crate::numba::{self, Helper};
use rustc_hash::FxHashMap;

/// The summaries of the functions whose bodies we know.
pub type Summaries = FxHashMap<Value, Summary>;

pub struct Effect<'a> {
    pub releases: bool,
    /// Of the pointer that it returns.
    pub origin: Origin,
    /// The claims on the first arguments, and on the rest.
    claims: (&'a [Claim], Claim),
}

impl<'a> Effect<'a> {
    /// `in_numba` tells whether the caller has Numba's calling convention.
    pub fn of(call: Value, summaries: &'a Summaries, in_numba: bool) -> Effect<'a> {
        let effect = |releases, claim, origin| Effect { releases, origin, claims: (&[], claim) };
        let callee = call.direct_callee();
        if let Some(summary) = callee.and_then(|callee| summaries.get(&callee)) {
            return Effect {
                releases: summary.releases,
                origin: Origin::Borrowed,
                claims: (&summary.claims, Claim::Borrows),
            }
            .beyond(call);
        }
        let declared = callee.filter(|callee| callee.is_declaration());
        let traits = call.traits();
        match declared.and_then(|callee| numba::helper(callee.name())) {
            Some(Helper::Inert) => effect(false, Claim::Borrows, Origin::Borrowed),
            Some(Helper::Counts) => effect(false, Claim::Shares, Origin::Borrowed),
            Some(Helper::Keeps) => effect(false, Claim::Takes, Origin::Borrowed),
            Some(Helper::Allocates) => effect(false, Claim::Borrows, Origin::Fresh),
            Some(Helper::AllocatesOwner) => effect(false, Claim::Takes, Origin::Result),
            Some(Helper::CallsBack(items)) => {
                let counted = |at: u32| {
                    items >> at & 1 != 0
                        && (at >= call.argument_count() || !holds_numbers(call.operand(at)))
                };
                effect((0..u32::BITS).any(counted), Claim::Shares, Origin::Borrowed)
            }
            Some(Helper::Releases) => effect(true, Claim::Takes, Origin::Borrowed),
            None => {
                let intrinsic = declared.is_some_and(Value::is_intrinsic);
                // llvmlite's tests need this. In a user's code, such a call may reach a callback.
                let handed_nothing = !in_numba
                    && call.argument_count() == 0
                    && !numba::is_wrapper(call.block().function().name())
                    && !intrinsic
                    && declared.is_some_and(|callee| !numba::is_python_api(callee.name()));
                let harmless = traits.any(Traits::ONLY_READS)
                    || traits.any(Traits::NO_FREE) && (intrinsic || traits.any(Traits::NO_SYNC));
                let returns_number =
                    matches!(call.type_of().shape(), Shape::Integer(_) | Shape::Other);
                let borrows =
                    returns_number && (traits.any(Traits::ONLY_READS) || intrinsic && harmless);
                effect(
                    !harmless && !handed_nothing,
                    if borrows { Claim::Borrows } else { Claim::Takes },
                    Origin::Borrowed,
                )
            }
        }
    }

    /// A summary says nothing of variable arguments.
    fn beyond(mut self, call: Value) -> Self {
        if call.argument_count() as usize > call.callee().parameters().count() {
            self.claims.1 = Claim::Takes;
        }
        self
    }

    pub fn claim(&self, argument: usize) -> Claim {
        self.claims.0.get(argument).copied().unwrap_or(self.claims.1)
    }
}

/// Whether `pointer` is a stack slot for numbers alone. An array of bytes may stand for anything.
fn holds_numbers(pointer: Value) -> bool {
    let mut types =
        Vec::from_iter((pointer.opcode() == Opcode::Alloca).then(|| pointer.allocated_type()));
    for seen in 0..64 {
        let Some(of) = types.pop() else { return seen > 0 };
        match of.shape() {
            Shape::Integer(..=64) | Shape::Other => {}
            Shape::Struct => types.extend((0..of.field_count()).map(|index| of.field(index))),
            Shape::Array(element, _) if !matches!(element.shape(), Shape::Integer(8)) => {
                types.push(element)
            }
            _ => break,
        }
    }
    false
}

pub fn has_numba_convention(function: Value) -> bool {
    let mut parameters = function.parameters();
    matches!(function.result_type().shape(), Shape::Integer(32))
        && [numba::RETPTR, numba::EXCINFO].iter().all(|name| {
            parameters.next().is_some_and(|each| {
                numba::is_named(each.name(), name) && each.type_of().is_pointer()
            })
        })
}

/// Whether `call` stores a +1 result through its first argument when it succeeds.
pub fn returns_reference(call: Value) -> bool {
    if call.opcode() != Opcode::Call
        || call.argument_count() < 2
        || !matches!(call.type_of().shape(), Shape::Integer(32))
    {
        return false;
    }
    let callee = call.callee();
    // A declaration has no parameter names, but the caller's slot has.
    let convention = match call.direct_callee().filter(|callee| !callee.is_declaration()) {
        Some(defined) => has_numba_convention(defined),
        None => call.operand(1).name().starts_with(numba::EXCINFO.to_bytes()),
    };
    convention && !numba::is_generator_step(callee.name(), call.argument_count() as usize)
}

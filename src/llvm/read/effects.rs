//! What a call may do: from Numba's helpers, the callee's summary, or LLVM's attributes.

use super::Summaries;
use crate::analysis::callees::Claim;
use crate::llvm::ir::{self, Call, Opcode, Shape, Traits, Value};
use crate::model::Origin;
use crate::numba::allocators::{Allocator, allocator};
use crate::numba::convention::{self, STATUS_BITS};
use crate::numba::{self, Helper};

pub struct Effect<'a> {
    pub releases: bool,
    /// Of the pointer that it returns.
    pub origin: Origin,
    /// The claims on the first arguments, and on the rest.
    claims: (&'a [Claim], Claim),
}

impl<'a> Effect<'a> {
    pub fn of(call: Call, summaries: &'a Summaries) -> Effect<'a> {
        let callee = call.direct_callee();
        if let Some((callee, summary)) = callee.and_then(|each| summaries.get_key_value(&each)) {
            // A summary says nothing of variable arguments.
            let variadic = call.arguments().len() > callee.parameters().len();
            let rest = if variadic { Claim::Takes } else { Claim::Borrows };
            let claims = (&summary.claims[..], rest);
            return Effect { releases: summary.releases, origin: Origin::Borrowed, claims };
        }
        match helper_of(call) {
            Some(helper) => Effect::of_helper(call, helper),
            None => Effect::of_attributes(call),
        }
    }

    fn of_helper(call: Call, helper: Helper) -> Effect<'a> {
        let (releases, claim, origin) = match helper {
            Helper::Inert => (false, Claim::Borrows, Origin::Borrowed),
            Helper::Counts => (false, Claim::Shares, Origin::Borrowed),
            Helper::Keeps => (false, Claim::Takes, Origin::Borrowed),
            Helper::Allocates => (false, Claim::Borrows, Origin::Fresh),
            Helper::AllocatesOwner => (false, Claim::Takes, Origin::Result),
            Helper::CallsBack(items) => {
                let counted = |at: u32| {
                    items >> at & 1 != 0
                        && (at >= call.argument_count() || !holds_numbers(call.operand(at)))
                };
                ((0..u32::BITS).any(counted), Claim::Shares, Origin::Borrowed)
            }
            Helper::EntersPython => (true, Claim::Borrows, Origin::Borrowed),
            Helper::Releases => (true, Claim::Takes, Origin::Borrowed),
        };
        Effect { releases, origin, claims: (&[], claim) }
    }

    fn of_attributes(call: Call) -> Effect<'a> {
        let declared = call.direct_callee().filter(|callee| callee.is_declaration());
        let (intrinsic, traits) = (declared.is_some_and(ir::Function::is_intrinsic), call.traits());
        let handed_nothing = call.argument_count() == 0
            && !intrinsic
            && declared.is_some_and(|callee| {
                let caller = call.function();
                !has_convention(caller)
                    && convention::bare_call_is_harmless(caller.name(), callee.name())
            });
        let harmless = traits.any(Traits::ONLY_READS)
            || traits.any(Traits::NO_FREE) && (intrinsic || traits.any(Traits::NO_SYNC));
        let returns_number = matches!(call.type_of().shape(), Shape::Integer(_) | Shape::Other);
        let borrows = returns_number && (traits.any(Traits::ONLY_READS) || intrinsic && harmless);
        Effect {
            releases: !harmless && !handed_nothing,
            origin: Origin::Borrowed,
            claims: (&[], if borrows { Claim::Borrows } else { Claim::Takes }),
        }
    }

    pub fn claim(&self, argument: usize) -> Claim {
        self.claims.0.get(argument).copied().unwrap_or(self.claims.1)
    }
}

pub fn helper_of(call: Call) -> Option<Helper> {
    match numba::helper(call.direct_callee().filter(|callee| callee.is_declaration())?.name())? {
        Helper::AllocatesOwner if makes_bare_instance(call) => Some(Helper::Allocates),
        helper => Some(helper),
    }
}

/// Whether a call makes an instance whose destructor does nothing, as when its fields are numbers.
pub fn makes_bare_instance(call: Call) -> bool {
    let only_returns = |destructor: ir::Function| {
        let first = destructor.instructions().next();
        !destructor.is_replaceable() && first.is_some_and(|inst| inst.opcode() == Opcode::Ret)
    };
    allocator(call.callee().name(), call.arguments().len()) == Some(Allocator::Instance)
        && call.operand(1).as_function().is_some_and(only_returns)
}

pub fn allocates(function: ir::Function) -> bool {
    matches!(numba::helper(function.name()), Some(Helper::Allocates | Helper::AllocatesOwner))
}

/// Whether `pointer` is a stack slot for numbers alone.
fn holds_numbers(pointer: Value) -> bool {
    holds_numbers_or(pointer, |_| false)
}

/// The same, where the types that `also` accepts count too. An array of bytes may be anything.
pub fn holds_numbers_or(pointer: Value, also: fn(ir::Type) -> bool) -> bool {
    let mut types = Vec::from_iter(pointer.allocated_type());
    for seen in 0..64 {
        let Some(of) = types.pop() else { return seen > 0 };
        match of.shape() {
            Shape::Integer(..=64) | Shape::Other => {}
            _ if also(of) => {}
            Shape::Struct(fields) => types.extend((0..fields).map(|index| of.member(index))),
            Shape::Array(element, _) if !element.is_integer(8) => types.push(element),
            _ => break,
        }
    }
    false
}

/// Whether a definition has Numba's calling convention.
pub fn has_convention(function: ir::Function) -> bool {
    let mut pointers = function
        .parameters()
        .map_while(|each| Some(each).filter(|each| each.type_of().is_pointer()));
    function.result_type().is_integer(STATUS_BITS)
        && pointers
            .next()
            .zip(pointers.next())
            .is_some_and(|(first, second)| convention::is_followed_by(first.name(), second.name()))
}

/// Whether a call has Numba's calling convention.
pub fn is_conventional(call: Call) -> bool {
    call.opcode() == Opcode::Call
        && call.argument_count() >= 2
        && call.type_of().is_integer(STATUS_BITS)
        && match call.direct_callee().filter(|callee| !callee.is_declaration()) {
            Some(defined) => has_convention(defined),
            None => convention::is_followed_at_call(call.operand(1).name()),
        }
}

/// Whether `call` stores a +1 result through its first argument when it succeeds.
pub fn returns_reference(call: Call) -> bool {
    is_conventional(call) && !convention::lends_result(call.callee().name(), call.arguments().len())
}

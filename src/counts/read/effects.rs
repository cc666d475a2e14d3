//! What a call may do: from Numba's helpers, the callee's summary, or LLVM's attributes.

use super::Summaries;
use crate::counts::analysis::callees::Claim;
use crate::counts::model::Origin;
use crate::llvm::{self, Call, Shape, Traits};
use crate::numba::Helper;
use crate::numba::calls::{Contents, has_convention, helper_of};
use crate::numba::convention::{self};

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
                let counted = |at: u32| items >> at & 1 != 0 && Contents::may_release(call, at);
                ((0..u32::BITS).any(counted), Claim::Shares, Origin::Borrowed)
            }
            Helper::EntersPython => (true, Claim::Borrows, Origin::Borrowed),
            Helper::Releases => (true, Claim::Takes, Origin::Borrowed),
        };
        Effect { releases, origin, claims: (&[], claim) }
    }

    fn of_attributes(call: Call) -> Effect<'a> {
        let declared = call.direct_callee().filter(|callee| callee.is_declaration());
        let (intrinsic, traits) =
            (declared.is_some_and(llvm::Function::is_intrinsic), call.traits());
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

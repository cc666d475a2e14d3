//! Gives Numba's arithmetic one meaning, however much of it LLVM comes to see.
//!
//! Numba *guarantees* LLVM that no signed integer overflows, no shift or conversion is out of range
//! and, under `fastmath`, no float is infinite. Programs break that all the time, and get away with
//! it on stock while refops, calls and the heap hide their numbers. We take those away.
//!
//! ```text
//!   h = mul nsw h, 131           h = mul h, 131           it may overflow, so it wraps
//!   i = mul nsw y, w        ⇒    i = mul nsw y, w         an index keeps its guarantee
//!   k = fptosi x                 k = is.constant(x) ? the processor's : fptosi x
//! ```

mod folds;
mod integers;
mod ranges;

use crate::llvm::{Call, Function, Traits};
use crate::model::Changed;
use crate::model::Reason;
use crate::numba::calls::{allocates, has_convention};
use crate::numba::symbols;
use crate::pass::{Limits, Needs, Rewrite};
use crate::read::Reading;

/// On a function that has had its turn. Its value says whether its module makes objects.
const SETTLED: &str = "refprune-settled";
const MAKES_OBJECTS: &str = "objects";
/// What ranges need, once callees are inlined: `x ** 2` is a loop until then. The second step
/// brings constants and fields into view, but may blur what a wide number is.
const SIMPLIFY: [&str; 2] =
    ["sroa,simplifycfg,loop(loop-unroll-full)", "instcombine<no-verify-fixpoint>,simplifycfg,gvn"];

/// Each function has one turn, in its own module, right before LLVM's pipeline.
pub fn is_due(function: Function) -> bool {
    function.is_exported()
        && has_convention(function)
        && function.attribute(SETTLED).is_none()
        && symbols::is_made_by_numba(function.name())
}

pub struct Arithmetic;

impl Rewrite for Arithmetic {
    const NAME: &str = "arithmetic";
    const NEEDS: Needs = Needs::Nothing;
    /// If the module makes objects: the functions whose constants may newly come into view.
    type Found = Option<Vec<Function>>;

    fn find(&Reading { function, known, .. }: &Reading, _: &Limits) -> Result<Self::Found, Reason> {
        Reason::NothingToDo.unless(is_due(function))?;
        let is_maker =
            |it: Function| allocates(it) || it.attribute(SETTLED) == Some(MAKES_OBJECTS.as_bytes());
        // The first to have its turn sees to all.
        let mut exposed = vec![function];
        let makes_objects = known.makes_objects.get_or_init(|| {
            exposed = function.module().definitions().filter(|&it| has_convention(it)).collect();
            function.module().functions().any(is_maker)
        });
        Ok(makes_objects.then_some(exposed))
    }

    fn edit(function: Function, exposed: Self::Found) -> Changed {
        function.set_attribute(SETTLED, if exposed.is_some() { MAKES_OBJECTS } else { "" });

        let has_doubts = integers::settle(function);
        // A helper's ranges, and whether it makes an index, show only where it is called. LLVM would
        // inline these calls next, and act on what it then sees.
        let is_small =
            |call: &Call| !call.traits().any(Traits::ALWAYS_INLINE) && call.is_cheap_to_inline();
        let small: Vec<Call> = function.calls().filter(is_small).collect();
        let mut callees = small.iter().filter_map(|call| call.direct_callee());
        let is_worth_a_look =
            !small.is_empty() && (has_doubts || callees.any(integers::has_doubts));
        if let Some(exposed) = &exposed {
            folds::allow_infinities(function);
            exposed.iter().copied().for_each(folds::define);
        }
        if is_worth_a_look {
            small.into_iter().for_each(|call| _ = call.inline());
            for passes in SIMPLIFY {
                function.optimise(passes);
                if !integers::settle(function) {
                    break;
                }
            }
        }
        if let Some(exposed) = exposed {
            exposed.into_iter().for_each(folds::define_choices);
            folds::allow_estimates(function);
        }
        Changed::Blocks
    }
}

/// Runs LLVM's `passes` on a function whose objects have just come into its view.
pub fn expose(function: Function, passes: &str) {
    folds::allow_infinities(function);
    folds::define(function);
    function.optimise(&format!("{passes},lower-constant-intrinsics,adce"));
    folds::allow_estimates(function);
}

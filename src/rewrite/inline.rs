//! Inlines a callee whose objects are better seen from its caller.
//!
//! If it increfs its result, one function then has both ends of the pair:
//!
//! ```text
//!   x = get(list)          x = load list
//!   decref x          ⇒    incref x
//!                          decref x
//! ```
//!
//! If it returns a new object, or has temporaries, their sizes often become constants, or at least
//! the same on every turn of the caller's loop.
//!
//! If it looks a key up, LLVM can merge that with the next lookup, or move it out of the loop.
//!
//! A large callee is only marked: it needs LLVM's whole pipeline afterwards, which Numba
//! runs before our last run.

use super::containers::is_lookup;
use crate::llvm::{Call, Function, Traits};
use crate::model::frequency::SELDOM;
use crate::model::{Changed, Reason};
use crate::numba::calls::has_convention;
use crate::numba::symbols::Symbol;
use crate::pass::{Limits, Rewrite};
use crate::read::Reading;

/// The most instructions that a callee may have to be inlined.
struct Most {
    anywhere: usize,
    in_loop: usize,
    /// The module does not grow, since the callee then goes.
    at_only_call: usize,
    /// It is inlined here, and not by LLVM, which moves nothing out of a loop while refops are in it.
    at_once: usize,
}

const HANDS_OVER: Most = Most { anywhere: 250, in_loop: 700, at_only_call: 3000, at_once: 200 };
/// Each level of a recursion would have the callee's stack slots and spills.
const HANDS_OVER_TO_RECURSION: Most =
    Most { anywhere: 64, in_loop: 160, at_only_call: 160, at_once: 0 };
const LOOKS_UP: Most = Most { anywhere: 200, in_loop: 500, at_only_call: 500, at_once: 500 };
const RETURNS_FRESH: Most = Most { anywhere: 250, in_loop: 600, at_only_call: 6000, at_once: 0 };
const HAS_BUFFERS: Most = Most { anywhere: 1500, in_loop: 1500, at_only_call: 6000, at_once: 0 };

/// Any callee of one block is inlined here up to this size.
const STRAIGHT_AT_ONCE: usize = 64;
/// After inlining, a result no longer needs its stack slot, nor a status its test.
const TIDY: &str = "sroa,jump-threading,simplifycfg";

pub struct Inline;

pub struct Inlining {
    call: Call,
    at_once: bool,
    growth: usize,
}

impl Rewrite for Inline {
    const NAME: &str = "inline";
    type Found = Vec<Inlining>;

    fn find(reading: &Reading, limits: &Limits) -> Result<Vec<Inlining>, Reason> {
        // A wrapper runs once for each call from Python.
        Reason::NotNumba.unless(has_convention(reading.function))?;
        let stack = reading.stack();
        let wanted = reading.known_calls().filter_map(|(call, callee, summary)| {
            let (body, buffers) =
                (summary.body, reading.known.frames.get(&callee).map_or(0, |it| it.own));
            let most = match () {
                _ if body.hands_over && stack.may_recurse => HANDS_OVER_TO_RECURSION,
                _ if body.hands_over => HANDS_OVER,
                _ if !stack.may_recurse && body.size <= LOOKS_UP.in_loop && looks_up(callee) => {
                    LOOKS_UP
                }
                _ if summary.returns_fresh && stack.room() > 0 => RETURNS_FRESH,
                _ if buffers > 0 && stack.room() > 0 => HAS_BUFFERS,
                _ => return None,
            };
            let is_open = !call.traits().any(Traits::ALWAYS_INLINE) && call.allows_inlining();
            (body.can_be_inlined && is_open)
                .then(|| (reading.frequency(call), call, callee, body, buffers, most))
        });
        let mut wanted = Reason::if_none(wanted)?;
        wanted.sort_by(|a, b| b.0.runs.total_cmp(&a.0.runs));

        let (mut may_grow, mut room, mut chosen) = (limits.growth, stack.room(), Vec::new());
        for (frequency, call, callee, body, buffers, most) in wanted {
            let is_only_use = callee.is_linked_copy() && callee.users().nth(1).is_none();
            let at_once = body.size <= most.at_once
                || body.size <= STRAIGHT_AT_ONCE && callee.blocks().nth(1).is_none();
            let most = match frequency.depth {
                // LLVM's guesses at a branch are no reason to keep a pair.
                _ if frequency.runs < SELDOM && !body.hands_over => 0,
                _ if is_only_use => most.at_only_call,
                0 => most.anywhere,
                _ => most.in_loop,
            };
            let growth = if is_only_use { 0 } else { body.size };
            // A callee's further copies leave half of the room to the caller's own temporaries.
            let reserved = if is_only_use || buffers == 0 { 0 } else { stack.room() / 2 };
            if body.size <= most && growth <= may_grow && buffers + reserved <= room {
                (may_grow, room) = (may_grow - growth, room - buffers);
                chosen.push(Inlining { call, at_once, growth });
            }
        }
        Reason::CalleeTooLarge.unless(!chosen.is_empty()).and(Ok(chosen))
    }

    fn growth(chosen: &Vec<Inlining>) -> usize {
        chosen.iter().map(|it| it.growth).sum()
    }

    fn edit(function: Function, chosen: Vec<Inlining>) -> Changed {
        let (now, later): (Vec<_>, Vec<_>) = chosen.into_iter().partition(|it| it.at_once);
        later.iter().for_each(|it| it.call.add_flag("alwaysinline"));
        if now.iter().fold(false, |any, it| any | it.call.inline()) {
            function.optimise(TIDY);
        }
        Changed::Blocks
    }
}

fn looks_up(callee: Function) -> bool {
    Symbol::parse(callee.name()).is_some_and(|it| it.uses_container())
        && callee.calls().any(is_lookup)
}

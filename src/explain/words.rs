//! Each reason in words, with what the user can try.

use super::reasons::Obstacle;
use super::{Why, names};
use crate::frames::Stay;
use crate::model::Reason;

/// What kind of instruction stood in the way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Culprit {
    Decref,
    Load,
    Store,
    Return,
    Other,
}

const NOTHING: &str = "nothing in your code is at fault";
const CALL_LESS: &str = "move the calling loop into a compiled function";
const SPLIT: &str = "split the function into smaller ones";
const REUSE: &str = "allocate once, outside the loop, and fill that with a loop or with out=";
const STORE_LESS: &str =
    "store numbers or indices instead of arrays and strings, or store less often";
const WRITE_INTO: &str = "write into the stored array instead of replacing it";
const USE_ROWS: &str = "store numbers, or write into the rows of one array that is made beforehand";
const MAKE_ONCE: &str =
    "make the object once, outside the loop, and clear or refill it; or use a tuple";

pub fn why(reason: impl Into<String>, advice: &'static str) -> Why {
    Why { reason: reason.into(), advice }
}

/// `it` describes the culprit. `flow` is why the flow pass did not finish here, if it did not.
pub fn refop(obstacle: Obstacle, culprit: Culprit, it: &str, flow: Option<&Why>) -> Why {
    match (obstacle, culprit) {
        (Obstacle::Released, Culprit::Decref) => why(
            format!("may be released by {it}, which may be it or own it"),
            "create the object that dies here outside the loop",
        ),
        (Obstacle::Released, _) => why(
            format!("may be released by {it}"),
            "move that call out of the loop, or keep an index instead of the object",
        ),
        (Obstacle::Returned, _) | (Obstacle::Given, Culprit::Return) => why(
            "returned to the caller",
            "return an index or a scalar, or compile the function with inline=\"always\"",
        ),
        (Obstacle::Given, Culprit::Store) => why(format!("stored by {it}"), STORE_LESS),
        (Obstacle::Given, _) => why(format!("may be kept by {it}"), STORE_LESS),
        (Obstacle::Made, _) => why(format!("frees the object made by {it}"), REUSE),
        (Obstacle::Obtained, Culprit::Load) => {
            why(format!("releases a stored reference, read by {it}"), WRITE_INTO)
        }
        (Obstacle::Obtained, _) => why(format!("releases the result of {it}"), REUSE),
        (Obstacle::Inherited, _) => {
            why("releases a reference that the function was given", STORE_LESS)
        }
        (Obstacle::Unmatched, _) => why(
            "no decref of it follows here: it is for a container or a caller to release",
            STORE_LESS,
        ),
        (Obstacle::Null, _) => why("its pointer is null, and the per-block rule is off", NOTHING),
        (Obstacle::Partial, _) => match flow {
            Some(Why { reason, advice }) => {
                why(format!("no pairing rule matches it with {it}, and {reason}"), advice)
            }
            None => why(format!("cancelled by {it} on some paths only"), NOTHING),
        },
        (Obstacle::TooFar, _) => {
            flow.cloned().unwrap_or_else(|| why("its partner, if any, is too far to find", SPLIT))
        }
    }
}

pub fn flow_gave_up(reason: Reason) -> Why {
    why(format!("flow pruning gave up: {reason}"), SPLIT)
}

pub fn flow_is_off() -> Why {
    why("flow pruning does not run here", "leave REFPRUNE_MODE and REFPRUNE_SKIP unset")
}

/// For a refop in a function that no pass could read.
pub fn unread(reason: Reason) -> Why {
    why(reason.to_string(), SPLIT)
}

pub fn optnone() -> Why {
    why("the function is marked optnone", "turn the debugging options off")
}

pub fn odd_refop() -> Why {
    why("it is in dead code, or is not a plain call on one pointer", NOTHING)
}

pub fn not_pruned() -> Why {
    why("refprune did not run on this function", "see what `python -m refprune` says")
}

/// For the `MemInfo` that stands for an object of Python's.
pub fn from_python() -> Why {
    why("each call from Python wraps its array arguments", CALL_LESS)
}

/// The user cannot change a function that Numba wrote, only what is asked of it.
pub fn within(function: &str, why: Why) -> Why {
    let advice = match why.advice {
        _ if names::is_wrapper(function) => CALL_LESS,
        advice @ (STORE_LESS | WRITE_INTO | USE_ROWS | MAKE_ONCE | NOTHING) => advice,
        _ if names::is_numbas(function) => {
            "call this routine less often, or do its work with a loop, in arrays that are made once"
        }
        advice => advice,
    };
    Why { advice, ..why }
}

/// For a reader who sees only the line that called `function`.
pub fn seen_from_caller(function: &str, why: Why) -> Why {
    match names::is_numbas(function) && !names::is_wrapper(function) {
        true => Why { reason: format!("in {function}: {}", why.reason), ..why },
        false => why,
    }
}

/// For an allocation that the pass `temporaries` has judged.
pub fn stay(stay: Stay) -> Why {
    let advice = match stay {
        Stay::Returned => "pass in an array for the result, or return a tuple of numbers",
        Stay::Stored => USE_ROWS,
        Stay::Inspected => {
            "make one array of the largest size outside the loop, and use a part of it"
        }
        Stay::MayRecurse => "turn the recursion into a loop, or pass in an array to work in",
        Stay::NoRoom | Stay::OverBudget => "allocate once, outside the loop, or split the function",
        Stay::Cold | Stay::Unused | Stay::Once => NOTHING,
        Stay::Escapes | Stay::Destructor | Stay::TooLarge | Stay::ManyAlive => REUSE,
    };
    why(stay.to_string(), advice)
}

/// For an allocation that is returned to a caller, which then has this reason of its own.
pub fn stay_in_caller(reason: Stay) -> Why {
    Why { reason: format!("it is returned, and in the caller {reason}"), ..stay(reason) }
}

/// For the allocation that serves what does not fit a buffer.
pub fn fallback() -> Why {
    why("it is larger than its buffer on the stack", REUSE)
}

/// For an allocation that the pass `recycle` sends through a spare.
pub fn recycled(why: Why) -> Why {
    let reuse = "the loop uses its memory again if the size is the same";
    Why { reason: format!("{}; {reuse}", why.reason), ..why }
}

pub fn last_spare() -> Why {
    why("frees the array that a loop kept to use again", NOTHING)
}

pub fn other_allocator() -> Why {
    why(
        "only arrays, strings, plain lists and instances that hold numbers can be kept on the stack",
        MAKE_ONCE,
    )
}

/// For an allocation that the pass `temporaries` has not judged.
pub fn unjudged(cause: &str) -> Why {
    why(format!("it was not considered for the stack: {cause}"), REUSE)
}

//! Each reason in words, with what the user can try.

use super::Why;
use super::reasons::Obstacle;
use crate::model::{Reason, Stay};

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
const SPLIT: &str = "split the function into smaller ones";
const REUSE: &str = "allocate once, outside the loop, and fill that with a loop or with out=";

pub fn why(reason: impl Into<String>, advice: &'static str) -> Why {
    Why { reason: reason.into(), advice }
}

/// `it` describes the culprit. `flow` is why the flow pass did not finish here, if it did not.
pub fn refop(obstacle: Obstacle, culprit: Culprit, it: &str, flow: Option<&str>) -> Why {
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
        (Obstacle::Given, Culprit::Store) => why(
            format!("stored by {it}"),
            "store numbers or indices instead of arrays and strings, or store less often",
        ),
        (Obstacle::Given, _) => why(
            format!("may be kept by {it}"),
            "store numbers or indices instead of arrays and strings, or store less often",
        ),
        (Obstacle::Made, _) => why(format!("frees the object made by {it}"), REUSE),
        (Obstacle::Obtained, Culprit::Load) => why(
            format!("releases a stored reference, read by {it}"),
            "write into the stored array instead of replacing it",
        ),
        (Obstacle::Obtained, _) => why(format!("releases the result of {it}"), REUSE),
        (Obstacle::Inherited, _) => why(
            "releases a reference that the function was given",
            "keep numbers or indices in containers instead of arrays and strings",
        ),
        (Obstacle::Unmatched, _) => why(
            "no decref of it follows here: it is for a container or a caller to release",
            "keep numbers or indices in containers instead of arrays and strings",
        ),
        (Obstacle::Null, _) => why("its pointer is null, and the per-block rule is off", NOTHING),
        (Obstacle::Partial, _) => match flow {
            Some(flow) => why(format!("no pairing rule matches it with {it}, and {flow}"), SPLIT),
            None => why(format!("cancelled by {it} on some paths only"), NOTHING),
        },
        (Obstacle::TooFar, _) => {
            why(flow.unwrap_or("its partner, if any, is too far to find"), SPLIT)
        }
    }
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
    why(
        "each call from Python wraps its array arguments",
        "move the calling loop into a compiled function",
    )
}

/// For an allocation that the pass `temporaries` has judged.
pub fn stay(stay: Stay) -> Why {
    let advice = match stay {
        Stay::Returned => "pass in an array for the result, or return a tuple of numbers",
        Stay::Stored => {
            "store numbers, or write into the rows of one array that is made beforehand"
        }
        Stay::Inspected => {
            "make one array of the largest size outside the loop, and use a part of it"
        }
        Stay::MayRecurse => "turn the recursion into a loop, or pass in an array to work in",
        Stay::NoRoom | Stay::OverBudget => "allocate once, outside the loop, or split the function",
        Stay::Cold => NOTHING,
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

pub fn other_allocator() -> Why {
    why(
        "only arrays, strings and plain lists can be kept on the stack",
        "make the object once, outside the loop, and clear or refill it; or use a tuple",
    )
}

/// For an allocation that the pass `temporaries` has not judged.
pub fn unjudged(cause: &str) -> Why {
    why(format!("it was not considered for the stack: {cause}"), REUSE)
}

//! Each reason in words, with what the user can try.

use super::advice::*;
use super::reasons::Obstacle;
use super::{Why, names};
use crate::frames::Stay;
use crate::model::Reason;
use crate::numba::allocators::Allocator;

/// What kind of instruction stood in the way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Culprit {
    Decref,
    Load,
    Store,
    Return,
    Other,
}

pub fn why(reason: impl Into<String>, advice: &'static str) -> Why {
    Why { reason: reason.into(), advice }
}

/// `it` describes the culprit. `flow` is why the flow pass did not finish here, if it did not.
pub fn refop(obstacle: Obstacle, culprit: Culprit, it: &str, flow: Option<&Why>) -> Why {
    match (obstacle, culprit) {
        (Obstacle::Released, Culprit::Decref) => {
            why(format!("may be released by {it}, which may be it or own it"), NONE)
        }
        (Obstacle::Released, _) => why(format!("may be released by {it}"), READ_FIRST),
        (Obstacle::Returned, _) | (Obstacle::Given, Culprit::Return) => {
            why("returned to the caller", NONE)
        }
        (Obstacle::Given, Culprit::Store) => why(format!("stored by {it}"), STORE_INDEX),
        (Obstacle::Given, _) => why(format!("may be kept by {it}"), STORE_INDEX),
        (Obstacle::Made, _) => why(format!("frees the object made by {it}"), NONE),
        (Obstacle::Obtained, Culprit::Load) => {
            why(format!("releases a stored reference, read by {it}"), STORE_INDEX)
        }
        (Obstacle::Obtained, _) => why(format!("releases the result of {it}"), NONE),
        (Obstacle::Inherited, _) => why("releases a reference that the function was given", NONE),
        (Obstacle::Unmatched, _) => {
            why("no decref of it follows here: it is for a container or a caller to release", NONE)
        }
        (Obstacle::Null, _) => why("its pointer is null, and the per-block rule is off", NONE),
        (Obstacle::Partial, _) => match flow {
            Some(Why { reason, advice }) => {
                why(format!("no pairing rule matches it with {it}, and {reason}"), advice)
            }
            None => why(format!("cancelled by {it} on some paths only"), NONE),
        },
        (Obstacle::TooFar, _) => {
            flow.cloned().unwrap_or_else(|| why("its partner, if any, is too far to find", NONE))
        }
    }
}

pub fn flow_gave_up(reason: Reason) -> Why {
    why(format!("flow pruning gave up: {reason}"), NONE)
}

pub fn flow_is_off() -> Why {
    why("flow pruning does not run here", NONE)
}

/// For a refop in a function that no pass could read.
pub fn unread(reason: Reason) -> Why {
    why(reason.to_string(), NONE)
}

pub fn optnone() -> Why {
    why("the function is marked optnone", NONE)
}

pub fn odd_refop() -> Why {
    why("it is in dead code, or is not a plain call on one pointer", NONE)
}

pub fn not_pruned() -> Why {
    why("refprune did not run on this function", NONE)
}

/// For the `MemInfo` that stands for an object of Python's.
pub fn from_python() -> Why {
    why("each call from Python wraps its array arguments, and converts the others", COMPILE_LOOP)
}

/// For a site without a line. The user cannot change what Numba wrote, only what is asked of it.
pub fn within(function: &str, why: Why) -> Why {
    let advice = match why.advice {
        _ if names::is_python_wrapper(function) => COMPILE_LOOP,
        READ_FIRST if names::is_numbas(function) => NONE,
        USE_ROWS if names::is_numbas(function) => REUSE,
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

/// Why an allocation is on the heap.
pub enum Heap<'a> {
    Judged(Stay),
    /// It is returned to a caller, which then has this reason of its own.
    InCaller(Stay),
    /// It serves what does not fit a buffer.
    Fallback,
    OtherAllocator,
    Unjudged(&'a str),
}

pub fn allocation(heap: Heap, allocator: Option<Allocator>) -> Why {
    let stay = |stay: Stay| match stay {
        Stay::ManyAlive => "the loop keeps too many of them alive at once for the stack".into(),
        stay => stay.to_string(),
    };
    let reason = match heap {
        Heap::Judged(it) => stay(it),
        Heap::InCaller(it) => format!("it is returned, and in the caller {}", stay(it)),
        Heap::Fallback => {
            "it goes on the heap when it is larger than its buffer on the stack".into()
        }
        Heap::OtherAllocator => {
            "only arrays, strings, plain lists and instances that hold numbers \
            can be kept on the stack"
                .into()
        }
        Heap::Unjudged(cause) => format!("it was not considered for the stack: {cause}"),
    };
    let stay = if let Heap::Judged(it) | Heap::InCaller(it) = heap { Some(it) } else { None };
    let advice = match (allocator, stay) {
        (Some(Allocator::Aligned), Some(Stay::Stored | Stay::Escapes)) => USE_ROWS,
        (Some(Allocator::Aligned), _) => REUSE,
        (Some(Allocator::Plain), _) => USE_BYTES,
        (_, Some(Stay::Stored)) | (Some(Allocator::Raw) | None, _) => NONE,
        (Some(Allocator::Resizable | Allocator::Instance), _) => REFILL,
    };
    why(reason, advice)
}

/// For an allocation that the pass `recycle` sends through a spare.
pub fn recycled(why: Why) -> Why {
    let reuse = "the loop uses its memory again if the size is the same";
    Why { reason: format!("{}; {reuse}", why.reason), ..why }
}

pub fn last_spare() -> Why {
    why("frees the array that a loop kept to use again", NONE)
}

pub fn new_pages() -> Why {
    why("the system must clear the memory of a large new array when it is first written", REUSE)
}

pub fn freeing() -> Why {
    why("it frees what other lines have allocated", NONE)
}

pub fn scratch() -> Why {
    why("the two sides of a slice assignment overlap, so one is copied first", NONE)
}

pub fn slow_loop() -> Why {
    let reason = "an array's items are not side by side along its last axis (a column, a \
        transpose, a step or a broadcast), or a copy has short rows or stays within one array";
    why(reason, LAST_AXIS)
}

pub fn blas() -> Why {
    why("refprune does only small sizes in place, and leaves all else to the library", NONE)
}

pub fn container() -> Why {
    why(
        "Numba calls its C code to grow it, to remove items, and to store arrays or strings",
        USE_ARRAY,
    )
}

pub fn threads() -> Why {
    why("a parallel loop hands its work out, and ends only when its slowest thread does", NONE)
}

pub fn foreign() -> Why {
    why("", NONE)
}

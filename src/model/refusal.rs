//! Why the checker refuses a plan: the rule that is broken, and where.

use super::{Block, Edge, Inst, Node, Val, WebId};
use std::fmt;

pub type Verdict<T = ()> = Result<T, Refusal>;

pub fn require(holds: bool, otherwise: Refusal) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    // Rule 1: nothing is freed early.
    FreedEarly { value: Val, event: Inst },

    // Rule 2: the counts agree.
    DeficitOnEntry { value: Val },
    NegativeDeficit { value: Val, node: Node },
    DecrefWithoutIncref { value: Val, event: Inst },
    DropsNoRefop { event: Inst },
    DeficitAtDefinition { value: Val, event: Inst },
    DeficitAtExit { value: Val, node: Node },
    DeficitNotSupplied { value: Val, edge: Edge },
    CannotInsert { value: Val, edge: Edge },

    // Rule 3: only a leak is forgiven.
    GivenUpOnNormalEdge { value: Val, edge: Edge },
    GivenUpEscaped { value: Val, edge: Edge },
    GivenUpUnacquired { value: Val, edge: Edge },
    GivenUpBeforeUse { value: Val, edge: Edge },
    GivenUpBeforeDecref { value: Val, edge: Edge },
    HeapUsedAfterCleanup { value: Val, edge: Edge },

    // Rule 4: decrefs are only delayed.
    NotAPermutation { event: Inst },
    MovesNoDecref { event: Inst },
    NotADelay { value: Val, event: Inst },
    DelayedPastBarrier { value: Val, event: Inst },
    OutOfOrder { event: Inst },

    // Rule 5: a loan is held.
    LoanNotHeld { value: Val, event: Inst },
    LoanToNoRelease { value: Val, event: Inst },
    NotLent { parameter: usize },

    // Rule 6: two halves make the whole.
    SplitsNoDecref { event: Inst },
    HalvesDifferAtDecref { value: Val, event: Inst },
    HalvesDifferAtJoin { value: Val, from: Block, to: Block },
    JoinLacksInput { value: Val, from: Block, to: Block },

    // Rule 7: no decref runs earlier than on stock.
    BadDelay { timeline: usize, decref: usize, after: usize },
    EarlierThanStock { timeline: usize, decref: usize },

    // Rule 8: an object in a buffer is never missed there.
    NoRoom { allocation: usize },
    LostTrack { value: Val },
    LeavesFrame { allocation: usize, value: Val },
    NullInspected { allocation: usize, value: Val },
    DestructorLost { allocation: usize, value: Val },
    BufferTakenAgain { allocation: usize, value: Val, block: Block },

    // Rule 9: an error releases only what is owned.
    NoErrorExit { value: Val, node: Node },
    CarriesUnwitnessed { value: Val, edge: Edge },
    ReleasesMoreThanOwned { value: Val, node: Node },
    PinsSoundObject { value: Val, edge: Edge },

    // The evidence of what the function owns.
    HeldOnEntry { value: Val },
    NotAnchored { value: Val, other: Val },
    AnchorNotOlder { value: Val, anchor: Val, node: Node },
    RepayingNotDeclared { value: Val, event: Inst },
    MoreThanDue { value: Val, node: Node },
    MoreThanAcquired { value: Val, edge: Edge },
    DebtForgotten { web: WebId, edge: Edge },
}

impl fmt::Display for Refusal {
    #[rustfmt::skip]
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        use Refusal::*;
        match *self {
            FreedEarly { value, event } => write!(out, "{event} may free {value}, which has a deficit"),
            DeficitOnEntry { value } => write!(out, "{value} has a deficit on entry to the function"),
            NegativeDeficit { value, node } => write!(out, "{value} has a negative deficit at {node}"),
            DecrefWithoutIncref { value, event } => write!(out, "{event}, a decref of {value}, is dropped without its incref"),
            DropsNoRefop { event } => write!(out, "{event} is dropped, but is no refop"),
            DeficitAtDefinition { value, event } => write!(out, "{value} has a deficit where {event} defines it"),
            DeficitAtExit { value, node } => write!(out, "{value} has a deficit at the exit {node}"),
            DeficitNotSupplied { value, edge } => write!(out, "{edge} brings less deficit of {value} than it pays back and hands on"),
            CannotInsert { value, edge } => write!(out, "{edge} cannot take a refop of {value}"),
            GivenUpOnNormalEdge { value, edge } => write!(out, "{value} is given up on {edge}, which may return normally"),
            GivenUpEscaped { value, edge } => write!(out, "{value} is given up on {edge}, but may have escaped"),
            GivenUpUnacquired { value, edge } => write!(out, "{value} is given up on {edge}, but was not acquired"),
            GivenUpBeforeUse { value, edge } => write!(out, "{value} is given up on {edge}, before a release and a use of the heap"),
            GivenUpBeforeDecref { value, edge } => write!(out, "{value} is given up on {edge}, before a decref that may be of it"),
            HeapUsedAfterCleanup { value, edge } => write!(out, "the heap is used after {value} is cleaned up on {edge}"),
            NotAPermutation { event } => write!(out, "the new order does not have {event} exactly once, in its own block"),
            MovesNoDecref { event } => write!(out, "{event} is moved, but is no decref"),
            NotADelay { value, event } => write!(out, "{event}, a decref of {value}, does not move to a later event of its block"),
            DelayedPastBarrier { value, event } => write!(out, "{event}, a decref of {value}, is delayed past a barrier"),
            OutOfOrder { event } => write!(out, "{event} would not run where the new order has it"),
            LoanNotHeld { value, event } => write!(out, "{value} is lent to {event}, which may free it"),
            LoanToNoRelease { value, event } => write!(out, "{value} is lent to {event}, which is no releasing call"),
            SplitsNoDecref { event } => write!(out, "{event} is split, but is no reachable decref that is still whole"),
            HalvesDifferAtDecref { value, event } => write!(out, "the halves that {event} releases may not be {value} and null"),
            HalvesDifferAtJoin { value, from, to } => write!(out, "the halves that {from} brings to {to} may not be {value} and null"),
            JoinLacksInput { value, from, to } => write!(out, "{from} brings no halves of {value} to {to}"),
            BadDelay { timeline, decref, after } => write!(out, "step {decref} of timeline {timeline} cannot be delayed until after step {after}"),
            EarlierThanStock { timeline, decref } => write!(out, "step {decref} of timeline {timeline} is a decref that runs earlier than on stock"),
            NotLent { parameter } => write!(out, "parameter {parameter} is borrowed, but not every call holds it"),
            NoRoom { allocation } => write!(out, "allocation {allocation} has no room of its own"),
            LostTrack { value } => write!(out, "{value} may point to an object that it is not claimed to, or to an older one"),
            LeavesFrame { allocation, value } => write!(out, "the object of allocation {allocation} may outlive its buffer, as {value}"),
            NullInspected { allocation, value } => write!(out, "the MemInfo of allocation {allocation} would be null where {value} is inspected"),
            DestructorLost { allocation, value } => write!(out, "the object of allocation {allocation} has a destructor, and {value} may be a second owner"),
            BufferTakenAgain { allocation, value, block } => write!(out, "{value} is used in {block}, after allocation {allocation} may have taken its buffer again"),
            NoErrorExit { value, node } => write!(out, "{value} is released at the end of {node}, which is no error exit"),
            CarriesUnwitnessed { value, edge } => write!(out, "{edge} carries more of {value} towards an error than the function is sure to hold"),
            ReleasesMoreThanOwned { value, node } => write!(out, "more of {value} may be given up after {node} than the function owns"),
            PinsSoundObject { value, edge } => write!(out, "{value} is kept for ever on {edge}, where nothing has spoilt it"),
            HeldOnEntry { value } => write!(out, "{value} is claimed to be held on entry to the function"),
            NotAnchored { value, other } => write!(out, "{value} may be {other}, which is none of its anchors"),
            AnchorNotOlder { value, anchor, node } => write!(out, "{anchor}, an anchor of {value}, may be defined again after {node}"),
            RepayingNotDeclared { value, event } => write!(out, "{event}, an incref of {value}, may repay a debt, but is not declared to"),
            MoreThanDue { value, node } => write!(out, "more of {value} is claimed at {node} than is still to be given up"),
            MoreThanAcquired { value, edge } => write!(out, "more of {value} is claimed after {edge} than was acquired"),
            DebtForgotten { web, edge } => write!(out, "a debt of {web} is forgotten on {edge}"),
        }
    }
}

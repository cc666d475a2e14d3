//! Why a pass has no plan.

use super::OverBudget;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    NothingToDo,
    OverBudget,
    NotNumba,
    CannotInsert,
    TooLarge,
    OddRefop,
    CalleeTooLarge,
    TooManyPaybacks,
    TooManyCleanups,
    NoRoomToGrow,
}

impl Reason {
    pub fn unless(self, holds: bool) -> Result<(), Reason> {
        if holds { Ok(()) } else { Err(self) }
    }

    /// What a pass has found, or else `NothingToDo`.
    pub fn if_none<T>(found: impl Iterator<Item = T>) -> Result<Vec<T>, Reason> {
        Some(Vec::from_iter(found)).filter(|it| !it.is_empty()).ok_or(Reason::NothingToDo)
    }
}

/// The function has a value with more pointers, or more wrappings, than the reader follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

impl From<TooLarge> for Reason {
    fn from(_: TooLarge) -> Reason {
        Reason::TooLarge
    }
}

impl From<OverBudget> for Reason {
    fn from(_: OverBudget) -> Reason {
        Reason::OverBudget
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Reason::NothingToDo => "there is nothing to do",
            Reason::OverBudget => "the function takes more work than its budget allows",
            Reason::NotNumba => "the function does not have Numba's calling convention",
            Reason::CannotInsert => "the function has an edge that cannot take a refop",
            Reason::TooLarge => "the function has an aggregate too large to follow",
            Reason::OddRefop => "the function has a refop that cannot be moved or erased",
            Reason::CalleeTooLarge => "the callee is too large to inline",
            Reason::TooManyPaybacks => "too many edges would need an incref instead",
            Reason::TooManyCleanups => "the error paths would need too many decrefs",
            Reason::NoRoomToGrow => "the module has used up its budget for growth",
        })
    }
}

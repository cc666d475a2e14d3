//! Tells users which allocations and refops stayed, why, and what they cost.

mod advice;
mod copies;
mod format;
pub mod inquiry;
mod lines;
mod locks;
pub mod names;
pub mod print;
pub mod profile;
mod ranking;
pub mod reasons;
mod remarks;
pub mod report;
mod sink;
pub mod words;

use crate::model::Reason;
use crate::model::frequency::Frequency;
pub use format::one_line;
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Incref,
    Decref,
    Allocation,
}

/// A line of source.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub directory: String,
    pub file: String,
    pub line: u32,
}

#[derive(Clone)]
pub struct Why {
    pub reason: String,
    /// What the user can try, if anything.
    pub advice: &'static str,
}

/// One refop or allocation that stays.
pub struct Remark {
    pub kind: Kind,
    /// Its position among the function's refops, or among its allocations, from 1.
    pub number: usize,
    pub pointer: String,
    pub place: Option<Place>,
    pub frequency: Frequency,
    pub why: Why,
    /// The instruction that stood in the way, as text.
    pub blame: Option<String>,
    /// Its line has a better row: it is a lesser copy, or only frees what an allocation made.
    pub is_minor: bool,
}

/// A call of a function that the module defines.
pub struct CallSite {
    pub callee: String,
    pub place: Option<Place>,
    pub frequency: Frequency,
    /// It is a lesser copy.
    pub is_minor: bool,
}

/// What stays in one function.
pub struct Account {
    pub symbol: String,
    /// In layout order.
    pub remarks: Vec<Remark>,
    pub calls: Vec<CallSite>,
    /// Each pass that had work to do here and gave up.
    pub gave_up: Vec<(&'static str, Reason)>,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Incref => "incref",
            Kind::Decref => "decref",
            Kind::Allocation => "allocation",
        }
    }

    /// In refops. Allocating and freeing a small array takes about as long as four.
    fn cost(self) -> f64 {
        if self == Kind::Allocation { 4.0 } else { 1.0 }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

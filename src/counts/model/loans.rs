//! A function as a lender and a borrower of arguments, and a plan for its loans.

use super::{Function, Ownership};
use crate::model::{Inst, Val};

pub struct Lender {
    /// Here what is made and returned counts as held meanwhile, even if it has no refop.
    pub function: Function,
    /// The parameters that it increfs and that all other functions hold when they call it.
    pub offered: Vec<(usize, Val)>,
    /// Sorted by their events.
    pub calls: Vec<Borrower>,
}

/// A call of a function that would gain from a loan.
#[derive(Clone, Debug)]
pub struct Borrower {
    /// `None` if it releases nothing here, so that whatever it is given outlives it.
    pub event: Option<Inst>,
    pub is_recursive: bool,
    /// Each argument that the model knows.
    pub arguments: Vec<Option<Val>>,
}

#[derive(Clone, Debug)]
pub struct Loans {
    /// The parameters that the function borrows from now on.
    pub borrowed: Vec<usize>,
    /// The values that are sure to outlive each call, given that. Sorted.
    pub held: Vec<(Inst, Val)>,
    pub ownership: Ownership,
}

impl Loans {
    /// Whether an argument of a call, by its position, is sure to outlive the call.
    pub fn cover(&self, call: &Borrower, argument: usize) -> bool {
        let Some(event) = call.event else { return true };
        call.arguments[argument]
            .is_some_and(|value| self.held.binary_search(&(event, value)).is_ok())
    }
}

//! Lets a linked copy borrow each argument that all of its callers hold until it returns.
//!
//! ```text
//!   main: incref a            main: incref a
//!         f(a)                      f.lent_2(a)
//!         decref a       ⇒          decref a
//!   f:    incref a            f.lent_2:
//!         clear(list)               clear(list)
//!         decref a
//! ```
//!
//! Callers come first. So one plan says both what a function borrows, and what it can lend in turn.

use crate::counts::analysis::owned;
use crate::counts::analysis::sites::Sites;
use crate::counts::model::{Graph, Lender, Loans};
use crate::model::{Budget, OverBudget, Val};

pub fn plan(lender: &Lender, budget: &Budget) -> Result<Loans, OverBudget> {
    // Its calls of itself may rely on the loan, so assume it and withdraw what fails.
    let mut borrowed = lender.offered.clone();
    loop {
        let loans = loans(lender, &borrowed, budget)?;
        let recursive = || lender.calls.iter().filter(|call| call.is_recursive);
        borrowed.retain(|&(at, _)| recursive().all(|call| loans.cover(call, at)));
        if borrowed.len() == loans.borrowed.len() {
            return Ok(loans);
        }
    }
}

/// What the function holds at its calls, if its callers hold the `borrowed` parameters.
fn loans(lender: &Lender, borrowed: &[(usize, Val)], budget: &Budget) -> Result<Loans, OverBudget> {
    let function = &lender.function.borrowing(borrowed.iter().map(|&(_, value)| value));
    let (graph, sites) = (Graph::new(function), Sites::new(function));
    let ownership = owned::analyse(function, &graph, budget)?;
    let mut held = Vec::new();
    owned::visit_sites(function, &graph, &ownership, &sites, budget, |site, holdings| {
        let event = function.events[sites.spans[site].start].inst;
        if let Ok(at) = lender.calls.binary_search_by_key(&Some(event), |call| call.event) {
            let arguments = lender.calls[at].arguments.iter().flatten();
            held.extend(arguments.filter(|&&each| holdings.holds(each)).map(|&each| (event, each)));
        }
    })?;
    held.sort_unstable();
    Ok(Loans { borrowed: borrowed.iter().map(|&(at, _)| at).collect(), held, ownership })
}

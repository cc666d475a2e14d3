//! Rule 5: a loan is held.
//!
//! A value that is lent to a call outlives it: the function owns a reference to it there, or to
//! each of its anchors, or its own callers lent it.

use super::claims::{self, Owned};
use crate::counts::model::{Function, Graph, Op, Ownership};
use crate::counts::model::{Lender, Loans};
use crate::model::{Id, Inst, NULL, Refusal, Val, Verdict, require};

/// Each loan is a releasing call, and a value that is to outlive it.
pub fn check(function: &Function, claims: &Ownership, loans: &[(Inst, Val)]) -> Verdict {
    for &(event, value) in loans {
        let releases = function.events.get(event.index()).is_some_and(|it| it.op == Op::Release);
        require(releases, Refusal::LoanToNoRelease { value, event })?;
    }
    let mut loans: Vec<_> = loans.iter().copied().filter(|&(_, value)| value != NULL).collect();
    loans.sort_unstable();

    let graph = &Graph::new(function);
    claims::check_start(&function.values, graph, claims)?;
    for &node in &graph.postorder {
        let mut owned = Owned::on_entry(function, graph, Some(claims), node)?;
        for event in graph.events(function, node) {
            owned.pass(event.op);
            let later = &loans[loans.partition_point(|loan| loan.0 < event.inst)..];
            let mut lent = later.iter().take_while(|loan| loan.0 == event.inst).peekable();
            let owns_nothing = lent.peek().is_some() && owned.may_repay_debt();
            for &(event, value) in lent {
                let survives = !owns_nothing && owned.survives(value, 0);
                require(survives, Refusal::LoanNotHeld { value, event })?;
            }
        }
        graph.leaving(node).try_for_each(|(id, edge)| owned.check_edge(id, edge))?;
    }
    Ok(())
}

/// A copy borrows only the arguments that every call holds, its calls of itself included.
pub fn check_lending(lender: &Lender, plan: &Loans) -> Verdict {
    let mut borrowed = Vec::new();
    for &parameter in &plan.borrowed {
        let refusal = Refusal::NotLent { parameter };
        borrowed.push(lender.offered.iter().find(|each| each.0 == parameter).ok_or(refusal)?.1);
        let mut recursive = lender.calls.iter().filter(|call| call.is_recursive);
        require(recursive.all(|call| plan.cover(call, parameter)), refusal)?;
    }
    check(&lender.function.borrowing(borrowed), &plan.ownership, &plan.held)
}

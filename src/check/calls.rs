//! Rule 8: a call changes only as its callee allows.
//!
//! A callee is inlined only where LLVM's own inliner would, and is taken to fail only if it always
//! does. A copy borrows only what every call holds, and is renamed only after its own stamp.

use super::{Checked, Refusal, loans, require};
use crate::model::{CallFacts, Identity, Inlining, Lender, Loans};

/// Returns how many instructions the module gains.
pub fn check_inlining(calls: &[CallFacts], plan: &[Inlining]) -> Checked<usize> {
    let mut taken = vec![false; calls.len()];
    let growths = plan.iter().map(|&Inlining { call, .. }| {
        let facts = calls.get(call).filter(|facts| facts.can_inline);
        let once = facts.filter(|_| !std::mem::replace(&mut taken[call], true));
        once.map(|facts| facts.growth()).ok_or(Refusal::CannotInline { call })
    });
    growths.sum()
}

pub fn check_failing(calls: &[CallFacts], plan: &[usize]) -> Checked {
    plan.iter().try_for_each(|&call| {
        let fails = calls.get(call).is_some_and(|facts| facts.callee.only_error.is_some());
        require(fails, Refusal::MaySucceed { call })
    })
}

pub fn check_lending(lender: &Lender, plan: &Loans) -> Checked {
    let mut borrowed = Vec::new();
    for &parameter in &plan.borrowed {
        let refusal = Refusal::NotLent { parameter };
        borrowed.push(lender.offered.iter().find(|each| each.0 == parameter).ok_or(refusal)?.1);
        let mut recursive = lender.calls.iter().filter(|call| call.is_recursive);
        require(recursive.all(|call| plan.cover(call, parameter)), refusal)?;
    }
    loans(&lender.function.borrowing(borrowed), &plan.ownership, &plan.held)
}

pub fn check_identity(found: Identity, needed: Identity) -> Checked {
    require(found == needed, Refusal::WrongIdentity)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Block, Body, Function, Lists, When};

    fn empty() -> Function {
        Function::new(Vec::new(), Vec::new(), Lists::with_capacity(0))
    }

    fn call(can_inline: bool, always_fails: bool) -> CallFacts {
        CallFacts {
            block: Block(0),
            callee: Body { size: 7, only_error: always_fails.then_some(1), ..Body::default() },
            can_inline,
            is_only_use: false,
            buffers: 0,
            is_tested: true,
        }
    }

    #[test]
    fn only_a_callee_that_always_fails_is_taken_to() {
        let calls = [call(false, true), call(false, false)];
        assert_eq!(check_failing(&calls, &[0]), Ok(()));
        assert_eq!(check_failing(&calls, &[0, 1]), Err(Refusal::MaySucceed { call: 1 }));
    }

    #[test]
    fn a_call_is_inlined_once_and_only_if_llvm_would() {
        let calls = [call(true, false), call(false, false)];
        let inline = |call| Inlining { call, when: When::Now };
        assert_eq!(check_inlining(&calls, &[inline(0)]), Ok(7));
        for second in [0, 1, 2] {
            let refusal = Refusal::CannotInline { call: second };
            assert_eq!(check_inlining(&calls, &[inline(0), inline(second)]), Err(refusal));
        }
    }

    #[test]
    fn a_parameter_that_is_not_offered_is_not_borrowed() {
        let lender = Lender { function: empty(), offered: Vec::new(), calls: Vec::new() };
        let plan = Loans { borrowed: vec![2], held: Vec::new(), ownership: Default::default() };
        assert_eq!(check_lending(&lender, &plan), Err(Refusal::NotLent { parameter: 2 }));
    }

    #[test]
    fn only_a_stamped_copy_is_renamed() {
        let refusal = Err(Refusal::WrongIdentity);
        assert_eq!(check_identity(Identity::Unstamped, Identity::Namesake), refusal);
    }
}

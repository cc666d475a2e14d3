//! Reads a function as a lender and a borrower.

use super::Counted;
use crate::counts::model::{Borrower, Lender, Op};
use crate::llvm::{self, Call};
use crate::model::TooLarge;
use crate::numba::calls::has_convention;
use crate::numba::marks;
use crate::read::{Known, Reading};
use rustc_hash::FxHashMap;

/// Whether it is worth reading.
pub fn may_lend_or_borrow(reading: &Reading) -> bool {
    reading.known.holders.get(&reading.function).is_some_and(|(_, held)| !held.is_empty())
        || reading.callees().any(|callee| is_borrower(callee, reading.known))
}

/// Whether a function has a pair on a parameter that a loan might make needless.
fn is_borrower(function: llvm::Function, known: &Known) -> bool {
    known.summaries.get(&function).is_some_and(|it| it.has_decref && !it.increfed.is_empty())
        && function.is_linked_copy()
        && !function.is_optnone()
        && has_convention(function)
}

pub fn read(reading: &Reading) -> Result<(Lender, Vec<Call>), TooLarge> {
    let Reading { function, known, .. } = *reading;
    let counts = super::read(function, known, Counted::AndResults)?;
    let releases = counts.function.events.iter().filter(|event| event.op == Op::Release);
    let events: FxHashMap<_, _> =
        releases.map(|it| (counts.handles.insts[it.inst], it.inst)).collect();

    let borrowers = reading.known_calls().filter(|each| is_borrower(each.1, known));
    let borrowers = borrowers.map(|(call, callee, _)| {
        let arguments = call.arguments().map(|each| counts.pointers.find(each)).collect();
        let event = events.get(&*call).copied();
        (Borrower { event, is_recursive: callee == function, arguments }, call)
    });
    let mut borrowers: Vec<_> = borrowers.collect();
    borrowers.sort_by_key(|each| each.0.event);
    let (calls, insts): (Vec<_>, _) = borrowers.into_iter().unzip();

    let recursive = calls.iter().filter(|call| call.is_recursive).count();
    let holders = known.holders.get(&function);
    let all_in_view = holders.filter(|it| it.0 + recursive == function.users().count());
    let offered = all_in_view.into_iter().flat_map(|holders| &holders.1);
    let offered = offered.filter(|&&at| !function.parameter_has(at, marks::LENT));
    let offered = offered.map(|&at| (at, counts.interface.parameters[at][0])).collect();
    Ok((Lender { function: counts.function, offered, calls }, insts))
}

//! Rule 11: only a dead array is used again.
//!
//! Whether an array is dead is tested at run time, by `llvm/recycler.rs`. What is left to check is
//! that only arrays are made from spares, that only decrefs fill them, and that they are few.

use super::{Checked, Refusal, require};
use crate::model::{Kind, Recycling, Spare, Stack, Uses};

pub fn check(uses: &Uses, stack: Stack, plan: &Recycling) -> Checked {
    let spares = plan.allocations.iter().chain(&plan.decrefs).map(|&(_, spare)| spare);
    require(!stack.may_recurse && spares.max() < Some(Spare::MOST), Refusal::TooManySpares)?;
    let mut taken = vec![false; uses.allocations.len()];
    for &(allocation, _) in &plan.allocations {
        let is_array = matches!(uses.allocations[allocation].kind, Kind::Array | Kind::Fallback);
        let once = !std::mem::replace(&mut taken[allocation], true);
        require(is_array && once, Refusal::RecyclesNoArray { allocation })?;
    }
    let mut retired = vec![false; uses.refops.len()];
    plan.decrefs.iter().try_for_each(|&(refop, _)| {
        let once = !std::mem::replace(&mut retired[refop], true);
        require(uses.refops[refop].is_decref && once, Refusal::RetiresNoDecref { refop })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Allocation, Block, Lists, RefopSite, Size, Val};

    /// An array and a list are made, and the array is increfed and decrefed.
    fn judge(stack: Stack, allocations: &[(usize, usize)], decrefs: &[(usize, usize)]) -> Checked {
        let (block, parts, size) = (Block(0), [Val(1), Val(2)], Size::Variable);
        let made = |kind| Allocation { block, parts, size, kind, has_destructor: false };
        let refop = |is_decref| RefopSite { block, value: Val(1), is_decref };
        let uses = Uses {
            allocations: vec![made(Kind::Array), made(Kind::List)],
            refops: vec![refop(false), refop(true)],
            ..Uses::new(Lists::with_capacity(0), Vec::new())
        };
        let plan = Recycling { allocations: allocations.to_vec(), decrefs: decrefs.to_vec() };
        check(&uses, stack, &plan)
    }

    #[test]
    fn a_spare_goes_from_a_decref_to_an_array() {
        let flat = Stack::default();
        assert_eq!(judge(flat, &[(0, 0)], &[(1, 0)]), Ok(()));
        for allocation in [0, 1] {
            let refusal = Err(Refusal::RecyclesNoArray { allocation });
            assert_eq!(judge(flat, &[(0, 0), (allocation, 0)], &[(1, 0)]), refusal);
        }
        for refop in [0, 1] {
            let refusal = Err(Refusal::RetiresNoDecref { refop });
            assert_eq!(judge(flat, &[(0, 0)], &[(1, 0), (refop, 0)]), refusal);
        }
    }

    #[test]
    fn a_thread_has_few_spares() {
        let (flat, refusal) = (Stack::default(), Err(Refusal::TooManySpares));
        assert_eq!(judge(flat, &[(0, Spare::MOST)], &[(1, 0)]), refusal);
        assert_eq!(judge(Stack { may_recurse: true, ..flat }, &[(0, 0)], &[(1, 0)]), refusal);
    }
}

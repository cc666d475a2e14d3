//! Tells which of the copies that Numba makes for an assignment to a slice are likely to happen.
//!
//! It copies the source first if that overlaps the target, and weights the branch as if that were
//! rare. But `rows[i] += x` ends by assigning a row to itself.

use crate::llvm::{Call, Opcode};
use crate::read::addresses::near_root;
use rustc_hash::FxHashSet;

/// How many of the values behind the test for overlap are looked at.
const MOST_VALUES: usize = 64;

/// Whether the test that leads to `allocation` compares no addresses from different arrays.
pub fn is_likely(allocation: Call) -> bool {
    let tests = allocation.block().predecessors().take(MOST_VALUES).map(|it| it.terminator());
    let tests = tests.filter(|test| test.block().successors().len() == 2);
    let mut pending: Vec<_> = tests.map(|test| test.operand(0)).collect();
    let (mut seen, mut arrays) = (FxHashSet::default(), FxHashSet::default());
    while let Some(value) = pending.pop().filter(|_| seen.len() < MOST_VALUES) {
        if !seen.insert(value) {
            continue;
        }
        if value.type_of().is_pointer() {
            arrays.insert(near_root(value));
        } else if let Some(inst) = value.as_instruction().filter(|it| combines(it.opcode())) {
            pending.extend(inst.operands());
        }
    }
    !seen.is_empty() && seen.len() < MOST_VALUES && arrays.len() < 2
}

fn combines(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, ICmp | And | Or | Xor | Select | Freeze | Add | PtrToInt)
}

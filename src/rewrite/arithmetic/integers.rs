//! An integer result is Python's or NumPy's, never a third thing.
//!
//! | the exact result | what is done |
//! |---|---|
//! | fits its type, or is an index, or is a small step | It keeps its guarantee. |
//! | has no sign, and fits in 64 unsigned bits | Its uses become unsigned: it is Python's. |
//! | is such a number if its factors have 32 bits | A remainder of it tests them at run time. |
//! | is anything else | It wraps, as in NumPy. |
//!
//! An operation that has lost its guarantee is marked, so that each caller decides anew.

use super::ranges::{Exact, Range};
use crate::llvm::ir::{Builder, Function, Instruction, Opcode, Predicate, Value};
use crate::llvm::read::cfg::Cfg;
use rustc_hash::FxHashSet;

/// Returns whether an operation is left without its guarantee.
pub fn settle(function: Function) -> bool {
    let (indices, mut doubts) = (indices(function), Vec::new());
    for it in function.instructions().filter(|&it| is_signed(it)) {
        let keeps = indices.contains(&*it) || small_step(it).is_some();
        it.set_guarantee(keeps);
        if !keeps {
            it.mark();
            doubts.push(it);
        }
    }
    if doubts.is_empty() {
        return false;
    }
    let blocks = Cfg::new(function).in_flow_order();
    let code: Vec<_> = blocks.into_iter().flat_map(|block| block.instructions()).collect();
    let exact = Exact::of(function, &code);
    let fitting: Vec<_> = doubts.extract_if(.., |it| exact.cannot_overflow(*it)).collect();
    let (unsigned, rest): (Vec<_>, Vec<_>) =
        code.into_iter().partition(|&it| exact.has_wide_operand(it));
    let remainders = rest.into_iter().filter(|it| it.opcode() == Opcode::SRem && !it.is_marked());
    let tests: Vec<_> =
        remainders.filter_map(|it| Some((it, exact.factors_in_doubt(it)?))).collect();
    drop(exact);
    fitting.into_iter().for_each(|it| it.set_guarantee(true));
    tests.into_iter().for_each(|(remainder, factors)| test_factors(remainder, &factors));
    unsigned.into_iter().for_each(Instruction::make_unsigned);
    !doubts.is_empty()
}

/// Makes a remainder Python's whenever its factors turn out to be small. The mark says that
/// it is done.
fn test_factors(remainder: Instruction, factors: &[Value]) {
    let (code, most) = (Builder::before(remainder), Range::FACTOR.most as u64);
    let is_small = |&factor: &Value| {
        code.compare(Predicate::LLVMIntULE, code.add(factor, code.word(most)), code.word(2 * most))
    };
    let all_small = factors.iter().map(is_small).fold(code.truth(true), |a, b| code.and(a, b));
    let [small, large] = remainder.fork_before(all_small);
    let result = Builder::at_top(remainder.block()).phi(remainder.type_of());
    remainder.replace_uses(**result);
    remainder.move_before(large);
    remainder.mark();
    let unsigned =
        Builder::before(small).binary(Opcode::URem, remainder.operand(0), remainder.operand(1));
    result.add_incoming(small.block(), unsigned);
    result.add_incoming(large.block(), *remainder);
}

pub fn has_doubts(function: Function) -> bool {
    function.instructions().any(|it| is_signed(it) && !it.has_guarantee())
}

/// Numba's unsigned arithmetic has no guarantee, and always wraps.
pub fn is_signed(it: Instruction) -> bool {
    matches!(it.opcode(), Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl)
        && width(*it).is_some()
        && (it.has_guarantee() || it.is_marked())
}

pub fn width(value: Value) -> Option<u32> {
    value.type_of().integer_bits().filter(|bits| (2..=64).contains(bits))
}

/// The constant in a sum that can overflow only at the very ends of the range.
pub fn small_step(it: Instruction) -> Option<i16> {
    let is_sum = matches!(it.opcode(), Opcode::Add | Opcode::Sub);
    it.operands().filter(|_| is_sum).find_map(|operand| operand.as_integer()?.try_into().ok())
}

/// The integers that addresses are computed from. They cannot overflow in a program that works. A
/// hash reaches an address only through a remainder, a mask or a shift, where the search ends.
fn indices(function: Function) -> FxHashSet<Value> {
    use Opcode::*;
    let addresses = function.instructions().filter(|it| matches!(it.opcode(), Gep | IntToPtr));
    let mut pending: Vec<Value> = addresses.flat_map(Instruction::operands).collect();
    let mut found = FxHashSet::default();
    while let Some(value) = pending.pop() {
        let leads_on =
            matches!(value.opcode(), Add | Sub | Mul | Shl | Phi | Select | SExt | Freeze);
        if leads_on && width(value).is_some() && found.insert(value) {
            pending.extend(value.as_instruction().into_iter().flat_map(Instruction::operands));
        }
    }
    found
}

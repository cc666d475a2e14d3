//! An integer result is Python's or NumPy's, never a third thing.
//!
//! | the exact result | what is done |
//! |---|---|
//! | fits its type, or is an index, or is a small step | It keeps its guarantee. |
//! | has no sign, and fits in 64 unsigned bits | Its uses become unsigned: it is Python's. |
//! | is such a number if its unknowns are small | `//` and `%` test at run time whether it is. |
//! | is anything else | It wraps, as in NumPy. |
//!
//! An operation that has lost its guarantee is marked, so that each caller decides anew.

use super::ranges::{Exact, FORMULA_DEPTH};
use crate::llvm::{Builder, Function, Instruction, Opcode, Predicate, Value};
use crate::read::cfg::Cfg;
use rustc_hash::FxHashSet;

/// Returns whether an operation is left without its guarantee.
pub fn settle(function: Function) -> bool {
    let (indices, mut doubts) = (indices(function), Vec::new());
    // LLVM reshapes the products in a helper's sum, and so loses their marks.
    for sum in function.instructions().filter(|it| indices.contains(it) && it.is_marked()) {
        let terms = sum.operands().filter_map(Value::as_instruction);
        terms
            .filter(|it| matches!(it.opcode(), Opcode::Mul | Opcode::Shl))
            .for_each(|it| it.mark());
    }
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
    let tested: Vec<_> =
        rest.into_iter().filter(|&it| !it.is_marked() && exact.depends_on_size(it)).collect();
    let signs = unsigned.iter().chain(&tested).copied();
    let signs: Vec<_> = signs.filter(|&it| exact.may_divide_by_a_negative(it)).collect();
    drop(exact);
    signs.into_iter().for_each(take_out_sign);
    fitting.into_iter().for_each(|it| it.set_guarantee(true));
    tested.into_iter().for_each(test_size);
    unsigned.into_iter().for_each(Instruction::make_unsigned);
    !doubts.is_empty()
}

/// Divides by the divisor's absolute value. That negates a quotient, and leaves a remainder as it is.
fn take_out_sign(division: Instruction) {
    let (code, divisor) = (Builder::before(division), division.operand(1));
    let is_negative = code.compare(Predicate::LLVMIntSLT, divisor, code.word(0));
    let signed = |code: &Builder, it| {
        code.select(is_negative, code.binary(Opcode::Sub, code.word(0), it), it)
    };
    division.set_operand(1, signed(&code, divisor));
    if division.opcode() == Opcode::SDiv {
        division.replace_with(|code| signed(code, *division));
    }
}

/// Makes a quotient or a remainder unsigned. Only a dividend with its top bit set needs more: it is
/// then worked out again in floats, to see whether it has overflowed.
fn test_size(division: Instruction) {
    use Opcode::*;
    let (code, dividend, divisor) =
        (Builder::before(division), division.operand(0), division.operand(1));
    let is_quotient = division.opcode() == SDiv;
    let (usual, head) = (
        if is_quotient { code.binary(UDiv, dividend, divisor) } else { dividend },
        division.block(),
    );
    let rare_end =
        division.rare_branch_before(code.compare(Predicate::LLVMIntSLT, dividend, code.word(0)));

    let rare = Builder::before(rare_end);
    let [quotient, remainder] = [SDiv, SRem].map(|opcode| rare.binary(opcode, dividend, divisor));
    // The mark says that these are done.
    [quotient, remainder].into_iter().filter_map(Value::as_instruction).for_each(Instruction::mark);
    let sign = rare.binary(AShr, remainder, rare.word(63));
    let numpys = if is_quotient {
        rare.add(quotient, sign)
    } else {
        rare.add(remainder, rare.and(sign, divisor))
    };
    // With that bit set, it is below 2⁶⁴ or else above 1.5 times that.
    let fits =
        rare.is_between(in_floats(&rare, dividend, FORMULA_DEPTH), [0.0, 1.25 * 2f64.powi(64)]);
    let mended = rare.select(fits, usual, numpys);

    let either = Builder::at_top(division.block()).phi(division.type_of());
    either.add_incoming(head, usual);
    either.add_incoming(rare_end.block(), mended);
    division.replace_uses(if is_quotient {
        **either
    } else {
        Builder::before(division).binary(URem, **either, divisor)
    });
    division.erase();
}

fn in_floats(code: &Builder, number: Value, depth: usize) -> Value {
    let Some(it) = number.as_instruction().filter(|&it| depth > 0 && is_signed(it)) else {
        return code.cast(Opcode::SiToFp, number, code.double());
    };
    let (opcode, second) = match it.opcode() {
        Opcode::Add => (Opcode::FAdd, it.operand(1)),
        Opcode::Sub => (Opcode::FSub, it.operand(1)),
        Opcode::Mul => (Opcode::FMul, it.operand(1)),
        _ => (Opcode::FMul, code.binary(Opcode::Shl, code.word(1), it.operand(1))),
    };
    code.binary(
        opcode,
        in_floats(code, it.operand(0), depth - 1),
        in_floats(code, second, depth - 1),
    )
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

//! Finds the guarantees on integers that come from objects. `passes/wrap.rs` says why.

use super::effects::has_convention;
use super::fragile::call_on_numbers;
use crate::llvm::copies;
use crate::llvm::ir::{Call, Function, Instruction, Opcode, Value};
use rustc_hash::FxHashMap;

/// How many values are looked at on the way back from one number. The arithmetic that is nearer to
/// an object wraps, which leaves LLVM little to know further on.
const SEARCH: usize = 32;
/// How many sums deep the squares are looked for.
const SQUARES_DEPTH: usize = 4;
/// A later parameter is taken to come from an object.
const PARAMETERS: usize = 256;

pub fn exposed(function: Function) -> Vec<Instruction> {
    if !has_convention(function) {
        return Vec::new();
    }
    let mut parameters = FxHashMap::default();
    let mut is_given_one = |parameter: Value, repeats: bool| {
        let ask = || is_given_from_object(function, parameter, repeats);
        function.is_linked_copy() && *parameters.entry((parameter, repeats)).or_insert_with(ask)
    };
    let mut found = function.guarantees();
    found.retain(|it| {
        may_be_a_hash(*it)
            && !is_sum_of_squares(**it, SQUARES_DEPTH)
            && is_from_object(it.operands().map(|it| (it, false)).collect(), &mut is_given_one)
    });
    found
}

/// A product, or a sum with one. Other sums are mostly lengths, which LLVM must go on working out.
fn may_be_a_hash(it: Instruction) -> bool {
    is_product(*it)
        || matches!(it.opcode(), Opcode::Add | Opcode::Sub) && it.operands().any(is_product)
}

/// Stock too knows that this is not negative, whatever is squared.
fn is_sum_of_squares(number: Value, depth: usize) -> bool {
    let of_squares = |sum: Instruction| sum.operands().all(|it| is_sum_of_squares(it, depth - 1));
    matches!(number.as_integer(), Some(0..))
        || number.of_kind(Opcode::Mul).is_some_and(|it| it.operand(0) == it.operand(1))
        || depth > 0 && number.of_kind(Opcode::Add).is_some_and(of_squares)
}

/// A shift by an item's size does not count: it makes a stride.
fn is_product(number: Value) -> bool {
    let is_stride = |shift: Instruction| matches!(shift.operand(1).as_integer(), Some(..=4));
    number.opcode() == Opcode::Mul || number.of_kind(Opcode::Shl).is_some_and(|it| !is_stride(it))
}

fn is_given_from_object(function: Function, parameter: Value, repeats: bool) -> bool {
    let Some(at) = function.parameters().take(PARAMETERS).position(|it| it == parameter) else {
        return true;
    };
    let calls = function.users().filter_map(Value::as_call);
    calls
        .filter(|call| call.direct_callee() == Some(function))
        .filter_map(|call| call.arguments().nth(at))
        .any(|argument| is_from_object(vec![(argument, repeats)], &mut |_, _| false))
}

/// A mask or a narrow type ends the search, since it bounds the number on stock too. That does not
/// hold behind a phi, where the arithmetic `repeats`: we may show LLVM how often.
fn is_from_object(
    mut pending: Vec<(Value, bool)>,
    is_given_one: &mut dyn FnMut(Value, bool) -> bool,
) -> bool {
    let mut next = 0;
    while let Some(&(number, repeats)) = pending.get(next).filter(|_| next < SEARCH) {
        next += 1;
        let Some(it) = number.as_instruction() else {
            if number.is_argument() && is_given_one(number, repeats) {
                return true;
            }
            continue;
        };
        let (from, repeats) = match it.opcode() {
            Opcode::Load => match call_on_numbers(it.operand(0)) {
                Some(call) if !had_objects(call) => (call, repeats),
                _ => return true,
            },
            Opcode::Phi => (it, true),
            opcode if repeats || leaves_sign_open(opcode) => (it, repeats),
            _ => continue,
        };
        for operand in from.operands().take(SEARCH).filter(|it| is_variable_number(*it)) {
            if !pending.contains(&(operand, repeats)) {
                pending.push((operand, repeats));
            }
        }
    }
    false
}

fn leaves_sign_open(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Add | Sub | Mul | Shl | AShr | SExt | Or | Xor | Select | Freeze)
}

fn is_variable_number(value: Value) -> bool {
    !value.is_constant() && !value.type_of().is_pointer() && !value.type_of().is_integer(1)
}

fn had_objects(call: Instruction) -> bool {
    call.as_call().and_then(Call::direct_callee).is_some_and(copies::was_placed)
}

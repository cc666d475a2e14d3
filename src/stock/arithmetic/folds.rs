//! Where LLVM would fold an operation on constants to an undefined value, it gets the processor's.
//!
//! Only code that makes objects needs this, since only there do we show LLVM new constants.

use crate::llvm::{Builder, Function, Instruction, Opcode, Value};

/// How many values are looked at on the way from an operand to the constants that it may be.
const CHOICES: usize = 32;

/// Under `fastmath`, an infinity or a NaN is undefined. That stays so only where it buys speed.
pub fn allow_infinities(function: Function) {
    // A power with a constant exponent becomes roots.
    for it in function
        .instructions()
        .filter(|&it| it.assumes_finite() && !calls(it, &["llvm.pow.", "pow"]))
    {
        // A `float32` gets estimates, from the code generator. So its flag can wait until then.
        let gets_estimate = it.type_of().bits() == 32
            && (it.opcode() == Opcode::FDiv || calls(it, &["llvm.sqrt.", "sqrt"]));
        if it.rule_out_infinity(false) && gets_estimate {
            it.mark();
        }
        // The smaller of two floats takes several instructions if one may be NaN.
        let chooses = matches!(it.opcode(), Opcode::FCmp | Opcode::Select | Opcode::Phi);
        if !chooses && !calls(it, &["llvm.min", "llvm.max", "llvm.vector.reduce.fm"]) {
            it.allow_nan();
        }
    }
}

/// Puts back the flags that were left to wait.
pub fn allow_estimates(function: Function) {
    let is_finite = |operand: Value| operand.as_float().is_none_or(f64::is_finite);
    let waiting =
        function.instructions().filter(|it| it.is_marked() && it.operands().all(is_finite));
    waiting.for_each(|it| _ = it.rule_out_infinity(true));
}

fn calls(it: Instruction, starts: &[&str]) -> bool {
    let callee = it.as_plain_call().map(|call| call.callee());
    callee.is_some_and(|it| starts.iter().any(|start| it.name().starts_with(start.as_bytes())))
}

/// Gives each conversion to an integer, and each shift, a second form that is never undefined. It
/// is chosen only if the operand becomes a constant, so the machine code stays as it was.
pub fn define(function: Function) {
    if function.instructions().any(asks_if_constant) {
        return;
    }
    for it in function.instructions().collect::<Vec<_>>() {
        if matches!(it.opcode(), Opcode::FpToSi | Opcode::FpToUi)
            && it.type_of().lane().bits() <= 64
        {
            it.replace_with(|code| {
                code.select(code.is_known(it.operand(0)), conversion(code, it), *it)
            });
        } else if it.may_shift_too_far() {
            let (code, amount) = (Builder::before(it), it.operand(1));
            let mask = amount.type_of().constant((amount.type_of().lane().bits() - 1).into());
            it.set_operand(1, code.select(code.is_known(amount), code.and(amount, mask), amount));
        }
    }
}

/// What x86-64 gives: it converts to 32 or 64 signed bits, and to their least if those overflow.
fn conversion(code: &Builder, it: Instruction) -> Value {
    let (number, to) = (it.operand(0), it.type_of());
    let is_unsigned = it.opcode() == Opcode::FpToUi;
    let bits = if to.lane().bits() + u32::from(is_unsigned) <= 32 { 32 } else { 64 };
    let (wide, top) = (to.with_bits(bits), 2f64.powi(bits as i32 - 1));
    let converted = code.cast(Opcode::FpToSi, number, wide);
    let result = code.select(
        code.is_between(number, [-top, top]),
        converted,
        wide.constant(1 << (bits - 1)),
    );
    match is_unsigned && to.lane().bits() == 64 {
        true => code.select(code.is_between(number, [0.0, 2.0 * top]), *it, result),
        false => code.cast(Opcode::Trunc, result, to),
    }
}

/// LLVM also folds each arm of a choice, as in `int(np.inf if c else 3.0)`. So where one arm is out
/// of range, the second form is chosen for good.
pub fn define_choices(function: Function) {
    for question in function.instructions().filter(|&it| asks_if_constant(it)).collect::<Vec<_>>() {
        if may_be_out_of_range(function, question.operand(0)) {
            question.replace_uses(question.type_of().constant(1));
        }
    }
}

fn asks_if_constant(it: Instruction) -> bool {
    calls(it, &["llvm.is.constant."])
}

fn may_be_out_of_range(function: Function, operand: Value) -> bool {
    let (mut values, mut next) = (vec![operand], 0);
    while let Some(&value) = values.get(next).filter(|_| next < CHOICES) {
        next += 1;
        let is_too_large = value.as_integer().is_some_and(|amount| !(0..64).contains(&amount))
            || value.as_float().is_some_and(|it| !(..2f64.powi(63)).contains(&it.abs()));
        match value.as_instruction() {
            _ if is_too_large => return true,
            Some(it) if it.opcode() == Opcode::Phi => values.extend(it.operands().take(CHOICES)),
            Some(it) if it.opcode() == Opcode::Select => values.extend(it.operands().skip(1)),
            Some(_) => {}
            None => {
                let at = function.parameters().take(256).position(|it| it == value);
                let calls = function.users().take(CHOICES).filter_map(Value::as_call);
                values.extend(calls.filter_map(|call| call.arguments().nth(at?)));
            }
        }
    }
    false
}

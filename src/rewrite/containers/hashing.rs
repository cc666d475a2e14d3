//! Hashes without branches, so that LLVM sees when two are the same. Numba hashes a key anew for each
//! lookup, even a literal.

use crate::llvm::Predicate::*;
use crate::llvm::{Builder, Call, Code, Opcode, Value};
use crate::numba::layout::NO_HASH;

/// Python's hash of an integer is its remainder by 2 to this power, less 1.
const MODULUS_BITS: u64 = 61;
/// `(text, length, kind)`: the hash of a string.
pub const HASH: &[u8] = b"refprune.hash";

pub fn hash_signed(call: Call) {
    let (code, number) = (Builder::before(*call), call.operand(2));
    let is_negative = code.compare(LLVMIntSLT, number, code.word(0));
    let signed = |it| code.select(is_negative, code.sub(code.word(0), it), it);
    let hash = signed(remainder(&code, signed(number)));
    // -1 becomes -2.
    replace(call, code.intrinsic(c"llvm.umin", &[hash, code.word(NO_HASH as u64 - 1)]))
}

pub fn hash_unsigned(call: Call) {
    replace(call, remainder(&Builder::before(*call), call.operand(2)))
}

fn remainder(code: &Builder, number: Value) -> Value {
    let modulus = code.word((1 << MODULUS_BITS) - 1);
    let high = code.binary(Opcode::LShr, number, code.word(MODULUS_BITS));
    let sum = code.add(code.and(number, modulus), high);
    code.intrinsic(c"llvm.umin", &[sum, code.sub(sum, modulus)])
}

pub fn hash_string(call: Call) {
    let (hasher, code) = (call.direct_callee().expect("it is direct"), Builder::before(*call));
    let [text, length, kind, _, cached] = [2, 3, 4, 5, 6].map(|at| call.operand(at));
    let signature = cached.type_of().of_function(&[text, length, kind].map(Value::type_of));
    let Some(pure) = hasher.module().function(HASH, signature) else { return };
    if pure.is_declaration() {
        Code::define(pure, |code| {
            let ([text, length, kind], null) = (pure.parameter_array(), text.type_of().null());
            let [result, exception] =
                [length, text].map(|it| Builder::on_entry(pure).stack_slot(it.type_of()));
            let (is_ascii, none) = (code.integer(32, 0), code.word(NO_HASH as u64));
            code.call(hasher, &[result, exception, text, length, kind, is_ascii, none, null, null]);
            code.load(length.type_of(), result)
        });
    }
    let is_due = code.compare(LLVMIntEQ, cached, code.word(NO_HASH as u64));
    let hash = code.call(pure, &[text, code.select(is_due, length, code.word(0)), kind]);
    // It also reads the process's secret, which never changes.
    hash.limit_effects(false, 0);
    replace(call, code.select(is_due, **hash, cached))
}

/// For a call with Numba's convention that never raises.
fn replace(call: Call, result: Value) {
    Builder::before(*call).store(result, call.operand(0));
    call.replace_uses(call.type_of().null());
    call.erase();
}

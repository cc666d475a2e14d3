//! Hashes without branches, so that LLVM sees when two are the same. Numba hashes a key anew for each
//! lookup, even a literal.

use crate::llvm::Predicate::*;
use crate::llvm::{Builder, Call, Code, Function, Opcode, Value};
use crate::model::{Changed, Reason};
use crate::numba::layout::{NO_HASH, STRING};
use crate::numba::symbols::Symbol;
use crate::pass::{Limits, Needs, Rewrite};
use crate::read::Reading;

/// Python's hash of an integer is its remainder by 2 to this power, less 1.
const MODULUS_BITS: u64 = 61;
/// `(text, length, kind)`: the hash of a string.
const HASH: &[u8] = b"refprune.hash";
/// The same for a constant text, so it may run even where the lookup does not.
const HASH_LITERAL: &[u8] = b"refprune.hash_literal";
/// Where a key's fields begin among a method's arguments: after the convention's two and the container's.
const KEY: u32 = 4;

pub fn hash_signed(call: Call) {
    let (code, number) = (Builder::before(*call), call.operand(2));
    let is_negative = code.compare(LLVMIntSLT, number, code.word(0));
    let signed = |it| code.select(is_negative, code.sub(code.word(0), it), it);
    replace(call, allowed(&code, signed(remainder(&code, signed(number)))))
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

/// -1 becomes -2.
fn allowed(code: &Builder, hash: Value) -> Value {
    code.intrinsic(c"llvm.umin", &[hash, code.word(NO_HASH as u64 - 1)])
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

/// Gives a literal its hash, where it is the key that a method of a dict or a set is given.
pub struct Literals;

impl Rewrite for Literals {
    const NAME: &str = super::Containers::NAME;
    const NEEDS: Needs = Needs::KnownNumba;
    /// The function `HASH`, and the calls.
    type Found = (Function, Vec<Call>);

    fn find(reading: &Reading, _: &Limits) -> Result<Self::Found, Reason> {
        let hash = reading.function.module().named(HASH).and_then(Value::as_function);
        let hash = hash.filter(|it| !it.is_declaration()).ok_or(Reason::NothingToDo)?;
        let is_method =
            |call: &Call| Symbol::parse(call.callee().name()).is_some_and(|it| it.uses_table());
        let literals = reading.function.calls().filter(|it| has_literal_key(*it) && is_method(it));
        Ok((hash, Reason::if_none(literals)?))
    }

    fn edit(function: Function, (hash, literals): Self::Found) -> Changed {
        let Some(pure) = function.module().function(HASH_LITERAL, hash.signature()) else {
            return Changed::Nothing;
        };
        if pure.is_declaration() {
            Code::define(pure, |code| **code.call(hash, &pure.parameter_array::<3>()));
            pure.add_flag("speculatable");
        }
        for call in literals {
            let code = Builder::before(*call);
            let known = code.call(pure, &[0, 1, 2].map(|field| call.operand(KEY + field)));
            known.limit_effects(false, 0);
            call.set_operand(KEY + 4, allowed(&code, **known));
        }
        Changed::Instructions
    }
}

fn has_literal_key(call: Call) -> bool {
    let fields = call.arguments().skip(KEY as usize).zip(STRING);
    let constants =
        fields.filter(|(it, bits)| it.is_constant() && it.type_of().integer_bits() == *bits);
    constants.count() == STRING.len()
        && call.operand(KEY).name().starts_with(b".bytes.")
        && call.operand(KEY + 4).as_integer() == Some(NO_HASH)
}

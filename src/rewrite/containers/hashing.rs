//! Numba hashes a string anew for each lookup, even a literal. Behind a function that only reads the
//! text, LLVM can do that once.

use crate::llvm::{Builder, Call, Code, Function, Value};
use crate::model::{Changed, Reason};
use crate::numba::layout::{NO_HASH, STRING};
use crate::numba::symbols::Symbol;
use crate::pass::{Limits, Needs, Rewrite};
use crate::read::Reading;

/// `(text, bytes)`
const HASH: &[u8] = b"refprune.hash";
/// The same for a constant text, so it may run even where the lookup does not.
const HASH_LITERAL: &[u8] = b"refprune.hash_literal";

/// For a call with the arguments `(result, exception, text, bytes)`, which never raises.
pub fn hash_text(call: Call) {
    let (hasher, code) = (call.direct_callee().expect("it is direct"), Builder::before(*call));
    let (text, word) = ([call.operand(2), call.operand(3)], code.word(0).type_of());
    let signature = word.of_function(&text.map(Value::type_of));
    let Some(pure) = hasher.module().function(HASH, signature) else { return };
    if pure.is_declaration() {
        Code::define(pure, |code| {
            let [data, bytes] = pure.parameter_array();
            let [result, exception] =
                [word, data.type_of()].map(|of| Builder::on_entry(pure).stack_slot(of));
            code.call(hasher, &[result, exception, data, bytes]);
            code.load(word, result)
        });
    }
    // It also reads the process's secret, which never changes.
    let hash = code.call(pure, &text);
    hash.limit_effects(false, 0);
    code.store(**hash, call.operand(0));
    call.replace_uses(call.type_of().null());
    call.erase();
}

/// Gives a literal its hash, where it is passed to a method of a dict or a set.
pub struct Literals;

impl Rewrite for Literals {
    const NAME: &str = super::Containers::NAME;
    const NEEDS: Needs = Needs::KnownNumba;
    /// The function `HASH`, and each call with the position of a literal's first field.
    type Found = (Function, Vec<(Call, u32)>);

    fn find(reading: &Reading, _: &Limits) -> Result<Self::Found, Reason> {
        let hash = reading.function.module().named(HASH).and_then(Value::as_function);
        let hash = hash.filter(|it| !it.is_declaration()).ok_or(Reason::NothingToDo)?;
        let is_method =
            |call: &Call| Symbol::parse(call.callee().name()).is_some_and(|it| it.uses_table());
        let literals = reading.function.calls().filter(is_method).flat_map(|call| {
            let starts = 0..call.argument_count().saturating_sub(STRING.len() as u32 - 1);
            starts.filter(move |&at| is_literal(call, at)).map(move |at| (call, at))
        });
        Ok((hash, Reason::if_none(literals)?))
    }

    fn edit(function: Function, (hash, literals): Self::Found) -> Changed {
        let Some(pure) = function.module().function(HASH_LITERAL, hash.signature()) else {
            return Changed::Nothing;
        };
        if pure.is_declaration() {
            Code::define(pure, |code| **code.call(hash, &pure.parameter_array::<2>()));
            pure.add_flag("speculatable");
        }
        for (call, at) in literals {
            let (code, [text, length, kind]) =
                (Builder::before(*call), [0, 1, 2].map(|it| call.operand(at + it)));
            let bytes = code.mul(length, code.word(kind.as_integer().unwrap_or(1) as u64));
            let known = code.call(pure, &[text, bytes]);
            known.limit_effects(false, 0);
            // A hash is never `NO_HASH`. This shows that to LLVM.
            let largest = code.word(NO_HASH as u64 - 1);
            call.set_operand(at + 4, code.intrinsic(c"llvm.umin", &[**known, largest]));
        }
        Changed::Instructions
    }
}

/// A string is passed field by field.
fn is_literal(call: Call, first: u32) -> bool {
    let is_constant = |(at, bits): (u32, Option<u32>)| {
        let field = call.operand(at);
        field.is_constant() && field.type_of().integer_bits() == bits
    };
    (first..).zip(STRING).all(is_constant)
        && call.operand(first).name().starts_with(b".bytes.")
        && call.operand(first + 4).as_integer() == Some(NO_HASH)
}

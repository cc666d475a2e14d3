//! The two walks through a table's slots. Each is a function of the module: LLVM can merge or move
//! a call that only reads, but not a loop.

use super::{STRUCTURE, field};
use crate::llvm::Predicate::*;
use crate::llvm::{Code, Function, Opcode, Value};
use crate::numba::containers::{EMPTY, MOST_SLOTS, PERTURB_SHIFT};

/// `(indices, slots, hash, entries, bytes of an entry)`: the number of the first entry with that
/// hash, or `EMPTY`.
const FIND: &[u8] = b"refprune.find";
/// `(indices, slots, hash, number)`: gives the first free slot to that entry.
const CLAIM: &[u8] = b"refprune.claim";

pub fn find(code: &Code, arguments: [Value; 5]) -> Value {
    let function =
        defined(code, FIND, arguments, |code, [indices, slots, hash, entries, bytes]| {
            walk(code, [indices, slots, hash], |_, index| {
                code.answer_if(code.equals(index, code.word(EMPTY)), || index);
                code.when(code.compare(LLVMIntSGE, index, code.word(0)), || {
                    let entry = code.offset(entries, code.mul(index, bytes));
                    code.answer_if(code.equals(field(code, entry, 0), hash), || index);
                });
            })
        });
    let call = code.call(function, &arguments);
    call.limit_effects(false, 0);
    call.in_region(STRUCTURE)
}

pub fn claim(code: &Code, arguments: [Value; 4]) {
    let function = defined(code, CLAIM, arguments, |code, [indices, slots, hash, number]| {
        walk(code, [indices, slots, hash], |stored, index| {
            code.answer_if(code.compare(LLVMIntSLT, index, code.word(0)), || {
                let load = stored.as_instruction().expect("it is a load");
                let narrow = code.cast(Opcode::Trunc, number, stored.type_of());
                code.store(narrow, load.operand(0)).in_region(STRUCTURE);
                number
            })
        })
    });
    let call = code.call(function, &arguments);
    call.limit_effects(false, 1);
    call.in_region(STRUCTURE);
}

fn defined<const N: usize>(
    code: &Code,
    name: &[u8],
    arguments: [Value; N],
    write: impl FnOnce(&Code, [Value; N]),
) -> Function {
    let signature = code.word(0).type_of().of_function(&arguments.map(Value::type_of));
    let function = code.function().module().function(name, signature).expect("the name is ours");
    if function.is_declaration() {
        Code::define(function, |code| {
            write(code, function.parameter_array());
            code.word(EMPTY)
        });
        function.optimise("sroa,simplifycfg");
    }
    function
}

/// Shows `visit` each slot's index, as it is stored and as a word, until that answers.
fn walk(code: &Code, [indices, slots, hash]: [Value; 3], visit: impl Fn(Value, Value)) {
    let mask = code.sub(slots, code.word(1));
    for (bytes, most) in MOST_SLOTS.into_iter().chain([(8, u64::MAX)]) {
        code.when(code.compare(LLVMIntULE, slots, code.word(most)), || {
            let (slot, rest) = (code.variable(hash), code.variable(hash));
            let turn = || {
                let here = code.and(slot.get(), mask);
                let of = code.integer(8 * bytes as u32, 0).type_of();
                let stored = code.load(of, code.item(indices, here, bytes));
                visit(stored, code.cast(Opcode::SExt, stored, hash.type_of()));
                rest.set(code.binary(Opcode::LShr, rest.get(), code.word(PERTURB_SHIFT)));
                slot.set(code.add(code.next(code.mul(here, code.word(5))), rest.get()));
            };
            code.repeat(|| code.truth(true), turn)
        });
    }
}

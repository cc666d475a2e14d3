//! The two walks through a table's slots. Each is a function of the module: LLVM can merge or move
//! a call that only reads, but not a loop.

use super::{STRUCTURE, field, field_as};
use crate::llvm::Predicate::*;
use crate::llvm::{Call, Code, Function, Opcode, Value};
use crate::numba::containers::{EMPTY, ENTRY_KEY, MOST_SLOTS, PERTURB_SHIFT};

/// `(indices, slots, hash, entries, bytes of an entry, numbers…)`: the number of the first entry with
/// that hash and those numbers in its key, or `EMPTY`. Its name goes on with their places and widths.
const FIND: &str = "refprune.find";
/// `(indices, slots, hash, number)`: gives the first free slot to that entry.
const CLAIM: &str = "refprune.claim";

pub fn is_lookup(call: Call) -> bool {
    call.callee().name().starts_with(FIND.as_bytes())
}

pub fn find(code: &Code, table: [Value; 5], key: &[(u64, Value)]) -> Value {
    let places =
        key.iter().map(|(offset, number)| format!(".{offset}i{}", number.type_of().bits()));
    let name = FIND.to_owned() + &places.collect::<String>();
    let arguments = Vec::from_iter(table.into_iter().chain(key.iter().map(|it| it.1)));
    let function = defined(code, &name, &arguments, |code, function| {
        let [indices, slots, hash, entries, bytes] = function.parameter_array();
        walk(code, [indices, slots, hash], |_, index| {
            code.answer_if(code.equals(index, code.word(EMPTY)), || index);
            code.when(code.compare(LLVMIntSGE, index, code.word(0)), || {
                let entry = code.offset(entries, code.mul(index, bytes));
                let numbers = key.iter().zip(function.parameters().skip(table.len()));
                let fits =
                    numbers.fold(code.equals(field(code, entry, 0), hash), |fits, (it, own)| {
                        let stored = field_as(code, own.type_of(), entry, ENTRY_KEY + it.0);
                        code.and(fits, code.equals(stored, own))
                    });
                code.answer_if(fits, || index);
            });
        })
    });
    let call = code.call(function, &arguments);
    call.limit_effects(false, 0);
    call.in_region(STRUCTURE)
}

pub fn claim(code: &Code, arguments: [Value; 4]) {
    let function = defined(code, CLAIM, &arguments, |code, function| {
        let [indices, slots, hash, number] = function.parameter_array();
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

fn defined(
    code: &Code,
    name: &str,
    arguments: &[Value],
    write: impl FnOnce(&Code, Function),
) -> Function {
    let types = Vec::from_iter(arguments.iter().map(|it| it.type_of()));
    let signature = code.word(0).type_of().of_function(&types);
    let function =
        code.function().module().function(name.as_bytes(), signature).expect("the name is ours");
    if function.is_declaration() {
        Code::define(function, |code| {
            write(code, function);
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

//! Steps through a dict or a set in place, if nothing else sees the iterator. Numba keeps that on the
//! stack even when a generator yields, and LLVM would drop our stores to it.

use super::tables::Table;
use super::*;
use crate::llvm::Predicate::*;
use crate::llvm::Traits;
use crate::numba::calls::is_memset;
use crate::numba::containers::*;

pub struct Iteration;

impl Rewrite for Iteration {
    const NAME: &str = Containers::NAME;
    const NEEDS: Needs = Needs::KnownNumba;
    /// The call that starts each, and those that take its steps.
    type Found = Vec<(Call, TableLayout, Vec<Call>)>;

    fn find(reading: &Reading, _: &Limits) -> Result<Self::Found, Reason> {
        Reason::if_none(reading.survey().runtime_calls.iter().filter_map(|&start| {
            let (layout, step) = match start.callee().name() {
                b"numba_dict_iter" => (DICT, (&b"numba_dict_iter_next"[..], "ippp")),
                b"numba_set_iter" => (SET, (&b"numba_set_iter_next"[..], "ipp")),
                _ => return None,
            };
            (has_signature(start, "-pp") && are_as_expected()).then_some(())?;
            Some((start, layout, steps(start, step)?))
        }))
    }

    fn edit(function: Function, found: Self::Found) -> Changed {
        for (start, layout, steps) in found.into_iter().rev() {
            let (code, iterator, owner) =
                (Builder::before(*start), start.operand(0), start.operand(1));
            let first = [
                owner,
                pointer_field(&code, owner, TABLE),
                field(&code, owner, USED),
                code.word(0),
            ];
            for (value, offset) in first.into_iter().zip(ITERATOR_FIELDS) {
                code.store(value, code.offset(iterator, code.word(offset)));
            }
            start.erase();
            steps
                .into_iter()
                .for_each(|call| instead_of(call, &[], |code| step(code, call, layout)));
        }
        function.optimise("simplifycfg,sroa");
        Changed::Blocks
    }
}

fn steps(start: Call, (name, signature): (&[u8], &str)) -> Option<Vec<Call>> {
    let iterator = start.operand(0).of_kind(Opcode::Alloca)?;
    let is_step = |call: &Call| call.callee().name() == name && has_signature(*call, signature);
    let is_seen = |call: Call| {
        call == start || is_step(&call) || is_memset(call) || call.traits().any(Traits::LIFETIME)
    };
    // Numba may clear it byte by byte.
    let clears =
        |user: Value| user.of_kind(Opcode::Store).is_some_and(|it| it.operand(0).is_zero());
    let is_plain =
        |user: Value| clears(user) || user.opcode() == Opcode::Gep && user.users().all(clears);
    let is_private =
        iterator.users().all(|user| user.as_call().map_or_else(|| is_plain(user), is_seen));
    is_private.then(|| iterator.users().filter_map(Value::as_call).filter(is_step).collect())
}

fn step(code: &Code, call: Call, layout: TableLayout) -> Value {
    let (iterator, word) = (call.operand(0), code.word(0).type_of());
    let [owner, header, used, next] =
        ITERATOR_FIELDS.map(|at| code.offset(iterator, code.word(at)));
    let table = Table::of(code, code.load(iterator.type_of(), owner), layout);
    let is_same = code.and(
        code.equals(table.header, code.load(iterator.type_of(), header)),
        code.equals(field(code, table.owner, USED), code.load(word, used)),
    );
    code.answer_if(code.is_zero(is_same), || code.integer(32, CHANGED_DURING_ITERATION));
    let count = field(code, table.header, TABLE_ENTRIES);
    code.repeat(
        || code.compare(LLVMIntSLT, code.load(word, next), count),
        || {
            let number = code.load(word, next);
            code.store(code.next(number), next);
            let hash = field(code, table.within(number, 0), 0);
            code.answer_if(code.compare(LLVMIntNE, hash, code.word(EMPTY)), || {
                let key = table.within(number, ENTRY_KEY);
                code.store(key, call.operand(1));
                if let Some(place) = call.arguments().nth(2) {
                    let bytes = code.add(field(code, table.header, TABLE_KEY_BYTES), code.word(7));
                    code.store(code.offset(key, code.and(bytes, code.word(!7))), place);
                }
                code.integer(32, 0)
            });
        },
    );
    code.integer(32, EXHAUSTED)
}

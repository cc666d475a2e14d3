//! Typed dicts and sets. A lookup finds the first entry that matches in all but the text of strings.
//! If that differs, which takes a collision of hashes, the helper starts again.

use super::keys::{Key, numbers_in, parts_in};
use super::*;
use crate::llvm::Predicate::*;
use crate::numba::containers::*;

pub struct Table<'a> {
    code: &'a Code,
    /// The dict or set.
    pub owner: Value,
    pub header: Value,
    indices: Value,
    entries: Value,
    entry_bytes: Value,
}

impl<'a> Table<'a> {
    pub fn of(code: &'a Code, owner: Value, layout: TableLayout) -> Table<'a> {
        let header = pointer_field(code, owner, TABLE);
        let indices = code.offset(header, code.word(layout.indices));
        let entries = code.offset(indices, field(code, header, layout.indices_bytes));
        let entry_bytes = field(code, header, layout.entry_bytes);
        Table { code, owner, header, indices, entries, entry_bytes }
    }

    pub fn within(&self, number: Value, offset: u64) -> Value {
        let code = self.code;
        code.offset(self.entries, code.add(code.mul(number, self.entry_bytes), code.word(offset)))
    }

    fn value(&self, number: Value, key: &Key) -> Value {
        self.within(number, ENTRY_KEY + size_of(self.code, key.of).next_multiple_of(8))
    }

    /// Answers with `found` of the entry's number, if the table has the key.
    fn answer_if_found(&self, key: &Key, hash: Value, found: impl FnOnce(Value) -> Value) {
        let (code, slots) = (self.code, field(self.code, self.header, TABLE_SLOTS));
        let number = probing::find(
            code,
            [self.indices, slots, hash, self.entries, self.entry_bytes],
            &key.numbers(code),
        );
        code.answer_if(code.compare(LLVMIntSGE, number, code.word(0)), || {
            key.require_same_text(code, self.within(number, ENTRY_KEY));
            found(number)
        });
    }

    /// Adds a key that the table lacks, if it needs no callback and fits. Returns the entry's number.
    fn add(&self, key: &Key, hash: Value) -> Value {
        let Table { code, owner, header, indices, .. } = *self;
        let (room, number) = (field(code, header, TABLE_ROOM), field(code, header, TABLE_ENTRIES));
        code.require(code.truth(numbers_in(key.slot).is_some()));
        code.require(code.compare(LLVMIntSGT, room, code.word(0)));
        probing::claim(code, [indices, field(code, header, TABLE_SLOTS), hash, number]);
        set_field(code, self.within(number, 0), 0, hash);
        code.copy(self.within(number, ENTRY_KEY), key.slot, size_of(code, key.of));
        set_field(code, header, TABLE_ROOM, code.sub(room, code.word(1)));
        set_field(code, header, TABLE_ENTRIES, code.next(number));
        set_field(code, owner, USED, code.next(field(code, owner, USED)));
        number
    }
}

pub fn length(call: Call) {
    call.replace_uses(field(&Builder::before(*call), call.operand(0), USED));
    call.erase();
}

pub fn look_up(call: Call) {
    let (dict, hash, result) = (call.operand(0), call.operand(2), call.operand(3));
    let Some((key, (of, _))) = Key::in_slot(call.operand(1)).zip(parts_in(result)) else { return };
    // Comparing such keys changes nothing, so the slow path keeps nothing in a loop.
    call.limit_effects(true, 1 << 3);
    instead_of(call, &[(1, Lending::In), (3, Lending::Out)], |code| {
        let table = Table::of(code, dict, DICT);
        table.answer_if_found(&key, hash, |number| {
            code.store(code.load(of, table.value(number, &key)).in_region(VALUES), result);
            number
        });
        code.store(of.null(), result);
        code.word(EMPTY)
    })
}

pub fn contains(call: Call) {
    let Some(key) = Key::in_slot(call.operand(1)) else { return };
    call.limit_effects(true, 0);
    instead_of(call, &[(1, Lending::In)], |code| {
        Table::of(code, call.operand(0), SET)
            .answer_if_found(&key, call.operand(2), |_| code.word(1));
        code.word(0)
    })
}

pub fn insert(call: Call) {
    let [dict, hash, new, old] = [0, 2, 3, 4].map(|at| call.operand(at));
    let Some((key, of)) = Key::in_slot(call.operand(1)).zip(numbers_in(new)) else { return };
    if old.allocated_type() != Some(of) {
        return;
    }
    instead_of(call, &[(1, Lending::In), (3, Lending::In), (4, Lending::Out)], |code| {
        let table = Table::of(code, dict, DICT);
        let store =
            |number| code.store(code.load(of, new), table.value(number, &key)).in_region(VALUES);
        table.answer_if_found(&key, hash, |number| {
            code.store(code.load(of, table.value(number, &key)), old);
            store(number);
            code.integer(32, REPLACED)
        });
        store(table.add(&key, hash));
        code.store(of.null(), old);
        code.integer(32, 0)
    })
}

pub fn add(call: Call) {
    let Some(key) = Key::in_slot(call.operand(1)) else { return };
    instead_of(call, &[(1, Lending::In)], |code| {
        let (table, hash) = (Table::of(code, call.operand(0), SET), call.operand(2));
        table.answer_if_found(&key, hash, |_| code.integer(32, REPLACED));
        table.add(&key, hash);
        code.integer(32, 0)
    })
}

//! Statements that release a value too early, as Numba does for a record, a raw address or
//! `list[:] = list`. What follows the decref is in the same block, so on stock they are right
//! whenever that block has an incref.

use super::numba::{Function, Reference};
use super::statements::Statement;

pub const HASTY: [Statement; 4] = [
    Function::use_after_del,
    Function::use_address_after_del,
    Function::incref_after_del,
    Function::assign_item_to_itself,
];

impl Function {
    /// Deletes a variable and then uses its value. Mostly there is an incref before or after.
    fn late(&mut self, use_it: impl FnOnce(&mut Self, Reference)) {
        let (variable, other) = (self.source(), self.source());
        let order = self.flow.rng.u8(..5);
        let early = (order < 2).then(|| self.share(other));
        let (value, other) = (self.take(variable), self.get(other));
        self.decref(value);
        use_it(self, value);
        if matches!(order, 2 | 3) {
            self.incref(other);
            self.decref(other);
        }
        if let Some(early) = early {
            self.assign_any(early);
        }
    }

    fn use_after_del(&mut self) {
        self.late(|f, value| {
            if f.flow.one_in(4) {
                f.flow.code.emit("call void @use(ptr $)", &[value.data]);
            }
            f.access(value);
        });
    }

    fn use_address_after_del(&mut self) {
        self.late(|f, value| {
            let address = f.flow.code.pure("ptrtoint ptr $ to i64", &[value.data]);
            let data = f.flow.code.pure("inttoptr i64 $ to ptr", &[address]);
            f.access(Reference { data, ..value });
        });
    }

    fn incref_after_del(&mut self) {
        let (variable, condition) = (self.source(), self.flow.condition());
        let (other, value) = (self.borrow(), self.take(variable));
        let alias = self.choose(condition, value, other);
        self.decref(value);
        self.incref(alias);
        self.assign_any(alias);
    }

    fn assign_item_to_itself(&mut self) {
        let (to, from) = (self.borrow(), self.borrow());
        let old = self.load(to.data);
        self.decref(old);
        let item = self.load(from.data);
        self.incref(item);
        self.store(item, to.data);
    }
}

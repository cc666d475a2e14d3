//! The statements of a Numba function. Each leaves every variable owning its value.

use super::builder::{Value, Value::*};
use super::numba::{EMPTY, Function, Reference};

pub type Statement = fn(&mut Function);

/// With their weights. The first two are in every function's menu.
pub const STATEMENTS: &[(usize, Statement)] = &[
    (3, Function::copy),
    (3, Function::touch),
    (4, Function::del),
    (4, Function::temporary),
    (4, Function::sometimes),
    (2, Function::regrow),
    (2, Function::allocate),
    (2, Function::select),
    (1, Function::swap),
    (4, Function::get_item),
    (1, Function::peek_item),
    (3, Function::set_item),
    (1, Function::pop_item),
    (1, Function::lend_item),
    (2, Function::list_helper),
    (2, Function::releasing_call),
    (1, Function::give_away),
    (4, Function::raise),
    (2, Function::caught_raise),
    (6, Function::call_function),
    (1, Function::call_compiled),
    (1, Function::call_next),
];

impl Function {
    pub fn assign_any(&mut self, value: Reference) {
        let variable = self.variable();
        self.assign(variable, value);
    }

    /// A reference to give away: a new one, or that of a variable which is deleted.
    fn spare(&mut self) -> Reference {
        let variable = self.source();
        if self.flow.one_in(3) { self.take(variable) } else { self.acquire() }
    }

    fn copy(&mut self) {
        let value = self.spare();
        self.assign_any(value);
    }

    fn del(&mut self) {
        let variable = self.variable();
        self.delete(variable);
    }

    pub fn touch(&mut self) {
        let value = self.borrow();
        self.access(value);
    }

    /// Uses the object, almost always through its data pointer alone.
    pub fn access(&mut self, value: Reference) {
        let code = &mut self.flow.code;
        let payload = code.pure("getelementptr i8, ptr $, i64 16", &[value.data]);
        match self.flow.rng.u8(..12) {
            0 => _ = code.call("call i64 @numba_list_length(ptr $)", &[value.meminfo]),
            1 | 2 => _ = code.call("call i64 @numba_list_length(ptr $)", &[value.data]),
            3 => _ = code.call("call i64 @read_only(ptr $)", &[value.data]),
            4 | 5 => {
                let old = code.pure("load i64, ptr $", &[payload]);
                let new = code.pure("add i64 $, 1", &[old]);
                code.emit("store i64 $, ptr $", &[new, payload]);
            }
            number => code.emit("store i64 $, ptr $", &[Int(number.into()), payload]),
        }
    }

    /// Holds a value across other statements. An exception that is caught meanwhile leaks it.
    fn temporary(&mut self) {
        let value = if self.flow.one_in(3) { self.acquire_item() } else { self.acquire() };
        for _ in 0..self.flow.rng.u8(1..=2) {
            self.nested();
        }
        self.access(value);
        self.decref(value);
    }

    /// Bounding the nesting bounds the size of the function.
    fn nested(&mut self) {
        self.depth += 1;
        if self.depth < 3 {
            self.statement()
        } else {
            self.touch()
        }
        self.depth -= 1;
    }

    /// Runs `body` in the side block just entered, and goes on at `rest`.
    pub fn side_path(&mut self, rest: usize, body: impl FnOnce(&mut Self)) {
        let defined = self.defined;
        body(self);
        self.flow.code.jump(rest);
        self.flow.code.enter(rest);
        self.defined &= defined;
    }

    fn sometimes(&mut self) {
        let body = if self.flow.one_in(3) { Self::releasing_call } else { Self::nested };
        let rest = self.flow.maybe();
        self.side_path(rest, body);
    }

    /// `x = grow(y) if full else y`, as it is once inlined: a new array or a new reference.
    fn regrow(&mut self) {
        let (from, to) = (self.source(), self.variable());
        let (grow, join) = (self.flow.maybe(), self.flow.code.block());
        let same = self.share(from);
        self.assign(to, same);
        self.flow.code.jump(join);
        self.flow.code.enter(grow);
        self.side_path(join, |f| {
            let array = f.new_object(false);
            f.assign(to, array);
        });
    }

    pub fn new_object(&mut self, destructor: bool) -> Reference {
        let code = &mut self.flow.code;
        let meminfo = match destructor {
            true => code.call("call ptr @NRT_MemInfo_alloc_dtor(i64 24, ptr @dtor)", &[]),
            false => code.call("call ptr @NRT_MemInfo_alloc_aligned(i64 24, i32 32)", &[]),
        };
        if self.flow.one_in(6) {
            let failed = self.flow.code.pure("icmp eq ptr $, null", &[meminfo]);
            let rest = self.flow.fork(failed);
            self.flow.store_exception(Text("@error"));
            self.flow.exit(Int(1));
            self.flow.code.enter(rest);
        }
        let field = self.flow.code.pure("getelementptr i8, ptr $, i64 24", &[meminfo]);
        let data = self.flow.code.pure("load ptr, ptr $", &[field]);
        if !destructor {
            self.store(EMPTY, data);
            let payload = self.flow.code.pure("getelementptr i8, ptr $, i64 16", &[data]);
            self.flow.code.emit("store i64 0, ptr $", &[payload]);
        }
        self.pair(meminfo, data)
    }

    fn allocate(&mut self) {
        let is_container = self.flow.rng.bool();
        let object = self.new_object(is_container);
        if is_container {
            self.put(object);
        }
        self.assign_any(object);
    }

    /// Overwrites the container's item with a counted value.
    fn put(&mut self, container: Reference) {
        if self.flow.rng.bool() {
            let item = self.borrow();
            self.store(item, container.data);
            self.incref(item);
        } else {
            let item = self.acquire();
            self.store(item, container.data);
        }
    }

    pub fn choose(&mut self, condition: Value, yes: Reference, no: Reference) -> Reference {
        let (text, code) = ("select i1 $, ptr $, ptr $", &mut self.flow.code);
        if self.flow.rng.u8(..4) == 0 {
            let whole = code
                .pure("select i1 $, {ptr, ptr} $, {ptr, ptr} $", &[condition, yes.whole, no.whole]);
            return self.split(whole);
        }
        let meminfo = code.pure(text, &[condition, yes.meminfo, no.meminfo]);
        let data = code.pure(text, &[condition, yes.data, no.data]);
        self.pair(meminfo, data)
    }

    fn select(&mut self) {
        let (condition, yes) = (self.flow.condition(), self.borrow());
        let no = if self.flow.one_in(4) { EMPTY } else { self.borrow() };
        let chosen = self.choose(condition, yes, no);
        if self.flow.one_in(4) {
            self.incref(yes);
            self.incref(no);
            let other = self.choose(condition, no, yes);
            self.decref(other);
        } else {
            self.incref(chosen);
        }
        self.assign_any(chosen);
    }

    fn swap(&mut self) {
        let (first, second) = (self.source(), self.source());
        let (mut a, mut b) = (self.get(first), self.get(second));
        if self.flow.rng.bool() {
            let condition = self.flow.condition();
            (a, b) = (self.choose(condition, a, b), self.choose(condition, b, a));
        }
        self.set(first, b);
        self.set(second, a);
    }

    fn acquire_item(&mut self) -> Reference {
        let container = self.borrow();
        let item = self.load(container.data);
        // Two loads of one field: the incref and the decref need not name the same value.
        let counted = if self.flow.one_in(6) { self.load(container.data) } else { item };
        self.incref(counted);
        item
    }

    pub fn get_item(&mut self) {
        let item = self.acquire_item();
        self.assign_any(item);
    }

    /// Uses an item that only its container keeps alive.
    fn peek_item(&mut self) {
        let container = self.borrow();
        let item = self.load(container.data);
        self.access(item);
    }

    pub fn set_item(&mut self) {
        let container = self.borrow();
        let old = self.load(container.data);
        match self.flow.rng.u8(..6) {
            0 => self.store(EMPTY, container.data),
            1 => {
                let item = self.spare();
                self.store(item, container.data);
            }
            2 => {
                self.decref(old);
                return self.put(container);
            }
            _ => self.put(container),
        }
        self.decref(old);
    }

    pub fn pop_item(&mut self) {
        let container = self.borrow();
        let item = self.load(container.data);
        self.store(EMPTY, container.data);
        self.assign_any(item);
    }

    /// Stores a value, may raise, and takes the value out again.
    fn lend_item(&mut self) {
        let (container, item) = (self.borrow(), self.borrow());
        let old = self.load(container.data);
        self.store(item, container.data);
        self.incref(item);
        self.raise();
        self.store(old, container.data);
        self.decref(item);
    }

    fn list_helper(&mut self) {
        let operands = [self.borrow().data, self.item_slot];
        if self.flow.one_in(3) {
            self.flow.code.call("call i32 @numba_list_getitem(ptr $, i64 0, ptr $)", &operands);
            let item = self.load(self.item_slot);
            self.incref(item);
            return self.assign_any(item);
        }
        let item = self.borrow();
        self.store(item, self.item_slot);
        let calls = [
            "call i32 @numba_list_append(ptr $, ptr $)",
            "call i32 @numba_list_setitem(ptr $, i64 0, ptr $)",
        ];
        let text = self.flow.pick(&calls);
        self.flow.code.call(text, &operands);
    }

    pub fn releasing_call(&mut self) {
        let data = [self.borrow().data];
        let code = &mut self.flow.code;
        match self.flow.rng.u8(..7) {
            0 | 1 => _ = code.call("call i32 @numba_dict_delitem(ptr $, i64 0, i64 0)", &data),
            2 | 3 => code.emit("call void @clear(ptr $)", &data),
            4 => code.emit("call void @use(ptr $)", &data),
            // Outside Numba's convention, a call with no arguments is taken to be harmless.
            5 if self.all_numba => code.emit("call void @drop_all()", &[]),
            _ => code.emit("call void @drop_kept(i64 0)", &[]),
        }
    }

    pub fn random_number(&mut self) {
        let state = self.flow.code.call("call ptr @numba_get_np_random_state()", &[]);
        self.flow.code.call("load i32, ptr $", &[state]);
    }

    fn give_away(&mut self) {
        let keep = "call void @keep(ptr $)";
        if self.flow.one_in(4) {
            let value = self.borrow();
            self.flow.code.emit(keep, &[value.meminfo]);
            return self.incref(value);
        }
        let value = self.spare();
        let text = self.flow.pick(&[
            keep,
            "call void @take(ptr $)",
            "call void @NRT_MemInfo_release(ptr $)",
        ]);
        self.flow.code.emit(text, &[value.meminfo]);
    }

    /// Fills `%excinfo`, at times with a payload that owns a reference.
    fn throw(&mut self) {
        let mut exception = Text("@error");
        if self.flow.one_in(5) {
            exception = self.flow.code.call("call ptr @NRT_Allocate(i64 16)", &[]);
            let payload = self.spare();
            self.store(payload, exception);
        }
        self.flow.store_exception(exception);
    }

    fn raise(&mut self) {
        let (rest, defined) = (self.flow.maybe(), self.defined);
        match self.flow.rng.u8(..8) {
            0 => self.delete_all(),
            1 => self.del(),
            2 => self.touch(),
            _ => {}
        }
        self.throw();
        let status = self.flow.pick(&[1, 1, 1, 1, 2, -1]);
        self.flow.exit(Int(status));
        self.flow.code.enter(rest);
        self.defined = defined;
    }

    fn caught_raise(&mut self) {
        let (rest, defined) = (self.flow.maybe(), self.defined);
        self.throw();
        if self.flow.rng.bool() {
            self.del();
        }
        self.catch(rest);
        self.flow.code.enter(rest);
        self.defined &= defined;
    }
}

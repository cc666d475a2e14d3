//! The statements of a function that computes with arrays.

use super::arrays::{Array, Function, MAX_DEPTH};
use super::builder::{Value, Value::*};

pub type Statement = fn(&mut Function);

/// With their weights. The first two are in every function's menu.
pub const STATEMENTS: &[(usize, Statement)] = &[
    (3, Function::assign_new),
    (4, Function::repeat),
    (4, Function::expression),
    (3, Function::update),
    (3, Function::rotate),
    (3, Function::keep_best),
    (3, Function::view),
    (2, Function::copy),
    (2, Function::select),
    (2, Function::tuple),
    (2, Function::write),
    (2, Function::del),
    (2, Function::sometimes),
    (4, Function::raise),
    (2, Function::mismatch),
    (2, Function::overlap),
    (1, Function::return_early),
    (1, Function::store_in_box),
    (1, Function::load_from_box),
    (1, Function::local_container),
    (1, Function::recurse),
];

impl Function {
    /// In elements: constant or not, on both sides of 512 and 1,024 bytes, and at times too large.
    fn length(&mut self) -> Value {
        let (n, code) = (Text("%n"), &mut self.flow.code);
        let short = code.pure("add i64 $, 1", &[n]);
        match self.flow.rng.u8(..10) {
            0 | 1 => short,
            2 => {
                let eights = code.pure("shl i64 $, 3", &[n]);
                let extra = code.pure("zext i1 %c1 to i64", &[]);
                let length = code.pure("add i64 $, $", &[eights, extra]);
                let is_empty = code.pure("icmp eq i64 $, 0", &[length]);
                code.pure("select i1 $, i64 1, i64 $", &[is_empty, length])
            }
            3 => {
                let fails = code.pure("icmp eq i64 $, 2", &[n]);
                code.pure("select i1 $, i64 $, i64 $", &[fails, Int(1 << 36), short])
            }
            _ => Int(self.flow.pick(&[1, 2, 3, 3, 3, 4, 9, 64, 65, 130])),
        }
    }

    /// A new array, which is a copy of `like` if there is one.
    pub fn allocate(&mut self, like: Option<Array>) -> Array {
        let length = like.map_or_else(|| self.length(), |like| like.length);
        let (is_aligned, is_instance) = (!self.flow.one_in(5), self.flow.one_in(3));
        let code = &mut self.flow.code;
        let size = match length {
            Int(length) => Int(8 * length),
            _ => code.pure("shl i64 $, 3", &[length]),
        };
        let meminfo = match is_aligned {
            true => code.call("tail call ptr @NRT_MemInfo_alloc_aligned(i64 $, i32 32)", &[size]),
            false if is_instance && matches!(size, Int(32..)) => {
                code.call("tail call ptr @NRT_MemInfo_alloc_dtor(i64 $, ptr @no_dtor)", &[size])
            }
            false => code.call("tail call ptr @NRT_MemInfo_alloc(i64 $)", &[size]),
        };
        let failed = code.pure("icmp eq ptr $, null", &[meminfo]);
        self.raise_if(failed);
        let field = self.field(meminfo, 24);
        let code = &mut self.flow.code;
        let data = code.pure("load ptr, ptr $", &[field]);
        let (text, from) = match like {
            Some(like) => {
                ("tail call void @llvm.memcpy.p0.p0.i64(ptr $, ptr $, i64 $, i1 false)", like.data)
            }
            None => ("tail call void @llvm.memset.p0.i64(ptr $, i8 $, i64 $, i1 false)", Int(0)),
        };
        code.emit(text, &[data, from, size]);
        if is_aligned && self.flow.one_in(16) {
            let address = self.flow.code.pure("ptrtoint ptr $ to i64", &[data]);
            let misalignment = self.flow.code.pure("and i64 $, 31", &[address]);
            self.observe(misalignment);
        }
        Array { meminfo, data, length }
    }

    /// The address of the first element, or of the last.
    fn element(&mut self, array: Array) -> Value {
        if !self.flow.one_in(3) {
            return array.data;
        }
        let last = self.flow.code.pure("add i64 $, -1", &[array.length]);
        self.flow.code.pure("getelementptr i64, ptr $, i64 $", &[array.data, last])
    }

    fn load_element(&mut self, array: Array) -> Value {
        let at = self.element(array);
        self.flow.code.pure("load i64, ptr $", &[at])
    }

    /// Stores a number that depends on `value`, and is too small to be taken for an address.
    fn store_element(&mut self, array: Array, value: Value) {
        let (at, code) = (self.element(array), &mut self.flow.code);
        let old = code.pure("load i32, ptr @checksum", &[]);
        let old = code.pure("zext i32 $ to i64", &[old]);
        let sum = code.pure("add i64 $, $", &[value, old]);
        let sum = code.pure("add i64 $, $", &[sum, Int(self.flow.rng.i64(1..1000))]);
        let small = code.pure("and i64 $, 65535", &[sum]);
        code.emit("store i64 $, ptr $", &[small, at]);
    }

    fn observe(&mut self, value: Value) {
        let code = &mut self.flow.code;
        let old = code.pure("load i32, ptr @checksum", &[]);
        let old = code.pure("mul i32 $, 31", &[old]);
        let value = code.pure("trunc i64 $ to i32", &[value]);
        let new = code.pure("add i32 $, $", &[old, value]);
        code.emit("store i32 $, ptr @checksum", &[new]);
    }

    pub fn read(&mut self, array: Array) {
        let value = self.load_element(array);
        self.observe(value);
    }

    /// A new array made from `source`, which is still read after the new one was first written.
    fn compute_from(&mut self, source: Array) -> Array {
        let like = self.flow.one_in(3).then_some(source);
        let array = self.allocate(like);
        self.store_element(array, Int(0));
        let value = self.load_element(source);
        self.observe(value);
        self.store_element(array, value);
        array
    }

    pub fn compute(&mut self) -> Array {
        if self.defined == 0 {
            let array = self.allocate(None);
            self.store_element(array, Int(0));
            return array;
        }
        let source = self.borrow();
        self.compute_from(source)
    }

    fn assign_new(&mut self) {
        let array = self.compute();
        self.assign_any(array);
    }

    /// `(a + b).sum()`, at times with a second temporary or another statement inside.
    pub fn expression(&mut self) {
        let mut array = self.compute();
        if self.flow.rng.bool() {
            let inner = array;
            array = self.holding(inner.meminfo, |f| f.compute_from(inner));
            self.decref(inner.meminfo);
        }
        if self.flow.one_in(3) {
            self.holding(array.meminfo, Self::nested);
        }
        self.read(array);
        self.flow.code.emit("tail call void @NRT_decref(ptr nonnull $)", &[array.meminfo]);
    }

    /// `y = y + k`
    fn update(&mut self) {
        let variable = self.source();
        let old = self.get(variable);
        let new = self.compute_from(old);
        self.assign(variable, new);
    }

    /// `a, b, c = b, c, f(a)`, with two to four variables.
    fn rotate(&mut self) {
        let mut variable = self.source();
        let oldest = self.get(variable);
        let new = self.compute_from(oldest);
        for _ in 0..self.flow.rng.u8(1..=3) {
            let next = self.source();
            let array = self.get(next);
            self.incref(array.meminfo);
            self.assign(variable, array);
            variable = next;
        }
        self.assign(variable, new);
    }

    /// `if cost(x) < cost(best): best = x`
    fn keep_best(&mut self) {
        let (variable, candidate) = (self.source(), self.compute());
        let best = self.get(variable);
        let costs = [candidate, best].map(|array| self.load_element(array));
        let is_better = self.flow.code.pure("icmp ult i64 $, $", &costs);
        self.when(is_better, |f| {
            f.incref(candidate.meminfo);
            f.assign(variable, candidate);
        });
        self.decref(candidate.meminfo);
    }

    /// `a[1:]`, or `a[:]` if it has one element.
    fn view(&mut self) {
        let (array, code) = (self.acquire(), &mut self.flow.code);
        let is_long = code.pure("icmp ugt i64 $, 1", &[array.length]);
        let skipped = code.pure("zext i1 $ to i64", &[is_long]);
        let length = code.pure("sub i64 $, $", &[array.length, skipped]);
        let data = if self.flow.rng.bool() {
            code.pure("getelementptr i64, ptr $, i64 $", &[array.data, skipped])
        } else {
            let address = code.pure("ptrtoint ptr $ to i64", &[array.data]);
            let bytes = code.pure("shl i64 $, 3", &[skipped]);
            let address = code.pure("add i64 $, $", &[address, bytes]);
            code.pure("inttoptr i64 $ to ptr", &[address])
        };
        self.assign_any(Array { data, length, ..array });
    }

    fn copy(&mut self) {
        let array = self.acquire();
        self.assign_any(array);
    }

    fn select(&mut self) {
        let (yes, no, condition) = (self.borrow(), self.borrow(), self.condition());
        let code = &mut self.flow.code;
        let meminfo = code.pure("select i1 $, ptr $, ptr $", &[condition, yes.meminfo, no.meminfo]);
        let data = code.pure("select i1 $, ptr $, ptr $", &[condition, yes.data, no.data]);
        let length = code.pure("select i1 $, i64 $, i64 $", &[condition, yes.length, no.length]);
        self.incref(meminfo);
        self.assign_any(Array { meminfo, data, length });
    }

    /// `x, y = (a, f(b))`, through an aggregate.
    fn tuple(&mut self) {
        let first = self.acquire();
        let second = self.holding(first.meminfo, Self::compute);
        let mut tuple = Text("undef");
        for (index, array) in [(0, first), (1, second)] {
            let operands = [tuple, self.join(array), Int(index)];
            let text = "insertvalue [2 x {ptr, ptr, i64}] $, {ptr, ptr, i64} $, $";
            tuple = self.flow.code.pure(text, &operands);
        }
        for index in [1, 0] {
            let whole = self
                .flow
                .code
                .pure("extractvalue [2 x {ptr, ptr, i64}] $, $", &[tuple, Int(index)]);
            let array = self.split(whole);
            self.assign_any(array);
        }
    }

    fn write(&mut self) {
        let (to, from) = (self.borrow(), self.borrow());
        self.store_element(to, Int(0));
        self.read(from);
    }

    /// `a[:] = a[::-1]`, for which Numba first copies the source to scratch memory.
    fn overlap(&mut self) {
        let (array, condition) = (self.borrow(), self.condition());
        self.when(condition, |f| {
            let size = f.flow.code.pure("shl i64 $, 3", &[array.length]);
            let data = f.flow.code.call("tail call ptr @NRT_Allocate(i64 $)", &[size]);
            let failed = f.flow.code.pure("icmp eq ptr $, null", &[data]);
            f.raise_if(failed);
            let text = "tail call void @llvm.memcpy.p0.p0.i64(ptr $, ptr $, i64 $, i1 false)";
            f.flow.code.emit(text, &[data, array.data, size]);
            f.store_element(array, Int(0));
            f.read(Array { data, ..array });
            f.flow.code.emit("tail call void @NRT_Free(ptr $)", &[data]);
        });
    }

    fn del(&mut self) {
        let variable = self.variable();
        self.delete(variable);
    }

    /// As Numba reads a record. On stock the incref makes the decref wait until the block's end.
    pub fn read_after_del(&mut self) {
        let variable = self.source();
        let (array, other) = (self.get(variable), self.acquire());
        self.delete(variable);
        self.read(array);
        self.assign_any(other);
    }

    /// The tape soon runs out in a loop, so some conditions come from the innermost counter.
    fn condition(&mut self) -> Value {
        if self.depth == 0 || self.flow.one_in(3) {
            return self.flow.condition();
        }
        let counter = self.flow.code.variables[self.counters[self.depth - 1]];
        let text = self.flow.pick(&["trunc i64 $ to i1", "icmp eq i64 $, 0", "icmp eq i64 $, 1"]);
        self.flow.code.pure(text, &[counter])
    }

    pub fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let (rest, defined) = (self.flow.fork(condition), self.defined);
        body(self);
        self.flow.code.jump(rest);
        self.flow.code.enter(rest);
        self.defined &= defined;
    }

    /// Bounding the nesting bounds the size of the function.
    fn nested(&mut self) {
        if self.depth == MAX_DEPTH {
            return self.write();
        }
        self.depth += 1;
        self.statement();
        self.depth -= 1;
    }

    fn sometimes(&mut self) {
        let condition = self.condition();
        self.when(condition, Self::nested);
    }

    /// A loop. Up to six turns are enough to wrap round any rotation of buffers.
    fn repeat(&mut self) {
        if self.depth == MAX_DEPTH {
            return self.update();
        }
        self.source();
        let (counter, defined) = (self.counters[self.depth], self.defined);
        let turns = match self.flow.rng.u8(..3) {
            0 => Int(self.flow.rng.i64(2..=6)),
            _ => self.flow.code.pure("urem i64 %n, 7", &[]),
        };
        let (head, exit) = (self.flow.code.block(), self.flow.code.block());
        self.flow.code.variables[counter] = Int(0);
        self.flow.code.jump(head);
        self.flow.code.enter(head);
        for _ in 0..self.flow.rng.u8(1..=3) {
            self.nested();
        }
        for variable in 0..8 {
            if defined & !self.defined & 1 << variable != 0 {
                let array = self.compute();
                self.assign(variable, array);
            }
        }
        let code = &mut self.flow.code;
        code.variables[counter] = code.pure("add i64 $, 1", &[code.variables[counter]]);
        let again = code.pure("icmp ult i64 $, $", &[code.variables[counter], turns]);
        code.branch(again, head, exit);
        code.enter(exit);
    }

    /// Holds for one input in four or fewer, so that most runs get past several of them.
    pub fn seldom(&mut self) -> Value {
        let both = [self.condition(), self.flow.fresh_condition()];
        self.flow.code.pure("and i1 $, $", &both)
    }

    fn raise(&mut self) {
        for _ in 0..self.flow.rng.u8(1..=3) {
            let condition = self.seldom();
            self.raise_if(condition);
            self.write();
        }
    }

    fn return_early(&mut self) {
        let (condition, defined) = (self.seldom(), self.defined);
        let rest = self.flow.fork(condition);
        self.leave_normally();
        self.flow.code.enter(rest);
        self.defined = defined;
    }

    fn store_in_box(&mut self) {
        let condition = self.condition();
        self.when(condition, |f| {
            let array = f.acquire();
            let old = f.flow.code.call("load ptr, ptr %box", &[]);
            f.store_item(array, Text("%box"));
            f.decref(old);
        });
    }

    fn item(&mut self, container: Value) -> Array {
        let [meminfo, data] = [0, 8].map(|offset| {
            let at = self.field(container, offset);
            self.flow.code.pure("load ptr, ptr $", &[at])
        });
        Array { meminfo, data, length: Int(1) }
    }

    fn load_from_box(&mut self) {
        let array = self.item(Text("%box"));
        self.incref(array.meminfo);
        self.assign_any(array);
    }

    /// `items = [a]`, another statement, and a read of `items[0]`.
    fn local_container(&mut self) {
        let array = self.borrow();
        let container =
            self.flow.code.call("call ptr @NRT_MemInfo_alloc_dtor(i64 24, ptr @dtor)", &[]);
        let field = self.field(container, 24);
        let data = self.flow.code.pure("load ptr, ptr $", &[field]);
        self.incref(array.meminfo);
        self.store_item(array, data);
        self.holding(container, Self::nested);
        let item = self.item(data);
        self.read(item);
        self.decref(container);
    }
}

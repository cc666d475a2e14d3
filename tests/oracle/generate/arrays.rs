//! Functions that compute with arrays of `i64`, as Numba lowers them: their variables and exits.
//!
//! Each variable owns one reference to its array, or is zero-filled. Every array has at least one
//! element and is filled before it is read. What is read goes into `@checksum`, so two arrays that
//! share storage by mistake change the result. Only an error exit leaks.

use super::array_statements::{STATEMENTS, Statement};
use super::builder::{NULL, Value, Value::*, ZERO};
use super::control::{Control, Convention, DECISIONS};
use crate::campaign::Reference;
use fastrand::Rng;
use std::fmt::Write;

pub const MAX_DEPTH: usize = 2;
const ARGUMENTS: [[&str; 3]; 2] =
    [["%a.array", "%a.data", "%a.length"], ["%b.array", "%b.data", "%b.length"]];

#[derive(Clone, Copy)]
pub struct Array {
    pub meminfo: Value,
    pub data: Value,
    pub length: Value,
}

/// What an error exit does with the references that its function holds.
#[derive(Clone, Copy, PartialEq)]
pub enum OnError {
    /// As Numba's do.
    Leak,
    Release,
}

/// How many arrays a function takes, and how many it returns.
#[derive(Clone, Copy)]
pub struct Signature {
    pub arguments: usize,
    pub results: usize,
}

#[derive(Clone, Copy)]
enum Storage {
    Scalars([usize; 3]),
    Aggregate(usize),
}

pub struct Function {
    pub flow: Control,
    /// The functions that may be called. The last is this one.
    pub callees: Vec<Signature>,
    pub menu: Vec<Statement>,
    pub result_slot: Value,
    /// The variable that counts the loop at each depth.
    pub counters: [usize; MAX_DEPTH],
    /// The meminfos that the enclosing statements hold.
    pub pending: Vec<Value>,
    /// The variables that are sure not to be deleted, as bits.
    pub defined: u8,
    pub depth: usize,
    storage: Vec<Storage>,
    on_error: OnError,
}

pub fn functions(rng: &mut Rng, reference: Reference, on_error: OnError, out: &mut String) {
    let count = rng.usize(1..=4);
    let mut signatures = Vec::new();
    for index in 0..count {
        let is_helper = index + 1 < count;
        let results =
            if is_helper { [0, 1, 1, 1, 1, 2] } else { [0, 0, 0, 0, 1, 2] }[rng.usize(..6)];
        let arguments = rng.usize(..=2);
        signatures.push(Signature { arguments, results });
        let linkage = if is_helper && rng.u8(..4) > 0 { "linkonce_odr " } else { "" };
        write!(out, "define {linkage}{}", Convention::Numba.head(index)).unwrap();
        for [meminfo, data, length] in &ARGUMENTS[..arguments] {
            write!(out, ", ptr {meminfo}, ptr {data}, i64 {length}").unwrap();
        }
        let inline = if rng.bool() { " noinline" } else { "" };
        write!(out, ", ptr %box, i64 %n, {DECISIONS}){inline}").unwrap();
        let mut function = Function::new(rng, signatures.clone(), on_error);
        if index > 0 {
            function.menu.extend([Function::call_function as Statement; 6]);
        }
        if reference == Reference::Stock {
            function.menu.extend([Function::read_after_del as Statement; 6]);
        }
        for _ in 0..if is_helper { rng.usize(..=2) } else { rng.usize(2..=4) } {
            function.statement();
        }
        function.leave_normally();
        function.flow.finish(out);
    }
}

impl Function {
    fn new(rng: &mut Rng, callees: Vec<Signature>, on_error: OnError) -> Self {
        let mut flow = Control::new(rng.fork(), Convention::Numba, 1);
        let (code, arguments) = (&mut flow.code, callees[callees.len() - 1].arguments);
        let storage = (0..arguments + rng.usize(1..=3))
            .map(|_| match rng.u8(..8) {
                0 => Storage::Aggregate(code.variable("{ptr, ptr, i64}", ZERO)),
                _ => Storage::Scalars(
                    [("ptr", NULL), ("ptr", NULL), ("i64", ZERO)]
                        .map(|(ty, zero)| code.variable(ty, zero)),
                ),
            })
            .collect();
        let mut function = Self {
            menu: super::menu(rng, STATEMENTS),
            result_slot: code.pure("alloca [2 x {ptr, ptr, i64}]", &[]),
            counters: [(); MAX_DEPTH].map(|()| code.variable("i64", Int(0))),
            pending: Vec::new(),
            defined: 0,
            depth: 0,
            flow,
            callees,
            storage,
            on_error,
        };
        for (variable, names) in ARGUMENTS[..arguments].iter().enumerate() {
            let [meminfo, data, length] = names.map(Text);
            function.incref(meminfo);
            function.set(variable, Array { meminfo, data, length });
        }
        function
    }

    pub fn statement(&mut self) {
        self.flow.pick(&self.menu)(self);
    }

    pub fn leave_normally(&mut self) {
        let mut results = Vec::new();
        for _ in 0..self.callees[self.callees.len() - 1].results {
            let result = if self.flow.rng.bool() { self.compute() } else { self.acquire() };
            self.pending.push(result.meminfo);
            results.push(result);
        }
        self.pending.truncate(self.pending.len() - results.len());
        for variable in 0..self.storage.len() {
            if self.defined & 1 << variable != 0 && !self.flow.one_in(4) {
                let array = self.get(variable);
                self.read(array);
            }
        }
        self.release_all();
        for (index, &result) in results.iter().enumerate() {
            let at = self.field(Text("%retptr"), 24 * index);
            self.store(result, at);
        }
        self.flow.exit(Int(0));
    }

    pub fn fail(&mut self, status: Value) {
        if self.on_error == OnError::Release {
            self.release_all();
        }
        self.flow.exit(status);
    }

    pub fn raise_if(&mut self, condition: Value) {
        let rest = self.flow.fork(condition);
        self.flow.store_exception(Text("@error"));
        self.fail(Int(1));
        self.flow.code.enter(rest);
    }

    fn release_all(&mut self) {
        let mut all: Vec<_> = (0..self.storage.len()).map(|each| self.get(each).meminfo).collect();
        all.extend(&self.pending);
        self.flow.rng.shuffle(&mut all);
        all.into_iter().for_each(|meminfo| self.decref(meminfo));
    }

    /// Runs `body` while the current statement holds a reference to `meminfo`.
    pub fn holding<T>(&mut self, meminfo: Value, body: impl FnOnce(&mut Self) -> T) -> T {
        self.pending.push(meminfo);
        let result = body(self);
        self.pending.pop();
        result
    }

    pub fn variable(&mut self) -> usize {
        self.flow.rng.usize(..self.storage.len())
    }

    /// A variable that holds an array. If none does, one gets a new array.
    pub fn source(&mut self) -> usize {
        if self.defined == 0 {
            let array = self.allocate(None);
            self.assign_any(array);
        }
        loop {
            let variable = self.variable();
            if self.defined & 1 << variable != 0 {
                return variable;
            }
        }
    }

    pub fn borrow(&mut self) -> Array {
        let variable = self.source();
        self.get(variable)
    }

    pub fn acquire(&mut self) -> Array {
        let array = self.borrow();
        self.incref(array.meminfo);
        array
    }

    /// Gives the variable the reference `array`, and releases its old one.
    pub fn assign(&mut self, variable: usize, array: Array) {
        let old = self.get(variable);
        self.decref(old.meminfo);
        self.set(variable, array);
    }

    pub fn assign_any(&mut self, array: Array) {
        let variable = self.variable();
        self.assign(variable, array);
    }

    pub fn delete(&mut self, variable: usize) {
        self.assign(variable, Array { meminfo: NULL, data: NULL, length: ZERO });
        self.defined &= !(1 << variable);
    }

    pub fn get(&mut self, variable: usize) -> Array {
        match self.storage[variable] {
            Storage::Scalars(parts) => {
                let [meminfo, data, length] = parts.map(|part| self.flow.code.variables[part]);
                Array { meminfo, data, length }
            }
            Storage::Aggregate(whole) => self.split(self.flow.code.variables[whole]),
        }
    }

    pub fn set(&mut self, variable: usize, array: Array) {
        match self.storage[variable] {
            Storage::Scalars(parts) => {
                for (part, value) in
                    parts.into_iter().zip([array.meminfo, array.data, array.length])
                {
                    self.flow.code.variables[part] = value;
                }
            }
            Storage::Aggregate(whole) => self.flow.code.variables[whole] = self.join(array),
        }
        self.defined |= 1 << variable;
    }

    pub fn join(&mut self, array: Array) -> Value {
        let code = &mut self.flow.code;
        let one = code.pure("insertvalue {ptr, ptr, i64} undef, ptr $, 0", &[array.meminfo]);
        let two = code.pure("insertvalue {ptr, ptr, i64} $, ptr $, 1", &[one, array.data]);
        code.pure("insertvalue {ptr, ptr, i64} $, i64 $, 2", &[two, array.length])
    }

    pub fn split(&mut self, whole: Value) -> Array {
        let [meminfo, data, length] = [0, 1, 2]
            .map(|n| self.flow.code.pure("extractvalue {ptr, ptr, i64} $, $", &[whole, Int(n)]));
        Array { meminfo, data, length }
    }

    pub fn field(&mut self, base: Value, offset: usize) -> Value {
        match offset {
            0 => base,
            _ => self.flow.code.pure("getelementptr i8, ptr $, i64 $", &[base, Int(offset as i64)]),
        }
    }

    pub fn load(&mut self, at: Value) -> Array {
        if self.flow.one_in(4) {
            let whole = self.flow.code.pure("load {ptr, ptr, i64}, ptr $", &[at]);
            return self.split(whole);
        }
        let [meminfo, data, length] = [0, 8, 16].map(|offset| self.field(at, offset));
        let [meminfo, data] =
            [meminfo, data].map(|at| self.flow.code.pure("load ptr, ptr $", &[at]));
        Array { meminfo, data, length: self.flow.code.pure("load i64, ptr $", &[length]) }
    }

    fn store(&mut self, array: Array, at: Value) {
        if self.flow.one_in(4) {
            let whole = self.join(array);
            return self.flow.code.emit("store {ptr, ptr, i64} $, ptr $", &[whole, at]);
        }
        self.store_item(array, at);
        let length = self.field(at, 16);
        self.flow.code.emit("store i64 $, ptr $", &[array.length, length]);
    }

    /// A container has no room for the length.
    pub fn store_item(&mut self, array: Array, at: Value) {
        let data = self.field(at, 8);
        self.flow.code.emit("store ptr $, ptr $", &[array.meminfo, at]);
        self.flow.code.emit("store ptr $, ptr $", &[array.data, data]);
    }

    pub fn incref(&mut self, meminfo: Value) {
        self.flow.code.emit("tail call void @NRT_incref(ptr $)", &[meminfo]);
    }

    pub fn decref(&mut self, meminfo: Value) {
        self.flow.code.emit("tail call void @NRT_decref(ptr $)", &[meminfo]);
    }
}

//! Functions as Numba lowers them: their variables, entry and returns.
//!
//! Each variable always owns one reference to its value, or is zero-filled. Every statement keeps
//! that true, so the code is right whatever the graph is. Error exits leak what the variables hold.

use super::Family;
use super::builder::{NULL, Value, Value::*, ZERO};
use super::control::{Control, Convention, DECISIONS};
use super::statements::{STATEMENTS, Statement};
use fastrand::Rng;
use std::fmt::Write;

/// A counted value, both as two scalars and as their aggregate. Only the forms in use are printed.
#[derive(Clone, Copy)]
pub struct Reference {
    pub meminfo: Value,
    pub data: Value,
    pub whole: Value,
}

const DELETED: Reference = Reference { meminfo: NULL, data: NULL, whole: ZERO };
pub const EMPTY: Reference =
    Reference { meminfo: NULL, data: Text("@empty"), whole: Text("{ptr null, ptr @empty}") };

#[derive(Clone, Copy)]
enum Storage {
    Scalars(usize, usize),
    Aggregate(usize),
    Slot(Value),
}

/// What a function writes to `%retptr`.
#[derive(Clone, Copy, PartialEq)]
pub enum Returns {
    Nothing,
    Meminfo,
    Aggregate,
}

#[derive(Clone, Copy)]
pub struct Signature {
    pub convention: Convention,
    pub arguments: usize,
    pub returns: Returns,
}

pub struct Function {
    pub flow: Control,
    /// The functions that may be called. The last is this one.
    pub callees: Vec<Signature>,
    /// Whether all of the module keeps Numba's convention, whatever LLVM inlines or rewrites.
    pub all_numba: bool,
    /// Whether the module defines a generator's `next` that this function may call.
    pub has_generator: bool,
    /// Each call holds its arguments, as in all code that the C++ did not prune.
    pub holds_arguments: bool,
    /// Whether this function is that `next`.
    pub is_generator: bool,
    pub menu: Vec<Statement>,
    /// Stack slots, for an item or a result and for a callee's exception.
    pub item_slot: Value,
    pub exception_slot: Value,
    storage: Vec<Storage>,
    /// The variables that are sure not to be deleted, as bits: here, and on entry to each block.
    pub defined: u8,
    defined_at: Vec<u8>,
    block: usize,
    /// How many statements enclose the current one.
    pub depth: usize,
}

pub fn functions(rng: &mut Rng, family: Family, extra: &[Statement], out: &mut String) {
    let count = rng.usize(2..=5);
    let signatures: Vec<_> = (0..count).map(|_| signature(rng)).collect();
    // Numba links callees in as `linkonce_odr`. They run only through their callers.
    let linkage = ["", "", "", "", "linkonce_odr ", "linkonce_odr ", "linkonce_odr ", "internal "]
        [rng.usize(..8)];
    let hidden = if linkage.is_empty() { 0 } else { rng.usize(1..=count / 2) };
    let all_numba =
        linkage != "internal " && signatures.iter().all(|s| s.convention == Convention::Numba);
    let has_generator = rng.u8(..8) == 0;
    if has_generator {
        generator(rng, all_numba, out);
    }
    for (index, signature) in signatures.iter().enumerate() {
        let linkage = if index < hidden { linkage } else { "" };
        write!(out, "define {linkage}{}", signature.convention.head(index)).unwrap();
        for (meminfo, data) in &ARGUMENTS[..signature.arguments] {
            write!(out, ", ptr {meminfo}, ptr {data}").unwrap();
        }
        write!(out, ", {DECISIONS}){}", if rng.bool() { " noinline" } else { "" }).unwrap();
        // The first functions are often tiny helpers, as Numba's getters and setters are.
        let is_helper = index < 2 && index + 1 < count && rng.bool();
        let blocks =
            if is_helper { 1 } else { 1 + rng.usize(..4) + rng.usize(..4) * rng.usize(..2) };
        let flow = Control::new(rng.fork(), signature.convention, blocks);
        let mut function = Function::new(flow, signatures[..=index].into(), all_numba);
        function.take_arguments();
        if has_generator {
            function.has_generator = true;
            function.menu.extend([Function::call_next as Statement; 4]);
        }
        function.menu.extend(extra);
        function.holds_arguments = family == Family::Threads;
        if hidden > 0 {
            let (call, release): (Statement, Statement) =
                (Function::call_function, Function::releasing_call);
            function.menu.extend(if index < hidden {
                [call, release, release, release]
            } else {
                [call; 4]
            });
        }
        if is_helper {
            function.helper()
        } else {
            function.body()
        }
        function.flow.finish(out);
    }
}

pub const GENERATOR: &str = "_ZN8__main__3own4nextE5State";

/// A generator's `next`. It starts from the item of its state, which its caller holds, and decides
/// by the state's payload. It leaves its result in the state, and only lends it to the caller.
fn generator(rng: &mut Rng, all_numba: bool, out: &mut String) {
    let inline = if rng.bool() { " noinline" } else { "" };
    write!(
        out,
        "define linkonce_odr i32 @{GENERATOR}(ptr %retptr, ptr %excinfo, ptr %state){inline}"
    )
    .unwrap();
    let signature =
        Signature { convention: Convention::Numba, arguments: 1, returns: Returns::Aggregate };
    let flow = Control::new(rng.fork(), Convention::Numba, rng.usize(1..=3));
    let mut function = Function::new(flow, vec![signature], all_numba);
    function.is_generator = true;
    function.menu.extend([Function::set_state as Statement; 3]);
    for line in [
        "%payload = getelementptr i8, ptr %state, i64 16",
        "%tape = load i32, ptr %payload",
        "%c0 = icmp ugt i32 %tape, 4",
        "%c1 = trunc i32 %tape to i1",
    ] {
        function.flow.code.emit(line, &[]);
    }
    let item = function.load(Text("%state"));
    function.incref(item);
    function.set(0, item);
    function.body();
    function.flow.finish(out);
}

const ARGUMENTS: [(&str, &str); 3] =
    [("%arg.a", "%arg.a.data"), ("%arg.b", "%arg.b.data"), ("%arg.c", "%arg.c.data")];

fn signature(rng: &mut Rng) -> Signature {
    let convention = Convention::pick(rng);
    let returns = match rng.u8(..5) {
        0 | 1 if convention == Convention::Numba => Returns::Aggregate,
        2 if convention == Convention::Numba => Returns::Meminfo,
        _ => Returns::Nothing,
    };
    Signature { convention, arguments: [1, 1, 2, 2, 2, 3][rng.usize(..6)], returns }
}

impl Function {
    fn new(mut flow: Control, callees: Vec<Signature>, all_numba: bool) -> Self {
        let arguments = callees[callees.len() - 1].arguments;
        let plain = !flow.one_in(4);
        let storage = (0..arguments + flow.rng.usize(1..=2))
            .map(|_| match if plain { 0 } else { flow.rng.u8(..4) } {
                0 => Storage::Scalars(
                    flow.code.variable("ptr", NULL),
                    flow.code.variable("ptr", NULL),
                ),
                1 | 2 => Storage::Aggregate(flow.code.variable("{ptr, ptr}", ZERO)),
                _ => Storage::Slot(flow.code.pure("alloca {ptr, ptr}", &[])),
            })
            .collect();
        let mut function = Self {
            menu: super::menu(&mut flow.rng, STATEMENTS),
            item_slot: flow.code.pure("alloca {ptr, ptr}", &[]),
            exception_slot: flow.code.pure("alloca ptr", &[]),
            defined_at: vec![u8::MAX; flow.graph.len()],
            defined: 0,
            block: 0,
            depth: 0,
            flow,
            callees,
            all_numba,
            has_generator: false,
            holds_arguments: false,
            is_generator: false,
            storage,
        };
        function.flow.code.emit("store ptr null, ptr $", &[function.exception_slot]);
        (arguments..function.storage.len()).for_each(|variable| function.forget(variable));
        function
    }

    fn take_arguments(&mut self) {
        let arguments = self.callees[self.callees.len() - 1].arguments;
        for (variable, &(meminfo, data)) in ARGUMENTS[..arguments].iter().enumerate() {
            let argument = self.pair(Text(meminfo), Text(data));
            self.incref(argument);
            self.set(variable, argument);
        }
    }

    /// Replaces the item of a generator's state.
    fn save(&mut self, value: Reference) {
        let old = self.load(Text("%state"));
        self.store(value, Text("%state"));
        self.decref(old);
    }

    fn set_state(&mut self) {
        let value = if self.flow.rng.bool() { EMPTY } else { self.acquire() };
        self.save(value);
    }

    fn yield_or_stop(&mut self) {
        if self.flow.one_in(6) {
            self.delete_all();
            return self.flow.exit(Int(-3));
        }
        // The state may still own the value that it gave last.
        let result = if self.flow.one_in(3) {
            self.load(Text("%state"))
        } else {
            let result = self.acquire();
            self.save(result);
            result
        };
        self.delete_all();
        self.store(result, Text("%retptr"));
        self.flow.exit(Int(0));
    }

    /// A getter, a setter, a function that takes an item out, or one that returns its argument.
    fn helper(&mut self) {
        let statements: [Statement; 5] =
            [Self::get_item, Self::get_item, Self::set_item, Self::pop_item, Self::touch];
        let arguments = self.defined;
        self.flow.pick(&statements)(self);
        let result = (self.defined & !arguments).checked_ilog2().map(|bit| bit as usize);
        self.leave_normally(result);
    }

    fn body(&mut self) {
        let most = if self.flow.graph.len() < 3 { 4 } else { 2 };
        for block in 0..self.flow.graph.len() {
            if block > 0 {
                self.flow.code.enter(block);
                (self.block, self.defined) = (block, self.defined_at[block]);
            }
            for _ in 0..self.flow.rng.usize(..=most) {
                self.statement();
            }
            let successors = self.flow.graph[block].clone();
            if successors.is_empty() {
                self.leave_normally(None);
                continue;
            }
            let loops = successors.iter().filter(|&&to| to <= block);
            let wanted = loops.fold(0, |wanted, &to| wanted | self.defined_at[to]);
            for variable in 0..self.storage.len() {
                if wanted & !self.defined & 1 << variable != 0 {
                    let value = self.acquire();
                    self.assign(variable, value);
                }
            }
            for &to in successors.iter().filter(|&&to| to > block) {
                self.defined_at[to] &= self.defined;
            }
            self.flow.leave(block);
        }
    }

    pub fn statement(&mut self) {
        self.flow.pick(&self.menu)(self);
    }

    fn leave_normally(&mut self, result: Option<usize>) {
        if self.is_generator {
            return self.yield_or_stop();
        }
        let returns = self.callees[self.callees.len() - 1].returns;
        let status = match self.flow.convention {
            Convention::Numba => self.flow.pick(&[0, 0, 0, 0, 0, 0, -2, -3]),
            _ => self.flow.pick(&[0, 0, 1]),
        };
        let result = (status == 0 && returns != Returns::Nothing).then(|| {
            let variable = result.unwrap_or_else(|| self.source());
            if self.flow.one_in(4) { self.take(variable) } else { self.share(variable) }
        });
        let store_first = self.flow.one_in(4);
        if !store_first {
            self.delete_all();
        }
        match result {
            Some(result) if returns == Returns::Aggregate => self.store(result, Text("%retptr")),
            Some(result) => self.flow.code.emit("store ptr $, ptr %retptr", &[result.meminfo]),
            None => {}
        }
        if store_first {
            self.delete_all();
        }
        self.flow.exit(Int(status));
    }

    /// Ends a side path as `except` does: at a later block of the graph, or else at `rest`.
    pub fn catch(&mut self, rest: usize) {
        let handler = self.flow.rng.usize(self.block + 1..=self.flow.graph.len());
        match self.defined_at.get_mut(handler) {
            Some(defined) => {
                *defined &= self.defined;
                self.flow.code.jump(handler);
            }
            None => self.flow.code.jump(rest),
        }
    }

    pub fn variable(&mut self) -> usize {
        self.flow.rng.usize(..self.storage.len())
    }

    /// A variable that holds a value. If none does, one gets a new object.
    pub fn source(&mut self) -> usize {
        if self.defined == 0 {
            let (variable, object) = (self.variable(), self.new_object(false));
            self.assign(variable, object);
        }
        loop {
            let variable = self.variable();
            if self.defined & 1 << variable != 0 {
                return variable;
            }
        }
    }

    pub fn borrow(&mut self) -> Reference {
        let variable = self.source();
        self.get(variable)
    }

    /// A new reference to some variable's value.
    pub fn acquire(&mut self) -> Reference {
        let variable = self.source();
        self.share(variable)
    }

    pub fn share(&mut self, variable: usize) -> Reference {
        let value = self.get(variable);
        // A variable in a stack slot is loaded twice.
        let again = self.get(variable);
        self.incref(again);
        value
    }

    /// Moves the variable's reference out of it.
    pub fn take(&mut self, variable: usize) -> Reference {
        let value = self.get(variable);
        self.forget(variable);
        value
    }

    /// Gives the variable the reference `value`, and releases its old one.
    pub fn assign(&mut self, variable: usize, value: Reference) {
        let old = self.get(variable);
        self.decref(old);
        self.set(variable, value);
    }

    pub fn delete(&mut self, variable: usize) {
        let old = self.take(variable);
        self.decref(old);
    }

    pub fn delete_all(&mut self) {
        let mut order: Vec<_> = (0..self.storage.len()).collect();
        self.flow.rng.shuffle(&mut order);
        for variable in order {
            // Numba deletes each variable after its last use, so uses come between the decrefs.
            if self.defined & 1 << variable != 0 && self.flow.one_in(3) {
                let value = self.get(variable);
                self.access(value);
            }
            self.delete(variable);
        }
    }

    fn forget(&mut self, variable: usize) {
        self.set(variable, DELETED);
        self.defined &= !(1 << variable);
    }

    pub fn get(&mut self, variable: usize) -> Reference {
        let values = &self.flow.code.variables;
        match self.storage[variable] {
            Storage::Scalars(meminfo, data) => self.pair(values[meminfo], values[data]),
            Storage::Aggregate(whole) => self.split(values[whole]),
            Storage::Slot(slot) => self.load(slot),
        }
    }

    pub fn set(&mut self, variable: usize, value: Reference) {
        let values = &mut self.flow.code.variables;
        match self.storage[variable] {
            Storage::Scalars(meminfo, data) => {
                (values[meminfo], values[data]) = (value.meminfo, value.data)
            }
            Storage::Aggregate(whole) => values[whole] = value.whole,
            Storage::Slot(slot) => self.store(value, slot),
        }
        self.defined |= 1 << variable;
    }

    pub fn pair(&mut self, meminfo: Value, data: Value) -> Reference {
        let half = self.flow.code.pure("insertvalue {ptr, ptr} undef, ptr $, 0", &[meminfo]);
        let whole = self.flow.code.pure("insertvalue {ptr, ptr} $, ptr $, 1", &[half, data]);
        Reference { meminfo, data, whole }
    }

    pub fn split(&mut self, whole: Value) -> Reference {
        let meminfo = self.flow.code.pure("extractvalue {ptr, ptr} $, 0", &[whole]);
        let data = self.flow.code.pure("extractvalue {ptr, ptr} $, 1", &[whole]);
        Reference { meminfo, data, whole }
    }

    pub fn load(&mut self, address: Value) -> Reference {
        if self.flow.one_in(3) {
            let whole = self.flow.code.pure("load {ptr, ptr}, ptr $", &[address]);
            return self.split(whole);
        }
        let second = self.flow.code.pure("getelementptr i8, ptr $, i64 8", &[address]);
        let [meminfo, data] =
            [address, second].map(|at| self.flow.code.pure("load ptr, ptr $", &[at]));
        self.pair(meminfo, data)
    }

    pub fn store(&mut self, value: Reference, address: Value) {
        if matches!(value.whole, Text(_)) || self.flow.rng.bool() {
            return self.flow.code.emit("store {ptr, ptr} $, ptr $", &[value.whole, address]);
        }
        let second = self.flow.code.pure("getelementptr i8, ptr $, i64 8", &[address]);
        self.flow.code.emit("store ptr $, ptr $", &[value.meminfo, address]);
        self.flow.code.emit("store ptr $, ptr $", &[value.data, second]);
    }

    pub fn incref(&mut self, value: Reference) {
        self.flow.code.emit("call void @NRT_incref(ptr $)", &[value.meminfo]);
    }

    pub fn decref(&mut self, value: Reference) {
        self.flow.code.emit("call void @NRT_decref(ptr $)", &[value.meminfo]);
    }
}

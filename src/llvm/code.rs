//! Writes a fast path with loops and conditions, and keeps the call that it replaces as the slow path.
//!
//! What is constant is worked out while writing, so one text serves constant and unknown sizes.

use super::{Block, Builder, Call, Function, Instruction, Predicate, Type, Value};
use llvm_sys::core::LLVMPositionBuilderAtEnd;
use std::cell::{Cell, RefCell};

unsafe extern "C" {
    safe fn shim_set_apart(call: Call) -> Block;
    safe fn shim_never_keeps(call: Call, argument: u32);
    safe fn shim_keep_loop_small(latch: Instruction);
}

pub struct Code {
    builder: Builder,
    block: Cell<Block>,
    /// Where `require` goes.
    slow: Option<Block>,
    /// Where `answer` goes. With neither of the two, this is a whole function.
    join: Option<Block>,
    answers: RefCell<Vec<(Block, Value)>>,
}

/// A stack slot, which LLVM's `sroa` turns into registers.
pub struct Variable<'a> {
    code: &'a Code,
    slot: Value,
    of: Type,
}

impl std::ops::Deref for Code {
    type Target = Builder;
    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl Code {
    /// Runs what `write` writes in place of a plain call. That returns the result, if there is one.
    /// The call is erased if nothing is left to it.
    pub fn instead_of(call: Call, write: impl FnOnce(&Code) -> Option<Value>) {
        // It gives the call's source location to all that it writes.
        let builder = Builder::before(*call);
        let (head, slow) = (shim_set_apart(call), call.block());
        let join = slow.successors().next().expect("the call is followed by a jump");
        let (block, answers) = (Cell::new(head), RefCell::default());
        let code = Code { builder, block, slow: Some(slow), join: Some(join), answers };
        code.go_on_in(head);
        let last = write(&code);
        code.jump(join);
        if let Some(last) = last {
            let result = Builder::at_top(join).phi(call.type_of());
            call.replace_uses(**result);
            let ways = code.answers.take().into_iter().chain([(code.block.get(), last)]);
            ways.for_each(|(from, value)| result.add_incoming(from, value));
            result.add_incoming(slow, **call);
            if slow.predecessors().next().is_none() {
                call.replace_uses(call.type_of().null());
            }
        }
        if slow.predecessors().next().is_none() {
            call.erase();
        }
    }

    /// Gives a declaration a body, as a linked copy that is never inlined.
    pub fn define(function: Function, write: impl FnOnce(&Code) -> Value) {
        function.make_linked_copy();
        let [entry, start] = [(); 2].map(|()| function.add_block());
        Builder::at_end(entry).jump(start);
        let (builder, block) = (Builder::at_end(start), Cell::new(start));
        let code = Code { builder, block, slow: None, join: None, answers: RefCell::default() };
        code.leave(Some(write(&code)));
    }

    pub fn function(&self) -> Function {
        self.block.get().function()
    }

    fn go_on_in(&self, block: Block) {
        self.block.set(block);
        // SAFETY: the block is in the builder's context.
        unsafe { LLVMPositionBuilderAtEnd(self.builder.0, block.raw()) }
    }

    fn blocks<const N: usize>(&self) -> [Block; N] {
        [(); N].map(|()| self.function().add_block())
    }

    /// Takes the slow path unless `condition` holds. Nothing that it reads may have been written yet.
    pub fn require(&self, condition: Value) {
        if condition != self.truth(true) {
            let [next] = self.blocks();
            let slow = self.slow.expect("it stands in for a call");
            self.branch(condition, next, slow).set_odds(200, 1);
            self.go_on_in(next);
        }
    }

    pub fn when(&self, condition: Value, then: impl FnOnce()) {
        if condition != self.truth(false) {
            let [yes, next] = self.blocks();
            self.branch(condition, yes, next);
            self.go_on_in(yes);
            then();
            self.jump(next);
            self.go_on_in(next);
        }
    }

    /// Ends with the result of `then`, if `condition` holds.
    pub fn answer_if(&self, condition: Value, then: impl FnOnce() -> Value) {
        let [yes, next] = self.blocks();
        self.branch(condition, yes, next);
        self.go_on_in(yes);
        let result = then();
        match self.join {
            Some(join) => self.answers.borrow_mut().push((self.jump(join).block(), result)),
            None => self.leave(Some(result)),
        }
        self.go_on_in(next);
    }

    /// A loop that tests `goes_on` before each turn. LLVM unrolls it only in full.
    pub fn repeat(&self, goes_on: impl FnOnce() -> Value, turn: impl FnOnce()) {
        let [header, body, next] = self.blocks();
        self.jump(header);
        self.go_on_in(header);
        self.branch(goes_on(), body, next);
        self.go_on_in(body);
        turn();
        shim_keep_loop_small(self.jump(header));
        self.go_on_in(next);
    }

    /// For each word in `from..to`. With constant ends, it is unrolled.
    pub fn each(&self, [from, to]: [Value; 2], turn: impl Fn(Value)) {
        if let Some((from, to)) = from.as_integer().zip(to.as_integer()) {
            return (from..to).for_each(|at| turn(self.word(at as u64)));
        }
        let counter = self.variable(from);
        self.repeat(
            || self.compare(Predicate::LLVMIntSLT, counter.get(), to),
            || {
                let at = counter.get();
                turn(at);
                counter.set(self.next(at));
            },
        );
    }

    pub fn below(&self, end: Value, turn: impl Fn(Value)) {
        self.each([self.word(0), end], turn)
    }

    pub fn next(&self, number: Value) -> Value {
        self.add(number, number.type_of().constant(1))
    }

    pub fn equals(&self, a: Value, b: Value) -> Value {
        self.compare(Predicate::LLVMIntEQ, a, b)
    }

    /// The address of an item, among others of `bytes` each.
    pub fn item(&self, first: Value, index: Value, bytes: u64) -> Value {
        self.offset(first, self.mul(index, self.word(bytes)))
    }

    pub fn variable(&self, first: Value) -> Variable<'_> {
        let slot = Builder::on_entry(self.function()).stack_slot(first.type_of());
        self.store(first, slot);
        Variable { code: self, slot, of: first.type_of() }
    }
}

impl Variable<'_> {
    pub fn get(&self) -> Value {
        self.code.load(self.of, self.slot)
    }

    pub fn set(&self, value: Value) {
        self.code.store(value, self.slot);
    }
}

impl Call {
    /// Has a slow path work on `copy` instead of an argument's memory, which can then stay in registers.
    pub fn lend_copy(self, argument: u32, copy: Value, bytes: u64, ways: Lending) {
        let original = self.operand(argument);
        if ways != Lending::Out {
            Builder::before(*self).copy(copy, original, bytes);
        }
        if ways != Lending::In {
            Builder::before(self.next().expect("it is no terminator")).copy(original, copy, bytes);
        }
        self.set_operand(argument, copy);
        shim_never_keeps(self, argument);
    }
}

/// Whether the callee reads the memory, writes it, or both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lending {
    In,
    Out,
    Both,
}

//! The three functions that recycled code calls. A module that needs them gets a copy of each.
//!
//! A *spare* is a stack slot that holds null, or the only reference to a dead array.

use super::model::Stack;
use super::pool::Pool;
use crate::llvm::Predicate::*;
use crate::llvm::{Builder, Call, Function, Module, Value};
use crate::numba::marks::{FALLBACK, FILLED};
use crate::numba::{self, allocators, layout};

/// In bytes. A larger array goes to the pool.
pub const LARGEST_SPARE: u64 = 8 << 10;

/// `(size, alignment, spare)`: does what the allocator of arrays does.
const TAKE: &[u8] = b"refprune.take";
/// `(meminfo, spare)`: does what a decref does.
const RETIRE: &[u8] = b"refprune.retire";
/// `(spare)`: frees it, before the function returns.
const DISCARD: &[u8] = b"refprune.discard";

#[derive(Clone, Copy)]
pub struct Recycler {
    pub allocator: Function,
    pub decref: Function,
    pub take: Function,
    pub retire: Function,
    pub discard: Function,
}

impl Recycler {
    /// `None` unless the module has all of them, each with its type.
    pub fn of(module: Module) -> Option<Recycler> {
        let named = |name| module.named(name)?.as_function();
        let (take, retire, discard) = (named(TAKE)?, named(RETIRE)?, named(DISCARD)?);
        let (allocator, decref) = runtime(module)?;
        let spare = [module.pointer_type()];
        let fits = take.extends(allocator, &spare)
            && retire.extends(decref, &spare)
            && discard.extends(decref, &[]);
        fits.then_some(Recycler { allocator, decref, take, retire, discard })
    }

    /// `None` if the module lacks what they call, or has other uses for their names.
    pub fn define(module: Module) -> Option<Recycler> {
        if [TAKE, RETIRE, DISCARD].iter().all(|name| module.named(name).is_none()) {
            let (allocator, decref) = runtime(module)?;
            define_take(allocator.define_like(TAKE, &[module.pointer_type()]), allocator, decref);
            define_retire(decref.define_like(RETIRE, &[module.pointer_type()]), decref);
            define_discard(decref.define_like(DISCARD, &[]), decref);
        }
        Recycler::of(module)
    }

    pub fn functions(self) -> [Function; 3] {
        [self.take, self.retire, self.discard]
    }

    pub fn calls_in(self, function: Function) -> impl Iterator<Item = (Call, Function)> {
        let calls = function.instructions().filter_map(|inst| inst.as_plain_call());
        let direct = calls.filter_map(|call| Some((call, call.direct_callee()?)));
        direct.filter(move |(_, callee)| self.functions().contains(callee))
    }
}

pub fn erase_if_unused(module: Module) {
    let erase = |all: [Function; 3]| {
        let is_own =
            |user: Value| user.as_instruction().is_some_and(|it| all.contains(&it.function()));
        if all.iter().all(|function| function.users().all(is_own)) {
            all.into_iter().for_each(Function::erase_if_dead);
        }
    };
    Pool::of(module).map(Pool::functions).map(erase);
    Recycler::of(module).map(Recycler::functions).map(erase);
}

/// The allocator of arrays, and the decref.
fn runtime(module: Module) -> Option<(Function, Function)> {
    let named = |name| module.named(name)?.as_function();
    let (allocator, decref) = (named(allocators::FOR_ARRAYS)?, named(numba::DECREF)?);
    let size = allocator.parameters().next()?.type_of();
    let is_usual = allocator.parameters().len() == 2
        && size.is_integer(64)
        && allocator.result_type() == module.pointer_type()
        && decref.signature() == module.refop_signature();
    is_usual.then_some((allocator, decref))
}

pub fn field(code: &Builder, meminfo: Value, offset: i64) -> Value {
    code.load(code.word(0).type_of(), code.offset(meminfo, code.word(offset as u64)))
}

/// Whether it is an object that the allocator of arrays could have made.
pub fn is_plain_array(code: &Builder, meminfo: Value) -> Value {
    let offsets = [layout::MEMINFO_DESTRUCTOR, layout::MEMINFO_ALLOCATOR, layout::MEMINFO_DATA];
    let [destructor, allocator, data] = offsets.map(|offset| field(code, meminfo, offset));
    let is_aligned = code.is_zero(code.and(data, code.word(Stack::ALIGNMENT - 1)));
    code.and(is_aligned, code.and(code.is_zero(destructor), code.is_zero(allocator)))
}

fn define_take(function: Function, allocator: Function, decref: Function) {
    let [size, alignment, spare] = function.parameter_array();
    let [start, found, fits, differs, fresh] = [(); 5].map(|()| function.add_block());
    let null = spare.type_of().null();

    let code = Builder::at_end(start);
    let dead = code.load(null.type_of(), spare);
    code.branch(code.compare(LLVMIntNE, dead, null), found, fresh);

    let code = Builder::at_end(found);
    code.store(null, spare);
    let its_size = field(&code, dead, layout::MEMINFO_SIZE);
    code.branch(code.compare(LLVMIntEQ, its_size, size), fits, differs);
    Builder::at_end(fits).leave(Some(dead));

    let code = Builder::at_end(differs);
    code.call(decref, &[dead]);
    code.jump(fresh);

    let code = Builder::at_end(fresh);
    code.leave(Some(**code.call(allocator, &[size, alignment])));
}

/// Keeps the object only if this is its last reference, and it is one that `take` could have made.
/// A spare that was there already is freed in its place.
fn define_retire(function: Function, decref: Function) {
    let [meminfo, spare] = function.parameter_array();
    let [start, real, last, keep, evict, release, end] = [(); 7].map(|()| function.add_block());
    let null = spare.type_of().null();

    let code = Builder::at_end(start);
    code.branch(code.compare(LLVMIntNE, meminfo, null), real, end);

    // Another thread may just have let go, and its writes must be over before ours begin.
    let code = Builder::at_end(real);
    let count = code.load_and_acquire(meminfo);
    code.branch(code.compare(LLVMIntEQ, count, code.word(1)), last, release);

    let code = Builder::at_end(last);
    let size = field(&code, meminfo, layout::MEMINFO_SIZE);
    let is_small = code.compare(LLVMIntULE, size, code.word(LARGEST_SPARE));
    code.branch(code.and(is_small, is_plain_array(&code, meminfo)), keep, release);

    let code = Builder::at_end(keep);
    let older = code.load(null.type_of(), spare);
    code.store(meminfo, spare);
    code.branch(code.is_zero(older), end, evict);

    for (block, object) in [(evict, older), (release, meminfo)] {
        let code = Builder::at_end(block);
        code.call(decref, &[object]);
        code.jump(end);
    }
    Builder::at_end(end).leave(None);
}

fn define_discard(function: Function, decref: Function) {
    let ([spare], code) = (function.parameter_array(), Builder::at_end(function.add_block()));
    code.call(decref, &[code.load(spare.type_of(), spare)]);
    code.leave(None);
}

pub fn redirect(call: Call, callee: Function, arguments: Vec<Value>) {
    let (new, name) = (Builder::before(*call).call(callee, &arguments), call.name().to_vec());
    new.copy_metadata(*call);
    [FALLBACK, FILLED]
        .into_iter()
        .filter(|it| call.has_attribute(it))
        .for_each(|it| new.add_attribute(it));
    call.replace_uses(**new);
    call.erase();
    new.rename(&name);
}

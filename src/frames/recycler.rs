//! The three functions that recycled code calls. A module that needs them gets a copy of each.
//!
//! A *chain* is a stack slot that leads to dead arrays, linked through the argument of the destructor
//! that they lack. A *spare* is a chain of at most one small array, and the *pool* is a chain of large
//! ones. A chain frees as many bytes as are allocated beside it, so the pool never raises the peak.

use super::model::Stack;
use crate::llvm::Predicate::*;
use crate::llvm::{Builder, Call, Function, Instruction, Module, Opcode, Value};
use crate::numba::marks::{FALLBACK, FILLED};
use crate::numba::{self, allocators, layout};

/// In bytes. A larger array goes to the pool.
pub const LARGEST_SPARE: u64 = 8 << 10;
/// In bytes. glibc never keeps a larger block either. Holding one would raise resident memory much,
/// while another array's pages are first touched.
const LARGEST: u64 = 32 << 20;

/// `(size, alignment, spare, pool, slack)`: does what the allocator of arrays does, but the block may
/// be up to `slack` bytes too large. Either chain may be null.
const TAKE: &[u8] = b"refprune.take";
/// `(meminfo, spare, pool)`: does what a decref does.
const RETIRE: &[u8] = b"refprune.retire";
/// `(chain, bytes)`: frees that many bytes, or all that there are.
const DRAIN: &[u8] = b"refprune.drain";

#[derive(Clone, Copy)]
pub struct Recycler {
    pub allocator: Function,
    pub decref: Function,
    pub take: Function,
    pub retire: Function,
    pub drain: Function,
}

impl Recycler {
    /// `None` unless the module has all of them, each with its type.
    pub fn of(module: Module) -> Option<Recycler> {
        let named = |name| module.named(name)?.as_function();
        let (take, retire, drain) = (named(TAKE)?, named(RETIRE)?, named(DRAIN)?);
        let (allocator, decref) = runtime(module)?;
        let (chain, bytes) = (module.pointer_type(), allocator.parameters().next()?.type_of());
        let fits = take.extends(allocator, &[chain, chain, bytes])
            && retire.extends(decref, &[chain, chain])
            && drain.extends(decref, &[bytes]);
        fits.then_some(Recycler { allocator, decref, take, retire, drain })
    }

    /// `None` if the module lacks what they call, or has other uses for their names.
    pub fn define(module: Module) -> Option<Recycler> {
        if [TAKE, RETIRE, DRAIN].iter().all(|name| module.named(name).is_none()) {
            let (allocator, decref) = runtime(module)?;
            let (chain, bytes) = (module.pointer_type(), allocator.parameters().next()?.type_of());
            let take = allocator.define_like(TAKE, &[chain, chain, bytes]);
            let retire = decref.define_like(RETIRE, &[chain, chain]);
            let drain = decref.define_like(DRAIN, &[bytes]);
            let recycler = Recycler { allocator, decref, take, retire, drain };
            recycler.define_take();
            recycler.define_retire();
            recycler.define_drain();
        }
        Recycler::of(module)
    }

    pub fn functions(self) -> [Function; 3] {
        [self.take, self.retire, self.drain]
    }

    pub fn calls_in(self, function: Function) -> impl Iterator<Item = (Call, Function)> {
        let calls = function.instructions().filter_map(|inst| inst.as_plain_call());
        let direct = calls.filter_map(|call| Some((call, call.direct_callee()?)));
        direct.filter(move |(_, callee)| self.functions().contains(callee))
    }

    pub fn empty(self, code: &Builder, chain: Value) {
        code.call(self.drain, &[chain, code.word(u64::MAX)]);
    }

    /// For a place that may be hot, where the chain is usually empty already.
    pub fn empty_before(self, position: Instruction, chain: Value) {
        let (code, pointer) = (Builder::before(position), chain.type_of());
        let has_any = code.compare(LLVMIntNE, code.load(pointer, chain), pointer.null());
        self.empty(&Builder::before(position.rare_branch_before(has_any)), chain);
    }

    fn define_take(self) {
        let [size, alignment, spare, pool, slack] = self.take.parameter_array();
        let [start, search, look, found, missed, fresh] = [(); 6].map(|()| self.take.add_block());

        let code = Builder::at_end(start);
        let chain = code.select(is_small(&code, size), spare, pool);
        code.branch(code.is_zero(chain), fresh, search);

        let code = Builder::at_end(search);
        let place = code.phi(chain.type_of());
        let dead = code.load(chain.type_of(), **place);
        code.branch(code.is_zero(dead), missed, look);
        let code = Builder::at_end(look);
        place.add_incoming(start, chain);
        place.add_incoming(look, link(&code, dead));
        let its_size = field(&code, dead, layout::MEMINFO_SIZE);
        let is_close = code.compare(LLVMIntULE, code.binary(Opcode::Sub, its_size, size), slack);
        code.branch(code.and(code.compare(LLVMIntUGE, its_size, size), is_close), found, search);
        let code = Builder::at_end(found);
        unlink(&code, **place, dead);
        code.leave(Some(dead));

        let code = Builder::at_end(missed);
        code.call(self.drain, &[chain, size]);
        code.jump(fresh);
        let code = Builder::at_end(fresh);
        code.leave(Some(**code.call(self.allocator, &[size, alignment])));
    }

    /// Keeps the object only if this is its last reference, and it is one that `take` could have
    /// made. A spare that was there already is freed in its place.
    fn define_retire(self) {
        let [meminfo, spare, pool] = self.retire.parameter_array();
        let [start, real, last, kept, evict, keep, release, end] =
            [(); 8].map(|()| self.retire.add_block());

        let code = Builder::at_end(start);
        code.branch(code.is_zero(meminfo), end, real);
        // Another thread may just have let go, and its writes must be over before ours begin.
        let code = Builder::at_end(real);
        let count = code.load_and_acquire(meminfo);
        code.branch(code.compare(LLVMIntEQ, count, code.word(1)), last, release);

        let code = Builder::at_end(last);
        let size = field(&code, meminfo, layout::MEMINFO_SIZE);
        let is_small = is_small(&code, size);
        let chain = code.select(is_small, spare, pool);
        let is_some = |code: &Builder, it| code.compare(LLVMIntNE, it, chain.type_of().null());
        let fits =
            code.and(is_some(&code, chain), code.compare(LLVMIntULE, size, code.word(LARGEST)));
        code.branch(code.and(fits, is_plain_array(&code, meminfo)), kept, release);

        let code = Builder::at_end(kept);
        let has_any = is_some(&code, code.load(chain.type_of(), chain));
        code.branch(code.and(is_small, has_any), evict, keep);
        let code = Builder::at_end(evict);
        self.empty(&code, chain);
        code.jump(keep);
        let code = Builder::at_end(keep);
        code.store(code.load(chain.type_of(), chain), link(&code, meminfo));
        code.store(meminfo, chain);
        code.jump(end);

        let code = Builder::at_end(release);
        code.call(self.decref, &[meminfo]);
        code.jump(end);
        Builder::at_end(end).leave(None);
    }

    fn define_drain(self) {
        let [chain, wanted] = self.drain.parameter_array();
        let [start, next, free, end] = [(); 4].map(|()| self.drain.add_block());
        Builder::at_end(start).jump(next);

        let code = Builder::at_end(next);
        let freed = code.phi(wanted.type_of());
        let dead = code.load(chain.type_of(), chain);
        code.branch(code.is_zero(dead), end, free);

        let code = Builder::at_end(free);
        let total = code.add(**freed, field(&code, dead, layout::MEMINFO_SIZE));
        unlink(&code, chain, dead);
        code.call(self.decref, &[dead]);
        code.branch(code.compare(LLVMIntULT, total, wanted), next, end);
        freed.add_incoming(start, code.word(0));
        freed.add_incoming(free, total);
        Builder::at_end(end).leave(None);
    }
}

pub fn erase_if_unused(module: Module) {
    let Some(all) = Recycler::of(module).map(Recycler::functions) else { return };
    let is_own = |user: Value| user.as_instruction().is_some_and(|it| all.contains(&it.function()));
    if all.iter().all(|function| function.users().all(is_own)) {
        all.into_iter().for_each(Function::erase_if_dead);
    }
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

fn field(code: &Builder, meminfo: Value, offset: i64) -> Value {
    code.load(code.word(0).type_of(), code.offset(meminfo, code.word(offset as u64)))
}

fn is_small(code: &Builder, size: Value) -> Value {
    code.compare(LLVMIntULE, size, code.word(LARGEST_SPARE))
}

/// Whether it is an object that the allocator of arrays could have made.
fn is_plain_array(code: &Builder, meminfo: Value) -> Value {
    let offsets = [layout::MEMINFO_DESTRUCTOR, layout::MEMINFO_ALLOCATOR, layout::MEMINFO_DATA];
    let [destructor, allocator, data] = offsets.map(|offset| field(code, meminfo, offset));
    let is_aligned = code.is_zero(code.and(data, code.word(Stack::ALIGNMENT - 1)));
    code.and(is_aligned, code.and(code.is_zero(destructor), code.is_zero(allocator)))
}

fn link(code: &Builder, meminfo: Value) -> Value {
    code.offset(meminfo, code.word(layout::MEMINFO_DESTRUCTOR_ARGUMENT as u64))
}

/// Takes an array out of its chain. `place` points to it.
fn unlink(code: &Builder, place: Value, meminfo: Value) {
    let (link, pointer) = (link(code, meminfo), meminfo.type_of());
    code.store(code.load(pointer, link), place);
    code.store(pointer.null(), link);
}

/// `callee` takes the first of the `arguments`, as many as it needs.
pub fn redirect(call: Call, callee: Function, arguments: impl Iterator<Item = Value>) {
    let arguments = Vec::from_iter(arguments.take(callee.parameters().len()));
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

//! The functions through which a loop uses its large arrays again, so that it pays for their pages once.
//!
//! A *pool* is a stack slot with a chain of dead arrays, linked through the argument of the destructor
//! that they lack. It gives back as many bytes as are allocated beside it, so the bytes allocated never exceed stock's peak.

use super::recycler::{LARGEST_SPARE, Recycler, field, is_plain_array, redirect};
use crate::llvm::Predicate::*;
use crate::llvm::{Builder, Call, Function, Instruction, Module, Opcode, Value};
use crate::numba::layout::{MEMINFO_DESTRUCTOR_ARGUMENT as LINK, MEMINFO_SIZE};

/// `(size, alignment, spare or null, pool, slack)`: does what the allocator of arrays does, but the
/// block may be up to `slack` bytes too large.
const LEASE: &[u8] = b"refprune.lease";
/// `(meminfo, spare or null, pool)`: does what a decref does.
const GIVE_BACK: &[u8] = b"refprune.give_back";
/// `(pool, bytes)`: frees that many bytes, or all that there are.
const DRAIN: &[u8] = b"refprune.drain";

/// In bytes. glibc never keeps a larger block either. Holding one would raise the peak much, while
/// another array's pages are first touched.
const LARGEST: u64 = 32 << 20;

#[derive(Clone, Copy)]
pub struct Pool {
    pub lease: Function,
    pub give_back: Function,
    pub drain: Function,
    recycler: Recycler,
}

impl Pool {
    /// `None` unless the module has all of them.
    pub fn of(module: Module) -> Option<Pool> {
        let named = |name| module.named(name)?.as_function();
        let (lease, give_back, drain) = (named(LEASE)?, named(GIVE_BACK)?, named(DRAIN)?);
        let recycler = Recycler::of(module)?;
        let [size, _, pointer] = recycler.take.parameter_array().map(Value::type_of);
        let fits = lease.extends(recycler.take, &[pointer, size])
            && give_back.extends(recycler.retire, &[pointer])
            && drain.extends(recycler.decref, &[size]);
        fits.then_some(Pool { lease, give_back, drain, recycler })
    }

    /// `None` if the module has other uses for their names.
    pub fn define(module: Module, recycler: Recycler) -> Option<Pool> {
        if [LEASE, GIVE_BACK, DRAIN].iter().all(|name| module.named(name).is_none()) {
            let [size, _, pointer] = recycler.take.parameter_array().map(Value::type_of);
            let pool = Pool {
                lease: recycler.take.define_like(LEASE, &[pointer, size]),
                give_back: recycler.retire.define_like(GIVE_BACK, &[pointer]),
                drain: recycler.decref.define_like(DRAIN, &[size]),
                recycler,
            };
            pool.define_lease();
            pool.define_give_back();
            pool.define_drain();
        }
        Pool::of(module)
    }

    pub fn functions(self) -> [Function; 3] {
        [self.lease, self.give_back, self.drain]
    }

    /// Frees all that is in `slot`.
    pub fn drain_before(self, position: Instruction, slot: Value) {
        let code = Builder::before(position);
        let has_any =
            code.compare(LLVMIntNE, code.load(slot.type_of(), slot), slot.type_of().null());
        Builder::before(position.rare_branch_before(has_any))
            .call(self.drain, &[slot, code.word(u64::MAX)]);
    }

    /// Leaves the calls that the function would have without a pool.
    pub fn remove_from(self, function: Function) {
        let is_ours =
            |call: &Call| call.direct_callee().is_some_and(|it| self.functions().contains(&it));
        let calls = function.instructions().filter_map(|it| it.as_plain_call()).filter(is_ours);
        for call in Vec::from_iter(calls) {
            let Recycler { allocator, decref, take, retire, .. } = self.recycler;
            let has_spare = |at| usize::from(!call.operand(at).is_zero());
            let plain = match call.callee() {
                callee if callee == *self.lease => [allocator, take][has_spare(2)],
                callee if callee == *self.give_back => [decref, retire][has_spare(1)],
                _ => {
                    call.erase();
                    continue;
                }
            };
            redirect(call, plain, call.arguments().take(plain.parameters().len()).collect());
        }
    }

    fn define_lease(self) {
        let [size, alignment, spare, pool, slack] = self.lease.parameter_array();
        let [start, small, spared, search, look, found, missed, fresh] =
            [(); 8].map(|()| self.lease.add_block());
        let pointer = pool.type_of();

        let code = Builder::at_end(start);
        code.branch(code.compare(LLVMIntULE, size, code.word(LARGEST_SPARE)), small, search);
        let code = Builder::at_end(small);
        code.branch(code.is_zero(spare), fresh, spared);
        let code = Builder::at_end(spared);
        code.leave(Some(**code.call(self.recycler.take, &[size, alignment, spare])));

        let code = Builder::at_end(search);
        let place = code.phi(pointer);
        let dead = code.load(pointer, **place);
        code.branch(code.is_zero(dead), missed, look);
        let code = Builder::at_end(look);
        place.add_incoming(start, pool);
        place.add_incoming(look, link(&code, dead));
        let its_size = field(&code, dead, MEMINFO_SIZE);
        let is_close = code.compare(LLVMIntULE, code.binary(Opcode::Sub, its_size, size), slack);
        code.branch(code.and(code.compare(LLVMIntUGE, its_size, size), is_close), found, search);
        let code = Builder::at_end(found);
        unlink(&code, **place, dead);
        code.leave(Some(dead));

        let code = Builder::at_end(missed);
        code.call(self.drain, &[pool, size]);
        code.jump(fresh);
        let code = Builder::at_end(fresh);
        code.leave(Some(**code.call(self.recycler.allocator, &[size, alignment])));
    }

    fn define_give_back(self) {
        let [meminfo, spare, pool] = self.give_back.parameter_array();
        let [start, real, large, last, keep, small, spared, release, end] =
            [(); 9].map(|()| self.give_back.add_block());

        let code = Builder::at_end(start);
        code.branch(code.is_zero(meminfo), end, real);
        // Another thread may just have let go, and its writes must be over before ours begin.
        let code = Builder::at_end(real);
        let count = code.load_and_acquire(meminfo);
        code.branch(code.compare(LLVMIntEQ, count, code.word(1)), last, release);
        let code = Builder::at_end(last);
        let size = field(&code, meminfo, MEMINFO_SIZE);
        code.branch(code.compare(LLVMIntULE, size, code.word(LARGEST_SPARE)), small, large);
        let code = Builder::at_end(small);
        code.branch(code.is_zero(spare), release, spared);
        let code = Builder::at_end(large);
        let fits = code.compare(LLVMIntULE, size, code.word(LARGEST));
        code.branch(code.and(fits, is_plain_array(&code, meminfo)), keep, release);
        let code = Builder::at_end(keep);
        code.store(code.load(pool.type_of(), pool), link(&code, meminfo));
        code.store(meminfo, pool);
        code.jump(end);

        for (block, callee) in [(spared, self.recycler.retire), (release, self.recycler.decref)] {
            let code = Builder::at_end(block);
            code.call(callee, &[meminfo, spare][..callee.parameters().len()]);
            code.jump(end);
        }
        Builder::at_end(end).leave(None);
    }

    fn define_drain(self) {
        let [pool, wanted] = self.drain.parameter_array();
        let [start, next, free, end] = [(); 4].map(|()| self.drain.add_block());
        Builder::at_end(start).jump(next);

        let code = Builder::at_end(next);
        let freed = code.phi(wanted.type_of());
        let dead = code.load(pool.type_of(), pool);
        code.branch(code.is_zero(dead), end, free);

        let code = Builder::at_end(free);
        let total = code.add(**freed, field(&code, dead, MEMINFO_SIZE));
        unlink(&code, pool, dead);
        code.call(self.recycler.decref, &[dead]);
        code.branch(code.compare(LLVMIntULT, total, wanted), next, end);
        freed.add_incoming(start, code.word(0));
        freed.add_incoming(free, total);
        Builder::at_end(end).leave(None);
    }
}

fn link(code: &Builder, meminfo: Value) -> Value {
    code.offset(meminfo, code.word(LINK as u64))
}

/// Takes an array out of the chain. `place` points to it.
fn unlink(code: &Builder, place: Value, meminfo: Value) {
    let (link, pointer) = (link(code, meminfo), meminfo.type_of());
    code.store(code.load(pointer, link), place);
    code.store(pointer.null(), link);
}

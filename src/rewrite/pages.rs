//! Asks Linux for huge pages for the large result of an array expression, as NumPy does. Faulting in
//! small ones costs more than most arithmetic.
//!
//! ```text
//!   m = alloc(size)    ⇒    m = alloc(size)
//!                           if size >= 4 MiB: madvise(the huge pages within m, MADV_HUGEPAGE)
//! ```
//!
//! Such an array is filled at once, so it takes no more memory than it did. One from `np.empty` may
//! be touched only here and there, and is left alone. So is a block in another thread's heap, where the
//! advice would outlast the pages, and then apply to such an array.

use crate::llvm::Predicate::*;
use crate::llvm::{Call, Code, Function, Module, Opcode, Value};
use crate::model::{Changed, Reason};
use crate::numba::allocators::FOR_ARRAYS;
use crate::numba::calls::has_signature;
use crate::numba::layout::MEMINFO_DATA;
use crate::numba::marks::FILLED;
use crate::numba::symbols::Symbol;
use crate::pass::{Limits, Needs, Rewrite};
use crate::read::Reading;

/// It has the allocator's signature.
const ALLOCATE: &[u8] = b"refprune.allocate_huge";
const HUGE_PAGE: u64 = 2 << 20;
const LEAST: u64 = 2 * HUGE_PAGE;
/// glibc gives a larger block a mapping of its own.
const LARGEST_IN_A_HEAP: u64 = 32 << 20;
const MADV_HUGEPAGE: u64 = 14;
/// In the function that Numba calls for a new array.
const MOST_INSTRUCTIONS: usize = 32;

/// Marks the allocations that Numba lowers right in a user's function: it fills each of those.
pub struct Mark;

impl Rewrite for Mark {
    const NAME: &str = "pages";
    const NEEDS: Needs = Needs::KnownNumba;
    type Found = Vec<Call>;

    fn find(reading: &Reading, _: &Limits) -> Result<Vec<Call>, Reason> {
        let is_users =
            Symbol::parse(reading.function.name()).is_some_and(|it| it.path[0] != "numba");
        Reason::NothingToDo.unless(is_users && reading.function.is_exported())?;
        let calls = reading.function.calls().filter(|call| {
            call.direct_callee().is_some_and(|callee| {
                Symbol::parse(callee.name()).is_some_and(|it| it.allocates_array())
                    && callee.instructions().nth(MOST_INSTRUCTIONS).is_none()
                    && callee.can_be_inlined()
                    && call.allows_inlining()
            })
        });
        Reason::if_none(calls)
    }

    /// LLVM would inline each of these next, and lose a mark on the outer call.
    fn edit(_: Function, calls: Vec<Call>) -> Changed {
        for call in calls.into_iter().rev() {
            let inner = Vec::from_iter(call.direct_callee().into_iter().flat_map(allocations));
            inner.iter().for_each(|it| it.add_attribute(FILLED));
            call.inline();
            inner.iter().for_each(|it| it.remove_attribute(FILLED));
        }
        Changed::Blocks
    }
}

fn allocations(function: Function) -> impl Iterator<Item = Call> {
    function.calls().filter(|&it| it.callee().name() == FOR_ARRAYS && has_signature(it, "pwi"))
}

pub struct Advise;

impl Rewrite for Advise {
    const NAME: &str = Mark::NAME;
    const NEEDS: Needs = Needs::KnownNumba;
    type Found = Vec<Call>;

    fn find(reading: &Reading, _: &Limits) -> Result<Vec<Call>, Reason> {
        let may_be_large =
            |call: &Call| call.operand(0).as_integer().is_none_or(|it| it as u64 >= LEAST);
        Reason::if_none(
            allocations(reading.function)
                .filter(|it| it.has_attribute(FILLED))
                .filter(may_be_large),
        )
    }

    fn edit(_: Function, calls: Vec<Call>) -> Changed {
        for call in calls {
            call.direct_callee().and_then(advising).inspect(|&it| call.set_callee(it));
        }
        Changed::Instructions
    }
}

fn advising(allocator: Function) -> Option<Function> {
    let (module, [size, int]) =
        (allocator.module(), allocator.parameter_array().map(Value::type_of));
    let madvise =
        module.function(b"madvise", int.of_function(&[module.pointer_type(), size, int]))?;
    let heap_end = module.function(b"sbrk", module.pointer_type().of_function(&[size]))?;
    let function = module.function(ALLOCATE, allocator.signature())?;
    if function.is_declaration() {
        Code::define(function, |code| {
            let arguments @ [size, _] = function.parameter_array();
            let meminfo = **code.call(allocator, &arguments);
            let is_large = code.compare(LLVMIntUGE, size, code.word(LEAST));
            code.when(code.and(is_large, code.is_zero(code.is_zero(meminfo))), || {
                let data =
                    code.load(size.type_of(), code.offset(meminfo, code.word(MEMINFO_DATA as u64)));
                let [start, end] = [code.word(HUGE_PAGE - 1), size]
                    .map(|further| code.and(code.add(data, further), code.word(!(HUGE_PAGE - 1))));
                let address = code.cast(Opcode::IntToPtr, start, meminfo.type_of());
                let is_in_main_heap =
                    code.compare(LLVMIntULT, address, **code.call(heap_end, &[code.word(0)]));
                let is_mapped = code.compare(LLVMIntUGT, size, code.word(LARGEST_IN_A_HEAP));
                // It is only advice, so it may fail.
                let advice = [address, code.sub(end, start), int.constant(MADV_HUGEPAGE)];
                code.when(code.binary(Opcode::Or, is_in_main_heap, is_mapped), || {
                    _ = code.call(madvise, &advice)
                });
            });
            meminfo
        });
    }
    Some(function)
}

/// A linked copy gets its plain allocations back, which the other passes can read.
pub fn erase_advice(module: Module) {
    let named = |name| module.named(name)?.as_function();
    named(ALLOCATE).zip(named(FOR_ARRAYS)).inspect(|&(ours, plain)| ours.replace_by(plain));
}

//! Does small linear algebra without BLAS or LAPACK, whose overhead is most of the time.
//!
//! ```text
//!   xxdot(n, x, y, &sum)    ⇒    if n <= 24: for i: sum += x[i] * y[i]
//!                                else: xxdot(n, x, y, &sum)
//! ```
//!
//! That is written in place for vectors, and for matrices of constant size, which can then stay in
//! registers. Other calls go to a *kernel*: a function of the module with the wrapper's signature.
//! A caller may know the sizes, so a linked copy gets its plain calls back.

mod blas;
mod lapack;
mod matrix;

use crate::llvm::{Builder, Call, Code, Function, Lending, Module, Predicate, Value};
use crate::model::frequency::SELDOM;
use crate::model::{Changed, Reason};
use crate::numba::linalg::{HAS_WIDE_PIVOTS, Routine, letter, routine};
use crate::numba::marks::{FALLBACK, PLAIN_PRODUCT};
use crate::pass::{Limits, Needs, Rewrite};
use crate::read::Reading;
use Routine::*;
use lapack::Pivots;
use matrix::Reals;

const KERNEL: &[u8] = b"refprune.kernel.";
/// What is written in place has at most about this many multiplications.
const MOST_IN_PLACE: u64 = 216;
const TIDY: &str = "sroa,early-cse,simplifycfg,adce";

/// The positions of the arguments that are sizes, and the largest at which we beat the library.
fn sizes(routine: Routine) -> (&'static [u32], u64) {
    match routine {
        Dot => (&[2], 24),
        Nrm2 => (&[1], 24),
        Gemv => (&[2, 3], 8),
        Gemm => (&[3, 4, 5], 8),
        // These may give up at the end, and must then have cost less than the rest of refprune gains.
        Getrf | Gesv => (&[1, 2], 6),
        Potrf => (&[2], 6),
        Getri => (&[1], lapack::LARGEST),
    }
}

fn calls<'a>(reading: &'a Reading) -> impl Iterator<Item = (Call, Routine)> + 'a {
    let open = reading.survey().runtime_calls.iter().filter(|it| !it.has_attribute(FALLBACK));
    open.filter_map(|&call| Some((call, routine(call)?))).filter(|&(call, routine)| {
        let (positions, largest) = sizes(routine);
        let mut known = positions.iter().filter_map(|&at| call.operand(at).as_integer());
        known.all(|size| (1..=largest).contains(&(size as u64)))
    })
}

pub struct InPlace;

impl Rewrite for InPlace {
    const NAME: &str = "linalg";
    const NEEDS: Needs = Needs::KnownNumba;
    /// Each call, with about how many instructions it gains.
    type Found = Vec<(Call, Routine, usize)>;

    fn find(reading: &Reading, limits: &Limits) -> Result<Self::Found, Reason> {
        let mut room = limits.growth;
        Reason::if_none(calls(reading).filter_map(|(call, routine)| {
            let growth = match multiplications(call, routine) {
                _ if matches!(routine, Dot | Nrm2) => 0,
                Some(count @ ..=MOST_IN_PLACE) if reading.frequency(call).runs >= SELDOM => {
                    2 * count
                }
                _ => return None,
            };
            room = room.checked_sub(growth as usize)?;
            Some((call, routine, growth as usize))
        }))
    }

    fn growth(found: &Self::Found) -> usize {
        found.iter().map(|it| it.2).sum()
    }

    fn edit(function: Function, found: Self::Found) -> Changed {
        for (call, routine, _) in found.into_iter().rev() {
            let arguments = Vec::from_iter(call.arguments());
            call.add_attribute(FALLBACK);
            Code::instead_of(call, |code| {
                let status = write(code, routine, call, &arguments);
                lend_copies(code, routine, call);
                Some(status)
            });
        }
        function.optimise(TIDY);
        Changed::Blocks
    }
}

/// `None` unless the sizes are constants. A swap of rows counts too.
fn multiplications(call: Call, routine: Routine) -> Option<u64> {
    let known = sizes(routine).0.iter().map(|&at| Some(call.operand(at).as_integer()? as u64));
    let known: Vec<u64> = known.collect::<Option<_>>()?;
    Some(match routine {
        Getrf | Getri | Gesv => 2 * known[0].pow(2) * known.iter().max()?,
        Potrf => known[0].pow(3),
        _ => known.iter().product(),
    })
}

pub struct Kernels;

impl Rewrite for Kernels {
    const NAME: &str = InPlace::NAME;
    const NEEDS: Needs = Needs::KnownNumba;
    type Found = Vec<(Call, Routine)>;

    fn find(reading: &Reading, _: &Limits) -> Result<Self::Found, Reason> {
        Reason::if_none(calls(reading))
    }

    fn edit(_: Function, found: Self::Found) -> Changed {
        for (call, routine) in found {
            matches!(routine, Gemv | Gemm).then(|| call.add_attribute(PLAIN_PRODUCT));
            kernel(call, routine).inspect(|&it| call.set_callee(it));
        }
        Changed::Instructions
    }
}

/// It has unrolled code for small, equal sizes. One serves all calls with the same letters, which
/// come first among the arguments.
fn kernel(sample: Call, routine: Routine) -> Option<Function> {
    let wrapper = sample.direct_callee()?;
    let letters = Vec::from_iter(sample.arguments().take(sizes(routine).0[0] as usize));
    let spelt: Vec<u8> =
        (0..letters.len() as u32).map(|at| letter(sample, at)).collect::<Option<_>>()?;
    let name = [KERNEL, wrapper.name(), b".", &spelt.escape_ascii().collect::<Vec<_>>()].concat();
    let kernel = wrapper.module().function(&name, wrapper.signature())?;
    if !kernel.is_declaration() {
        return Some(kernel);
    }
    let rest = kernel.parameters().skip(letters.len());
    let arguments = Vec::from_iter(letters.into_iter().chain(rest));
    Code::define(kernel, |code| **code.call(wrapper, &arguments));
    let call = kernel.calls().next()?;
    call.add_attribute(FALLBACK);
    Code::instead_of(call, |code| {
        // A solver has one right-hand side more often than as many as it has rows.
        let positions = if routine == Gesv { &[1] } else { sizes(routine).0 };
        let unrolled = if matches!(routine, Getrf | Gesv | Potrf) { sizes(routine).1 } else { 4 };
        for size in (2..=unrolled).map(|size| code.word(size)) {
            let (mut known, mut fits) = (arguments.clone(), code.truth(true));
            for &at in positions {
                fits = code.and(fits, code.equals(arguments[at as usize], size));
                known[at as usize] = size;
            }
            code.answer_if(fits, || write(code, routine, call, &known));
        }
        Some(write(code, routine, call, &arguments))
    });
    kernel.optimise(&format!(
        "{TIDY},instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm),simplifycfg"
    ));
    Some(kernel)
}

pub fn erase_kernels(module: Module) {
    for kernel in Vec::from_iter(module.definitions().filter(|it| it.name().starts_with(KERNEL))) {
        let mut wrappers = kernel.calls().filter(|it| it.has_attribute(FALLBACK));
        wrappers.find_map(Call::direct_callee).inspect(|&wrapper| kernel.replace_by(wrapper));
    }
}

fn reals(code: &Code, call: Call) -> Reals<'_> {
    Reals { code, of: if letter(call, 0) == Some(b's') { code.float() } else { code.double() } }
}

fn pivot_bits() -> u32 {
    if HAS_WIDE_PIVOTS.get() == Some(&true) { 64 } else { 32 }
}

/// The fast path of `call`, for these arguments. Returns its status.
fn write(code: &Code, routine: Routine, call: Call, arguments: &[Value]) -> Value {
    let (reals, one, (positions, largest)) = (reals(code, call), code.word(1), sizes(routine));
    let is_small = |&at: &u32| {
        let less_one = code.sub(arguments[at as usize], one);
        code.compare(Predicate::LLVMIntULT, less_one, code.word(largest))
    };
    code.require(positions.iter().map(is_small).fold(code.truth(true), |a, b| code.and(a, b)));
    let is_transposed = |at| letter(call, at) == Some(b't');
    let operand = |at, data, step| match is_transposed(at) {
        true => reals.matrix(data, step).transposed(),
        false => reals.matrix(data, step),
    };
    let pivots = |data| Pivots { data, of: code.integer(pivot_bits(), 0).type_of() };
    match (routine, arguments) {
        (Dot, &[_, _, n, x, y, result]) => {
            code.store(blas::dot(reals, [x, y].map(|it| reals.matrix(it, one)), n), result);
        }
        (Nrm2, &[_, n, x, step, result]) => {
            code.require(code.compare(Predicate::LLVMIntSGT, step, code.word(0)));
            code.store(blas::length(reals, reals.matrix(x, step).transposed(), n), result);
        }
        (Gemv, &[_, _, m, n, _, a, lda, x, _, y]) => {
            let sizes = if is_transposed(1) { [n, one, m] } else { [m, one, n] };
            let operands = [operand(1, a, lda), reals.matrix(x, one), reals.matrix(y, one)];
            blas::multiply(reals, operands, sizes, [largest, 1]);
        }
        (Gemm, &[_, _, _, m, n, k, _, a, lda, b, ldb, _, c, ldc]) => {
            let operands = [operand(1, a, lda), operand(2, b, ldb), reals.matrix(c, ldc)];
            blas::multiply(reals, operands, [m, n, k], [largest; 2]);
        }
        (Getrf, &[_, m, n, a, lda, swaps]) => {
            code.require(code.equals(m, n));
            lapack::factor(reals, reals.matrix(a, lda), pivots(swaps), n);
        }
        (Getri, &[_, n, a, lda, swaps]) => {
            lapack::invert(reals, reals.matrix(a, lda), pivots(swaps), n)
        }
        (Gesv, &[_, n, columns, a, lda, swaps, b, ldb]) => {
            let (a, b) = (reals.matrix(a, lda), reals.matrix(b, ldb));
            lapack::factor(reals, a, pivots(swaps), n);
            lapack::solve(reals, [a, b], pivots(swaps), [n, columns]);
        }
        (Potrf, &[_, _, n, a, lda]) => lapack::cholesky(reals, reals.matrix(a, lda), n),
        _ => unreachable!("the signature was checked"),
    }
    code.integer(32, 0)
}

/// Keeps the slow path from seeing the memory that could be registers.
fn lend_copies(code: &Code, routine: Routine, call: Call) {
    let (item, pivot) = (reals(code, call).bytes(), u64::from(pivot_bits() / 8));
    // Each argument, the bytes of its items, and the positions of the sizes that multiply them.
    let lent: &[(u32, u64, &[u32], Lending)] = match routine {
        Dot => &[(5, item, &[], Lending::Out)],
        Nrm2 => &[(4, item, &[], Lending::Out)],
        Getrf => &[(3, item, &[2, 4], Lending::Both), (5, pivot, &[2], Lending::Out)],
        Getri => &[(2, item, &[1, 3], Lending::Both), (4, pivot, &[1], Lending::In)],
        Gesv => &[
            (3, item, &[1, 4], Lending::Both),
            (5, pivot, &[1], Lending::Out),
            (6, item, &[2, 7], Lending::Both),
        ],
        Potrf => &[(3, item, &[2, 4], Lending::Both)],
        Gemv | Gemm => &[],
    };
    // Numba passes dense, square matrices. Only then are these sizes sure to be right.
    let n = call.operand(sizes(routine).0[0]);
    let is_dense = |sizes: &[u32]| sizes.last().is_none_or(|&at| call.operand(at) == n);
    for &(at, bytes, sizes, ways) in lent.iter().filter(|it| is_dense(it.2)) {
        let known = sizes.iter().map(|&at| Some(call.operand(at).as_integer()? as u64));
        if let Some(bytes) = known.product::<Option<u64>>().map(|items| items * bytes) {
            let copy = Builder::on_entry(call.function()).stack_bytes(bytes, 8);
            call.lend_copy(at, *copy, bytes, ways);
        }
    }
}

//! Numba's wrappers of BLAS and LAPACK. Each returns 0 if it succeeds. Its first argument is a letter
//! for the type of the items, and its matrices are stored by columns.

use super::calls::has_signature;
use super::marks::PLAIN_PRODUCT;
use crate::llvm::{Call, Opcode, Traits, Value};
use std::sync::OnceLock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Routine {
    /// `(kind, conjugate, n, x, y, result)`
    Dot,
    /// `(kind, n, x, step, result)`
    Nrm2,
    /// `(kind, transpose, m, n, alpha, a, lda, x, beta, y)`
    Gemv,
    /// `(kind, transpose a, transpose b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)`
    Gemm,
    /// `(kind, m, n, a, lda, pivots)`
    Getrf,
    /// `(kind, n, a, lda, pivots)`
    Getri,
    /// `(kind, n, columns, a, lda, pivots, b, ldb)`
    Gesv,
    /// `(kind, triangle, n, a, lda)`
    Potrf,
}

/// Whether this Numba was built for a LAPACK whose integers have 64 bits, and not 32.
pub static HAS_WIDE_PIVOTS: OnceLock<bool> = OnceLock::new();

/// For a call with real items, and with constants where Numba has them.
pub fn routine(call: Call) -> Option<Routine> {
    use Routine::*;
    let (routine, signature, letters): (_, _, &[&[u8]]) = match call.callee().name() {
        b"numba_xxdot" => (Dot, "ibbwppp", &[]),
        b"numba_xxnrm2" => (Nrm2, "ibwpwp", &[]),
        b"numba_xxgemv" => (Gemv, "ibbwwppwppp", &[b"nt"]),
        b"numba_xxgemm" => (Gemm, "ibbbwwwppwpwppw", &[b"nt", b"nt"]),
        b"numba_xxgetrf" => (Getrf, "ibwwpwp", &[]),
        b"numba_ez_xxgetri" => (Getri, "ibwpwp", &[]),
        b"numba_xgesv" => (Gesv, "ibwwpwppw", &[]),
        b"numba_xxpotrf" => (Potrf, "ibbwpw", &[b"U"]),
        _ => return None,
    };
    has_signature(call, signature).then_some(())?;
    let mut letters = [&b"sd"[..]].into_iter().chain(letters.iter().copied()).zip(0..);
    let factors: &[(u32, f64)] = match routine {
        Gemv => &[(4, 1.0), (8, 0.0)],
        Gemm => &[(6, 1.0), (11, 0.0)],
        _ => &[],
    };
    let is_plain = letters
        .all(|(known, at)| letter(call, at).is_some_and(|it| known.contains(&it)))
        && (call.has_attribute(PLAIN_PRODUCT)
            || factors.iter().all(|&(at, factor)| always_holds(call.operand(at), factor)));
    is_plain.then_some(routine)
}

pub fn letter(call: Call, argument: u32) -> Option<u8> {
    call.operand(argument).as_integer().map(|it| it as u8)
}

/// Whether a pointer is to a stack slot that is given this number and no other.
fn always_holds(slot: Value, number: f64) -> bool {
    const MOST_USES: usize = 256;
    let keeps_it = |user: Value| match (user.of_kind(Opcode::Store), user.as_call()) {
        (Some(store), _) => store.operand(0).as_float() == Some(number),
        (_, Some(call)) => {
            call.traits().any(Traits::LIFETIME) || call.callee().name().starts_with(b"numba_xxgem")
        }
        _ => false,
    };
    slot.opcode() == Opcode::Alloca
        && slot.users().nth(MOST_USES).is_none()
        && slot.users().all(keeps_it)
}

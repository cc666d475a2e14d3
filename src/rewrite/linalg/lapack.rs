//! Factorisations, by LAPACK's own methods. Each works on a copy until it knows that it will succeed.
//!
//! Whether a nearly singular matrix raises depends on rounding, so LAPACK decides that. For LU, the
//! measure is the product of each column's largest item over its pivot. Rounding moves the determinant by
//! about that many units in the last place, so while it is small, no pivot can be zero for LAPACK.

use super::matrix::{Matrix, Reals};
use crate::llvm::{Code, Opcode, Type, Value};

/// The most rows of a matrix, and the most columns of a right-hand side.
pub const LARGEST: u64 = 8;

/// For each row, the one that it was swapped with. Fortran counts from 1.
#[derive(Clone, Copy)]
pub struct Pivots {
    pub data: Value,
    pub of: Type,
}

impl Pivots {
    fn address(self, code: &Code, row: Value) -> Value {
        code.item(self.data, row, u64::from(self.of.bits() / 8))
    }

    fn get(self, code: &Code, row: Value) -> Value {
        let (stored, one) = (code.load(self.of, self.address(code, row)), code.word(1));
        code.sub(code.cast(Opcode::SExt, stored, one.type_of()), one)
    }

    fn set(self, code: &Code, row: Value, other: Value) {
        code.store(code.cast(Opcode::Trunc, code.next(other), self.of), self.address(code, row));
    }
}

/// The largest measure that is trusted, and the range in which nothing overflows or underflows.
fn bounds(reals: Reals) -> (Value, [f64; 2]) {
    match reals.bytes() {
        4 => (reals.of.real(1e4), [1e-25, 1e25]),
        _ => (reals.of.real(1e10), [1e-250, 1e250]),
    }
}

fn backwards(code: &Code, n: Value, turn: impl Fn(Value)) {
    code.below(n, |done| turn(code.sub(n, code.next(done))))
}

/// `getrf`: replaces `a` by its factors L and U, with partial pivoting.
pub fn factor(reals: Reals, a: Matrix, pivots: Pivots, n: Value) {
    let (code, zero, (trusted, range)) = (reals.code, reals.code.word(0), bounds(reals));
    let (lu, scales) = (reals.scratch([LARGEST; 2]), reals.scratch([LARGEST, 1]));
    let (measure, in_range) = (code.variable(reals.of.real(1.0)), code.variable(code.truth(true)));
    // The largest size in a column from a row on, and the first row that has it.
    let largest = |from: Value, column: Value| {
        let (size, row) = (code.variable(reals.abs(lu.get(from, column))), code.variable(from));
        code.each([code.next(from), n], |i| {
            let candidate = reals.abs(lu.get(i, column));
            let wins = code.exceeds(candidate, size.get());
            size.set(code.select(wins, candidate, size.get()));
            row.set(code.select(wins, i, row.get()));
        });
        (size.get(), row.get())
    };
    lu.fill([n, n], |i, j| a.get(i, j));
    code.below(n, |j| {
        let (scale, _) = largest(zero, j);
        scales.set(j, zero, scale);
        in_range.set(code.and(in_range.get(), code.is_between(scale, range)));
    });
    code.below(n, |k| {
        let (rest, (_, row)) = ([code.next(k), n], largest(k, k));
        pivots.set(code, k, row);
        lu.swap_rows([n, n], k, row);
        let reciprocal = reals.over(reals.of.real(1.0), lu.get(k, k));
        let ratio = reals.times(scales.get(k, zero), reals.abs(reciprocal));
        measure.set(reals.times(measure.get(), ratio));
        code.each(rest, |i| lu.set(i, k, reals.times(lu.get(i, k), reciprocal)));
        code.each(rest, |j| {
            let factor = reals.negated(lu.get(k, j));
            code.each(rest, |i| {
                lu.set(i, j, reals.plus_product(lu.get(i, j), lu.get(i, k), factor))
            });
        });
    });
    // A NaN anywhere has reached a pivot by now.
    code.require(code.and(in_range.get(), code.exceeds(trusted, measure.get())));
    a.fill([n, n], |i, j| lu.get(i, j));
}

/// `getri`: replaces the factors of a matrix by its inverse.
pub fn invert(reals: Reals, lu: Matrix, pivots: Pivots, n: Value) {
    let (code, inverse) = (reals.code, reals.scratch([LARGEST; 2]));
    code.below(n, |j| {
        let reciprocal = reals.over(reals.of.real(1.0), lu.get(j, j));
        code.below(j, |i| {
            let sum = reals.rest(reals.of.null(), [i, j], |l| [inverse.get(i, l), lu.get(l, j)]);
            inverse.set(i, j, reals.times(sum, reciprocal));
        });
        inverse.set(j, j, reciprocal);
        code.each([code.next(j), n], |i| inverse.set(i, j, reals.of.null()));
    });
    let sizes = code.variable(reals.of.null());
    backwards(code, n, |j| {
        code.below(n, |i| {
            let later = [code.next(j), n];
            let item = reals.rest(inverse.get(i, j), later, |l| [inverse.get(i, l), lu.get(l, j)]);
            inverse.set(i, j, item);
            sizes.set(code.binary(Opcode::FAdd, sizes.get(), reals.abs(item)));
        })
    });
    code.require(code.is_between(sizes.get(), bounds(reals).1));
    backwards(code, n, |j| inverse.transposed().swap_rows([n, n], j, pivots.get(code, j)));
    lu.fill([n, n], |i, j| inverse.get(i, j));
}

/// `getrs`: given the factors of a matrix, replaces each column of `b` by its solution.
pub fn solve(reals: Reals, [lu, b]: [Matrix; 2], pivots: Pivots, [n, columns]: [Value; 2]) {
    let code = reals.code;
    code.below(n, |k| b.swap_rows([n, columns], k, pivots.get(code, k)));
    code.below(columns, |j| {
        let rest = |i, known| reals.rest(b.get(i, j), known, |l| [lu.get(i, l), b.get(l, j)]);
        code.below(n, |i| b.set(i, j, rest(i, [code.word(0), i])));
        backwards(code, n, |i| b.set(i, j, reals.over(rest(i, [code.next(i), n]), lu.get(i, i))));
    });
}

/// `potrf`: replaces the upper triangle of `a` by its Cholesky factor.
///
/// Its measure is a bound on the size of the inverse, were the diagonal scaled to 1. That takes one
/// substitution with absolute values, and is far tighter for the kernel matrices that are common here.
pub fn cholesky(reals: Reals, a: Matrix, n: Value) {
    let (code, zero, (_, range)) = (reals.code, reals.code.word(0), bounds(reals));
    let (u, sizes) = (reals.scratch([LARGEST; 2]), reals.scratch([LARGEST, 1]));
    let in_range = code.variable(code.truth(true));
    code.below(n, |i| {
        let rest = |j| reals.rest(a.get(i, j), [zero, i], |l| [u.get(l, i), u.get(l, j)]);
        let pivot = rest(i);
        u.set(i, i, reals.root(pivot));
        let reciprocal = reals.over(reals.of.real(1.0), u.get(i, i));
        code.each([code.next(i), n], |j| u.set(i, j, reals.times(rest(j), reciprocal)));
        let earlier = |l| [reals.abs(u.get(l, i)), sizes.get(l, zero)];
        sizes.set(
            i,
            zero,
            reals.times(reals.sum(reals.root(a.get(i, i)), [zero, i], earlier), reciprocal),
        );
        in_range.set(code.and(in_range.get(), code.is_between(pivot, range)));
    });
    let measure = reals.sum(reals.of.null(), [zero, n], |i| [sizes.get(i, zero); 2]);
    let trusted = reals.of.real(if reals.bytes() == 4 { 1e5 } else { 1e14 });
    code.require(code.and(in_range.get(), code.exceeds(trusted, measure)));
    code.below(n, |j| code.below(code.next(j), |i| a.set(i, j, u.get(i, j))));
}

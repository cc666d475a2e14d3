//! Products and norms. Each sum runs in the order of its index, whatever the sizes.

use super::matrix::{Matrix, Reals};
use crate::llvm::{Opcode, Predicate, Value};

/// The rows and columns of a product that are summed side by side, so that no sum waits for another.
const TILE: [u64; 2] = [4, 2];

/// `c = a b`, where `a` is m by k and `b` is k by n. The first two are at most `most`.
pub fn multiply(reals: Reals, [a, b, c]: [Matrix; 3], [m, n, k]: [Value; 3], most: [u64; 2]) {
    let code = reals.code;
    // `c` may be an operand too.
    let product = reals.scratch(most);
    let tiles = |size: Value, side: u64| {
        code.binary(Opcode::UDiv, code.add(size, code.word(side - 1)), code.word(side))
    };
    // A tile that sticks out repeats the last row or column.
    let lines = |tile: Value, size: Value, side: u64| {
        let last = code.sub(size, code.word(1));
        let mut lines = Vec::from_iter((0..side).map(|within| {
            let line = code.add(code.mul(tile, code.word(side)), code.word(within));
            code.select(code.compare(Predicate::LLVMIntULT, line, last), line, last)
        }));
        lines.dedup();
        lines
    };
    code.below(tiles(n, TILE[1]), |across| {
        let columns = lines(across, n, TILE[1]);
        code.below(tiles(m, TILE[0]), |down| {
            let rows = lines(down, m, TILE[0]);
            let cells = columns.iter().flat_map(|&j| rows.iter().map(move |&i| (i, j)));
            let sums = Vec::from_iter(cells.map(|cell| (cell, code.variable(reals.of.null()))));
            code.below(k, |l| {
                for &((i, j), ref sum) in &sums {
                    sum.set(reals.plus_product(sum.get(), a.get(i, l), b.get(l, j)));
                }
            });
            sums.iter().for_each(|&((i, j), ref sum)| product.set(i, j, sum.get()));
        });
    });
    c.fill([m, n], |i, j| product.get(i, j));
}

/// The product of two columns. It is summed in double precision, in which no `float` overflows.
pub fn dot(reals: Reals, [x, y]: [Matrix; 2], n: Value) -> Value {
    let (code, zero) = (reals.code, reals.code.word(0));
    let sum = reals.sum(code.double().null(), [zero, n], |i| [x, y].map(|it| wide(reals, it, i)));
    code.cast(Opcode::FpTrunc, sum, reals.of)
}

/// The Euclidean length of a column.
pub fn length(reals: Reals, x: Matrix, n: Value) -> Value {
    let (code, double) = (reals.code, reals.code.double());
    let squares = |scale: Value| {
        reals.sum(double.null(), [code.word(0), n], |i| [reals.times(wide(reals, x, i), scale); 2])
    };
    let plain = squares(double.real(1.0));
    let length = code.variable(reals.root(plain));
    // Near the ends of the range, a square may have been lost. A power of two scales exactly.
    let is_safe = code.is_between(plain, [1e-280, 1e280]);
    code.when(code.and(code.is_zero(is_safe), code.truth(reals.of == double)), || {
        let [down, up] = [-600, 600].map(|power| double.real(2f64.powi(power)));
        let scale = code.select(code.exceeds(plain, double.real(1.0)), down, up);
        length.set(reals.over(reals.root(squares(scale)), scale));
    });
    code.cast(Opcode::FpTrunc, length.get(), reals.of)
}

fn wide(reals: Reals, column: Matrix, row: Value) -> Value {
    reals.code.cast(Opcode::FpExt, column.get(row, reals.code.word(0)), reals.code.double())
}

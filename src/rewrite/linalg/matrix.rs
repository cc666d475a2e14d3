//! Small matrices of floats, and the arithmetic on their items.

use crate::llvm::{Builder, Code, Opcode, Type, Value};

/// Writes code for floats of one type.
#[derive(Clone, Copy)]
pub struct Reals<'a> {
    pub code: &'a Code,
    pub of: Type,
}

#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    reals: Reals<'a>,
    data: Value,
    /// In items: from one row to the next, and from one column to the next.
    steps: [Value; 2],
}

impl<'a> Reals<'a> {
    pub fn bytes(self) -> u64 {
        u64::from(self.of.bits() / 8)
    }

    /// Stored by columns, as BLAS and LAPACK have it.
    pub fn matrix(self, data: Value, column_step: Value) -> Matrix<'a> {
        Matrix { reals: self, data, steps: [self.code.word(1), column_step] }
    }

    /// A new matrix on the stack, for at most `most` rows and columns.
    pub fn scratch(self, most: [u64; 2]) -> Matrix<'a> {
        let entry = Builder::on_entry(self.code.function());
        self.matrix(*entry.stack_bytes(most[0] * most[1] * self.bytes(), 8), entry.word(most[0]))
    }

    pub fn times(self, a: Value, b: Value) -> Value {
        self.code.binary(Opcode::FMul, a, b)
    }

    pub fn over(self, a: Value, b: Value) -> Value {
        self.code.binary(Opcode::FDiv, a, b)
    }

    pub fn negated(self, a: Value) -> Value {
        self.code.binary(Opcode::FSub, self.of.real(-0.0), a)
    }

    pub fn abs(self, a: Value) -> Value {
        self.code.intrinsic(c"llvm.fabs", &[a])
    }

    pub fn root(self, a: Value) -> Value {
        self.code.intrinsic(c"llvm.sqrt", &[a])
    }

    /// `sum + a * b`, rounded once where the processor can, as in BLAS.
    pub fn plus_product(self, sum: Value, a: Value, b: Value) -> Value {
        self.code.intrinsic(c"llvm.fmuladd", &[a, b, sum])
    }

    /// `start`, plus the product of `factors(i)` for each `i` in the range, in order.
    pub fn sum(
        self,
        start: Value,
        range: [Value; 2],
        factors: impl Fn(Value) -> [Value; 2],
    ) -> Value {
        let sum = self.code.variable(start);
        self.code.each(range, |at| {
            let [a, b] = factors(at);
            sum.set(self.plus_product(sum.get(), a, b));
        });
        sum.get()
    }

    /// The same, with a minus.
    pub fn rest(
        self,
        start: Value,
        range: [Value; 2],
        factors: impl Fn(Value) -> [Value; 2],
    ) -> Value {
        self.sum(start, range, |at| {
            let [a, b] = factors(at);
            [self.negated(a), b]
        })
    }
}

impl<'a> Matrix<'a> {
    pub fn transposed(self) -> Matrix<'a> {
        Matrix { steps: [self.steps[1], self.steps[0]], ..self }
    }

    fn address(self, row: Value, column: Value) -> Value {
        let code = self.reals.code;
        let index = code.add(code.mul(row, self.steps[0]), code.mul(column, self.steps[1]));
        code.item(self.data, index, self.reals.bytes())
    }

    pub fn get(self, row: Value, column: Value) -> Value {
        self.reals.code.load(self.reals.of, self.address(row, column))
    }

    pub fn set(self, row: Value, column: Value, value: Value) {
        self.reals.code.store(value, self.address(row, column));
    }

    pub fn fill(self, [rows, columns]: [Value; 2], item: impl Fn(Value, Value) -> Value) {
        let code = self.reals.code;
        code.below(columns, |j| code.below(rows, |i| self.set(i, j, item(i, j))));
    }

    /// Swaps a row with itself or a later one, `other`.
    pub fn swap_rows(self, [rows, columns]: [Value; 2], row: Value, other: Value) {
        let code = self.reals.code;
        let swap_if = |wanted: Value, other: Value| {
            code.below(columns, |j| {
                let (a, b) = (self.get(row, j), self.get(other, j));
                self.set(row, j, code.select(wanted, b, a));
                self.set(other, j, code.select(wanted, a, b));
            })
        };
        match matches!(rows.as_integer(), Some(..=4)) {
            // An index that is not constant would keep the matrix out of registers, where it fits.
            true => code.each([code.next(row), rows], |i| swap_if(code.equals(i, other), i)),
            false => swap_if(code.truth(true), other),
        }
    }
}

//! Does the work of `np.where` with vectors. Numba's loop branches at each item, and divides to
//! find its address.
//!
//! ```text
//!   fill(condition, x, y, result)    ⇒    for each row: result = select condition, x, y
//!                                         fill(an empty condition, x, y, result)
//! ```
//!
//! The call stays, so the references to the arrays are counted as they were.

use crate::llvm::Predicate::*;
use crate::llvm::{Builder, Call, Code, Function, Opcode, Type, Value};
use crate::model::{Changed, Reason};
use crate::numba::calls::has_signature;
use crate::numba::layout::{ARRAY_DATA, ARRAY_FIELDS, ARRAY_ITEMS};
use crate::numba::symbols::{Number, Symbol};
use crate::pass::{Limits, Needs, Rewrite};
use crate::read::Reading;

const LANES: u64 = 8;

pub struct Where;

pub struct Found {
    call: Call,
    /// Of the condition, `x`, `y` and the result.
    items: [Number; 4],
    /// The innermost comes last.
    axes: Vec<u32>,
}

/// A row of an array.
#[derive(Clone, Copy)]
struct Row {
    start: Value,
    stride: Value,
    item: Number,
}

impl Rewrite for Where {
    const NAME: &str = "where";
    const NEEDS: Needs = Needs::KnownNumba;
    type Found = Vec<Found>;

    fn find(reading: &Reading, _: &Limits) -> Result<Vec<Found>, Reason> {
        Reason::if_none(reading.survey().runtime_calls.iter().filter_map(|&call| {
            let symbol = Symbol::parse(call.callee().name()).filter(Symbol::fills_where)?;
            let items @ [condition, x, y, result] = symbol.numbers[..].try_into().ok()?;
            // Numba converts to a common type first, which changes nothing in these cases.
            let is_direct = [x, y, Number::Float(64)].contains(&result);
            let dimensions =
                (call.argument_count().checked_sub(2)? / 4).checked_sub(ARRAY_FIELDS)? / 2;
            let array = "ppwwp".to_owned() + &"ww".repeat(dimensions as usize);
            let fits = condition == Number::Truth
                && [x, y].iter().all(|it| it.widens_to(result))
                && (is_direct && dimensions > 0)
                && has_signature(call, &("ipp".to_owned() + &array.repeat(4)))
                && !call.operand(2 + (ARRAY_ITEMS / 8) as u32).is_zero();
            let mut axes = Vec::from_iter(0..dimensions);
            symbol.takes_fortran_array().then(|| axes.reverse());
            fits.then_some(Found { call, items, axes })
        }))
    }

    fn edit(_: Function, found: Vec<Found>) -> Changed {
        for it in found.into_iter().rev() {
            Code::instead_of(it.call, |code| {
                let data = [0, 1, 2, 3].map(|array| it.field(array, (ARRAY_DATA / 8) as u32));
                it.fill(code, data, &it.axes);
                // It always goes on to the call.
                code.require(code.truth(false));
                Some(it.call.type_of().null())
            });
            let shape = it.axes.iter().map(|axis| ARRAY_FIELDS + axis);
            for field in shape.chain([(ARRAY_ITEMS / 8) as u32]) {
                it.call.set_operand(2 + field, it.field(0, field).type_of().null());
            }
        }
        Changed::Blocks
    }
}

impl Found {
    /// An array is passed field by field.
    fn field(&self, array: usize, field: u32) -> Value {
        self.call.operand(2 + array as u32 * (ARRAY_FIELDS + 2 * self.axes.len() as u32) + field)
    }

    fn fill(&self, code: &Code, starts: [Value; 4], axes: &[u32]) {
        let length = self.field(3, ARRAY_FIELDS + axes[0]);
        let rows = [0, 1, 2, 3].map(|array| Row {
            start: starts[array],
            stride: self.field(array, ARRAY_FIELDS + self.axes.len() as u32 + axes[0]),
            item: self.items[array],
        });
        match &axes[1..] {
            [] => fill_row(code, rows, length),
            inner => {
                code.below(length, |i| self.fill(code, rows.map(|it| it.at(code, i).start), inner))
            }
        }
    }
}

fn fill_row(code: &Code, rows: [Row; 4], length: Value) {
    let is_dense = |row: &Row| code.equals(row.stride, code.word(row.item.bytes()));
    let suits = |row: &Row| code.binary(Opcode::Or, is_dense(row), code.is_zero(row.stride));
    let is_long = code.compare(LLVMIntSGE, length, code.word(LANES));
    let done = code.variable(code.word(0));
    code.when(rows.iter().map(suits).fold(is_long, |a, b| code.and(a, b)), || {
        // An item that is broadcast becomes a vector on the stack.
        let rows = [0, 1, 2, 3].map(|at| {
            let row = rows[at];
            if at == 3 {
                return row;
            }
            let copies = *Builder::on_entry(code.function()).stack_bytes(8 * LANES, 8);
            let first = code.load_unaligned(row.of(code, 1), row.start);
            code.below(code.word(LANES), |i| {
                _ = code.store(first, code.item(copies, i, row.item.bytes()))
            });
            Row { start: code.select(is_dense(&row), row.start, copies), ..row }
        });
        let vectors = code.binary(Opcode::UDiv, length, code.word(LANES));
        code.below(vectors, |i| choose(code, rows, code.mul(i, code.word(LANES)), LANES));
        done.set(code.mul(vectors, code.word(LANES)));
    });
    code.each([done.get(), length], |i| choose(code, rows, i, 1));
}

fn choose(code: &Code, [condition, x, y, result]: [Row; 4], index: Value, lanes: u64) {
    let load = |row: Row| code.load_unaligned(row.of(code, lanes), row.at(code, index).start);
    let [x, y] = [x, y].map(|row| {
        let conversion = match (row.item, result.item) {
            (Number::Float(_), _) => Opcode::FpExt,
            (Number::Signed(_), Number::Float(_)) => Opcode::SiToFp,
            (_, Number::Float(_)) => Opcode::UiToFp,
            (Number::Signed(_), _) => Opcode::SExt,
            _ => Opcode::ZExt,
        };
        code.cast(conversion, load(row), result.of(code, lanes))
    });
    let chosen = code.select(code.is_zero(load(condition)), y, x);
    code.store_unaligned(chosen, result.at(code, index).start);
}

impl Row {
    fn at(self, code: &Code, index: Value) -> Row {
        Row { start: code.offset(self.start, code.mul(index, self.stride)), ..self }
    }

    fn of(self, code: &Code, lanes: u64) -> Type {
        let lane = match self.item {
            Number::Float(32) => code.float(),
            Number::Float(_) => code.double(),
            other => code.integer(8 * other.bytes() as u32, 0).type_of(),
        };
        if lanes == 1 { lane } else { lane.vector(lanes as u32) }
    }
}

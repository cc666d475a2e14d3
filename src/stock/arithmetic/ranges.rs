//! The range of an integer's exact value, which is the one that Python would have.

use super::integers::{is_signed, small_step, width};
use crate::llvm::{Function, Instruction, Opcode, Predicate, Ranges, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// A loop is taken to make at most this many turns.
const TURNS: i128 = (1 << 31) - 1;
/// Past this many sweeps of a function, only LLVM's ranges count.
const SWEEPS: usize = 12;
/// How many operations deep the formula of a dividend is followed.
pub const FORMULA_DEPTH: usize = 5;
const SMALL_BITS: u32 = 12;

/// LLVM's ranges are those of the bits. These go on from there, as far as a result is not wrapped.
pub struct Exact {
    llvm: Ranges,
    found: FxHashMap<Value, Range>,
}

impl Exact {
    /// In `code`, each value comes before its uses, other than those in phis. It assumes the best
    /// of each loop, and widens that until it holds.
    pub fn of(function: Function, code: &[Instruction]) -> Exact {
        let mut exact = Exact { llvm: Ranges::new(function), found: FxHashMap::default() };
        let mut unseen: FxHashSet<Value> = code.iter().map(|it| **it).collect();
        for sweep in 0..SWEEPS {
            let mut has_grown = sweep == 0;
            for &it in code {
                let Some(signed) = width(*it).map(Range::signed) else { continue };
                let mut range = exact.result(it, signed, &unseen);
                if it.opcode() == Opcode::Phi && sweep > 0 {
                    let old = exact.found.get(&*it).copied();
                    range = old.zip(range).and_then(|(old, new)| old.widened(new));
                    range = range.filter(|it| it.is_within(signed) || it.is_wide());
                    has_grown |= range != old;
                }
                match range.filter(|it| it.is_within(signed) || it.is_wide()) {
                    Some(range) => exact.found.insert(*it, range),
                    None => exact.found.remove(&*it),
                };
                unseen.remove(&*it);
            }
            if !has_grown {
                return exact;
            }
            unseen.clear();
        }
        exact.found.clear();
        exact
    }

    fn operand(&self, user: Instruction, at: u32) -> Range {
        let [least, most] = self.llvm.of_operand(user, at).map(i128::from);
        match self.found.get(&user.operand(at)) {
            // LLVM still reads a sign there.
            Some(&exact) if exact.is_wide() || exact.least >= 0 && least < 0 => exact,
            Some(&exact) => exact.limited_to(Range { least, most }),
            None => Range { least, most },
        }
    }

    fn result(&self, it: Instruction, signed: Range, unseen: &FxHashSet<Value>) -> Option<Range> {
        let operands = |from| {
            let seen = (from..)
                .zip(it.operands().skip(from as usize))
                .filter(|it| !unseen.contains(&it.1));
            seen.map(|(at, _)| self.operand(it, at))
        };
        let any_wide = || it.operands().any(|it| self.is_wide(it));
        let unsigned = || {
            Some([0, 1].map(|at| self.operand(it, at)))
                .filter(|both| both.iter().all(|it| it.least >= 0))
        };
        match it.opcode() {
            _ if is_signed(it) => {
                let range = Range::of(it, [0, 1].map(|at| self.operand(it, at)));
                Some(if it.has_guarantee() && !any_wide() {
                    range.limited_to(signed)
                } else {
                    range
                })
            }
            // The step of a `range` has no guarantee.
            Opcode::Add if small_step(it).is_some() => {
                Some(Range::of(it, [0, 1].map(|at| self.operand(it, at))))
                    .filter(|it| it.is_within(signed))
            }
            Opcode::Phi | Opcode::Freeze => {
                let counter = self.counter(it).filter(|_| !any_wide());
                counter.map(|it| it.limited_to(signed)).or_else(|| operands(0).reduce(Range::union))
            }
            Opcode::Select => {
                operands(if self.never_mends(it) { 2 } else { 1 }).reduce(Range::union)
            }
            Opcode::Or | Opcode::Xor => {
                unsigned().map(|[a, b]| Range::up_to(a.union(b).all_ones()))
            }
            Opcode::SRem => unsigned().map(|[a, b]| Range::up_to(a.most.min(b.most.max(1) - 1))),
            Opcode::SDiv => unsigned().map(|[a, b]| Range::up_to(a.most / b.least.max(1))),
            Opcode::AShr if it.signed_operands() > 0 || !any_wide() => {
                unsigned().map(|[a, b]| Range::up_to(a.most >> b.least.min(64)))
            }
            // An absolute value, a minimum or a maximum.
            Opcode::Call if self.has_wide_operand(it) => {
                operands(0).take(it.signed_operands() as usize).reduce(Range::union)
            }
            _ => None,
        }
    }

    fn is_wide(&self, value: Value) -> bool {
        self.found.get(&value).is_some_and(|it| it.is_wide())
    }

    /// Python's `%` adds the divisor to a negative remainder, which this one never is.
    fn never_mends(&self, select: Instruction) -> bool {
        select.operand(0).of_kind(Opcode::ICmp).is_some_and(|test| {
            test.predicate() == Some(Predicate::LLVMIntSLT)
                && test.operands().eq([select.operand(2), select.type_of().null()])
                && self.operand(test, 0).least >= 0
        })
    }

    fn counter(&self, phi: Instruction) -> Option<Range> {
        let step = |at: u32| {
            small_step(phi.operand(at).of_kind(Opcode::Add).filter(|it| it.operand(0) == *phi)?)
        };
        let is_pair = phi.operands().take(3).count() == 2;
        let (at, step) = (0..2).filter(|_| is_pair).find_map(|at| Some((at, step(at)?)))?;
        let way = Range::only(0).union(Range::only(TURNS * i128::from(step)));
        Some(self.operand(phi, 1 - at).combined(Opcode::Add, way))
    }

    pub fn cannot_overflow(&self, it: Instruction) -> bool {
        self.found.contains_key(&*it) && !it.operands().chain([*it]).any(|it| self.is_wide(it))
    }

    /// Whether it reads a sign where a wide number has its top bit, and has no negative operand
    /// other than a divisor.
    pub fn has_wide_operand(&self, it: Instruction) -> bool {
        let has_plain_divisor = is_division(it) && !self.is_wide(it.operand(1));
        let signed = 0..if has_plain_divisor { 1 } else { it.signed_operands() };
        signed.clone().any(|at| self.is_wide(it.operand(at)))
            && signed.into_iter().all(|at| self.operand(it, at).is_within(Range::UNSIGNED))
    }

    pub fn may_divide_by_a_negative(&self, it: Instruction) -> bool {
        is_division(it) && self.operand(it, 1).least < 0
    }

    /// Whether a division is of a number without a sign that fits in 64 bits if the numbers of
    /// unknown size in it are small.
    pub fn depends_on_size(&self, division: Instruction) -> bool {
        is_division(division) && {
            let [any, small] = self.sizes(division, 0, FORMULA_DEPTH);
            any.least >= 0 && !any.is_within(Range::UNSIGNED) && small.is_within(Range::UNSIGNED)
        }
    }

    /// An operand's range if nothing in its formula wrapped, and if the unknowns were small too.
    fn sizes(&self, user: Instruction, at: u32, depth: usize) -> [Range; 2] {
        if let Some(it) = user.operand(at).as_instruction().filter(|&it| depth > 0 && is_signed(it))
        {
            let [a, b] = [0, 1].map(|at| self.sizes(it, at, depth - 1));
            return [0, 1].map(|case| Range::of(it, [a[case], b[case]]));
        }
        let (range, ends) = (self.operand(user, at), self.llvm.of_operand(user, at));
        let is_unknown = ends[0] != ends[1] && ends.iter().any(|end| end.unsigned_abs() >> 62 != 0);
        [range, if is_unknown { range.limited_to(Range::signed(SMALL_BITS)) } else { range }]
    }
}

fn is_division(it: Instruction) -> bool {
    matches!(it.opcode(), Opcode::SDiv | Opcode::SRem) && width(*it) == Some(64)
}

#[derive(Clone, Copy, PartialEq)]
struct Range {
    least: i128,
    most: i128,
}

impl Range {
    const UNSIGNED: Range = Range { least: 0, most: u64::MAX as i128 };

    fn only(value: i128) -> Range {
        Range { least: value, most: value }
    }

    fn up_to(most: i128) -> Range {
        Range { least: 0, most }
    }

    /// The greatest number with as many bits as it needs.
    fn all_ones(self) -> i128 {
        (1 << (i128::BITS - self.most.leading_zeros())) - 1
    }

    /// A range that has grown is taken to go on, as far as the next usual width.
    fn widened(self, new: Range) -> Option<Range> {
        let usual = [31, 32, 63, 64].map(|bits| Range::up_to((1 << bits) - 1));
        [self].into_iter().chain(usual).find(|&it| self.union(new).is_within(it))
    }

    fn signed(bits: u32) -> Range {
        Range { least: -1 << (bits - 1), most: (1 << (bits - 1)) - 1 }
    }

    fn is_within(self, other: Range) -> bool {
        other.least <= self.least && self.most <= other.most
    }

    /// Whether it needs all 64 bits, and has no sign. One that always needs them is more likely a
    /// constant that has wrapped already.
    fn is_wide(self) -> bool {
        let top = Range::signed(64).most;
        self.is_within(Range::UNSIGNED) && self.least <= top && top < self.most
    }

    fn union(self, other: Range) -> Range {
        Range { least: self.least.min(other.least), most: self.most.max(other.most) }
    }

    fn limited_to(self, other: Range) -> Range {
        let limit = |end: i128| end.clamp(other.least, other.most);
        Range { least: limit(self.least), most: limit(self.most) }
    }

    fn of(it: Instruction, [a, b]: [Range; 2]) -> Range {
        let (range, is_square) = (a.combined(it.opcode(), b), it.operand(0) == it.operand(1));
        if is_square && it.opcode() == Opcode::Mul {
            Range { least: range.least.max(0), ..range }
        } else {
            range
        }
    }

    /// Of a sum, a difference, a product or a shift to the left. The ends saturate.
    fn combined(self, opcode: Opcode, other: Range) -> Range {
        let apply = |a: i128, b: i128| match opcode {
            Opcode::Add => a.saturating_add(b),
            Opcode::Sub => a.saturating_sub(b),
            Opcode::Shl => a.saturating_mul(1 << b.clamp(0, 64)),
            _ => a.saturating_mul(b),
        };
        let ends = [self.least, self.most].map(|a| [apply(a, other.least), apply(a, other.most)]);
        let points = ends.as_flattened().iter().map(|&end| Range::only(end));
        points.reduce(Range::union).expect("there are four")
    }
}

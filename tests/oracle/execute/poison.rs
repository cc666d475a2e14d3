//! Values that LLVM leaves undefined, and the operations that make them.
//!
//! Such a value may be computed with, stored in a stack slot and passed to a function of the module.
//! The run stops when it reaches a branch, an address, a divisor, a refop, a declared function, the
//! heap or a result. Its bits are what a processor might give, and `freeze` keeps those.

use super::Stop;
use super::arithmetic::{mask, signed};
use llvm_sys::LLVMOpcode::{self, *};

/// An operation's result is in the greatest state of its operands.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    #[default]
    Defined,
    /// `undef`, or the content of a new stack slot.
    Undef,
    Poison,
}

#[derive(Clone, Copy, Default)]
pub struct Word {
    pub bits: u64,
    pub state: State,
}

impl From<u64> for Word {
    fn from(bits: u64) -> Self {
        Self { bits, state: State::Defined }
    }
}

impl Word {
    pub fn defined(self) -> Result<u64, Stop> {
        if self.state == State::Defined { Ok(self.bits) } else { Err(Stop::Poison) }
    }
}

impl State {
    /// Of a value that is loaded from these bytes. We do not follow single bits, so one that is
    /// only in part `undef` counts as defined.
    pub fn of_bytes(bytes: &[State]) -> State {
        match bytes.contains(&State::Poison) {
            true => State::Poison,
            false => bytes.iter().copied().min().unwrap_or_default(),
        }
    }
}

/// An instruction, with what its flags guarantee.
#[derive(Clone, Copy)]
pub struct Guarantees {
    pub opcode: LLVMOpcode,
    /// `nsw`
    pub signed: bool,
    /// `nuw`, or `nneg`
    pub unsigned: bool,
    /// `exact`, or `disjoint`
    pub exact: bool,
}

impl Guarantees {
    /// The state of the result, which has `to` bits. The operands have `from` bits.
    pub fn state(self, a: Word, b: Word, from: u32, to: u32) -> Result<State, Stop> {
        if matches!(self.opcode, LLVMUDiv | LLVMURem | LLVMSDiv | LLVMSRem) {
            let is_signed = matches!(self.opcode, LLVMSDiv | LLVMSRem);
            if b.defined()? == 0 || is_signed && (a.bits, b.bits) == (1 << (from - 1), mask(from)) {
                return Err(Stop::Undefined);
            }
        }
        Ok(match a.state.max(b.state) {
            State::Defined if self.are_broken(a.bits, b.bits, from, to) => State::Poison,
            // SROA masks the `undef` bits out when it writes to a part of a slot.
            State::Undef if matches!(self.opcode, LLVMAnd | LLVMOr) => State::Defined,
            state => state,
        })
    }

    fn are_broken(self, a: u64, b: u64, from: u32, to: u32) -> bool {
        let (signed_range, unsigned_range) = (-1 << (to - 1)..1 << (to - 1), 0..1 << to);
        let overflows = |exact: fn(i128, i128) -> i128| {
            let with_sign = || exact(signed(a, from).into(), signed(b, from).into());
            self.signed && !signed_range.contains(&with_sign())
                || self.unsigned && !unsigned_range.contains(&exact(a.into(), b.into()))
        };
        let whole = || Some(f64::from_bits(a)).filter(|it| !it.is_nan()).map(|it| it as i128);
        match self.opcode {
            LLVMShl | LLVMLShr | LLVMAShr if b >= from.into() => true,
            LLVMAdd => overflows(|a, b| a + b),
            LLVMSub => overflows(|a, b| a - b),
            LLVMMul => overflows(i128::saturating_mul),
            LLVMShl => overflows(|a, b| a << b),
            LLVMTrunc => overflows(|a, _| a),
            LLVMLShr | LLVMAShr => self.exact && a.trailing_zeros() < b as u32,
            LLVMUDiv => self.exact && !a.is_multiple_of(b),
            LLVMSDiv => self.exact && signed(a, from) % signed(b, from) != 0,
            LLVMOr => self.exact && a & b != 0,
            LLVMZExt | LLVMUIToFP => self.unsigned && signed(a, from) < 0,
            LLVMFPToSI => whole().is_none_or(|it| !signed_range.contains(&it)),
            LLVMFPToUI => whole().is_none_or(|it| !unsigned_range.contains(&it)),
            _ => false,
        }
    }
}

//! LLVM's operations, on doubles and on integers of up to 64 bits that are held zero-extended.

use llvm_sys::LLVMIntPredicate::{self, *};
use llvm_sys::LLVMOpcode::{self, *};

/// Takes two operands and the width of the first. The caller truncates the result.
pub type Operation = fn(u64, u64, u32) -> u64;

pub fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

pub fn signed(value: u64, bits: u32) -> i64 {
    ((value << (64 - bits)) as i64) >> (64 - bits)
}

pub fn instruction(opcode: LLVMOpcode) -> Option<Operation> {
    Some(match opcode {
        LLVMAdd => |a, b, _| a.wrapping_add(b),
        LLVMSub => |a, b, _| a.wrapping_sub(b),
        LLVMMul => |a, b, _| a.wrapping_mul(b),
        LLVMUDiv => |a, b, _| a / b,
        LLVMURem => |a, b, _| a % b,
        LLVMSDiv => |a, b, n| signed(a, n).wrapping_div(signed(b, n)) as u64,
        LLVMSRem => |a, b, n| signed(a, n).wrapping_rem(signed(b, n)) as u64,
        LLVMAnd => |a, b, _| a & b,
        LLVMOr => |a, b, _| a | b,
        LLVMXor => |a, b, _| a ^ b,
        LLVMShl => |a, b, _| a.wrapping_shl(b as u32),
        LLVMLShr => |a, b, _| a.wrapping_shr(b as u32),
        LLVMAShr => |a, b, n| signed(a, n).wrapping_shr(b as u32) as u64,
        LLVMSExt => |a, _, n| signed(a, n) as u64,
        LLVMZExt | LLVMTrunc | LLVMPtrToInt | LLVMIntToPtr | LLVMBitCast => |a, _, _| a,
        LLVMFAdd => |a, b, _| (f64::from_bits(a) + f64::from_bits(b)).to_bits(),
        LLVMFSub => |a, b, _| (f64::from_bits(a) - f64::from_bits(b)).to_bits(),
        LLVMFMul => |a, b, _| (f64::from_bits(a) * f64::from_bits(b)).to_bits(),
        LLVMSIToFP => |a, _, n| (signed(a, n) as f64).to_bits(),
        LLVMUIToFP => |a, _, _| (a as f64).to_bits(),
        LLVMFPToSI | LLVMFPToUI => |a, _, _| f64::from_bits(a) as i128 as u64,
        _ => return None,
    })
}

pub fn comparison(predicate: LLVMIntPredicate) -> Operation {
    match predicate {
        LLVMIntEQ => |a, b, _| (a == b).into(),
        LLVMIntNE => |a, b, _| (a != b).into(),
        LLVMIntUGT => |a, b, _| (a > b).into(),
        LLVMIntUGE => |a, b, _| (a >= b).into(),
        LLVMIntULT => |a, b, _| (a < b).into(),
        LLVMIntULE => |a, b, _| (a <= b).into(),
        LLVMIntSGT => |a, b, n| (signed(a, n) > signed(b, n)).into(),
        LLVMIntSGE => |a, b, n| (signed(a, n) >= signed(b, n)).into(),
        LLVMIntSLT => |a, b, n| (signed(a, n) < signed(b, n)).into(),
        LLVMIntSLE => |a, b, n| (signed(a, n) <= signed(b, n)).into(),
    }
}

/// Compares doubles. The bits of an `fcmp` predicate stand for equal, greater, less and unordered.
pub fn float_comparison(a: u64, b: u64, predicate: u32) -> u64 {
    let order = f64::from_bits(a).partial_cmp(&f64::from_bits(b));
    let bit = order.map_or(3, |order| (order as i32).rem_euclid(3));
    (predicate >> bit).into()
}

/// `name` is that of the intrinsic, without `llvm.` and the type.
pub fn intrinsic(name: &str) -> Option<Operation> {
    Some(match name {
        "umin" => |a, b, _| a.min(b),
        "umax" => |a, b, _| a.max(b),
        "smin" => |a, b, n| signed(a, n).min(signed(b, n)) as u64,
        "smax" => |a, b, n| signed(a, n).max(signed(b, n)) as u64,
        "abs" => |a, _, n| signed(a, n).unsigned_abs(),
        "fabs" => |a, _, _| a & mask(63),
        "usub.sat" => |a, b, _| a.saturating_sub(b),
        "uadd.sat" => |a, b, n| a.saturating_add(b).min(mask(n)),
        "bswap" => |a, _, n| a.swap_bytes() >> (64 - n),
        "ctpop" => |a, _, _| a.count_ones().into(),
        "ctlz" => |a, _, n| (a.leading_zeros() + n - 64).into(),
        "cttz" => |a, _, n| a.trailing_zeros().min(n).into(),
        "bitreverse" => |a, _, n| a.reverse_bits() >> (64 - n),
        _ => return None,
    })
}

//! Computes integer operations on constants. Operands are bits, zero above their type's width; results may have more.
//!
//! Floating-point operations give nothing, since the compiling thread may have the host's rounding mode.

use clift_ir::BinaryOp::*;
use clift_ir::{BinaryOp, Compare, Type, UnaryOp};

pub fn evaluate_unary(op: UnaryOp, ty: Type, x: u64) -> Option<u64> {
    Some(match op {
        UnaryOp::Abs => ty.signed(x).unsigned_abs(),
        UnaryOp::Clz => (x.leading_zeros() - (64 - ty.bits())).into(),
        UnaryOp::Ctz => x.trailing_zeros().min(ty.bits()).into(),
        UnaryOp::Popcount => x.count_ones().into(),
        _ => return None,
    })
}

pub fn evaluate_binary(op: BinaryOp, ty: Type, x: u64, y: u64) -> Option<u64> {
    let signed_x = ty.signed(x);
    let signed_y = ty.signed(y);
    let bits = ty.bits();
    let count = (y % u64::from(bits)) as u32;
    Some(match op {
        Add | AddNsw => x.wrapping_add(y),
        Sub | SubNsw => x.wrapping_sub(y),
        Mul | MulNsw => x.wrapping_mul(y),
        SMulHi => ((i128::from(signed_x) * i128::from(signed_y)) >> bits) as u64,
        UMulHi => ((u128::from(x) * u128::from(y)) >> bits) as u64,
        SDiv => signed_x.checked_div(signed_y).unwrap_or(signed_x) as u64,
        SRem => signed_x.checked_rem(signed_y).unwrap_or(0) as u64,
        UDiv => x / y.max(1),
        URem => x % y.max(1),
        And => x & y,
        Or => x | y,
        Xor => x ^ y,
        Shl => x << count,
        LShr => x >> count,
        AShr => (signed_x >> count) as u64,
        Rotl => x << count | x >> ((bits - count) % bits),
        SMin => signed_x.min(signed_y) as u64,
        SMax => signed_x.max(signed_y) as u64,
        UMin => x.min(y),
        UMax => x.max(y),
        FAdd | FSub | FMul | FDiv | ApproxDiv | Scale | FMin | FMax | CopySign => return None,
    })
}

pub fn evaluate_compare(op: Compare, ty: Type, x: u64, y: u64) -> Option<bool> {
    Some(match op {
        Compare::Eq => x == y,
        Compare::Ne => x != y,
        Compare::SLt => ty.signed(x) < ty.signed(y),
        Compare::SLe => ty.signed(x) <= ty.signed(y),
        Compare::ULt => x < y,
        Compare::ULe => x <= y,
        _ => return None,
    })
}

//! Simplifies one instruction at a time: constants, identities, and one spelling for what LLVM spells in several ways.
//!
//! Floating-point arithmetic is never folded, since the compiling thread may have the host's rounding mode.
//!
//! Needs: nothing; `simplify` calls it. Leaves: a constant as the second operand, where the order is free. Cost:
//! constant for each instruction.

use clift_ir::BinaryOp::*;
use clift_ir::{BinaryOp, Builder, Cast, Function, Op, Type, Value};

use crate::analysis::lane_offsets::constant_lanes;
use crate::ssa::evaluate::{evaluate_binary, evaluate_compare, evaluate_unary};

/// Gives a simpler value, or nothing if the instruction stays. Its operands may be reordered even then.
pub fn fold(b: &mut Builder, value: Value) -> Option<Value> {
    let ty = b.ty(value);
    match *b.function.op(value) {
        Op::Unary(op, x) => {
            let bits = evaluate_unary(op, ty, b.function.as_constant(x)?)?;
            Some(b.function.constant(ty, bits))
        }
        Op::Binary(op, x, y) if !ty.is_float() => {
            let swap = commutes(op) && b.function.as_constant(x).is_some();
            let (x, y) = if swap { (y, x) } else { (x, y) };
            b.function.insts[value].op = Op::Binary(op, x, y);
            binary(b, op, ty, x, y).or_else(|| (ty == Type::Bool).then(|| constant_masks(b, op, x, y)).flatten())
        }
        Op::Compare(op, x, y) => {
            let truth = evaluate_compare(op, b.ty(x), b.function.as_constant(x)?, b.function.as_constant(y)?)?;
            Some(b.function.constant(Type::Bool, truth.into()))
        }
        Op::Cast(kind, x) => cast(b, kind, ty, x),
        Op::Select(condition, yes, no) => select(b, condition, yes, no),
        Op::Offset(pointer, bytes) => (b.function.as_constant(bytes) == Some(0)).then_some(pointer),
        Op::Shuffle(x, from) => shuffle(b, x, from),
        Op::Ballot(x) if b.function.insts[value].mask.is_none() => {
            let lanes = if b.function.as_constant(x) == Some(0) { Vec::new() } else { constant_lanes(b.function, x)? };
            Some(b.int(ty, lanes.into_iter().rev().fold(0, |bits, lane| bits << 1 | lane & 1)))
        }
        _ => None,
    }
}

/// One lane of a sum with a vector of constants is a sum of scalars.
fn shuffle(b: &mut Builder, x: Value, from: Value) -> Option<Value> {
    if b.function.as_constant(x).is_some() {
        return Some(x);
    }
    let lane = b.function.as_constant(from)? as usize;
    let ty = b.ty(x);
    if let Some(lanes) = constant_lanes(b.function, x) {
        return Some(b.int(ty, lanes[lane % lanes.len()]));
    }
    let Op::Binary(op @ (Add | AddNsw | Sub | SubNsw), first, second) = *b.function.op(x) else { return None };
    constant_lanes(b.function, second)?;
    let [first, second] = [first, second].map(|side| b.push(Op::Shuffle(side, from), ty));
    Some(b.binary(op, first, second))
}

/// Combines masks that are known for each lane.
fn constant_masks(b: &mut Builder, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
    let x = constant_lanes(b.function, x)?;
    let y = constant_lanes(b.function, y).or_else(|| Some(vec![b.function.as_signed(y)?; x.len()]))?;
    let lane =
        |(x, y): (i64, i64)| Some(b.int(Type::Bool, evaluate_binary(op, Type::Bool, x as u64, y as u64)? as i64));
    let lanes: Vec<_> = x.into_iter().zip(y).map(lane).collect::<Option<_>>()?;
    Some(if lanes.iter().all(|&lane| lane == lanes[0]) { lanes[0] } else { b.push(Op::Pack(lanes), Type::Bool) })
}

fn commutes(op: BinaryOp) -> bool {
    matches!(op, Add | AddNsw | Mul | MulNsw | And | Or | Xor | SMin | SMax | UMin | UMax | SMulHi | UMulHi)
}

/// The operand and constant of `x op constant`.
fn with_constant(function: &Function, value: Value, ops: &[BinaryOp]) -> Option<(Value, i64)> {
    match *function.op(value) {
        Op::Binary(op, x, y) if ops.contains(&op) => Some((x, function.as_signed(y)?)),
        _ => None,
    }
}

fn negated(function: &Function, value: Value) -> Option<Value> {
    with_constant(function, value, &[Xor]).filter(|found| found.1 == -1).map(|found| found.0)
}

fn binary(b: &mut Builder, op: BinaryOp, ty: Type, x: Value, y: Value) -> Option<Value> {
    let Some(number) = b.function.as_signed(y) else {
        return match op {
            And | Or | SMin | SMax | UMin | UMax if x == y => Some(x),
            Sub | SubNsw | Xor if x == y => Some(b.int(ty, 0)),
            _ => None,
        };
    };
    if let Some(bits) = b.function.as_constant(x) {
        let bits = evaluate_binary(op, ty, bits, ty.truncate(number as u64))?;
        return Some(b.function.constant(ty, bits));
    }
    match (op, number) {
        (Add | AddNsw | Sub | SubNsw | Or | Xor | Shl | LShr | AShr | Rotl, 0) => Some(x),
        (Mul | MulNsw | SDiv | UDiv, 1) | (And, -1) => Some(x),
        (Mul | MulNsw | And, 0) | (Or, -1) => Some(y),
        (Xor, -1) => negated(b.function, x),
        (AShr | And, _) if ty == Type::I64 => widened_int(b, op, x, number),
        _ => None,
    }
}

/// Turns `x << 32 >> (32 - n)` and `x << n & 0xffffffff << n` into an extension of the low half, times `1 << n`.
fn widened_int(b: &mut Builder, op: BinaryOp, x: Value, number: i64) -> Option<Value> {
    let shifted = with_constant(b.function, x, &[Shl]).or_else(|| {
        let (inner, factor) = with_constant(b.function, x, &[Mul, MulNsw])?;
        (factor.count_ones() == 1).then_some((inner, factor.trailing_zeros().into()))
    });
    let (inner, extension, scale) = match (op, shifted) {
        (AShr, Some((inner, 32))) if (1..=32).contains(&number) => (inner, Cast::SExt, 32 - number),
        (And, _) if number == 0xffff_ffff => (x, Cast::ZExt, 0),
        (And, Some((inner, count @ 1..32))) if number == 0xffff_ffff << count => (inner, Cast::ZExt, count),
        _ => return None,
    };
    let low = b.cast(Cast::Trunc, inner, Type::I32);
    let wide = b.cast(extension, low, Type::I64);
    Some(if scale == 0 { wide } else { b.binary_with(Shl, wide, scale) })
}

fn cast(b: &mut Builder, kind: Cast, to: Type, x: Value) -> Option<Value> {
    use Cast::*;
    match (kind, b.function.op(x)) {
        (Trunc | ZExt | Bits, &Op::Const(bits)) => Some(b.function.constant(to, bits)),
        (SExt, &Op::Const(bits)) => Some(b.int(to, b.ty(x).signed(bits))),
        (Bits, &Op::Cast(Bits, inner)) | (Trunc, &Op::Cast(Trunc, inner)) => Some(b.cast(kind, inner, to)),
        (SExt, &Op::Cast(first @ (SExt | ZExt), inner)) | (ZExt, &Op::Cast(first @ ZExt, inner)) => {
            Some(b.cast(first, inner, to))
        }
        (Trunc, &Op::Cast(first @ (SExt | ZExt), inner)) => {
            Some(b.cast(if b.ty(inner).bits() > to.bits() { Trunc } else { first }, inner, to))
        }
        _ => None,
    }
}

fn select(b: &mut Builder, condition: Value, yes: Value, no: Value) -> Option<Value> {
    let function = &*b.function;
    if let Some(truth) = function.as_constant(condition) {
        return Some(if truth != 0 { yes } else { no });
    }
    if yes == no || function.is_unused(no) {
        return Some(yes);
    }
    if function.is_unused(yes) {
        return Some(no);
    }
    if let Some(opposite) = negated(function, condition) {
        return Some(b.select(opposite, no, yes));
    }
    match (function.ty(yes), function.as_constant(yes), function.as_constant(no)) {
        (Type::Bool, Some(1), _) => Some(b.binary(Or, condition, no)),
        (Type::Bool, _, Some(0)) => Some(b.binary(And, condition, yes)),
        (Type::Bool, Some(0), _) => {
            let otherwise = b.not(condition);
            Some(b.binary(And, otherwise, no))
        }
        _ => None,
    }
}

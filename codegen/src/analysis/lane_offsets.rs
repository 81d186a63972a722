//! Finds how far each lane's address lies from the first lane's, where strides and vectors of constants decide that.

use clift_ir::BinaryOp::*;
use clift_ir::{Address, Cast, Function, Index, Op, Query, Value};

use super::access::{Transfer, is_padded};
use super::shapes::Shapes;
use crate::ssa::evaluate::evaluate_binary;

/// How deep into a definition to look. An estimate of how deep index arithmetic goes.
const MAX_DEPTH: u32 = 8;

/// The lanes of a value that is a vector of integer constants, read as signed.
pub fn constant_lanes(function: &Function, value: Value) -> Option<Vec<i64>> {
    let Op::Pack(lanes) = function.op(value) else { return None };
    lanes.iter().map(|&lane| function.as_signed(lane).filter(|_| !function.ty(lane).is_float())).collect()
}

/// Gives nothing where an index could wrap between lanes.
pub fn byte_offsets(function: &Function, shapes: &Shapes, transfer: Transfer, width: u32) -> Option<Vec<i64>> {
    let search = Search { function, shapes, width };
    let mut offsets = search.offsets(transfer.address.base, MAX_DEPTH)?;
    if let Some(index) = transfer.address.index {
        let cast = if index.signed { Cast::SExt } else { Cast::ZExt };
        let steps = match is_padded(transfer.access.space) {
            true => search.offsets(index.value, MAX_DEPTH)?,
            false => search.extended_constants(cast, index.value)?,
        };
        offsets = combine(offsets, steps, index.scale.into());
    }
    Some(offsets)
}

/// Where each lane's address lies in local memory, if those are constants.
pub fn local_offsets(function: &Function, shapes: &Shapes, transfer: Transfer, width: u32) -> Option<Vec<i64>> {
    let Address { mut base, index, offset } = transfer.address;
    let mut first = i64::from(offset);
    if let Some(Index { value, signed, scale }) = index {
        let index = in_first_lane(function, value, MAX_DEPTH).filter(|&index| signed || index >= 0)?;
        first += index * i64::from(scale);
    }
    while let Op::Offset(from, bytes) = *function.op(base) {
        first = first.wrapping_add(in_first_lane(function, bytes, MAX_DEPTH)?);
        base = from;
    }
    if !matches!(function.op(base), Op::Query(Query::LocalStart, _)) {
        return None;
    }
    let offsets = combine(vec![first; width as usize], byte_offsets(function, shapes, transfer, width)?, 1);
    offsets.iter().all(|&offset| i32::try_from(offset).is_ok()).then_some(offsets)
}

/// An integer's value in the first lane, read as signed, if only constants and the lane's number make it.
fn in_first_lane(function: &Function, value: Value, depth: u32) -> Option<i64> {
    let ty = function.ty(value);
    let of = |operand| in_first_lane(function, operand, depth.checked_sub(1)?);
    let bits_of = |operand| Some(function.ty(operand).truncate(of(operand)? as u64));
    let bits = match *function.op(value) {
        Op::Const(bits) => bits,
        Op::Query(Query::Lane, _) => 0,
        Op::Pack(ref lanes) => bits_of(lanes[0])?,
        Op::Cast(Cast::Trunc | Cast::ZExt, x) => bits_of(x)?,
        Op::Cast(Cast::SExt, x) => of(x)? as u64,
        Op::Binary(op, x, y) => evaluate_binary(op, ty, bits_of(x)?, bits_of(y)?)?,
        _ => return None,
    };
    Some(ty.signed(ty.truncate(bits)))
}

struct Search<'a> {
    function: &'a Function,
    shapes: &'a Shapes,
    width: u32,
}

impl Search<'_> {
    /// Each lane's value less the first lane's, in the type's wrapping arithmetic.
    fn offsets(&self, value: Value, depth: u32) -> Option<Vec<i64>> {
        let function = self.function;
        let ty = function.ty(value);
        let of = |operand| self.offsets(operand, depth.checked_sub(1)?);
        let zeros = || vec![0; self.width as usize];
        let offsets = match (self.shapes.of(value).stride(), function.op(value)) {
            (Some(stride), _) => combine(zeros(), (0..self.width.into()).collect(), stride),
            (_, Op::Pack(_)) => self.extended_constants(Cast::SExt, value)?,
            (_, &Op::Cast(Cast::Trunc, x)) => of(x)?,
            (_, &Op::Cast(cast @ (Cast::SExt | Cast::ZExt), x)) => self.extended_constants(cast, x)?,
            (_, &Op::Binary(Add | AddNsw, x, y) | &Op::Offset(x, y)) => combine(of(x)?, of(y)?, 1),
            (_, &Op::Binary(Sub | SubNsw, x, y)) => combine(of(x)?, of(y)?, -1),
            (_, &Op::Binary(Mul | MulNsw, x, y)) => combine(zeros(), of(x)?, function.as_signed(y)?),
            (_, &Op::Binary(Shl, x, y)) => combine(zeros(), of(x)?, 1 << (function.as_constant(y)? as u32 % ty.bits())),
            _ => return None,
        };
        Some(offsets.into_iter().map(|offset| ty.signed(ty.truncate(offset as u64))).collect())
    }

    fn extended_constants(&self, cast: Cast, value: Value) -> Option<Vec<i64>> {
        let ty = self.function.ty(value);
        let extend = |lane: i64| if cast == Cast::SExt { lane } else { ty.truncate(lane as u64) as i64 };
        let lanes = constant_lanes(self.function, value)?;
        Some(lanes.iter().map(|&lane| extend(lane).wrapping_sub(extend(lanes[0]))).collect())
    }
}

/// `x + y * factor` in each lane.
fn combine(x: Vec<i64>, y: Vec<i64>, factor: i64) -> Vec<i64> {
    x.into_iter().zip(y).map(|(x, y)| x.wrapping_add(y.wrapping_mul(factor))).collect()
}

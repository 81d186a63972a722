//! What a short look at an integer's definition tells of its value in an active lane.

use clift_abi::scratch::MAX_LANES;
use clift_device::LARGEST_GROUP;
use clift_ir::{BinaryOp, Cast, Function, Op, Query, Value};

/// How deep into a definition to look. The limit keeps the cost of a question constant; its size is an estimate of how
/// deep index arithmetic goes.
const MAX_DEPTH: u32 = 6;

/// The largest id or size in a launch that counts as small. There is room above it for small offsets within an `int`.
pub const SMALL_RANGE: u64 = 1 << 30;

#[derive(Clone, Copy)]
pub struct Bounds {
    /// No global id or size is above [`SMALL_RANGE`].
    pub small_range: bool,
}

impl Bounds {
    /// No active lane's value is above this, read as unsigned.
    pub fn upper(self, function: &Function, value: Value) -> u64 {
        self.upper_within(function, value, MAX_DEPTH)
    }

    /// True if the value is a non-negative `int`, however it is read.
    pub fn fits_int(self, function: &Function, value: Value) -> bool {
        self.upper(function, value) <= i32::MAX as u64
    }

    fn upper_within(self, function: &Function, value: Value, depth: u32) -> u64 {
        let most = function.ty(value).truncate(u64::MAX);
        let of = |operand| if depth == 0 { u64::MAX } else { self.upper_within(function, operand, depth - 1) };
        let bound = match *function.op(value) {
            Op::Const(bits) => Some(bits),
            Op::Query(query, _) => self.of_query(query),
            Op::Cast(Cast::ZExt | Cast::Trunc, a) => Some(of(a).min(function.ty(a).truncate(u64::MAX))),
            Op::Cast(Cast::SExt, a) => Some(of(a)).filter(|&bound| bound <= function.ty(a).truncate(u64::MAX) >> 1),
            Op::Select(_, a, b) => Some(of(a).max(of(b))),
            Op::Binary(op, a, b) => {
                let count = || function.as_constant(b).map(|count| count as u32 % function.ty(a).bits());
                match op {
                    BinaryOp::Add | BinaryOp::AddNsw => of(a).checked_add(of(b)),
                    BinaryOp::Mul | BinaryOp::MulNsw => of(a).checked_mul(of(b)),
                    BinaryOp::Shl => count().and_then(|count| of(a).checked_mul(1 << count)),
                    BinaryOp::LShr => Some(of(a).min(most) >> count().unwrap_or(0)),
                    BinaryOp::And | BinaryOp::UMin => Some(of(a).min(of(b))),
                    BinaryOp::Or | BinaryOp::Xor => u64::MAX.checked_shr((of(a) | of(b)).leading_zeros()),
                    BinaryOp::UDiv | BinaryOp::URem => Some(of(a)),
                    _ => None,
                }
            }
            _ => None,
        };
        bound.unwrap_or(most).min(most)
    }

    fn of_query(self, query: Query) -> Option<u64> {
        use Query::*;
        match query {
            LocalId | LocalSize | EnqueuedLocalSize | SubGroupId | SubGroupLocalId => Some(LARGEST_GROUP),
            Lane => Some(MAX_LANES.into()),
            GlobalId | GroupId | GlobalSize | NumGroups | GlobalOffset => self.small_range.then_some(SMALL_RANGE),
            _ => None,
        }
    }
}

/// How many low bits are surely zero.
pub fn trailing_zeros(function: &Function, value: Value) -> u32 {
    fn within(function: &Function, value: Value, depth: u32) -> u32 {
        let of = |operand| if depth == 0 { 0 } else { within(function, operand, depth - 1) };
        match *function.op(value) {
            Op::Const(bits) => bits.trailing_zeros(),
            Op::Cast(Cast::ZExt | Cast::SExt | Cast::Trunc, a) | Op::Shuffle(a, _) => of(a),
            Op::Select(_, a, b) => of(a).min(of(b)),
            Op::Binary(op, a, b) => match op {
                BinaryOp::Add | BinaryOp::AddNsw | BinaryOp::Sub | BinaryOp::SubNsw | BinaryOp::Or => of(a).min(of(b)),
                BinaryOp::Mul | BinaryOp::MulNsw => of(a) + of(b),
                BinaryOp::Shl => of(a) + function.as_constant(b).unwrap_or(0) as u32 % function.ty(a).bits(),
                BinaryOp::And => of(a).max(of(b)),
                _ => 0,
            },
            _ => 0,
        }
    }
    within(function, value, MAX_DEPTH)
}

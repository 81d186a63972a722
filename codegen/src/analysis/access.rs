//! How the lanes of a load or store lie in memory, which decides the code that is made for it.

use std::cell::Cell;

use clift_ir::{Access, Address, BinaryOp, Function, Op, Query, Space, Type, Value};

use super::shapes::Shapes;

/// How many operations of an index's definition are looked at. An estimate of the longest that real kernels have.
const MAX_STEPS: u32 = 48;
/// An estimate of how many low bits of an id change within a batch. An operation that leaves these alone keeps the
/// stride in most batches, and one that drops them makes the value uniform in most.
const LANE_BITS: i64 = 5;
const LOW_BITS: i64 = (1 << LANE_BITS) - 1;

/// Local and private memory have room around them and belong to one thread, so a whole batch's bytes may be read, and
/// written back. The address pass leaves their indices small, so those never wrap within a batch.
pub fn is_padded(space: Space) -> bool {
    matches!(space, Space::Local | Space::Private)
}

/// What a load or store moves for each lane.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub address: Address,
    pub element: Type,
    pub count: u32,
    pub access: Access,
    pub mask: Option<Value>,
}

impl Transfer {
    pub fn of(function: &Function, value: Value) -> Option<Self> {
        let mask = function.insts[value].mask;
        match *function.op(value) {
            Op::Load { address, element, count, access } => {
                Some(Self { address, element, count: count.into(), access, mask })
            }
            Op::Store { address, ref values, access } => {
                Some(Self { address, element: function.ty(values[0]), count: values.len() as u32, access, mask })
            }
            _ => None,
        }
    }

    pub fn size(self) -> u32 {
        self.element.bytes() * self.count
    }
}

/// How the lanes of an access lie, as far as that is certain without a test. This is all that back ends ask.
#[derive(Clone, Copy)]
pub enum AccessForm {
    Uniform,
    /// Each lane's bytes follow those of the lane before.
    Dense,
    Scattered,
}

impl AccessForm {
    pub fn of(shapes: &Shapes, transfer: Transfer) -> Self {
        let Address { base, index, .. } = transfer.address;
        match shapes.of(base).stride() {
            _ if index.is_some_and(|index| !shapes.is_uniform(index.value)) => Self::Scattered,
            Some(0) => Self::Uniform,
            Some(stride) if stride == i64::from(transfer.size()) => Self::Dense,
            _ => Self::Scattered,
        }
    }
}

/// Whether a value is the lane's number or a multiple of it.
pub fn is_zero_in_first_lane(function: &Function, value: Value) -> bool {
    let is_lane = |value| matches!(function.op(value), Op::Query(Query::Lane, _));
    is_lane(value) || matches!(*function.op(value), Op::Binary(BinaryOp::Mul | BinaryOp::Shl, x, _) if is_lane(x))
}

/// How the lanes of an access lie, or are likely to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AccessPattern {
    Uniform,
    /// Each lane's bytes follow those of the lane before, unless the index wraps.
    Dense(Option<Wrap>),
    /// Likewise, if the lanes of the index turn out to have this stride, as those of a clamped or wrapped id mostly do.
    LikelyDense(Option<Wrap>, i64),
    Scattered,
}

/// A strided index wraps within the batch if its first lane is beyond `limit`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Wrap {
    pub signed: bool,
    /// The lanes rise, so that "beyond" means above.
    pub rising: bool,
    pub limit: i32,
}

impl AccessPattern {
    pub fn of(function: &Function, shapes: &Shapes, transfer: Transfer, width: u32) -> Self {
        let address = transfer.address;
        let is_certain = address.index.is_none_or(|index| shapes.of(index.value).stride().is_some());
        let step = address.index.map_or(Some(0), |index| likely_stride(function, shapes, index.value));
        let Some(step) = step else { return Self::Scattered };
        let Some(base) = shapes.of(address.base).stride() else { return Self::Scattered };
        if is_certain && base == 0 && step == 0 {
            return Self::Uniform;
        }
        let Some(span) = step.checked_mul((width - 1).into()).and_then(|span| i32::try_from(span).ok()) else {
            return Self::Scattered;
        };
        if base.checked_add(step * address.index.map_or(0, |index| i64::from(index.scale)))
            != Some(transfer.size().into())
        {
            return Self::Scattered;
        }
        let wrap = address.index.filter(|_| span != 0 && !is_padded(transfer.access.space)).map(|index| {
            let lowest = if index.signed { i32::MIN } else { 0 };
            let end = if span > 0 { lowest.wrapping_sub(1) } else { lowest };
            Wrap { signed: index.signed, rising: span > 0, limit: end.wrapping_sub(span) }
        });
        if is_certain { Self::Dense(wrap) } else { Self::LikelyDense(wrap, step) }
    }
}

/// The stride that a value has in most batches, if it comes from ids by way of clamps, masks and remainders. What is
/// loaded from one place in most batches is uniform in those, and a loop's counter keeps the stride that it starts with.
pub fn likely_stride(function: &Function, shapes: &Shapes, value: Value) -> Option<i64> {
    fn within(function: &Function, shapes: &Shapes, value: Value, steps: &Cell<u32>) -> Option<i64> {
        use BinaryOp::*;
        if let Some(stride) = shapes.of(value).stride() {
            return Some(stride);
        }
        steps.set(steps.get().checked_sub(1)?);
        let of = |operand| within(function, shapes, operand, steps);
        let either = |x: i64, y: i64| (x == y || x == 0 || y == 0).then_some(if x == 0 { y } else { x });
        match *function.op(value) {
            Op::Cast(_, x) | Op::Unary(_, x) => of(x),
            Op::Offset(x, y) => of(x)?.checked_add(of(y)?),
            Op::Load { address, access, .. } if access.space != Space::Private && !access.volatile => {
                let parts = [Some(address.base), address.index.map(|index| index.value)];
                parts.into_iter().flatten().all(|part| of(part) == Some(0)).then_some(0)
            }
            Op::Part(whole, _) => of(whole),
            Op::Phi(ref entries) => {
                let &[(_, first), (_, second)] = &entries[..] else { return None };
                [(first, second), (second, first)].into_iter().find_map(|(start, next)| match *function.op(next) {
                    Op::Binary(Add | AddNsw, x, step) | Op::Binary(Add | AddNsw, step, x)
                        if x == value && shapes.is_uniform(step) =>
                    {
                        of(start)
                    }
                    _ => None,
                })
            }
            Op::Select(_, x, y) => either(of(x)?, of(y)?),
            Op::Binary(op, x, y) => match (op, of(x)?, of(y)?, function.as_signed(y)) {
                (_, 0, 0, _) | (SDiv | UDiv | SMulHi | UMulHi | FMul, _, 0, _) => Some(0),
                (LShr | AShr, _, 0, count) => count.is_none_or(|count| count >= LANE_BITS).then_some(0),
                (Add | AddNsw, x, y, _) => x.checked_add(y),
                (Sub | SubNsw, x, y, _) => x.checked_sub(y),
                (Mul | MulNsw, x, _, Some(factor)) => x.checked_mul(factor),
                (Shl, x, _, Some(count @ 0..32)) => x.checked_mul(1 << count),
                (And, _, _, Some(bits)) if bits & LOW_BITS == 0 => Some(0),
                (And, x, _, Some(bits)) => (bits & LOW_BITS == LOW_BITS).then_some(x),
                (Or | Xor, x, _, Some(bits)) => (bits & LOW_BITS == 0).then_some(x),
                (SMin | SMax | UMin | UMax | And | Or | Xor, x, y, _) => either(x, y),
                (SRem | URem, x, 0, _) => Some(x),
                _ => None,
            },
            _ => None,
        }
    }
    within(function, shapes, value, &Cell::new(MAX_STEPS))
}

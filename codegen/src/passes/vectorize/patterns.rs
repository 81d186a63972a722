//! Works out at compile time how an index differs between lanes, where masks, shifts and compares of an id make it.
//!
//! A batch starts at a multiple of its width, so the low bits of an id are the lane's number. A value such as `id & 15`,
//! `id ^ 4` or `id / 32` is therefore a uniform base plus a constant for each lane, and is rewritten so. If those
//! constants rise evenly, the value is then plainly strided or uniform. Otherwise its accesses can become
//! [shuffles](crate::passes::lower::windows).
//!
//! Needs: batches that lie in rows, and queries still in place. Leaves: the same values, and dead code. Cost: one walk,
//! times the width.

use clift_ir::BinaryOp::*;
use clift_ir::{BinaryOp, Builder, Cast, Cfg, Function, Op, Query, Type, Value};
use rustc_hash::FxHashMap;

use crate::analysis::bounds::trailing_zeros;
use crate::analysis::shapes::{ShapeInputs, Shapes};
use crate::ssa::edit::rewrite;
use crate::ssa::evaluate::{evaluate_binary, evaluate_compare};

/// What is known of the first ids of every batch.
#[derive(Clone, Copy)]
pub struct BatchStarts {
    pub width: u32,
    /// A row has one batch, so its first local id is zero.
    pub local_is_zero: bool,
    /// So many low bits are zero in the first global id.
    pub global_zeros: u32,
}

/// A value that is `base + offsets[lane]` in wrapping arithmetic.
#[derive(Clone)]
struct Pattern {
    /// Nothing stands for zero.
    base: Option<Base>,
    offsets: Vec<i64>,
}

#[derive(Clone, Copy)]
struct Base {
    /// It is uniform.
    value: Value,
    /// So many of its low bits are zero.
    zeros: u32,
}

impl Pattern {
    /// The difference between neighbouring lanes, if it is the same for all.
    fn stride(&self) -> Option<i64> {
        let stride = self.offsets[1].wrapping_sub(self.offsets[0]);
        self.offsets.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == stride).then_some(stride)
    }
}

pub fn resolve_lane_patterns(function: &mut Function, shape_inputs: ShapeInputs, starts: BatchStarts) {
    let shapes = Shapes::new(function, &Cfg::new(function), shape_inputs);
    let mut patterns = Patterns { shapes, starts, known: FxHashMap::default() };
    rewrite(function, |b, value| {
        let pattern = patterns.find(b, value)?;
        let new = patterns.is_hidden(b.function, value, &pattern).then(|| spell_out(b, &pattern, b.ty(value)));
        patterns.known.insert(new.unwrap_or(value), pattern);
        new
    });
}

struct Patterns {
    shapes: Shapes,
    starts: BatchStarts,
    known: FxHashMap<Value, Pattern>,
}

impl Patterns {
    /// Whether later passes could not tell the pattern from the operation as it stands.
    fn is_hidden(&self, function: &Function, value: Value, pattern: &Pattern) -> bool {
        let op = function.op(value);
        let mut has_uneven_operand = false;
        op.for_each_operand(|used| has_uneven_operand |= self.known.get(&used).is_some_and(|it| it.stride().is_none()));
        match op {
            Op::Query(..) => pattern.base.is_none(),
            Op::Binary(Add | AddNsw | Sub | SubNsw | Mul | MulNsw | Shl, ..) | Op::Cast(Cast::Trunc, _) => {
                has_uneven_operand && pattern.stride().is_some()
            }
            Op::Cast(..) => pattern.stride().is_some(),
            _ => true,
        }
    }

    fn of(&self, function: &Function, value: Value) -> Option<Pattern> {
        let same = |base, offset| Pattern { base, offsets: vec![offset; self.starts.width as usize] };
        if let Some(number) = function.as_signed(value) {
            return Some(same(None, number));
        }
        let uniform = || same(Some(Base { value, zeros: trailing_zeros(function, value).min(63) }), 0);
        self.known.get(&value).cloned().or_else(|| self.shapes.is_uniform(value).then(uniform))
    }

    /// Writes the base's instructions, which are dead unless the pattern is spelled out.
    fn find(&self, b: &mut Builder, value: Value) -> Option<Pattern> {
        let ty = b.ty(value);
        if self.shapes.is_uniform(value) || !matches!(ty, Type::I32 | Type::I64 | Type::Bool) {
            return None;
        }
        let of = |b: &Builder, operand| self.of(b.function, operand);
        let mut pattern = match *b.function.op(value) {
            Op::Query(query @ (Query::LocalId | Query::GlobalId), 0) => self.of_id(b, query),
            Op::Binary(op, x, y) => {
                let (x, y) = (of(b, x)?, of(b, y)?);
                of_binary(b, op, ty, x, y)?
            }
            Op::Compare(op, x, y) if b.ty(x).is_int() => {
                let compared = b.ty(x);
                let compare = |x, y| evaluate_compare(op, compared, x, y).map(u64::from);
                of_constants(compared, &of(b, x)?, &of(b, y)?, compare)?
            }
            Op::Cast(cast @ (Cast::Trunc | Cast::SExt | Cast::ZExt), x) => {
                let (from, pattern) = (b.ty(x), of(b, x)?);
                of_cast(b, cast, from, ty, pattern)?
            }
            _ => return None,
        };
        pattern.offsets.iter_mut().for_each(|offset| *offset = ty.signed(ty.truncate(*offset as u64)));
        Some(pattern)
    }

    fn of_id(&self, b: &mut Builder, query: Query) -> Pattern {
        let BatchStarts { width, local_is_zero, global_zeros } = self.starts;
        let is_local = query == Query::LocalId;
        let base = (!is_local || !local_is_zero).then(|| {
            let [id, lane] = [query, Query::Lane].map(|query| b.query(query, 0));
            let zeros = if is_local { width.ilog2() } else { global_zeros.min(width.ilog2()) };
            Base { value: b.binary(Sub, id, lane), zeros }
        });
        Pattern { base, offsets: (0..width.into()).collect() }
    }
}

/// Applies an operation to each lane of two patterns that have no base.
fn of_constants(ty: Type, x: &Pattern, y: &Pattern, op: impl Fn(u64, u64) -> Option<u64>) -> Option<Pattern> {
    if x.base.is_some() || y.base.is_some() {
        return None;
    }
    let lane = |(&x, &y): (&i64, &i64)| op(ty.truncate(x as u64), ty.truncate(y as u64)).map(|bits| bits as i64);
    Some(Pattern { base: None, offsets: x.offsets.iter().zip(&y.offsets).map(lane).collect::<Option<_>>()? })
}

fn of_binary(b: &mut Builder, op: BinaryOp, ty: Type, x: Pattern, y: Pattern) -> Option<Pattern> {
    let evaluate = |x, y| evaluate_binary(op, ty, x, y);
    if let Some(constants) = of_constants(ty, &x, &y, evaluate) {
        return Some(constants);
    }
    if ty == Type::Bool {
        return None;
    }
    if matches!(op, Add | AddNsw | Sub | SubNsw) {
        let op = if matches!(op, Add | AddNsw) { Add } else { Sub };
        let base = match (x.base, y.base) {
            (base, None) => base,
            (x, Some(y)) => {
                let x = x.unwrap_or(Base { value: b.int(ty, 0), zeros: y.zeros });
                Some(Base { value: b.binary(op, x.value, y.value), zeros: x.zeros.min(y.zeros) })
            }
        };
        let [x, y] = [x, y].map(|side| Pattern { base: None, ..side });
        return Some(Pattern { base, ..of_constants(ty, &x, &y, evaluate)? });
    }

    let number = (y.base.is_none() && y.stride() == Some(0)).then_some(y.offsets[0])?;
    let count = number as u32 % ty.bits();
    let Base { value, zeros } = x.base?;
    match op {
        Mul | MulNsw | Shl => {
            let factor = if op == Shl { 1 << count } else { number };
            let zeros = (zeros + factor.trailing_zeros()).min(63);
            let offsets = x.offsets.iter().map(|offset| offset.wrapping_mul(factor)).collect();
            Some(Pattern { base: Some(Base { value: b.binary_with(Mul, value, factor), zeros }), offsets })
        }
        And | Or | Xor => of_bitwise(b, op, ty, x, number),
        LShr | AShr => of_bitwise(b, op, ty, x, count.into()),
        _ => None,
    }
}

/// The same value with offsets that lie wholly in the base's zero bits, if there is such a form. The base then has all
/// the upper bits, and no addition carries into them.
fn without_carries(b: &mut Builder, ty: Type, pattern: Pattern) -> Option<(Base, Vec<i64>)> {
    let Base { value, zeros } = pattern.base?;
    let zeros = zeros.min(ty.bits() - 2);
    let upper = pattern.offsets[0] >> zeros << zeros;
    let low_bits = |offset: &i64| (offset >> zeros << zeros == upper).then(|| offset - upper);
    let offsets = pattern.offsets.iter().map(low_bits).collect::<Option<_>>()?;
    Some((Base { value: b.binary_with(Add, value, upper), zeros }, offsets))
}

/// For an operation with a constant in which no bit of the operand affects a higher one.
fn of_bitwise(b: &mut Builder, op: BinaryOp, ty: Type, x: Pattern, number: i64) -> Option<Pattern> {
    let (Base { value, zeros }, offsets) = without_carries(b, ty, x)?;
    let low_bits = (1 << zeros) - 1;
    let (for_base, for_offsets, zeros) = match op {
        LShr | AShr => (number, number, zeros.saturating_sub(number as u32)),
        _ => (number & !low_bits, number & low_bits, zeros),
    };
    let base = (op != And || for_base != 0).then(|| Base { value: b.binary_with(op, value, for_base), zeros });
    let lane = |offset: i64| evaluate_binary(op, ty, offset as u64, for_offsets as u64).map(|bits| bits as i64);
    Some(Pattern { base, offsets: offsets.into_iter().map(lane).collect::<Option<_>>()? })
}

fn of_cast(b: &mut Builder, cast: Cast, from: Type, to: Type, x: Pattern) -> Option<Pattern> {
    if x.base.is_none() {
        let extend = |offset: i64| if cast == Cast::ZExt { from.truncate(offset as u64) as i64 } else { offset };
        return Some(Pattern { base: None, offsets: x.offsets.into_iter().map(extend).collect() });
    }
    let (base, offsets) = match cast {
        Cast::Trunc => (x.base?, x.offsets),
        _ if from == Type::I32 => without_carries(b, from, x)?,
        _ => return None,
    };
    Some(Pattern { base: Some(Base { value: b.cast(cast, base.value, to), ..base }), offsets })
}

/// Writes a pattern as its base plus a multiple of the lane's number, or else plus a vector of constants.
fn spell_out(b: &mut Builder, pattern: &Pattern, ty: Type) -> Value {
    let lanes = match pattern.stride() {
        Some(0) => b.int(ty, pattern.offsets[0]),
        Some(stride) if ty != Type::Bool => {
            let lane = b.query(Query::Lane, 0);
            let lane = b.cast(Cast::Trunc, lane, ty);
            let steps = b.binary_with(Mul, lane, stride);
            b.binary_with(Add, steps, pattern.offsets[0])
        }
        _ => {
            let constants = pattern.offsets.iter().map(|&offset| b.int(ty, offset)).collect();
            b.push(Op::Pack(constants), ty)
        }
    };
    let Some(base) = pattern.base else { return lanes };
    let never_carries = pattern.offsets.iter().all(|offset| offset >> base.zeros.min(ty.bits() - 2) == 0);
    b.binary(if never_carries { AddNsw } else { Add }, base.value, lanes)
}

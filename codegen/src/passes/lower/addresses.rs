//! Rewrites each address as `base + extend(index) * scale + offset`, with as much as possible in a scalar base.
//!
//! An address is taken apart into a sum of scaled terms. An extension moves inside an addition that cannot wrap, so
//! `a[row * n + i]` keeps the stride of `i`. Terms are added back outermost first, which lets loops hoist the partial
//! sums. What still varies becomes the 32-bit index if it can, since 64-bit lanes double a gather's work.
//!
//! Local and private memory are small, so the distance from a pointer into them to an element fits in 32 bits, however
//! large its terms are. There all terms may be added in 32 bits, wrapping, as long as none that is large stays outside
//! that sum. The index of an active lane is then small too, which spares the back ends a test for wrapping.
//!
//! Needs: queries still in place, and invariants hoisted. Leaves: dead arithmetic. Cost: one walk.

use clift_ir::BinaryOp::*;
use clift_ir::{Address, Block, Builder, Cast, Cfg, Function, Index, Op, Query, Space, Type, Value};
use cranelift_entity::SecondaryMap;

use crate::analysis::access::is_padded;
use crate::analysis::bounds::Bounds;
use crate::analysis::loops::Loops;
use crate::analysis::shapes::{Shape, ShapeInputs, Shapes};
use crate::ssa::edit::{homes, placed};

/// How many operations of one address are taken apart. An estimate of the longest that real kernels have.
const MAX_STEPS: u32 = 24;
/// A term of at most this many bytes may stay outside a wrapping sum. `MAX_STEPS` of them are still far below 2^31.
const SMALL_TERM: u64 = 1 << 22;

pub fn lower_addresses(function: &mut Function, shape_inputs: ShapeInputs, bounds: Bounds) {
    let cfg = Cfg::new(function);
    let shapes = Shapes::new(function, &cfg, shape_inputs);
    let homes = homes(function, &cfg);
    let loops = Loops::new(function, &cfg);
    let lowering = AddressLowering { shapes, bounds, homes, loops };
    let accesses: Vec<_> = placed(function, &cfg).collect();
    cfg.order().iter().for_each(|&block| function.blocks[block].insts.clear());
    for (block, value) in accesses {
        if let Op::Load { address, access, .. } | Op::Store { address, access, .. } = *function.op(value) {
            let location = function.insts[value].location;
            let sum = lowering.take_apart(function, address);
            let new = lowering.assemble(&mut Builder { function, block, location, mask: None }, sum, access.space);
            let inst = &mut function.insts[value];
            if let Op::Load { address, .. } | Op::Store { address, .. } = &mut inst.op {
                *address = new;
            }
            if matches!(inst.op, Op::Load { .. }) && lowering.shapes.is_uniform(address.base) {
                inst.mask = None;
            }
        }
        function.blocks[block].insts.push(value);
    }
}

/// `value * scale`, where a value of 32 bits is first extended.
#[derive(Clone, Copy)]
struct Term {
    value: Value,
    extension: Option<Cast>,
    scale: i64,
}

struct Sum {
    root: Value,
    terms: Vec<Term>,
    constant: i64,
    steps_left: u32,
}

struct AddressLowering {
    shapes: Shapes,
    bounds: Bounds,
    homes: SecondaryMap<Value, Block>,
    loops: Loops,
}

impl AddressLowering {
    fn take_apart(&self, function: &Function, address: Address) -> Sum {
        let mut sum =
            Sum { root: address.base, terms: Vec::new(), constant: address.offset.into(), steps_left: MAX_STEPS };
        while let Op::Offset(pointer, value) = *function.op(sum.root)
            && sum.steps_left > 0
        {
            sum.root = pointer;
            self.add(function, &mut sum, Term { value, extension: None, scale: 1 });
        }
        sum
    }

    fn add(&self, function: &Function, sum: &mut Sum, term: Term) {
        let Term { value, extension, scale } = term;
        if let Some(bits) = function.as_constant(value) {
            let number = if extension == Some(Cast::SExt) { function.ty(value).signed(bits) } else { bits as i64 };
            sum.constant = sum.constant.wrapping_add(number.wrapping_mul(scale));
            return;
        }
        sum.steps_left = sum.steps_left.saturating_sub(1);
        // Strides may cancel in 32 bits and yet wrap in different lanes, so a uniform term keeps such parts inside it.
        let keeps_shape = |parts: &[Option<Term>; 2]| {
            !self.shapes.is_uniform(value) || parts.iter().flatten().all(|part| self.shapes.is_uniform(part.value))
        };
        match self.split(function, term).filter(|parts| sum.steps_left > 0 && keeps_shape(parts)) {
            Some(parts) => parts.into_iter().flatten().for_each(|part| self.add(function, sum, part)),
            None => sum.terms.push(term),
        }
    }

    /// Gives terms that add up to this one, in every active lane.
    fn split(&self, function: &Function, term: Term) -> Option<[Option<Term>; 2]> {
        let part = |value, factor: i64| Some(Term { value, scale: term.scale.wrapping_mul(factor), ..term });
        let varies = |value| self.shapes.of(value) == Shape::Varying;
        let is_small = || self.bounds.fits_int(function, term.value);
        match (function.op(term.value), term.extension) {
            (&Op::Cast(cast @ (Cast::SExt | Cast::ZExt), value), None) if function.ty(value) == Type::I32 => {
                Some([Some(Term { value, extension: Some(cast), ..term }), None])
            }
            (&Op::Cast(Cast::Trunc, value), Some(_)) if !varies(value) && self.bounds.fits_int(function, value) => {
                Some([Some(Term { value, extension: None, ..term }), None])
            }
            (&Op::Binary(op, x, y), extension) => {
                let promised = matches!(op, AddNsw | SubNsw | MulNsw) && extension == Some(Cast::SExt);
                let factor = function.as_signed(y);
                let parts = match op {
                    // Two varying halves are better added in 32 bits, and so is a stride beside a gather.
                    _ if extension.is_some()
                        && varies(term.value)
                        && !self.shapes.is_uniform(x)
                        && !self.shapes.is_uniform(y) =>
                    {
                        return None;
                    }
                    Add | AddNsw => [part(x, 1), part(y, 1)],
                    Sub | SubNsw => [part(x, 1), part(y, -1)],
                    Mul | MulNsw => [part(x, factor?), None],
                    Shl => [part(x, 1 << (factor? & i64::from(function.ty(x).bits() - 1))), None],
                    _ => return None,
                };
                (extension.is_none() || promised || is_small()).then_some(parts)
            }
            _ => None,
        }
    }

    /// An extension turns a stride into a gather, unless a test finds that no lane wraps.
    fn varies(&self, term: &Term) -> bool {
        match self.shapes.of(term.value) {
            Shape::Varying => true,
            strided => term.extension.is_some() && !strided.is_uniform(),
        }
    }

    fn is_small(&self, function: &Function, term: &Term) -> bool {
        let most = self.bounds.upper(function, term.value);
        most.saturating_mul(term.scale.unsigned_abs()) <= SMALL_TERM
    }

    fn assemble(&self, b: &mut Builder, mut sum: Sum, space: Space) -> Address {
        let depth = |term: &Term| self.loops.depth(self.homes[term.value]);
        sum.terms.sort_by_key(|term| (self.varies(term), depth(term), !self.shapes.is_uniform(term.value), term.value));
        let varying_terms = sum.terms.iter().filter(|term| self.varies(term)).count();
        let fits_index =
            |term: &Term| varying_terms == 1 && term.extension.is_some() && i32::try_from(term.scale).is_ok();

        let index = if varying_terms > 0 && is_padded(space) && self.shapes.of(sum.root) != Shape::Varying {
            if !points_into_variable(b.function, sum.root) {
                rebase(b, &mut sum, space);
            }
            let (last, others) = sum.terms.split_last().expect("a term varies");
            let rest_is_small =
                sum.constant.unsigned_abs() <= SMALL_TERM && others.iter().all(|term| self.is_small(b.function, term));
            if fits_index(last) && rest_is_small {
                // A masked-off lane may lie just before the variable, so even an unsigned index is read as signed.
                sum.terms.pop().map(|term| Index { value: term.value, signed: true, scale: term.scale as i32 })
            } else {
                Some(add_wrapping(b, &mut sum))
            }
        } else {
            let term = sum.terms.pop_if(|last| fits_index(last));
            term.map(|term| Index {
                value: term.value,
                signed: term.extension == Some(Cast::SExt),
                scale: term.scale as i32,
            })
        };

        // Later passes add the sizes of elements and batches to the offset, which must leave room for that.
        let offset = i32::try_from(sum.constant).ok().filter(|offset| offset.unsigned_abs() < 1 << 30).unwrap_or(0);
        let mut base = b.offset_by(sum.root, sum.constant - i64::from(offset));
        for term in sum.terms {
            let value = term.extension.map_or(term.value, |cast| b.cast(cast, term.value, Type::I64));
            let bytes = b.binary_with(Mul, value, term.scale);
            base = b.offset(base, bytes);
        }
        Address { base, index, offset }
    }
}

/// Whether a pointer is sure to lie in or beside its variable. One that the source passed or stored does. But an
/// optimizer may apply an index's large term to a pointer early, and then select that or carry it round a loop.
fn points_into_variable(function: &Function, pointer: Value) -> bool {
    let mut seen = vec![pointer];
    let mut next = 0;
    while let Some(&value) = seen.get(next) {
        let inputs = match *function.op(value) {
            Op::Select(_, yes, no) => vec![yes, no],
            Op::Phi(ref entries) => entries.iter().map(|entry| entry.1).collect(),
            Op::Offset(from, bytes) => {
                let is_near = function.as_signed(bytes).is_some_and(|bytes| bytes.unsigned_abs() <= SMALL_TERM);
                if !is_near || !matches!(function.op(from), Op::Query(..) | Op::Param(_)) {
                    return false;
                }
                Vec::new()
            }
            _ => Vec::new(),
        };
        for input in inputs {
            if !seen.contains(&input) {
                seen.push(input);
            }
        }
        if seen.len() > MAX_STEPS as usize {
            return false;
        }
        next += 1;
    }
    true
}

/// Makes the start of local or private memory the root, and the old root's distance from there the first term.
fn rebase(b: &mut Builder, sum: &mut Sum, space: Space) {
    let start = b.query(if space == Space::Local { Query::LocalStart } else { Query::Frame }, 0);
    let to = b.cast(Cast::Bits, sum.root, Type::I64);
    let from = b.cast(Cast::Bits, start, Type::I64);
    let distance = b.binary(Sub, to, from);
    sum.root = start;
    sum.terms.insert(0, Term { value: distance, extension: None, scale: 1 });
}

/// Moves all terms into one wrapping 32-bit index, and with them as much of the constant as is not small.
fn add_wrapping(b: &mut Builder, sum: &mut Sum) -> Index {
    // An x86 address scales its index by up to 8.
    let shift = sum.terms.iter().map(|term| term.scale.trailing_zeros()).min().unwrap_or(0).min(3);
    let small_part = sum.constant % SMALL_TERM as i64;
    let mut total = b.int(Type::I32, (sum.constant - small_part) >> shift);
    sum.constant = small_part;
    for term in sum.terms.drain(..) {
        let value = b.cast(Cast::Trunc, term.value, Type::I32);
        let scaled = b.binary_with(Mul, value, term.scale >> shift);
        total = b.binary(Add, total, scaled);
    }
    Index { value: total, signed: true, scale: 1 << shift }
}

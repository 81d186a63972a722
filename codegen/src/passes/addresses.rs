//! Rewrites each address as `base + extend(index) * scale + offset`, with as much as possible in a scalar base.
//!
//! An address is taken apart into a sum of scaled terms. An extension moves inside an addition that cannot wrap, so
//! `a[row * n + i]` keeps the stride of `i`. Terms are added back outermost first, which lets loops hoist the partial
//! sums. What still varies becomes the 32-bit index if it can, since 64-bit lanes double a gather's work.
//!
//! Needs: queries still in place, and invariants hoisted. Leaves: dead arithmetic. Cost: one walk.

use clift_ir::BinaryOp::*;
use clift_ir::{Address, Block, Builder, Cast, Cfg, Function, Index, Op, Space, Type, Value};
use cranelift_entity::SecondaryMap;

use crate::analysis::bounds::Bounds;
use crate::analysis::loops::Loops;
use crate::analysis::shapes::{Shape, Shapes, Sources};
use crate::edit::{homes, placed};

/// How many operations of one address are taken apart.
const STEPS: u32 = 24;

pub fn lower_addresses(function: &mut Function, sources: Sources, bounds: Bounds) {
    let cfg = Cfg::new(function);
    let (shapes, homes, loops) =
        (Shapes::new(function, &cfg, sources), homes(function, &cfg), Loops::new(function, &cfg));
    let facts = Facts { shapes, bounds, homes, loops };
    let accesses: Vec<_> = placed(function, &cfg).collect();
    cfg.order().iter().for_each(|&block| function.blocks[block].insts.clear());
    for (block, value) in accesses {
        if let Op::Load { address, access, .. } | Op::Store { address, access, .. } = *function.op(value) {
            let location = function.insts[value].location;
            let sum = facts.take_apart(function, address);
            let new = facts.assemble(&mut Builder { function, block, location, mask: None }, sum, access.space);
            let inst = &mut function.insts[value];
            if let Op::Load { address, .. } | Op::Store { address, .. } = &mut inst.op {
                *address = new;
            }
            if matches!(inst.op, Op::Load { .. }) && facts.shapes.is_uniform(address.base) {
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

struct Facts {
    shapes: Shapes,
    bounds: Bounds,
    homes: SecondaryMap<Value, Block>,
    loops: Loops,
}

impl Facts {
    fn take_apart(&self, function: &Function, address: Address) -> Sum {
        let mut sum = Sum { root: address.base, terms: Vec::new(), constant: address.offset.into(), steps_left: STEPS };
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
        match self.split(function, term).filter(|_| sum.steps_left > 0) {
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

    /// An extension turns a stride into a gather, unless the emitter finds that no lane wraps.
    fn varies(&self, term: &Term) -> bool {
        match self.shapes.of(term.value) {
            Shape::Varying => true,
            strided => term.extension.is_some() && !strided.is_uniform(),
        }
    }

    fn assemble(&self, b: &mut Builder, sum: Sum, space: Space) -> Address {
        let Sum { root, mut terms, constant, .. } = sum;
        let depth = |term: &Term| self.loops.depth(self.homes[term.value]);
        terms.sort_by_key(|term| (self.varies(term), depth(term), !self.shapes.is_uniform(term.value), term.value));
        let varying = terms.iter().filter(|term| self.varies(term)).count();
        // These memories are small, so an offset into them is right even if it wraps on the way.
        let is_small = matches!(space, Space::Local | Space::Private) && self.shapes.of(root) != Shape::Varying;
        let fits = |term: &Term| term.extension.is_some() && i32::try_from(term.scale).is_ok();

        let mut index = None;
        if let Some(last) = terms.pop_if(|last| varying == 1 && fits(last)) {
            let signed = last.extension == Some(Cast::SExt) || is_small;
            index = Some(Index { value: last.value, signed, scale: last.scale as i32 });
        } else if varying > 0 && is_small {
            let shift = terms.iter().map(|term| term.scale.trailing_zeros()).min().unwrap_or(0).min(3);
            let mut total = b.int(Type::I32, 0);
            for term in terms.drain(..) {
                let value = b.cast(Cast::Trunc, term.value, Type::I32);
                let scaled = b.binary_with(Mul, value, term.scale >> shift);
                total = b.binary(Add, total, scaled);
            }
            index = Some(Index { value: total, signed: true, scale: 1 << shift });
        }

        let offset = i32::try_from(constant).ok().filter(|offset| offset.unsigned_abs() < 1 << 30).unwrap_or(0);
        let mut base = b.offset_by(root, constant - i64::from(offset));
        for term in terms {
            let value = term.extension.map_or(term.value, |cast| b.cast(cast, term.value, Type::I64));
            let bytes = b.binary_with(Mul, value, term.scale);
            base = b.offset(base, bytes);
        }
        Address { base, index, offset }
    }
}

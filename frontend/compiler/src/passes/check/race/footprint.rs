//! Writes an access's index as a polynomial in the work-item's ids and the launch's numbers, where it is one.
//!
//! All arithmetic here is modulo 2³², so it does not matter whether the kernel's is of 32 bits or 64, signed or not.

use std::collections::BTreeMap;

use clift_frontend::footprint::{Factor, Footprint, Id, Term};
use rustc_hash::FxHashMap;

use crate::llvm::{Opcode, Shape, Value};
use crate::passes::check::bounds::LocatedAccess;
use crate::passes::check::image::ImageAccess;
use crate::passes::check::intent::builtin_name;

/// An index that is longer or more deeply nested than this is given up on.
const MOST_TERMS: usize = 48;
const DEEPEST: usize = 40;

/// The constant of each product of at most one id and some factors.
#[derive(Clone, Default)]
struct Polynomial(BTreeMap<(Option<Id>, Vec<Factor>), i32>);

impl Polynomial {
    fn term(constant: i32, id: Option<Id>, factors: &[Factor]) -> Self {
        Self(BTreeMap::from([((id, factors.into()), constant)]))
    }

    fn constant(constant: i32) -> Self {
        Self::term(constant, None, &[])
    }

    fn plus(mut self, other: Self) -> Option<Self> {
        for (product, constant) in other.0 {
            let sum = self.0.entry(product).or_default();
            *sum = sum.wrapping_add(constant);
        }
        self.0.retain(|_, constant| *constant != 0);
        (self.0.len() <= MOST_TERMS).then_some(self)
    }

    fn times(&self, other: &Self) -> Option<Self> {
        let mut product = Self::default();
        for ((id, factors), constant) in &self.0 {
            for ((other_id, other_factors), other_constant) in &other.0 {
                if id.is_some() && other_id.is_some() {
                    return None;
                }
                let mut factors = [&factors[..], other_factors].concat();
                factors.sort();
                product =
                    product.plus(Self::term(constant.wrapping_mul(*other_constant), id.or(*other_id), &factors))?;
            }
        }
        Some(product)
    }

    fn into_footprint(self, shift: u32, bytes: u64) -> Footprint {
        let terms = self.0.into_iter().map(|((id, factors), constant)| Term { constant, factors, id });
        Footprint { terms: terms.collect(), shift, bytes }
    }
}

pub struct Footprints {
    kernel: Value,
    known: FxHashMap<Value, Option<Polynomial>>,
}

impl Footprints {
    pub fn new(kernel: Value) -> Self {
        Self { kernel, known: FxHashMap::default() }
    }

    pub fn of_access(&mut self, place: &LocatedAccess) -> Option<Footprint> {
        Some(self.of(place.index, 0)?.into_footprint(place.shift, place.access.size()?))
    }

    /// Any sum of the coordinates will do, since two pixels differ if their sums do. A sampler may move them, though.
    pub fn of_pixel(&mut self, image: &ImageAccess) -> Option<Footprint> {
        let coordinates = Some(image.coordinates()).filter(|&coordinates| coordinates == image.call.operand(1))?;
        let axes = coordinates.ty().lanes().1.min(3);
        let mut sum = Polynomial::default();
        for axis in 0..axes {
            let weight = Polynomial::constant(1 << (axis * (i32::BITS / axes)));
            sum = sum.plus(self.of(component(coordinates, axis)?, 0)?.times(&weight)?)?;
        }
        Some(sum.into_footprint(0, 1))
    }

    fn of(&mut self, value: Value, depth: usize) -> Option<Polynomial> {
        if !self.known.contains_key(&value) {
            let is_wide = matches!(value.ty().shape(), Shape::Int(32 | 64));
            let polynomial = if is_wide && depth < DEEPEST { self.compute(value, depth + 1) } else { None };
            self.known.insert(value, polynomial);
        }
        self.known[&value].clone()
    }

    fn compute(&mut self, value: Value, depth: usize) -> Option<Polynomial> {
        use Opcode::*;
        if let Some(constant) = value.as_signed() {
            return Some(Polynomial::constant(constant as i32));
        }
        if let Some(index) = self.kernel.params().position(|param| param == value) {
            return Some(Polynomial::term(1, None, &[Factor::Argument(index)]));
        }
        let mut operand = |index| self.of(value.operand(index), depth);
        match value.opcode()? {
            LLVMSExt | LLVMZExt | LLVMTrunc => operand(0),
            LLVMAdd => operand(0)?.plus(operand(1)?),
            LLVMSub => operand(0)?.plus(operand(1)?.times(&Polynomial::constant(-1))?),
            LLVMMul => operand(0)?.times(&operand(1)?),
            LLVMShl => {
                let count = value.operand(1).as_signed().filter(|count| (0..32).contains(count))?;
                operand(0)?.times(&Polynomial::constant(1 << count))
            }
            LLVMExtractElement => self.of(component(value.operand(0), value.operand(1).as_signed()? as u32)?, depth),
            LLVMCall => match &*builtin_name(value.callee()?)? {
                "mul24" => operand(0)?.times(&operand(1)?),
                "mad24" => operand(0)?.times(&operand(1)?)?.plus(operand(2)?),
                name => {
                    query(name, value.arguments().next()?.as_signed().filter(|axis| (0..3).contains(axis))? as usize)
                }
            },
            _ => None,
        }
    }
}

/// One component of a vector that is built from its components, or a scalar itself.
fn component(mut vector: Value, lane: u32) -> Option<Value> {
    if vector.ty().member_count().is_none() {
        return Some(vector);
    }
    while vector.is(Opcode::LLVMInsertElement) {
        if vector.operand(2).as_signed()? == i64::from(lane) {
            return Some(vector.operand(1));
        }
        vector = vector.operand(0);
    }
    None
}

/// The driver uses a footprint only if all groups are whole, so both local sizes are the same.
fn query(name: &str, axis: usize) -> Option<Polynomial> {
    let factor = |factor| Polynomial::term(1, None, &[factor]);
    let id = |id| Polynomial::term(1, Some(id), &[]);
    Some(match name {
        "get_local_id" => id(Id::Local(axis)),
        "get_group_id" => id(Id::Group(axis)),
        "get_global_id" => {
            let group_start = id(Id::Group(axis)).times(&factor(Factor::LocalSize(axis)))?;
            group_start.plus(id(Id::Local(axis)))?.plus(factor(Factor::GlobalOffset(axis)))?
        }
        "get_global_size" => factor(Factor::GlobalSize(axis)),
        "get_local_size" | "get_enqueued_local_size" => factor(Factor::LocalSize(axis)),
        "get_num_groups" => factor(Factor::GroupCount(axis)),
        "get_global_offset" => factor(Factor::GlobalOffset(axis)),
        _ => return None,
    })
}

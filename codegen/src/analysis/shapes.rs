//! Finds how each value differs between the lanes of a batch.
//!
//! Shapes start unknown and only ever get worse, until a sweep changes none. Data spreads divergence, and so does
//! control: to phis where the arms of a varying branch meet, and to what leaves a loop that lanes leave at different
//! times. A function with varying branches must be normalized.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use clift_ir::{BinaryOp, Block, Cast, Cfg, Func, Function, Op, Query, Terminator, Type, Value};
use cranelift_entity::SecondaryMap;
use serde::{Deserialize, Serialize};

use crate::ssa::variable::Frontiers;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// `base + stride * lane` in the type's wrapping arithmetic, in inactive lanes too.
    Strided(i64),
    Varying,
}

impl Shape {
    pub const UNIFORM: Self = Self::Strided(0);

    pub fn is_uniform(self) -> bool {
        self == Self::UNIFORM
    }

    pub fn stride(self) -> Option<i64> {
        match self {
            Self::Strided(stride) => Some(stride),
            Self::Varying => None,
        }
    }

    pub fn varying_if(varies: bool) -> Self {
        if varies { Self::Varying } else { Self::UNIFORM }
    }
}

/// Which work-items share a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BatchLayout {
    /// Neighbours in a row.
    Rows,
    /// Neighbours by linear local id, where rows are too short or sub-groups span them.
    Linear,
    /// Neighbouring groups that are one work-item wide.
    AcrossGroups,
    /// None: the lanes hold the components of one work-item's vectors. No range is planned with it.
    Components,
}

/// Where divergence comes from.
#[derive(Clone, Copy)]
pub struct ShapeInputs<'a> {
    /// Without a layout nothing varies: a batch is then one lane.
    pub layout: Option<BatchLayout>,
    /// The shapes of the parameters. Those past the end are uniform.
    pub params: &'a [Shape],
    /// Whether a function's results can vary although its arguments do not.
    pub diverges: &'a dyn Fn(Func) -> bool,
    /// Lets a stride survive an extension, as it nearly always does. That is good for estimates, and nothing else.
    pub extensions_keep_strides: bool,
}

impl ShapeInputs<'_> {
    /// For a function that passes everything but uniform values through memory.
    pub fn lowered(layout: Option<BatchLayout>) -> Self {
        Self { layout, params: &[], diverges: &|_| false, extensions_keep_strides: false }
    }
}

/// How lanes arrive at a block.
#[derive(Clone, Copy, Default, PartialEq)]
enum Arrival {
    #[default]
    Together,
    ByDifferentEdges,
    InDifferentRounds,
}

pub struct Shapes {
    /// Nothing for a value that no lane reads, which can take any shape.
    values: SecondaryMap<Value, Option<Shape>>,
    arrivals: SecondaryMap<Block, Arrival>,
}

impl Shapes {
    pub fn new(function: &Function, cfg: &Cfg, shape_inputs: ShapeInputs) -> Self {
        let mut this = Self { values: SecondaryMap::new(), arrivals: SecondaryMap::new() };
        let Some(layout) = shape_inputs.layout else { return this };
        let mut spread = SecondaryMap::with_default(false);
        let frontiers = LazyCell::new(|| Frontiers::new(cfg));
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in cfg.order() {
                for &value in &function.blocks[block].insts {
                    let shape = match function.op(value) {
                        Op::Phi(entries) => this.of_phi(function, block, entries),
                        _ => Some(this.of_operation(function, value, layout, shape_inputs)),
                    };
                    let shape = join(this.values[value], shape);
                    changed |= std::mem::replace(&mut this.values[value], shape) != shape;
                }
                if this.branch_varies(function, block) && !std::mem::replace(&mut spread[block], true) {
                    this.spread_from(function, cfg, &frontiers, block);
                    changed = true;
                }
            }
        }
        this
    }

    pub fn of(&self, value: Value) -> Shape {
        self.values[value].unwrap_or(Shape::UNIFORM)
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.of(value).is_uniform()
    }

    pub fn branch_varies(&self, function: &Function, block: Block) -> bool {
        matches!(function.blocks[block].end, Terminator::Branch(condition, ..) if !self.is_uniform(condition))
    }

    /// Whether lanes of one batch can enter this block by different edges.
    pub fn is_divergent_join(&self, block: Block) -> bool {
        self.arrivals[block] == Arrival::ByDifferentEdges
    }

    fn of_phi(&self, function: &Function, block: Block, entries: &[(Block, Value)]) -> Option<Shape> {
        match self.arrivals[block] {
            Arrival::InDifferentRounds => Some(Shape::Varying),
            Arrival::ByDifferentEdges if has_several_inputs(function, entries) => Some(Shape::Varying),
            _ => entries.iter().map(|entry| self.of_input(function, entry.1)).fold(None, join),
        }
    }

    fn of_input(&self, function: &Function, value: Value) -> Option<Shape> {
        function.as_constant(value).map_or(self.values[value], |_| Some(Shape::UNIFORM))
    }

    fn of_operation(&self, function: &Function, value: Value, layout: BatchLayout, shape_inputs: ShapeInputs) -> Shape {
        let op = function.op(value);
        let ty = function.ty(value);
        let mut varies = false;
        op.for_each_operand(|operand| varies |= !self.is_uniform(operand));
        match *op {
            Op::Param(index) => shape_inputs.params.get(index as usize).copied().unwrap_or(Shape::UNIFORM),
            Op::Query(query, dimension) => of_query(query, dimension, layout),
            _ if op.runs_in_turn() || matches!(op, Op::SlotAddress(_)) => {
                Shape::varying_if(layout != BatchLayout::Components)
            }
            Op::Pack(_) => Shape::Varying,
            Op::Call(callee, _) => Shape::varying_if(varies || (shape_inputs.diverges)(callee)),
            Op::Restore { stride, .. } => stride.map_or(Shape::Varying, Shape::Strided),
            Op::Ballot(_) => Shape::UNIFORM,
            Op::Shuffle(value, lane) => Shape::varying_if(!self.is_uniform(value) && !self.is_uniform(lane)),
            _ if !varies => Shape::UNIFORM,
            Op::Cast(Cast::SExt | Cast::ZExt, x) if shape_inputs.extensions_keep_strides => self.of(x),
            _ if !matches!(ty, Type::I32 | Type::I64 | Type::Ptr) => Shape::Varying,
            _ => self.stride(function, op).map_or(Shape::Varying, |stride| Shape::Strided(ty.signed(stride as u64))),
        }
    }

    /// An extension has no stride, since a lane may wrap before it. The address pass deals with those.
    fn stride(&self, function: &Function, op: &Op) -> Option<i64> {
        use BinaryOp::*;
        let of = |value| self.of(value).stride();
        match *op {
            Op::Binary(Add | AddNsw, a, b) | Op::Offset(a, b) => Some(of(a)?.wrapping_add(of(b)?)),
            Op::Binary(Sub | SubNsw, a, b) => Some(of(a)?.wrapping_sub(of(b)?)),
            Op::Binary(Mul | MulNsw, a, b) => Some(of(a)?.wrapping_mul(function.as_signed(b)?)),
            Op::Binary(Shl, a, b) => Some(of(a)? << (function.as_constant(b)? % u64::from(function.ty(a).bits()))),
            Op::Binary(Xor, a, b) if function.as_signed(b) == Some(-1) => Some(of(a)?.wrapping_neg()),
            Op::Cast(Cast::Trunc | Cast::Bits, a) => of(a),
            Op::Select(condition, a, b) if self.is_uniform(condition) => of(a).filter(|_| of(a) == of(b)),
            _ => None,
        }
    }

    /// Follows the two arms of a varying branch, each under its own label, until all lanes have met again. No two
    /// labels can meet in what one block dominates, so each step skips that.
    fn spread_from(&mut self, function: &Function, cfg: &Cfg, frontiers: &Frontiers, branch: Block) {
        let forward = |from: Block| {
            function.blocks[from].end.successors().into_iter().filter(move |&to| cfg.rank(to) > cfg.rank(from))
        };
        let mut pending: BTreeMap<_, _> = forward(branch).map(|arm| (cfg.rank(arm), (arm, arm))).collect();
        if pending.len() == 1 {
            return forward(branch).for_each(|exit| self.arrivals[exit] = Arrival::InDifferentRounds);
        }
        while pending.len() > 1
            && let Some((_, (block, label))) = pending.pop_first()
        {
            for next in frontiers.ahead(block) {
                let (_, known) = pending.entry(cfg.rank(next)).or_insert((next, label));
                if *known != label {
                    *known = next;
                    self.arrivals[next] = Arrival::ByDifferentEdges;
                }
            }
        }
    }
}

/// Whether it matters to a phi which edge a lane came by.
pub fn has_several_inputs(function: &Function, entries: &[(Block, Value)]) -> bool {
    let mut inputs = entries.iter().map(|entry| entry.1).filter(|&input| !function.is_unused(input));
    inputs.next().is_some_and(|first| inputs.any(|other| other != first))
}

fn join(a: Option<Shape>, b: Option<Shape>) -> Option<Shape> {
    match (a, b) {
        (Some(a), Some(b)) if a != b => Some(Shape::Varying),
        _ => a.or(b),
    }
}

fn of_query(query: Query, dimension: u8, layout: BatchLayout) -> Shape {
    match (query, dimension, layout) {
        (Query::Lane | Query::SubGroupLocalId, ..) => Shape::Strided(1),
        (.., BatchLayout::Components) => Shape::UNIFORM,
        (Query::GlobalId | Query::LocalId, _, BatchLayout::Linear) => Shape::Varying,
        (Query::GlobalId, 0, _) | (Query::LocalId, 0, BatchLayout::Rows) => Shape::Strided(1),
        (Query::GroupId, 0, BatchLayout::AcrossGroups) => Shape::Strided(1),
        _ => Shape::UNIFORM,
    }
}

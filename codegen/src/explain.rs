//! Says how a kernel is vectorized, and which lines of it are slow.

use std::collections::BTreeSet;

use clift_ir::{BinaryOp, Cfg, Function, Location, Op, Terminator, Type, UnaryOp, Value};

use crate::analysis::access::{Pattern, Transfer};
use crate::analysis::loops::Loops;
use crate::analysis::shapes::{Shape, Shapes};
use crate::analysis::usage::Uses;
use crate::edit::placed;
use crate::emit::Target;
use crate::passes::bind::Binding;
use crate::pipeline::Emitter;
use crate::plan::{Layout, Variant};
use crate::{Error, Kernel, pipeline};

/// For a launch whose groups are large and whose rows fill whole batches.
#[derive(Debug)]
pub struct Explanation {
    /// The dimension along which work-items share a batch.
    pub axis: u8,
    pub lanes: u32,
    /// The lanes once it is hot, if this CPU has wider vectors than Cranelift uses.
    pub hot_lanes: Option<u32>,
    /// Where a batch is one work-item, the lanes hold its own vectors.
    pub keeps_vectors: bool,
    pub reason: Reason,
    /// By file, line and column.
    pub remarks: BTreeSet<(String, u32, u32, Remark)>,
}

/// What decided the number of lanes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    SubGroups,
    /// A loop may wait for another work-item.
    Waiting,
    Setting,
    Cost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remark {
    Gather,
    Scatter,
    /// A vector access where the lanes turn out to be neighbours, else a gather or scatter.
    TestedAccess,
    DivergentBranch,
    DivergentLoop,
    LaneByLane,
}

impl Kernel {
    /// Images and samplers are left unspecialized. A kernel that gets one lane is shown as it would be with four, which
    /// is what was found too slow.
    pub fn explain(&self) -> Result<Explanation, Error> {
        self.contain(|| {
            let settings = self.program.settings;
            let bindings = vec![Binding::Free; self.program.module.functions[self.entry].params.len()];
            let source = pipeline::specialize(self, &bindings, Target::new(settings.cpu_level))?;
            let needs = source.needs;
            let width = needs.widths.first.max(4);
            let (axis, layout) = (needs.axis, Layout::Rows);
            let variant = Variant { axis, layout, width, partial: false, small_range: true, streams: false };
            let (lowered, _) = pipeline::lower(self, &source, variant, Emitter::Cranelift);

            let mut remarks = BTreeSet::new();
            let mut note = |location: Location, remark| {
                let file = self.program.module.files.get(location.file).filter(|_| location.line != 0);
                remarks.extend(file.map(|file| (file.clone(), location.line, location.column, remark)));
            };
            for function in lowered.functions.values() {
                let cfg = Cfg::new(function);
                let shapes = lowered.shapes(function, &cfg);
                for (_, value) in placed(function, &cfg) {
                    remark_on(function, &shapes, value, width)
                        .into_iter()
                        .for_each(|remark| note(function.insts[value].location, remark));
                }
            }
            lowered.divergences.iter().for_each(|&(location, remark)| note(location, remark));
            let reason = match settings.lanes {
                _ if needs.uses.contains(Uses::SUB_GROUP) => Reason::SubGroups,
                _ if needs.uses.contains(Uses::WAITING) => Reason::Waiting,
                Some(_) => Reason::Setting,
                None => Reason::Cost,
            };
            let keeps_vectors = source.components(Emitter::Cranelift).is_some();
            Ok(Explanation {
                axis: needs.axis,
                lanes: needs.widths.first,
                hot_lanes: needs.widths.full,
                keeps_vectors,
                reason,
                remarks,
            })
        })
    }
}

/// The varying branches of a normalized function, which linearization is about to remove.
pub fn divergences(function: &Function, cfg: &Cfg, shapes: &Shapes) -> Vec<(Location, Remark)> {
    let loops = Loops::new(function, cfg);
    let of_block = |&block| {
        let Terminator::Branch(mut condition, ..) = function.blocks[block].end else { return None };
        while let Op::Binary(BinaryOp::Xor, negated, _) = *function.op(condition) {
            condition = negated;
        }
        let remark = if loops.closed_by(block).is_some() { Remark::DivergentLoop } else { Remark::DivergentBranch };
        shapes.branch_varies(function, block).then(|| (function.insts[condition].location, remark))
    };
    cfg.order().iter().filter_map(of_block).collect()
}

fn remark_on(function: &Function, shapes: &Shapes, value: Value, width: u32) -> Option<Remark> {
    let op = function.op(value);
    if let Some(transfer) = Transfer::of(function, value) {
        return match Pattern::of(function, shapes, transfer.address, transfer.size(), transfer.access.space, width) {
            Pattern::Uniform | Pattern::Dense(_) => None,
            Pattern::LikelyDense(..) => Some(Remark::TestedAccess),
            Pattern::Scattered => Some(if matches!(op, Op::Load { .. }) { Remark::Gather } else { Remark::Scatter }),
        };
    }
    let by_lane = match *op {
        Op::Shuffle(..) => true,
        Op::Unary(op, _) => matches!(op, UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount),
        Op::Binary(BinaryOp::SMulHi | BinaryOp::UMulHi, ..) => function.ty(value) == Type::I64,
        Op::Binary(op, ..) => op.is_division(),
        _ => op.runs_in_turn(),
    };
    (by_lane && shapes.of(value) == Shape::Varying).then_some(Remark::LaneByLane)
}

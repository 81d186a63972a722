//! Says how a kernel is vectorized, and which lines of it are slow.

use std::collections::BTreeSet;

use clift_ir::{Cfg, Location};

use super::kernel::JitKernel;
use crate::analysis::constructs::Constructs;
use crate::analysis::remarks::{Remark, remark_on};
use crate::analysis::shapes::BatchLayout;
use crate::error::Error;
use crate::passes::specialize::bind::Binding;
use crate::pipeline::{self, Lowered};
use crate::plan::Variant;
use crate::ssa::edit::placed;
use crate::target::{BackEnd, VectorTarget};

/// For a launch whose groups are large and whose rows fill whole batches.
#[derive(Debug)]
pub struct Explanation {
    /// The dimension along which work-items share a batch.
    pub axis: u8,
    pub lanes: u32,
    /// The lanes once the kernel is hot, if this CPU has wider vectors than Cranelift uses.
    pub hot_lanes: Option<u32>,
    /// Where a batch is one work-item, the lanes hold its own vectors.
    pub keeps_vectors: bool,
    pub reason: WidthReason,
    /// By file, line and column.
    pub remarks: BTreeSet<(String, u32, u32, Remark)>,
}

/// What decided the number of lanes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WidthReason {
    SubGroups,
    /// A loop may wait for another work-item.
    Waiting,
    Setting,
    Cost,
}

impl JitKernel {
    /// Images and samplers are left unspecialized. A kernel that gets one lane is shown as it would be with four, which
    /// is what was found too slow.
    pub fn explain(&self) -> Result<Explanation, Error> {
        self.contain(|| {
            let input = self.pipeline_input();
            let bindings = vec![Binding::Free; input.functions[input.entry].params.len()];
            let specialized = pipeline::specialize(input, &bindings)?;
            let inputs = specialized.plan_inputs;
            let width = inputs.widths.baseline.max(VectorTarget::BASELINE.lanes());
            let variant = Variant::plain(inputs.axis, BatchLayout::Rows, width, false, true);
            let lowered = pipeline::lower(input, &specialized, variant, BackEnd::Cranelift);

            let with_file = |(location, remark): (Location, Remark)| {
                let file = self.program.module.files.get(location.file).filter(|_| location.line != 0)?;
                Some((file.clone(), location.line, location.column, remark))
            };
            let reason = if inputs.constructs.contains(Constructs::SUB_GROUP) {
                WidthReason::SubGroups
            } else if inputs.constructs.contains(Constructs::WAITING_WITHIN_GROUP) {
                WidthReason::Waiting
            } else if input.settings.lanes.is_some() {
                WidthReason::Setting
            } else {
                WidthReason::Cost
            };
            Ok(Explanation {
                axis: inputs.axis,
                lanes: inputs.widths.baseline,
                hot_lanes: inputs.widths.optimized,
                keeps_vectors: specialized.slp.on(BackEnd::Cranelift).lanes.is_some(),
                reason,
                remarks: remarks(&lowered).into_iter().filter_map(with_file).collect(),
            })
        })
    }
}

fn remarks(lowered: &Lowered) -> Vec<(Location, Remark)> {
    let mut remarks = lowered.divergences.clone();
    for function in lowered.functions.values() {
        let cfg = Cfg::new(function);
        let shapes = lowered.shapes(function, &cfg);
        for (_, value) in placed(function, &cfg) {
            if let Some(remark) = remark_on(function, &shapes, value, lowered.width) {
                remarks.push((function.insts[value].location, remark));
            }
        }
    }
    remarks
}

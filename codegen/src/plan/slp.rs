//! Estimates what SLP vectorization would gain, and how many components it should put in a register.

use clift_ir::{Func, Function};
use cranelift_entity::PrimaryMap;

use crate::analysis::constructs::Constructs;
use crate::analysis::slp::Bundles;
use crate::settings::{CodegenSettings, Lanes};
use crate::target::{BackEnd, VectorTarget};

/// The best way to put the components of one work-item's vectors in lanes.
#[derive(Clone, Copy, Default)]
pub struct SlpEstimate {
    /// Nothing if the kernel has no vectors that are worth it.
    pub lanes: Option<u32>,
    /// The instructions saved, weighted by their loops.
    pub gain: f32,
    /// The cycles in which loops wait for their vectors from the round before, weighted likewise.
    pub stall_cycles: f32,
    /// The instructions saved, however often they run.
    pub shrinkage: usize,
}

impl SlpEstimate {
    /// This estimate, or the one for `lanes` components to a register if that gains more.
    fn or_better(self, functions: &PrimaryMap<Func, Function>, lanes: u32) -> Self {
        let mut other = Self { lanes: Some(lanes), ..Self::default() };
        for function in functions.values() {
            let bundles = Bundles::find(function, lanes as usize);
            other.gain += bundles.gain;
            other.stall_cycles += bundles.stall_cycles;
            other.shrinkage += bundles.list.len() * (lanes as usize - 1);
        }
        if other.gain > self.gain { other } else { self }
    }
}

/// An estimate for each tier.
#[derive(Clone, Copy, Default)]
pub struct SlpEstimates {
    baseline: SlpEstimate,
    pub optimized: SlpEstimate,
}

impl SlpEstimates {
    pub fn new(functions: &PrimaryMap<Func, Function>, constructs: Constructs, settings: &CodegenSettings) -> Self {
        if constructs.contains(Constructs::SUB_GROUP) || matches!(settings.lanes, Some(Lanes::WorkItems(_))) {
            return Self::default();
        }
        let mut lanes = VectorTarget::BASELINE.lanes();
        let baseline = SlpEstimate::default().or_better(functions, lanes);
        let mut optimized = baseline;
        while settings.optimizing_target().is_some_and(|target| lanes < target.lanes()) {
            lanes *= 2;
            optimized = optimized.or_better(functions, lanes);
        }
        Self { baseline, optimized }
    }

    pub fn on(self, back_end: BackEnd) -> SlpEstimate {
        if back_end.is_optimizing() { self.optimized } else { self.baseline }
    }
}

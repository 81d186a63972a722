//! What the planner knows of a kernel.

use clift_ir::{Func, Function};
use cranelift_entity::PrimaryMap;

use super::blocking::RowSharing;
use super::cost::CostEstimate;
use super::slp::SlpEstimates;
use super::width::{WidthChoice, Widths};
use crate::analysis::constructs::Constructs;
use crate::analysis::shapes::BatchLayout;
use crate::settings::{CodegenSettings, Lanes};
use crate::ssa::edit::swap_dimensions;
use crate::target::BackEnd;

/// What is known of a kernel before it is compiled.
#[derive(Clone, Copy, Debug)]
pub struct KernelInfo {
    /// Bytes of local variables, arguments aside.
    pub local_size: u64,
    /// Bytes of private memory for each work-item.
    pub private_size: u64,
    pub max_group_size: u64,
    pub preferred_group_multiple: u32,
    /// Sub-groups take consecutive linear local ids, and only a group's last one may be smaller.
    pub sub_group_size: u32,
    /// A loop may wait for another work-group or for the host. Each task of such a kernel is one work-group.
    pub may_wait: bool,
}

/// What is known of a kernel once it is specialized, and holds for every range.
#[derive(Clone, Copy)]
pub struct PlanInputs {
    pub constructs: Constructs,
    /// The kernel's work-items cooperate, wait or show their order, so that each task must be one work-group.
    pub needs_whole_groups: bool,
    /// The dimension along which the kernel's accesses are cheapest.
    pub axis: u8,
    /// Some accesses are cheapest along another dimension, so tiles should not be long and thin.
    pub transposes: bool,
    /// The fewest bytes that each work-item writes to global memory beside its neighbours.
    pub dense_output: u64,
    /// The same for what it reads.
    pub dense_input: u64,
    /// It reads so in a loop.
    pub loads_in_loop: bool,
    /// Several of its batches may be run as one.
    pub may_coarsen: bool,
    pub rows: RowSharing,
    pub widths: Widths,
    /// The widths for batches that span groups. The group's id then differs between lanes too, which costs more.
    pub widths_across_groups: Widths,
}

impl PlanInputs {
    /// Whether the kernel can tell how its work-items are grouped.
    pub fn sees_groups(&self) -> bool {
        self.needs_whole_groups || self.constructs.contains(Constructs::GROUP_QUERY)
    }

    /// For a normalized kernel and what it calls.
    pub fn new(
        functions: &PrimaryMap<Func, Function>,
        constructs: Constructs,
        info: KernelInfo,
        has_local_arguments: bool,
        slp: SlpEstimates,
        settings: &CodegenSettings,
    ) -> Self {
        let has_sub_groups = constructs.contains(Constructs::SUB_GROUP);
        let fixed_width = match settings.lanes {
            _ if has_sub_groups => Some(info.sub_group_size),
            _ if constructs.contains(Constructs::WAITING_WITHIN_GROUP) => Some(1),
            Some(Lanes::WorkItems(lanes)) => Some(lanes),
            Some(Lanes::Components) => Some(1),
            None => None,
        };
        let widths_for = |cost: &CostEstimate| {
            let choice = |back_end| WidthChoice {
                cost,
                back_end,
                slp: slp.on(back_end),
                private_size: info.private_size,
                has_barrier: constructs.contains(Constructs::BARRIER),
            };
            let optimized = settings.optimizing_target().map(|target| choice(BackEnd::Llvm(target)));
            match fixed_width {
                Some(width) => Widths { baseline: width, optimized: optimized.map(|_| width), alternatives: [None; 3] },
                None => Widths {
                    baseline: choice(BackEnd::Cranelift).best(),
                    optimized: optimized.map(WidthChoice::best),
                    alternatives: optimized.map(WidthChoice::alternatives).unwrap_or_default(),
                },
            }
        };

        let cooperating = Constructs::SUSPENDING | Constructs::SUB_GROUP | Constructs::GROUP_SCRATCH;
        // A tile's size depends on the CPU, and a shuffled order of atomics must not.
        let shows_its_order = settings.liberties.shuffled_order && constructs.contains(Constructs::OBSERVING);
        let needs_whole_groups = constructs.intersects(cooperating)
            || info.local_size > 0
            || has_local_arguments
            || info.may_wait
            || shows_its_order;
        let cost = CostEstimate::of_best_axis(functions, BatchLayout::Rows, !has_sub_groups);
        let widths = widths_for(&cost);
        let widths_across_groups = if constructs.contains(Constructs::GROUP_QUERY) && !needs_whole_groups {
            widths_for(&CostEstimate::of_best_axis(functions, BatchLayout::AcrossGroups, false))
        } else {
            widths
        };
        let callees = functions.values().skip(1).flat_map(|callee| callee.insts.values());
        let callees_ask_for_ids = callees.into_iter().any(|inst| Constructs::of(&inst.op).contains(Constructs::LANES));
        let keeps_order = Constructs::HOST | Constructs::WAITING_BEYOND_GROUP | Constructs::COUNT;
        let may_coarsen = !constructs
            .intersects(keeps_order | Constructs::SUB_GROUP | Constructs::WAITING_WITHIN_GROUP)
            && !callees_ask_for_ids
            && !settings.liberties.shuffled_order
            && settings.optimizing_target().is_some();
        let mut rows = RowSharing::default();
        if may_coarsen && cost.has_even_loop && cost.has_rows {
            let mut kernel = functions[Func::FIRST].clone();
            swap_dimensions(&mut kernel, cost.axis);
            rows = RowSharing::new(&kernel);
        }
        Self {
            constructs,
            dense_input: cost.dense_input,
            loads_in_loop: cost.loads_in_loop,
            may_coarsen,
            rows,
            needs_whole_groups,
            axis: cost.axis,
            transposes: cost.transposes,
            dense_output: cost.dense_output,
            widths,
            widths_across_groups,
        }
    }
}

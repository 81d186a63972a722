//! The third stage: memory layout, addresses, barriers and the loops over batches, for one width and back end.

use clift_ir::{Cfg, Func, Function, Location, Slot, Type};
use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::input::{KERNEL, PipelineInput};
use super::specialize::Specialized;
use super::vectorize::{CallVariant, Vectorized, vectorize};
use crate::analysis::bounds::Bounds;
use crate::analysis::constructs::Constructs;
use crate::analysis::copies::has_uniform_barriers;
use crate::analysis::remarks::Remark;
use crate::analysis::shapes::{BatchLayout, Shape, ShapeInputs, Shapes};
use crate::batch_header::header_size;
use crate::error::Error;
use crate::order::ItemOrder;
use crate::passes::cleanup::hoist::hoist;
use crate::passes::cleanup::simplify::simplify;
use crate::passes::cleanup::sink::sink;
use crate::passes::lower::accesses::{AccessOptions, lower_accesses};
use crate::passes::lower::batch_loops::Suspension;
use crate::passes::lower::batches::{self, Batching};
use crate::passes::lower::calls::{self, CallCells};
use crate::passes::lower::frame::{FrameCell, MemoryLayout};
use crate::passes::lower::variables::SlotPlace;
use crate::passes::lower::windows::shuffle_windows;
use crate::passes::lower::{
    addresses, barriers, coalesce, coverage, exponents, forward, halves, interleave, pack, prefetch, schedule, slp,
    unmask, variables, yields,
};
use crate::plan::Variant;
use crate::target::BackEnd;

/// The instructions that may be copied to spare masks, in each tier. Both are estimates of what the compile time is
/// worth; a user waits for the first.
const BASELINE_COPY_BUDGET: usize = 100;
const OPTIMIZED_COPY_BUDGET: usize = 1500;
/// The instructions that may be copied to give each phase between barriers its own loop. Most of them are soon removed
/// again, so this only bounds the time of that. An estimate.
const PHASE_COPY_BUDGET: usize = 200_000;

pub struct Lowered {
    /// The first takes a `TaskContext` and runs its task. In the debugging tier each runs one batch, and the last
    /// calls the first.
    pub functions: PrimaryMap<Func, Function>,
    /// The lanes of a varying value: work-items, or the components of one work-item's vectors.
    pub width: u32,
    pub order: ItemOrder,
    /// Nothing if all is scalar.
    layout: Option<BatchLayout>,
    /// The private memory of one batch.
    pub frame: MemoryLayout,
    pub for_debugger: bool,
    /// Where each function's private variables lie in the frame.
    pub slots: SecondaryMap<Func, SecondaryMap<Slot, SlotPlace>>,
    /// Where the source branched on a varying value.
    pub divergences: Vec<(Location, Remark)>,
}

impl Lowered {
    pub fn shapes(&self, function: &Function, cfg: &Cfg) -> Shapes {
        Shapes::new(function, cfg, ShapeInputs::lowered(self.layout))
    }
}

/// Gives functions that a back end can take as they are.
pub fn lower_fully(
    input: PipelineInput,
    specialized: &Specialized,
    variant: Variant,
    back_end: BackEnd,
) -> Result<Lowered, Error> {
    let mut lowered = lower(input, specialized, variant, back_end);
    let frame_size = lowered.frame.stride();
    if i32::try_from(frame_size).is_err() {
        return Err(input.too_large(format!("{} work-items need {frame_size} bytes of private memory", variant.width)));
    }
    if lowered.layout.is_some() {
        let shapes = ShapeInputs::lowered(lowered.layout);
        let options =
            AccessOptions { target: back_end.vectors(), width: lowered.width, non_temporal: variant.non_temporal };
        for function in lowered.functions.values_mut() {
            if variant.width > 1 && options.target.has_masked_moves() {
                let shuffle = |f: &mut Function| shuffle_windows(f, shapes, options.target, options.width);
                input.run("shuffle_windows", function, shuffle);
                input.run("simplify", function, simplify);
            }
            input.run("lower_accesses", function, |f| lower_accesses(f, shapes, options));
        }
    }
    Ok(lowered)
}

/// Runs every pass but the last, so that each access of the source is still one instruction.
pub fn lower(input: PipelineInput, specialized: &Specialized, variant: Variant, back_end: BackEnd) -> Lowered {
    let Vectorized { mut functions, call_variants, divergences } = vectorize(input, specialized, variant, back_end);
    let width = variant.width;
    let mut frame = MemoryLayout::default();
    let for_debugger = input.for_debugger;
    if for_debugger {
        frame.reserve(header_size(width), Type::Ptr.bytes().into());
    }
    let state = frame.cell(Type::I32, Shape::UNIFORM, width);
    let cells_of =
        |(id, call): (Func, &CallVariant)| CallCells::new(&functions[id], &call.params, call.result, &mut frame, width);
    let call_cells = call_variants.iter().map(cells_of).collect();
    let slp_lanes = specialized.slp.on(back_end).lanes.filter(|_| width == 1 && !for_debugger);
    let mut lowering =
        Lowering { input, specialized, variant, back_end, call_variants, call_cells, slp_lanes, state, frame };

    // The kernel goes last, since it needs the size of the whole frame.
    let mut slots = SecondaryMap::new();
    for (id, function) in functions.iter_mut().rev() {
        slots[id] = lowering.lay_out_memory(id, function);
        if !for_debugger {
            lowering.improve_accesses(id, function);
        }
        if specialized.plan_inputs.constructs.contains(Constructs::COUNT) {
            input.run("lower_counts", function, |f| coverage::lower_counts(f, width));
        }
        if for_debugger {
            lowering.finish_for_debugger(id, function);
            continue;
        }
        if id == KERNEL {
            lowering.wrap_kernel(function);
        } else {
            input.run("wrap_callee", function, |f| batches::wrap_callee(f, lowering.batching(), &[]));
        }
        input.run("simplify", function, simplify);
        input.run("hoist", function, hoist);
        input.run("simplify", function, simplify);
        input.run("sink", function, sink);
    }

    if for_debugger {
        functions.push(batches::outermost_function(&functions[KERNEL]));
    }

    // No query but `Lane` is left, so every layout of work-items gives the same shapes by now.
    let layout = if width > 1 { Some(BatchLayout::Rows) } else { lowering.layout_after_slp() };
    let order = lowering.batching().order;
    let width = slp_lanes.unwrap_or(width);
    Lowered { functions, width, order, layout, frame: lowering.frame, for_debugger, slots, divergences }
}

struct Lowering<'a> {
    input: PipelineInput<'a>,
    specialized: &'a Specialized,
    variant: Variant,
    back_end: BackEnd,
    call_variants: PrimaryMap<Func, CallVariant>,
    call_cells: PrimaryMap<Func, CallCells>,
    /// How many components share a register, if a batch is one work-item and SLP vectorization pays.
    slp_lanes: Option<u32>,
    /// Where a suspended batch keeps its place to resume.
    state: FrameCell,
    frame: MemoryLayout,
}

impl Lowering<'_> {
    fn batching(&self) -> Batching {
        // Work-items that share neither a group nor an atomic are left in order within a task, since a shuffle defeats the
        // CPU's prefetcher. The runtime still shuffles their tasks.
        let work_together = self.specialized.plan_inputs.sees_groups();
        let order = if work_together { ItemOrder::new(self.input.settings.liberties) } else { ItemOrder::default() };
        let Variant { layout, width, .. } = self.variant;
        Batching { layout, width, step: self.variant.step(), sizes: self.specialized.facts.task, order }
    }

    fn layout(&self) -> Option<BatchLayout> {
        (self.variant.width > 1).then_some(self.variant.layout)
    }

    fn layout_after_slp(&self) -> Option<BatchLayout> {
        if self.slp_lanes.is_some() { Some(BatchLayout::Components) } else { self.layout() }
    }

    /// Gives variables, arguments and results their places, after the passes that need them as they were.
    fn lay_out_memory(&mut self, id: Func, function: &mut Function) -> SecondaryMap<Slot, SlotPlace> {
        let input = self.input;
        let width = self.variant.width;
        let constructs = self.specialized.plan_inputs.constructs;
        if !self.back_end.vectors().converts_halves {
            input.run("expand_halves", function, halves::expand_halves);
        }
        if width < 4 || !self.back_end.vectors().handles_exponents {
            input.run("expand_exponents", function, exponents::expand_exponents);
        }
        let can_suspend = id == KERNEL || input.for_debugger;
        if can_suspend && constructs.intersects(Constructs::WAITING_WITHIN_GROUP | Constructs::WAITING_BEYOND_GROUP) {
            let of_callee = |callee: Func| self.specialized.summaries[self.call_variants[callee].original].constructs;
            input.run("add_yields", function, |f| yields::add_yields(f, id == KERNEL, constructs, &of_callee, width));
        }
        let locate = |global| input.locate(global);
        let mut slots = SecondaryMap::new();
        input.run("place_variables", function, |f| {
            slots = variables::place_variables(f, &mut self.frame, width, &locate, input.for_debugger)
        });
        input.run("lower_calls", function, |f| calls::lower_calls(f, &self.call_cells));
        if id != KERNEL {
            input.run("lower_callee", function, |f| calls::lower_callee(f, &self.call_cells[id]));
        }
        slots
    }

    /// Moves and copies no code, and leaves barriers and the loops over batches to the runner.
    fn finish_for_debugger(&self, id: Func, function: &mut Function) {
        let input = self.input;
        let shapes = ShapeInputs::lowered(self.layout());
        let bounds = Bounds { small_range: self.variant.small_range };
        input.run("lower_addresses", function, |f| addresses::lower_addresses(f, shapes, bounds));
        let bindings = if id == KERNEL { &self.specialized.bindings[..] } else { &[] };
        input.run("wrap_callee", function, |f| batches::wrap_callee(f, self.batching(), bindings));
        input.run("simplify", function, simplify);
    }

    /// Spares masks, gathers, transposes and spills.
    fn improve_accesses(&self, id: Func, function: &mut Function) {
        let input = self.input;
        let Variant { width, small_range, .. } = self.variant;
        let shapes = ShapeInputs::lowered(self.layout());
        let is_optimizing = self.back_end.is_optimizing();
        if width > 1 {
            let budget = if is_optimizing { OPTIMIZED_COPY_BUDGET } else { BASELINE_COPY_BUDGET };
            input.run("copy_for_all_lanes", function, |f| unmask::copy_for_all_lanes(f, shapes, width, budget));
            input.run("pack_narrow_accesses", function, pack::pack_narrow_accesses);
        }
        input.run("hoist", function, hoist);
        input.run("lower_addresses", function, |f| addresses::lower_addresses(f, shapes, Bounds { small_range }));
        input.run("simplify", function, simplify);
        if width > 1 && id == KERNEL && self.specialized.is_one_run {
            input.run("forward_local_memory", function, |f| forward::forward_local_memory(f, shapes, width));
            input.run("simplify", function, simplify);
        }
        input.run("coalesce", function, |f| coalesce::coalesce(f, shapes));
        if width > 1 {
            input.run("keep_interleaved", function, |f| interleave::keep_interleaved(f, shapes, width));
        }
        if width > 1 && is_optimizing {
            let vectors = self.back_end.vectors();
            let room = vectors.registers * vectors.register_bytes / width;
            input.run("schedule_for_pressure", function, |f| schedule::schedule_for_pressure(f, shapes, room));
        }
        if self.variant.prefetches {
            let for_stores = !self.variant.non_temporal;
            let [step, ..] = self.variant.step();
            input.run("add_prefetches", function, |f| prefetch::add_prefetches(f, shapes, width, step, for_stores));
        }
        if let Some(lanes) = self.slp_lanes {
            input.run("vectorize_slp", function, |f| slp::vectorize_slp(f, lanes));
            input.run("simplify", function, simplify);
        }
    }

    /// Cuts the kernel at its barriers, and puts the loops over batches around it.
    fn wrap_kernel(&mut self, kernel: &mut Function) {
        let input = self.input;
        let constructs = self.specialized.plan_inputs.constructs;
        let mut suspension = None;
        if constructs.intersects(Constructs::SUSPENDING) {
            let shapes = ShapeInputs::lowered(self.layout_after_slp());
            let lanes = self.slp_lanes.unwrap_or(self.variant.width);
            let mut places = 0;
            let cut = |f: &mut Function| places = barriers::cut_at_barriers(f, shapes, &mut self.frame, lanes);
            input.run("cut_at_barriers", kernel, cut);
            let yields = constructs.contains(Constructs::WAITING_WITHIN_GROUP);
            let has_phases = self.back_end.is_optimizing()
                && !yields
                && places * kernel.insts.len() <= PHASE_COPY_BUDGET
                && has_uniform_barriers(&self.specialized.normalized[KERNEL]);
            let phases = has_phases.then_some(places);
            suspension = Some(Suspension { state: self.state, frame_size: self.frame.stride(), yields, phases });
        }
        let bindings = &self.specialized.bindings;
        input.run("wrap_kernel", kernel, |f| batches::wrap_kernel(f, self.batching(), bindings, suspension));
    }
}

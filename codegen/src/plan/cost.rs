//! The cost model: estimates a kernel's work as scalar code and with work-items in lanes, along each dimension.
//!
//! Work is counted in instructions for each work-item, weighted by how often their loops are taken to run. Every cost
//! here is an estimate of what the back ends emit; none was measured by itself.

use clift_ir::{BinaryOp, Block, Cast, Cfg, Func, Function, Op, Query, Space, Type, UnaryOp, Value};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashSet;

use crate::analysis::access::{Transfer, likely_stride};
use crate::analysis::leaders::{LEAST_TEAM, leader_regions};
use crate::analysis::loops::Loops;
use crate::analysis::shapes::{BatchLayout, Shape, ShapeInputs, Shapes};
use crate::ssa::edit::{placed, swap_dimensions};
use crate::target::VectorTarget;

/// How much cheaper another choice must be than work-items along the first axis, which hide latency best.
pub const SWITCH_MARGIN: f32 = 1.3;
/// How much longer a batch stays in a loop than its average lane, if lanes leave at different times.
const UNEVENNESS: f32 = 2.0;
/// The shuffles that each element of a vector in memory takes to reach its own register, after the first element.
const SHUFFLES_PER_ELEMENT: f32 = 4.0;
/// What scalar code loses where one work-item's loop strides through memory that a batch would read in order.
const STRIDING_PENALTY: f32 = 5.0;

/// What one instruction costs.
#[derive(Clone, Copy)]
struct Cost {
    /// In scalar code.
    scalar: f32,
    /// In vector code, for each register of 32-bit lanes.
    per_register: f32,
    /// In vector code, for each lane, on top of that.
    per_lane: f32,
}

impl Cost {
    const FREE: Self = Self { scalar: 0.0, per_register: 0.0, per_lane: 0.0 };
    /// An operation that stays scalar in vector code, where several registers share it.
    const UNIFORM: Self = Self { scalar: 1.0, per_register: 0.3, per_lane: 0.0 };
    const LANE_BY_LANE: Self = Self { scalar: 3.0, per_register: 0.0, per_lane: 3.5 };
    /// Suspending and resuming a batch.
    const BARRIER: Self = Self { scalar: 10.0, per_register: 3.0, per_lane: 0.0 };
    /// A 32-bit division, which vector code does in doubles.
    const DIVISION: Self = Self { scalar: 6.0, per_register: 10.0, per_lane: 0.0 };
    /// A conversion of a `half`, as the pass `halves` spells it.
    const HALF_CONVERSION: Self = Self { scalar: 16.0, per_register: 16.0, per_lane: 0.0 };
    /// An operation on a float's exponent, as the pass `exponents` spells it.
    const EXPONENT: Self = Self { scalar: 7.0, per_register: 7.0, per_lane: 0.0 };
    /// A branch on data, which scalar code mispredicts and vector code turns into masks.
    const VARYING_BRANCH: Self = Self { scalar: 3.0, per_register: 3.0, per_lane: 0.0 };
    /// The same at the end of a loop, where it is mostly predicted.
    const VARYING_LATCH: Self = Self { scalar: 1.0, per_register: 3.0, per_lane: 0.0 };

    /// Accesses of one element.
    const UNIFORM_ACCESS: Self = Self { scalar: 1.0, per_register: 0.5, per_lane: 0.0 };
    const DENSE_ACCESS: Self = Self { scalar: 1.0, per_register: 2.0, per_lane: 0.0 };
    const PRIVATE_ACCESS: Self = Self { scalar: 1.0, per_register: 2.0, per_lane: 0.5 };
    /// The lanes lie a few elements apart. Only the optimizing tier shuffles these, and the baseline gathers them.
    const NEARBY_ACCESS: Self = Self { scalar: 1.0, per_register: 4.0, per_lane: 0.5 };
    const SCATTERED_ACCESS: Self = Self { scalar: 1.0, per_register: 0.0, per_lane: 2.5 };
}

/// What a kernel's code would cost with its lanes along one axis.
#[derive(Default)]
pub struct CostEstimate {
    pub axis: u8,
    /// Some access is scattered along this axis and dense along another.
    pub transposes: bool,
    /// The bytes of each work-item's dense stores to global memory.
    pub dense_output: u64,
    /// The same for its dense loads.
    pub dense_input: u64,
    /// One of those is in a loop.
    pub loads_in_loop: bool,
    /// The kernel asks for the ids of several dimensions.
    pub has_rows: bool,
    dense: FxHashSet<(Func, Value)>,
    scattered: FxHashSet<(Func, Value)>,
    /// All lanes leave some loop together.
    pub has_even_loop: bool,
    /// Lanes leave some loop at different times.
    pub has_uneven_loop: bool,
    /// In some loop each lane has memory of its own. Rows often share a set of the cache, which holds only a few.
    pub walks_rows: bool,
    pub scalar_work: f32,
    /// The work that a register's lanes share.
    pub shared_work: f32,
    /// The work that stays with each lane.
    lane_work: f32,
    /// The part of the shared work that turns vectors in memory into a register for each component.
    pub transposing_work: f32,
    /// The vector instructions, with one baseline register to a value.
    pub size: u32,
    /// The most registers that are then live in the kernel's deepest loops.
    pub pressure: u32,
}

/// One function, with what is known of it.
struct Analyzed<'a> {
    id: Func,
    function: &'a Function,
    shapes: Shapes,
    loops: Loops,
}

impl CostEstimate {
    /// For a normalized kernel and what it calls. Unless `tries_other_axes`, the axis is the first dimension.
    pub fn of_best_axis(functions: &PrimaryMap<Func, Function>, layout: BatchLayout, tries_other_axes: bool) -> Self {
        // Phase 1: estimate the work along each dimension up to the highest whose id the kernel asks for.
        let last_axis = if tries_other_axes { highest_dimension(functions) } else { 0 };
        let mut estimates: Vec<_> = (0..=last_axis).map(|axis| Self::along(axis, functions, layout)).collect();

        // Phase 2: take the cheapest axis.
        estimates.sort_by(|a, b| a.score().total_cmp(&b.score()));
        let mut best = estimates.remove(0);

        // Phase 3: note whether another axis would have suited some of the accesses.
        best.transposes = estimates.iter().any(|other| !other.dense.is_disjoint(&best.scattered));
        best.has_rows = last_axis > 0;
        best
    }

    /// The work for each work-item, with this many lanes to a register.
    pub fn vector_work(&self, lanes: u32) -> f32 {
        self.shared_work / lanes as f32 + self.lane_work
    }

    /// Whether the speed depends on the data: on how unevenly lanes leave a loop, or how gathers meet the caches.
    pub fn is_irregular(&self) -> bool {
        self.has_uneven_loop || !self.scattered.is_empty()
    }

    /// The axis with the lowest score wins.
    fn score(&self) -> f32 {
        let work = self.vector_work(VectorTarget::BASELINE.lanes());
        if self.axis == 0 {
            work
        } else if self.dense.is_empty() {
            // Lanes go along an axis that no access depends on at no cost, and to no gain.
            f32::INFINITY
        } else {
            work * SWITCH_MARGIN
        }
    }

    fn along(axis: u8, functions: &PrimaryMap<Func, Function>, layout: BatchLayout) -> Self {
        let mut estimate = Self { axis, ..Self::default() };
        for (id, function) in functions.iter().filter(|(_, function)| !function.is_rare()) {
            let mut turned = function.clone();
            swap_dimensions(&mut turned, axis);
            estimate.add_function(id, &turned, layout);
        }
        estimate
    }

    fn add_function(&mut self, id: Func, function: &Function, layout: BatchLayout) {
        // Phase 1: find the shapes. Whatever goes into a called function or comes out of it is taken to vary.
        let cfg = Cfg::new(function);
        let params = vec![Shape::varying_if(id != Func::FIRST); function.params.len()];
        let inputs =
            ShapeInputs { layout: Some(layout), params: &params, diverges: &|_| true, extensions_keep_strides: true };
        let shapes = Shapes::new(function, &cfg, inputs);
        let analyzed = Analyzed { id, function, shapes, loops: Loops::new(function, &cfg) };

        // Phase 2: add up the work and the code.
        let regions = leader_regions(function, &cfg, &analyzed.shapes);
        let for_leaders: FxHashSet<_> = regions.into_iter().flat_map(|region| region.blocks).collect();
        for &block in cfg.order() {
            if for_leaders.contains(&block) {
                // It is scalar code at any width.
                let work = function.blocks[block].insts.len() as f32 * analyzed.loops.weight(block) / LEAST_TEAM as f32;
                self.scalar_work += work;
                self.lane_work += work;
            } else {
                self.add_block(&analyzed, block);
            }
        }

        // Phase 3: count the live registers.
        self.pressure = self.pressure.max(pressure(function, &cfg, &analyzed.shapes, &analyzed.loops));
    }

    fn add_block(&mut self, analyzed: &Analyzed, block: Block) {
        let Analyzed { id, function, ref shapes, ref loops } = *analyzed;
        let is_in_loop = loops.depth(block) > 0;
        let is_uneven = loops.around(block).any(|id| shapes.branch_varies(function, loops[id].latches[0]));
        self.has_uneven_loop |= is_uneven;
        self.has_even_loop |= is_in_loop && !is_uneven;

        let weight = loops.weight(block);
        let batch_weight = if is_uneven { weight * UNEVENNESS } else { weight };
        if shapes.branch_varies(function, block) {
            let cost = if loops.closed_by(block).is_some() { Cost::VARYING_LATCH } else { Cost::VARYING_BRANCH };
            self.add_work(cost, weight, batch_weight);
        }
        for &value in &function.blocks[block].insts {
            let cost = match Transfer::of(function, value) {
                Some(transfer) => self.note_access(analyzed, block, value, transfer),
                None => cost_of_operation(function, shapes, value),
            };
            self.add_work(cost, weight, batch_weight);
            self.walks_rows |= is_in_loop && !is_uneven && self.scattered.contains(&(id, value));
            if shapes.of(value) == Shape::Varying {
                self.size += (cost.per_register + VectorTarget::BASELINE.lanes() as f32 * cost.per_lane) as u32;
            }
        }
    }

    /// One work-item runs the instruction `weight` times, and a batch `batch_weight` times.
    fn add_work(&mut self, cost: Cost, weight: f32, batch_weight: f32) {
        self.scalar_work += cost.scalar * weight;
        self.shared_work += cost.per_register * batch_weight;
        self.lane_work += cost.per_lane * batch_weight;
    }

    /// Records how the lanes of a load or store lie, and gives its cost.
    fn note_access(&mut self, analyzed: &Analyzed, block: Block, value: Value, transfer: Transfer) -> Cost {
        let Analyzed { id, function, ref shapes, ref loops } = *analyzed;
        let elements = transfer.count as f32;
        let for_each_element =
            |cost: Cost| Cost { scalar: elements * cost.scalar, per_register: elements * cost.per_register, ..cost };
        if shapes.is_uniform(transfer.address.base) {
            return for_each_element(Cost::UNIFORM_ACCESS);
        }

        let shuffles = SHUFFLES_PER_ELEMENT * (elements - 1.0);
        let with_transpose =
            |cost: Cost| Cost { scalar: elements * cost.scalar, per_register: cost.per_register + shuffles, ..cost };
        if transfer.element.bytes() >= 4 {
            self.transposing_work += shuffles * loops.weight(block);
        }
        let stride = likely_stride(function, shapes, transfer.address.base);
        if stride == Some(transfer.size().into()) {
            self.dense.insert((id, value));
            if transfer.access.space == Space::Global && matches!(function.op(value), Op::Store { .. }) {
                self.dense_output += u64::from(transfer.size());
            } else if transfer.access.space == Space::Global {
                self.dense_input += u64::from(transfer.size());
                self.loads_in_loop |= loops.depth(block) > 0;
            }
            let mut cost = with_transpose(Cost::DENSE_ACCESS);
            if loops.depth(block) > 0 {
                cost.scalar += STRIDING_PENALTY;
            }
            return cost;
        }
        if transfer.access.space == Space::Private {
            return for_each_element(Cost::PRIVATE_ACCESS);
        }
        self.scattered.insert((id, value));
        let is_near = |stride: i64| stride != 0 && stride.unsigned_abs() <= 2 * u64::from(transfer.size());
        let is_nearby = transfer.count == 1 && transfer.element.bytes() >= 4 && stride.is_some_and(is_near);
        with_transpose(if is_nearby { Cost::NEARBY_ACCESS } else { Cost::SCATTERED_ACCESS })
    }
}

fn highest_dimension(functions: &PrimaryMap<Func, Function>) -> u8 {
    let insts = functions.values().flat_map(|function| function.insts.values());
    let dimensions = insts.filter_map(|inst| match inst.op {
        Op::Query(Query::GlobalId | Query::LocalId, dimension) => Some(dimension),
        _ => None,
    });
    dimensions.max().unwrap_or(0)
}

/// How many times as many registers a value takes as one of 32 bits.
fn registers(ty: Type) -> u32 {
    ty.bytes().div_ceil(4)
}

/// For any instruction but a load or store.
fn cost_of_operation(function: &Function, shapes: &Shapes, value: Value) -> Cost {
    let ty = function.ty(value);
    match *function.op(value) {
        // These fold into addresses, or cost nothing.
        Op::Phi(_) | Op::Part(..) | Op::Param(_) | Op::Query(..) | Op::Offset(..) => Cost::FREE,
        Op::Cast(..) | Op::Binary(BinaryOp::Shl, ..) if ty == Type::I64 => Cost::FREE,
        Op::Barrier => Cost::BARRIER,
        _ if shapes.of(value) != Shape::Varying => Cost::UNIFORM,
        Op::Cast(Cast::FromHalf | Cast::ToHalf, _) => Cost::HALF_CONVERSION,
        Op::Unary(UnaryOp::Exponent | UnaryOp::Mantissa, _) | Op::Binary(BinaryOp::Scale, ..) => Cost::EXPONENT,
        Op::Binary(op, ..) if op.is_division() && ty == Type::I32 => Cost::DIVISION,
        Op::Binary(op, ..) if op.is_division() => Cost::LANE_BY_LANE,
        ref op if op.runs_in_turn() => Cost::LANE_BY_LANE,
        _ => Cost { scalar: 1.0, per_register: registers(ty) as f32, per_lane: 0.0 },
    }
}

/// The most registers that are live in the deepest loops. A value is taken to live from its definition to its last use,
/// in the order of blocks.
fn pressure(function: &Function, cfg: &Cfg, shapes: &Shapes, loops: &Loops) -> u32 {
    let order: Vec<_> = placed(function, cfg).collect();
    let mut last_uses = SecondaryMap::new();
    for (position, &(_, value)) in order.iter().enumerate() {
        function.op(value).for_each_operand(|operand| last_uses[operand] = position);
    }
    let deepest = cfg.order().iter().map(|&block| loops.depth(block)).max();
    let mut ending = vec![0; order.len()];
    let mut live = 0;
    let mut most = 0;
    for (position, &(block, value)) in order.iter().enumerate() {
        live -= ending[position];
        // Addresses mostly end up as scalars.
        if shapes.of(value) == Shape::Varying && last_uses[value] > position && function.ty(value) != Type::Ptr {
            live += registers(function.ty(value));
            ending[last_uses[value]] += registers(function.ty(value));
        }
        if Some(loops.depth(block)) == deepest {
            most = most.max(live);
        }
    }
    most
}

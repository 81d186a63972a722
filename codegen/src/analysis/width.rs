//! Chooses how many work-items share a batch, and along which dimension.
//!
//! Lanes do not pay where gathers and uneven loops dominate, as in a sparse product; such kernels get one. Otherwise
//! more registers to a value hide latency and spread the scalar work over more lanes, until values spill or the code,
//! and with it the time to a first result, grows too large.

use clift_ir::{BinaryOp, Cast, Cfg, Func, Function, Op, Query, Space, Type, Value};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashSet;

use super::access::{Transfer, likely_stride};
use super::bundles::Bundles;
use super::loops::Loops;
use super::shapes::{Shape, Shapes, Sources};
use crate::edit::placed;
use crate::passes::bind::turn_to_axis;
use crate::passes::halves::CONVERSION_SIZE;
use crate::plan::Layout;
use crate::wide::Isa;

/// The vector instructions that a wider batch may bring a kernel to.
const CODE_BUDGET: u32 = 3000;
/// The private memory that a wider batch may bring its frame to.
const FRAME_BUDGET: u64 = 256 << 10;
/// A mask's bits fill one word.
const MOST_LANES: u32 = 64;
/// How much cheaper another choice must be than work-items along the first axis, which hide latency best.
const RELUCTANCE: f32 = 1.3;
/// How much more than other instructions the shuffles of a transpose cost.
const SHUFFLE_PENALTY: f32 = 1.5;
/// How much longer a batch stays in a loop than its average lane, if lanes leave at different times.
const UNEVENNESS: f32 = 2.0;
/// How far the estimate for irregular work may be from the truth.
const DOUBT: f32 = 4.0;
/// The instructions that run in a cycle, with the spills of staggered chains beside them.
const CROWDED_PACE: f32 = 1.3;

/// The best way to put a work-item's own vectors in lanes.
#[derive(Clone, Copy, Default)]
pub struct OwnVectors {
    /// Nothing if it has none that are worth it.
    pub lanes: Option<u32>,
    gain: f32,
    waiting: f32,
    /// The instructions that it saves, however often they run.
    pub shrinkage: usize,
}

impl OwnVectors {
    /// For Cranelift's registers, and for those of the wider instruction set.
    pub fn of(functions: &PrimaryMap<Func, Function>, isa: Option<Isa>) -> [Self; 2] {
        let with = |lanes: u32| {
            let all = functions.values().map(|function| Bundles::find(function, lanes as usize));
            all.fold(Self { lanes: Some(lanes), ..Self::default() }, |sum, it| Self {
                gain: sum.gain + it.gain,
                waiting: sum.waiting + it.waiting,
                shrinkage: sum.shrinkage + it.list.len() * (lanes as usize - 1),
                ..sum
            })
        };
        let better = |best: Self, lanes| Some(with(lanes)).filter(|it| it.gain > best.gain).unwrap_or(best);
        let first = better(Self::default(), 4);
        let wider = [8, 16].into_iter().filter(|&lanes| isa.is_some_and(|isa| lanes <= isa.lanes()));
        [first, wider.fold(first, better)]
    }
}

/// What a kernel's code would cost. Work is in instructions for each work-item.
#[derive(Default)]
pub struct Estimate {
    pub axis: u8,
    /// Some access is scattered along this axis and dense along another.
    pub transposes: bool,
    /// The bytes of its dense stores to global memory.
    pub dense_output: u64,
    dense: FxHashSet<(Func, Value)>,
    scattered: FxHashSet<(Func, Value)>,
    has_even_loop: bool,
    has_uneven_loop: bool,
    /// In some loop each lane has memory of its own. Rows often share a set of the cache, which holds only a few.
    walks_rows: bool,
    scalar_work: f32,
    /// The work that a register's lanes share.
    shared_work: f32,
    /// The work that stays with each lane.
    lane_work: f32,
    /// The part of the shared work that turns vectors in memory into a register for each component.
    transposing_work: f32,
    /// Instructions, with 32-bit lanes in one register.
    size: u32,
    /// The most registers that are then live in its deepest loops.
    pressure: u32,
}

impl Estimate {
    /// For a normalized kernel and what it calls.
    pub fn of_best_axis(functions: &PrimaryMap<Func, Function>, layout: Layout, may_turn: bool) -> Self {
        let insts = functions.values().flat_map(|function| function.insts.values());
        let highest = insts.filter_map(|inst| match inst.op {
            Op::Query(Query::GlobalId | Query::LocalId, dimension) if may_turn => Some(dimension),
            _ => None,
        });
        let along = |axis| {
            let mut estimate = Self { axis, ..Self::default() };
            for (id, function) in functions {
                let mut turned = function.clone();
                turn_to_axis(&mut turned, axis);
                estimate.add(id, &turned, layout);
            }
            estimate
        };
        let mut estimates: Vec<_> = (0..=highest.max().unwrap_or(0)).map(along).collect();
        // Lanes go along an axis that no access depends on at no cost, and to no gain.
        let score = |it: &Self| {
            it.vector_work(4)
                * if it.axis == 0 {
                    1.0
                } else if it.dense.is_empty() {
                    f32::INFINITY
                } else {
                    RELUCTANCE
                }
        };
        estimates.sort_by(|a, b| score(a).total_cmp(&score(b)));
        let mut best = estimates.remove(0);
        best.transposes = estimates.iter().any(|other| !other.dense.is_disjoint(&best.scattered));
        best
    }

    fn vector_work(&self, lanes: u32) -> f32 {
        self.shared_work / lanes as f32 + self.lane_work
    }

    fn add(&mut self, id: Func, function: &Function, layout: Layout) {
        let cfg = Cfg::new(function);
        let params = vec![Shape::varying_if(id != Func::FIRST); function.params.len()];
        let sources = Sources { layout: Some(layout), params: &params, diverges: &|_| true, hopeful: true };
        let (shapes, loops) = (Shapes::new(function, &cfg, sources), Loops::new(function, &cfg));
        for &block in cfg.order() {
            let weight = loops.weight(block);
            let is_uneven = loops.around(block).any(|id| shapes.branch_varies(function, loops[id].latches[0]));
            self.has_uneven_loop |= is_uneven;
            self.has_even_loop |= loops.depth(block) > 0 && !is_uneven;
            let batch_weight = if is_uneven { weight * UNEVENNESS } else { weight };
            if shapes.branch_varies(function, block) {
                // A loop's own branch is mostly predicted.
                self.scalar_work += weight * if loops.closed_by(block).is_some() { 1.0 } else { 3.0 };
                self.shared_work += 3.0 * batch_weight;
            }
            for &value in &function.blocks[block].insts {
                let [scalar, shared, lane] = match Transfer::of(function, value) {
                    Some(transfer) => self.access(function, &shapes, (id, value), transfer, weight),
                    None => arithmetic(function, &shapes, value),
                };
                self.walks_rows |= weight > 1.0 && !is_uneven && self.scattered.contains(&(id, value));
                self.scalar_work += scalar * weight;
                self.shared_work += shared * batch_weight;
                self.lane_work += lane * batch_weight;
                self.size += if shapes.of(value) == Shape::Varying { (shared + 4.0 * lane) as u32 } else { 0 };
            }
        }
        self.pressure = self.pressure.max(pressure(function, &cfg, &shapes, &loops));
    }

    fn access(
        &mut self,
        function: &Function,
        shapes: &Shapes,
        name: (Func, Value),
        transfer: Transfer,
        weight: f32,
    ) -> [f32; 3] {
        let (elements, size) = (transfer.count as f32, i64::from(transfer.element.bytes()) * transfer.count as i64);
        if shapes.is_uniform(transfer.address.base) {
            return [elements, 0.5 * elements, 0.0];
        }
        let transposing = 4.0 * (elements - 1.0);
        self.transposing_work += if transfer.element.bytes() >= 4 { transposing * weight } else { 0.0 };
        if likely_stride(function, shapes, transfer.address.base) == Some(size) {
            self.dense.insert(name);
            if transfer.access.space == Space::Global && matches!(function.op(name.1), Op::Store { .. }) {
                self.dense_output += size as u64;
            }
            // One work-item's loop would stride through memory that a batch reads in order.
            return [elements + if weight > 1.0 { 5.0 } else { 0.0 }, 2.0 + transposing, 0.0];
        }
        if transfer.access.space == Space::Private {
            return [elements, 2.0 * elements, 0.5];
        }
        self.scattered.insert(name);
        [elements, transposing, 2.5]
    }

    /// With work-items in lanes, each component of their vectors takes a register and an instruction of its own.
    fn component_work(&self, lanes: u32) -> f32 {
        self.vector_work(lanes) + SHUFFLE_PENALTY * self.transposing_work / lanes as f32
    }

    fn prefers(&self, own: OwnVectors, lanes: u32, registers: u32) -> bool {
        let Some(own_lanes) = own.lanes else { return false };
        let vectors = own.gain / (own_lanes - 1) as f32;
        // What stays scalar runs beside the vectors, on other ports.
        let own_work = vectors + (self.scalar_work - own.gain - vectors) / 2.0;
        let crowding = (self.pressure as f32 / registers as f32).max(self.size as f32 / CODE_BUDGET as f32);
        own_work * RELUCTANCE < self.component_work(lanes) * crowding.clamp(1.0, 3.0)
    }

    /// Whether a work-item's few vectors wait for each other longer than staggered chains of components would take.
    fn stalls(&self, own: OwnVectors, isa: Isa) -> bool {
        self.size <= CODE_BUDGET && own.waiting * CROWDED_PACE > self.component_work(isa.lanes())
    }

    /// For Cranelift's registers, unless a wider instruction set is given.
    pub fn width(&self, isa: Option<Isa>, own: OwnVectors, private_size: u64, suspends: bool) -> u32 {
        let lanes = isa.map_or(4, Isa::lanes);
        let registers = isa.map_or(16, Isa::registers);
        // The wide emitter staggers chains, which spares most spills.
        let room = if isa.is_some() { 2 * registers } else { registers };
        let keeps_vectors = self.prefers(own, lanes, room) && !isa.is_some_and(|isa| self.stalls(own, isa));
        if self.scalar_work < self.vector_work(lanes) || keeps_vectors {
            return 1;
        }
        // Resuming a batch costs the same however wide it is, and a loop's chain of dependent operations needs company.
        let wants_many = suspends || self.has_even_loop && !self.has_uneven_loop && self.scattered.is_empty();
        let fits = |&count: &u32| {
            let live = self.pressure * count;
            // Spills cost less than the latency that the first few registers to a value hide.
            let has_room = match (isa, count) {
                (None, _) => count <= 4 && live <= 2 * registers,
                (Some(_), 2) => 2 * live <= 3 * registers && !self.walks_rows,
                (Some(_), _) => wants_many && live <= registers,
            };
            has_room
                && count * lanes <= MOST_LANES
                && self.size * count <= CODE_BUDGET
                && private_size <= FRAME_BUDGET / u64::from(count * lanes)
        };
        lanes * [8, 4, 2].into_iter().find(fits).unwrap_or(1)
    }

    /// The other widths that may be faster than the chosen one, where that depends on the data or the estimate is rough.
    pub fn rivals(&self, isa: Isa, own: OwnVectors, chosen: u32, private_size: u64) -> [Option<u32>; 2] {
        let lanes = isa.lanes();
        let is_irregular = self.has_uneven_loop || !self.scattered.is_empty();
        let fills_no_register = own.lanes.is_some_and(|own_lanes| own_lanes < lanes);
        let is_plausible = |&width: &u32| match width / lanes {
            // In an uneven loop as few as one lane may be at work.
            0 if own.lanes.is_some() && !self.stalls(own, isa) || self.has_uneven_loop => true,
            0 => is_irregular && self.scalar_work < DOUBT * self.vector_work(lanes),
            count => {
                (is_irregular || chosen == 1 && count == 1)
                    && (chosen > 1 || fills_no_register || self.transposing_work < self.shared_work / 2.0)
                    && self.size * count <= CODE_BUDGET
                    && private_size <= FRAME_BUDGET / u64::from(width)
            }
        };
        let mut rivals = [1, lanes, 2 * lanes].into_iter().filter(|&width| width != chosen).filter(is_plausible);
        [rivals.next(), rivals.next()]
    }
}

fn registers(ty: Type) -> u32 {
    ty.bytes().div_ceil(4)
}

/// An instruction's cost in scalar code, for each register of vector code, and for each lane of that.
fn arithmetic(function: &Function, shapes: &Shapes, value: Value) -> [f32; 3] {
    const LANE_BY_LANE: [f32; 3] = [3.0, 0.0, 3.5];
    let ty = function.ty(value);
    match *function.op(value) {
        // These fold into addresses, or cost nothing.
        Op::Phi(_) | Op::Part(..) | Op::Param(_) | Op::Query(..) | Op::Offset(..) => [0.0; 3],
        Op::Cast(..) | Op::Binary(BinaryOp::Shl, ..) if ty == Type::I64 => [0.0; 3],
        Op::Barrier => [10.0, 3.0, 0.0],
        _ if shapes.of(value) != Shape::Varying => [1.0, 0.3, 0.0],
        Op::Cast(Cast::FromHalf | Cast::ToHalf, _) => [CONVERSION_SIZE, CONVERSION_SIZE, 0.0],
        Op::Binary(op, ..) if op.is_division() && ty == Type::I32 => [6.0, 10.0, 0.0],
        Op::Binary(op, ..) if op.is_division() => LANE_BY_LANE,
        ref op if op.runs_in_turn() => LANE_BY_LANE,
        _ => [1.0, registers(ty) as f32, 0.0],
    }
}

/// Takes a value to live from its definition to its last use, in the order of blocks.
fn pressure(function: &Function, cfg: &Cfg, shapes: &Shapes, loops: &Loops) -> u32 {
    let order: Vec<_> = placed(function, cfg).collect();
    let mut last_uses = SecondaryMap::new();
    for (position, &(_, value)) in order.iter().enumerate() {
        function.op(value).for_each_operand(|operand| last_uses[operand] = position);
    }
    let deepest = cfg.order().iter().map(|&block| loops.depth(block)).max();
    let (mut ending, mut live, mut most) = (vec![0; order.len()], 0, 0);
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

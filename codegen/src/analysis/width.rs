//! Chooses how many work-items share a batch.
//!
//! Lanes do not pay where gathers and uneven loops dominate, as in a sparse product; such kernels get one. Otherwise
//! more registers to a value hide latency and spread the scalar work over more lanes, until values spill or the code,
//! and with it the time to a first result, grows too large.

use clift_ir::{BinaryOp, Cfg, Function, Op, Space, Type, Value};
use cranelift_entity::SecondaryMap;

use super::loops::Loops;
use super::shapes::{Shape, Shapes, Sources};
use crate::edit::placed;
use crate::plan::Layout;
use crate::wide::Isa;

/// The vector instructions that a wider batch may bring a kernel to.
const CODE_BUDGET: u32 = 3000;
/// The private memory that a wider batch may bring its frame to.
const FRAME_BUDGET: u64 = 256 << 10;
/// Live registers. That is twice what AVX2 has, since a spill costs less than the latency that it hides.
const PRESSURE_BUDGET: u32 = 32;
/// How often a loop is taken to repeat.
const ROUNDS: f32 = 8.0;
/// How much longer a batch stays in a loop than its average lane, if lanes leave at different times.
const UNEVENNESS: f32 = 2.0;

/// What a kernel's code would cost. Work is in instructions for each work-item.
#[derive(Default)]
pub struct Estimate {
    scalar_work: f32,
    /// The work that a register's lanes share.
    shared_work: f32,
    /// The work that stays with each lane.
    lane_work: f32,
    /// Instructions, with 32-bit lanes in one register.
    size: u32,
    /// The most registers that are then live in its deepest loops.
    pressure: u32,
}

impl Estimate {
    /// Adds a normalized function.
    pub fn add(&mut self, function: &Function, is_kernel: bool) {
        let cfg = Cfg::new(function);
        let params = vec![Shape::varying_if(!is_kernel); function.params.len()];
        let sources = Sources { layout: Some(Layout::Rows), params: &params, diverges: &|_| true, hopeful: true };
        let (shapes, loops) = (Shapes::new(function, &cfg, sources), Loops::new(function, &cfg));
        for &block in cfg.order() {
            let weight = ROUNDS.powi(loops.depth(block).min(4) as i32);
            let is_uneven = loops.around(block).any(|id| shapes.branch_varies(function, loops[id].latches[0]));
            let batch_weight = if is_uneven { weight * UNEVENNESS } else { weight };
            if shapes.branch_varies(function, block) {
                self.scalar_work += 3.0 * weight;
                self.shared_work += 3.0 * batch_weight;
            }
            for &value in &function.blocks[block].insts {
                let [scalar, shared, lane] = work(function, &shapes, value, loops.depth(block) > 0);
                self.scalar_work += scalar * weight;
                self.shared_work += shared * batch_weight;
                self.lane_work += lane * batch_weight;
                self.size += if shapes.of(value) == Shape::Varying { (shared + 4.0 * lane) as u32 } else { 0 };
            }
        }
        self.pressure = self.pressure.max(pressure(function, &cfg, &shapes, &loops));
    }

    /// For Cranelift's registers, unless a wider instruction set is given.
    pub fn width(&self, isa: Option<Isa>, private_size: u64, suspends: bool) -> u32 {
        let lanes = isa.map_or(4, Isa::lanes);
        if self.scalar_work < self.shared_work / lanes as f32 + self.lane_work {
            return 1;
        }
        let fits = |&count: &u32| {
            self.size * count <= CODE_BUDGET
                && self.pressure * count <= PRESSURE_BUDGET
                && private_size <= FRAME_BUDGET / u64::from(count * lanes)
        };
        // Resuming a batch costs the same however wide it is.
        let most = if isa.is_none() || suspends { 4 } else { 2 };
        lanes * [most, most / 2].into_iter().find(fits).unwrap_or(1)
    }
}

fn registers(ty: Type) -> u32 {
    ty.bytes().div_ceil(4)
}

/// An instruction's cost in scalar code, for each register of vector code, and for each lane of that.
fn work(function: &Function, shapes: &Shapes, value: Value, is_in_loop: bool) -> [f32; 3] {
    use BinaryOp::*;
    let (address, element, count, space) = match *function.op(value) {
        Op::Load { address, element, count, access } => (address, element, count.into(), access.space),
        Op::Store { address, ref values, access } => (address, function.ty(values[0]), values.len(), access.space),
        // These fold into addresses, or cost nothing.
        Op::Phi(_) | Op::Part(..) | Op::Param(_) | Op::Query(..) | Op::Offset(..) => return [0.0; 3],
        Op::Cast(..) | Op::Binary(Shl, ..) if function.ty(value) == Type::I64 => return [0.0; 3],
        Op::Barrier => return [10.0, 3.0, 0.0],
        _ if shapes.of(value) != Shape::Varying => return [1.0, 0.3, 0.0],
        Op::Atomic { .. } | Op::CompareExchange { .. } | Op::Host(..) | Op::Binary(SDiv | UDiv | SRem | URem, ..) => {
            return [3.0, 0.0, 3.5];
        }
        _ => return [1.0, registers(function.ty(value)) as f32, 0.0],
    };
    let (elements, size) = (count as f32, i64::from(element.bytes()) * count as i64);
    match shapes.of(address.base) {
        Shape::UNIFORM => [elements, elements, 0.0],
        // One work-item's loop would stride through memory that a batch reads in order.
        Shape::Strided(stride) if stride == size => [elements + if is_in_loop { 5.0 } else { 0.0 }, 2.0 * elements, 0.0],
        _ if space == Space::Private => [elements, 2.0 * elements, 0.5],
        _ => [elements, 2.0 * (elements - 1.0), 2.0],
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

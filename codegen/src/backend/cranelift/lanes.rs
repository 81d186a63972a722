//! Work that is done one lane at a time: loops over lanes, atomics and shuffles.

use clift_ir::{AtomicOp, Op, Space, Type, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, AtomicRmwOp, InstBuilder};

use super::values::{ALIGNED, Form, Registers, Translator, UNALIGNED, scalar_type, vector_type};
use crate::analysis::shapes::Shape;
use crate::order::{BitSwap, swaps_into_turns};

#[derive(Clone, Copy)]
pub enum Lane {
    At(u32),
    /// The lane's number as an `I64`.
    Dynamic(clif::Value),
}

/// Where the lanes of a value can be had as scalars.
#[derive(Clone, Copy)]
pub enum LaneSource {
    Strided { base: clif::Value, stride: i64 },
    Spilled { address: clif::Value, ty: Type },
}

impl Translator<'_> {
    pub fn source(&mut self, value: Value) -> LaneSource {
        match self.shapes.of(value) {
            Shape::Strided(stride) => LaneSource::Strided { base: self.scalar(value), stride },
            Shape::Varying => {
                let registers = self.vector(value);
                self.spill(&registers, self.function.ty(value))
            }
        }
    }

    /// A load from the stack is cheaper than an extraction, and takes any lane.
    pub fn spill(&mut self, registers: &[clif::Value], ty: Type) -> LaneSource {
        let address = self.reserve(16 * registers.len() as u32);
        self.store_registers(registers, ALIGNED, address, 0);
        LaneSource::Spilled { address, ty }
    }

    /// `base + stride * lane`, as a register and a displacement.
    pub fn step(&mut self, base: clif::Value, stride: i64, lane: Lane) -> (clif::Value, i32) {
        match lane {
            _ if stride == 0 => (base, 0),
            Lane::At(lane) => match stride.wrapping_mul(lane.into()) {
                bytes @ -0x1000_0000..0x1000_0000 => (base, bytes as i32),
                bytes => (self.b.ins().iadd_imm_s(base, bytes), 0),
            },
            Lane::Dynamic(lane) => {
                let ty = self.type_of(base);
                let lane = if ty == I64 { lane } else { self.b.ins().ireduce(ty, lane) };
                let distance = self.multiply(lane, stride);
                (self.b.ins().iadd(base, distance), 0)
            }
        }
    }

    pub fn displace(&mut self, (base, displacement): (clif::Value, i32)) -> clif::Value {
        if displacement == 0 { base } else { self.b.ins().iadd_imm_s(base, i64::from(displacement)) }
    }

    pub fn read(&mut self, source: LaneSource, lane: Lane) -> clif::Value {
        match source {
            LaneSource::Strided { base, stride } => {
                let stepped = self.step(base, stride, lane);
                self.displace(stepped)
            }
            LaneSource::Spilled { address, ty } => {
                let (address, offset) = self.step(address, ty.bytes().max(4).into(), lane);
                self.b.ins().load(scalar_type(ty), ALIGNED, address, offset)
            }
        }
    }

    /// One register from a scalar for each of its lanes. Each is inserted as soon as it is made, so that a load folds
    /// in.
    pub fn assemble_register(&mut self, ty: Type, mut lane: impl FnMut(&mut Self, u32) -> clif::Value) -> clif::Value {
        let first = lane(self, 0);
        let first = self.fill_lane(ty, first);
        let mut register = self.b.ins().scalar_to_vector(vector_type(ty), first);
        for index in 1..vector_type(ty).lane_count() {
            let scalar = lane(self, index);
            let scalar = self.fill_lane(ty, scalar);
            register = self.b.ins().insertlane(register, scalar, index as u8);
        }
        register
    }

    pub fn assemble(&mut self, ty: Type, mut lane: impl FnMut(&mut Self, u32) -> clif::Value) -> Registers {
        let firsts = (0..self.width).step_by(vector_type(ty).lane_count() as usize);
        firsts.map(|first| self.assemble_register(ty, |e, index| lane(e, first + index))).collect()
    }

    fn active_bits(&mut self, mask: Option<Value>) -> clif::Value {
        let all = self.all_lanes();
        match mask {
            Some(mask) => self.bits(mask),
            None => self.b.ins().iconst(I64, all),
        }
    }

    /// Emits a loop over the active lanes, in the ascending order of `lane ^ lane_key`.
    pub fn for_active(&mut self, mask: Option<Value>, lane_key: i64, body: impl FnOnce(&mut Self, Lane)) {
        let mut bits = self.active_bits(mask);
        for BitSwap { lower, distance } in swaps_into_turns(lane_key, self.width) {
            let [lower, distance] = [lower, distance].map(|number| self.b.ins().iconst(I64, number));
            let rising = self.b.ins().band(bits, lower);
            let risen = self.b.ins().ishl(rising, distance);
            let falling = self.b.ins().ushr(bits, distance);
            let fallen = self.b.ins().band(falling, lower);
            bits = self.b.ins().bor(risen, fallen);
        }
        let round = self.b.create_block();
        let after = self.b.create_block();
        if self.function.blocks[self.block].is_rare {
            [round, after].into_iter().for_each(|block| self.b.set_cold_block(block));
        }
        let left = self.b.append_block_param(round, I64);
        self.b.ins().jump(round, &[bits.into()]);
        self.b.switch_to_block(round);
        let mut lane = self.b.ins().ctz(left);
        if lane_key != 0 {
            let key = self.b.ins().iconst(I64, lane_key);
            lane = self.b.ins().bxor(lane, key);
        }
        body(self, Lane::Dynamic(lane));
        let one = self.b.ins().iconst(I64, 1);
        let below = self.b.ins().isub(left, one);
        let rest = self.b.ins().band(left, below);
        self.b.ins().brif(rest, round, &[rest.into()], after, &[]);
        self.b.switch_to_block(after);
    }

    /// Defines a value as what `body` gives when it is run for each active lane.
    pub fn define_by_lane(
        &mut self,
        value: Value,
        mask: Option<Value>,
        lane_key: i64,
        body: impl FnOnce(&mut Self, Lane) -> clif::Value,
    ) {
        if self.shapes.is_uniform(value) {
            let result = body(self, Lane::At(0));
            return self.define_scalar(value, result);
        }
        let ty = self.function.ty(value);
        let results = self.reserve(ty.bytes() * self.width);
        self.for_active(mask, lane_key, |e, lane| {
            let result = body(e, lane);
            let (address, offset) = e.step(results, ty.bytes().into(), lane);
            e.b.ins().store(ALIGNED, result, address, offset);
        });
        let registers = self.load_registers(ty, ALIGNED, results, 0);
        self.define(value, Form::Vector, registers);
    }

    pub fn atomic(&mut self, value: Value, mask: Option<Value>) {
        let op = self.function.op(value);
        let ty = self.function.ty(value);
        let mut sources = Vec::new();
        op.for_each_operand(|operand| sources.push(self.source(operand)));
        let update = |e: &mut Self, lane| {
            let operands: Vec<_> = sources.iter().map(|&source| e.read(source, lane)).collect();
            e.update(op, scalar_type(ty), &operands)
        };
        let is_plain = matches!(op, Op::Atomic { space: Space::Local, .. });
        if is_plain && self.lane_key == 0 && mask.is_none() && !self.shapes.is_uniform(value) {
            let registers = self.assemble(ty, |e, lane| update(e, Lane::At(lane)));
            return self.define(value, Form::Vector, registers);
        }
        self.define_by_lane(value, mask, self.lane_key, update);
    }

    /// A work-group runs on one thread, so its local memory needs no lock.
    fn update(&mut self, op: &Op, ty: clif::Type, operands: &[clif::Value]) -> clif::Value {
        let (old, new) = match (op, operands) {
            (&Op::Atomic { op, space: Space::Local, .. }, &[pointer, operand]) => {
                let old = self.b.ins().load(ty, UNALIGNED, pointer, 0);
                (old, op.combining().map_or(operand, |op| self.binary(op, old, operand)))
            }
            (Op::CompareExchange { space: Space::Local, .. }, &[pointer, expected, new]) => {
                let old = self.b.ins().load(ty, UNALIGNED, pointer, 0);
                let matches = self.b.ins().icmp(IntCC::Equal, old, expected);
                (old, self.b.ins().select(matches, new, old))
            }
            (&Op::Atomic { op, .. }, &[pointer, operand]) => {
                return self.b.ins().atomic_rmw(ty, UNALIGNED, locked(op), pointer, operand);
            }
            (Op::CompareExchange { .. }, &[pointer, expected, new]) => {
                return self.b.ins().atomic_cas(UNALIGNED, pointer, expected, new);
            }
            _ => unreachable!("{op:?} is no atomic update"),
        };
        self.b.ins().store(UNALIGNED, new, operands[0], 0);
        old
    }

    pub fn shuffle_lanes(&mut self, value: Value, of: Value, from: Value) {
        if let (Some(lane), Shape::Varying) = (self.function.as_constant(from), self.shapes.of(of)) {
            let registers = self.vector(of);
            let scalar = self.extract(self.function.ty(of), &registers, lane as u32 % self.width);
            return self.define_scalar(value, scalar);
        }
        let source = self.source(of);
        let lanes = self.source(from);
        let fetch = |e: &mut Self, lane| {
            if let Some(index) = e.function.as_constant(from) {
                return e.read(source, Lane::At(index as u32 % e.width));
            }
            let index = e.read(lanes, Lane::At(lane));
            let last = i64::from(e.width - 1);
            let index = e.b.ins().band_imm_s(index, last);
            let index = e.b.ins().uextend(I64, index);
            e.read(source, Lane::Dynamic(index))
        };
        if self.shapes.is_uniform(value) {
            let scalar = fetch(self, 0);
            self.define_scalar(value, scalar);
        } else {
            let registers = self.assemble(self.function.ty(value), fetch);
            self.define(value, Form::Vector, registers);
        }
    }
}

fn locked(op: AtomicOp) -> AtomicRmwOp {
    match op {
        AtomicOp::Exchange => AtomicRmwOp::Xchg,
        AtomicOp::Add => AtomicRmwOp::Add,
        AtomicOp::Sub => AtomicRmwOp::Sub,
        AtomicOp::And => AtomicRmwOp::And,
        AtomicOp::Or => AtomicRmwOp::Or,
        AtomicOp::Xor => AtomicRmwOp::Xor,
        AtomicOp::SMin => AtomicRmwOp::Smin,
        AtomicOp::SMax => AtomicRmwOp::Smax,
        AtomicOp::UMin => AtomicRmwOp::Umin,
        AtomicOp::UMax => AtomicRmwOp::Umax,
    }
}

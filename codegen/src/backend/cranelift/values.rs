//! The translator's state, and the forms in which it holds a value.

use clift_ir::{Block, Cfg, Function, Type, Value};
use cranelift_codegen::ir::types::{F32, F32X4, F64, F64X2, I8, I8X16, I16, I32, I32X4, I64, I64X2};
use cranelift_codegen::ir::{self as clif, ConstantData, Endianness, InstBuilder, MemFlagsData, StackSlot};
use cranelift_codegen::ir::{AbiParam, SigRef, Signature};
use cranelift_entity::SecondaryMap;
use cranelift_frontend::FunctionBuilder;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::isa::CraneliftIsa;
use crate::analysis::shapes::{Shape, Shapes};
use crate::mask::full_mask;

/// The registers of one value, lowest lanes first.
pub type Registers = SmallVec<[clif::Value; 4]>;

/// User memory may be unaligned, and a fault in it is the signal handler's business.
pub const UNALIGNED: MemFlagsData = MemFlagsData::new().with_notrap();
pub const ALIGNED: MemFlagsData = MemFlagsData::trusted();

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// The value in the first lane.
    Scalar,
    /// That scalar in every lane of one register.
    Splat,
    /// All lanes. A true lane is all ones, in 32 bits.
    Vector,
    /// A mask in 64-bit lanes.
    WideMask,
    /// A mask as an integer, one bit to a lane.
    Bits,
}

pub struct Translator<'a> {
    pub b: FunctionBuilder<'a>,
    pub function: &'a Function,
    pub shapes: &'a Shapes,
    pub isa: &'a CraneliftIsa,
    pub width: u32,
    /// The lane of an atomic whose turn is `n` is `n ^ lane_key`.
    pub lane_key: i64,
    /// The forms that were made with each definition, and serve every use.
    pub defined: SecondaryMap<Value, SmallVec<[(Form, Registers); 1]>>,
    /// The forms that were made for a use, each with the block that made it.
    pub derived: FxHashMap<(Value, Form), (Block, Registers)>,
    pub cfg: &'a Cfg,
    /// The IR block that is being translated.
    pub block: Block,
    /// Stack memory for one instruction at a time.
    pub scratch: StackSlot,
    pub scratch_used: u32,
    /// Stack memory for `Op::StagingBuffer`.
    pub staging: StackSlot,
    pub for_debugger: bool,
    /// Present in the debugging tier, in a function that has statements.
    pub debug_slot: Option<StackSlot>,
}

/// Every parameter and result is one word.
pub fn signature(isa: &CraneliftIsa, params: usize, returns: bool) -> Signature {
    let words = |count| vec![AbiParam::new(I64); count];
    Signature { params: words(params), returns: words(returns.into()), call_conv: isa.isa_for(0).default_call_conv() }
}

pub fn scalar_type(ty: Type) -> clif::Type {
    match ty {
        Type::Void | Type::Bool | Type::I8 => I8,
        Type::I16 => I16,
        Type::I32 => I32,
        Type::I64 | Type::Ptr => I64,
        Type::F32 => F32,
        Type::F64 => F64,
    }
}

pub fn vector_type(ty: Type) -> clif::Type {
    match ty {
        Type::F32 => F32X4,
        Type::F64 => F64X2,
        Type::I64 | Type::Ptr => I64X2,
        _ => I32X4,
    }
}

impl Translator<'_> {
    pub fn word_signature(&mut self, params: usize, returns: bool) -> SigRef {
        self.b.import_signature(signature(self.isa, params, returns))
    }

    pub fn register_count(&self, ty: Type) -> usize {
        (self.width / vector_type(ty).lane_count()) as usize
    }

    pub fn all_lanes(&self) -> i64 {
        full_mask(self.width)
    }

    pub fn type_of(&self, value: clif::Value) -> clif::Type {
        self.b.func.dfg.value_type(value)
    }

    pub fn define(&mut self, value: Value, form: Form, registers: Registers) {
        self.defined[value].push((form, registers));
    }

    pub fn define_scalar(&mut self, value: Value, scalar: clif::Value) {
        self.define(value, Form::Scalar, smallvec::smallvec![scalar]);
    }

    /// Whether a mask came from 64-bit lanes.
    pub fn is_wide(&self, mask: Value) -> bool {
        self.defined[mask].first().is_some_and(|first| first.0 == Form::WideMask)
    }

    pub fn scalar(&mut self, value: Value) -> clif::Value {
        self.get(value, Form::Scalar)[0]
    }

    pub fn vector(&mut self, value: Value) -> Registers {
        self.get(value, Form::Vector)
    }

    pub fn bits(&mut self, mask: Value) -> clif::Value {
        self.get(mask, Form::Bits)[0]
    }

    pub fn get(&mut self, value: Value, form: Form) -> Registers {
        if let Some((_, registers)) = self.defined[value].iter().find(|entry| entry.0 == form) {
            return registers.clone();
        }
        if let Some((block, registers)) = self.derived.get(&(value, form))
            && self.cfg.dominates(*block, self.block)
        {
            return registers.clone();
        }
        let registers = self.derive(value, form);
        // A constant is cheaper as an operand in memory than in a register.
        if !self.function.is_floating(value) {
            self.derived.insert((value, form), (self.block, registers.clone()));
        }
        registers
    }

    fn derive(&mut self, value: Value, form: Form) -> Registers {
        let ty = self.function.ty(value);
        let constant = self.function.is_floating(value).then(|| self.function.as_constant(value).unwrap_or(0));
        let one = match (form, self.shapes.of(value), constant) {
            (Form::Scalar, _, Some(bits)) => self.scalar_constant(ty, bits),
            (Form::Scalar, ..) => self.first_lane(value),
            (Form::Splat, _, Some(bits)) if ty == Type::Bool => self.splat_constant(I32X4, bits.wrapping_neg()),
            (Form::Splat, _, Some(bits)) => self.splat_constant(vector_type(ty), bits),
            (Form::Splat, ..) => {
                let scalar = self.scalar(value);
                let lane = self.fill_lane(ty, scalar);
                self.b.ins().splat(vector_type(ty), lane)
            }
            (Form::Vector, shape, _) => return self.spread(value, shape),
            (Form::WideMask, ..) => {
                let narrow = self.vector(value);
                return self.widen(&narrow, true);
            }
            (Form::Bits, Shape::Varying, _) => self.gather_bits(value),
            (Form::Bits, ..) => {
                let truth = self.scalar(value);
                let filled = self.b.ins().bmask(I64, truth);
                let all = self.all_lanes();
                self.b.ins().band_imm_s(filled, all)
            }
        };
        smallvec::smallvec![one]
    }

    fn scalar_constant(&mut self, ty: Type, bits: u64) -> clif::Value {
        match ty {
            Type::F32 => self.b.ins().f32const(clif::immediates::Ieee32::with_bits(bits as u32)),
            Type::F64 => self.b.ins().f64const(clif::immediates::Ieee64::with_bits(bits)),
            _ => self.b.ins().iconst(scalar_type(ty), bits as i64),
        }
    }

    /// A vector constant, from the bits of each lane.
    pub fn vector_constant(&mut self, ty: clif::Type, lane: impl Fn(u64) -> u64) -> clif::Value {
        let size = ty.lane_type().bytes() as usize;
        let lanes = (0..ty.lane_count().into()).flat_map(|index| lane(index).to_le_bytes().into_iter().take(size));
        let constant = self.b.func.dfg.constants.insert(lanes.collect::<ConstantData>());
        self.b.ins().vconst(ty, constant)
    }

    pub fn splat_constant(&mut self, ty: clif::Type, bits: u64) -> clif::Value {
        self.vector_constant(ty, |_| bits)
    }

    /// Makes a scalar as wide as a lane.
    pub fn fill_lane(&mut self, ty: Type, scalar: clif::Value) -> clif::Value {
        match ty {
            Type::Bool => self.b.ins().bmask(I32, scalar),
            Type::I8 | Type::I16 => self.b.ins().uextend(I32, scalar),
            _ => scalar,
        }
    }

    /// The scalar in a lane of a value's registers.
    pub fn extract(&mut self, ty: Type, registers: &[clif::Value], lane: u32) -> clif::Value {
        let each = vector_type(ty).lane_count();
        let wide = self.b.ins().extractlane(registers[(lane / each) as usize], (lane % each) as u8);
        match ty {
            Type::Bool => self.b.ins().icmp_imm_s(clif::condcodes::IntCC::NotEqual, wide, 0),
            Type::I8 | Type::I16 => self.b.ins().ireduce(scalar_type(ty), wide),
            _ => wide,
        }
    }

    fn first_lane(&mut self, value: Value) -> clif::Value {
        assert!(!self.defined[value].is_empty(), "{value} is used before it is emitted");
        let registers = self.vector(value);
        self.extract(self.function.ty(value), &registers, 0)
    }

    fn spread(&mut self, value: Value, shape: Shape) -> Registers {
        let Shape::Strided(stride) = shape else {
            assert!(self.is_wide(value), "{value} is used before it is emitted");
            let wide = self.get(value, Form::WideMask);
            return self.halve(&wide);
        };
        let base = self.get(value, Form::Splat)[0];
        self.count_from(base, stride)
    }

    /// All lanes of `base + stride * lane`, from a splat of the base.
    pub fn count_from(&mut self, base: clif::Value, stride: i64) -> Registers {
        let ty = self.type_of(base);
        let each = u64::from(ty.lane_count());
        let width = u64::from(self.width);
        let register = |first: u64| {
            if stride == 0 {
                return base;
            }
            let steps = self.vector_constant(ty, |lane| (first + lane).wrapping_mul(stride as u64));
            self.b.ins().iadd(base, steps)
        };
        (0..width).step_by(each as usize).map(register).collect()
    }

    fn gather_bits(&mut self, mask: Value) -> clif::Value {
        let mut registers = self.vector(mask);
        if registers.len() >= 4 {
            registers = self.saturate_to_half(&registers);
            registers = self.saturate_to_half(&registers);
        }
        let each = i64::from(self.type_of(registers[0]).lane_count());
        let mut bits = self.b.ins().vhigh_bits(I32, registers[0]);
        bits = self.b.ins().uextend(I64, bits);
        for (index, &register) in (1..).zip(&registers[1..]) {
            let more = self.b.ins().vhigh_bits(I32, register);
            let more = self.b.ins().uextend(I64, more);
            let placed = self.b.ins().ishl_imm_s(more, index * each);
            bits = self.b.ins().bor(bits, placed);
        }
        bits
    }

    /// Packs pairs of registers into lanes of half the size. A lone register is paired with itself.
    pub fn saturate_to_half(&mut self, registers: &[clif::Value]) -> Registers {
        registers.chunks(2).map(|pair| self.b.ins().snarrow(pair[0], pair[pair.len() - 1])).collect()
    }

    pub fn bitcast(&mut self, ty: clif::Type, value: clif::Value) -> clif::Value {
        if self.type_of(value) == ty {
            return value;
        }
        self.b.ins().bitcast(ty, MemFlagsData::new().with_endianness(Endianness::Little), value)
    }

    /// Picks four 32-bit words of the eight in two registers. Keep to patterns that are one SSE2 instruction.
    pub fn shuffle(&mut self, a: clif::Value, b: clif::Value, words: [u8; 4], ty: clif::Type) -> clif::Value {
        let bytes = words.into_iter().flat_map(|word| 4 * word..4 * word + 4);
        let pattern = self.b.func.dfg.immediates.push(bytes.collect());
        let [a, b] = [a, b].map(|side| self.bitcast(I8X16, side));
        let shuffled = self.b.ins().shuffle(a, b, pattern);
        self.bitcast(ty, shuffled)
    }

    /// 32-bit lanes extended to 64.
    pub fn widen(&mut self, registers: &[clif::Value], signed: bool) -> Registers {
        let halves = |&register| match signed {
            true => [self.b.ins().swiden_low(register), self.b.ins().swiden_high(register)],
            false => [self.b.ins().uwiden_low(register), self.b.ins().uwiden_high(register)],
        };
        registers.iter().flat_map(halves).collect()
    }

    /// The low halves of 64-bit lanes.
    pub fn halve(&mut self, registers: &[clif::Value]) -> Registers {
        registers.chunks(2).map(|pair| self.shuffle(pair[0], pair[1], [0, 2, 4, 6], I32X4)).collect()
    }

    /// Takes bytes of the scratch slot until the current instruction ends, and gives their address.
    pub fn reserve(&mut self, bytes: u32) -> clif::Value {
        let offset = self.scratch_used;
        self.scratch_used += bytes.next_multiple_of(16);
        let slot = &mut self.b.func.sized_stack_slots[self.scratch];
        slot.size = slot.size.max(self.scratch_used);
        self.b.ins().stack_addr(I64, self.scratch, offset as i32)
    }

    pub fn load_registers(&mut self, ty: Type, flags: MemFlagsData, address: clif::Value, offset: i32) -> Registers {
        let count = self.register_count(ty) as i32;
        (0..count).map(|index| self.b.ins().load(vector_type(ty), flags, address, offset + 16 * index)).collect()
    }

    pub fn store_registers(
        &mut self,
        registers: &[clif::Value],
        flags: MemFlagsData,
        address: clif::Value,
        offset: i32,
    ) {
        for (index, &register) in (0..).zip(registers) {
            self.b.ins().store(flags, register, address, offset + 16 * index);
        }
    }

    /// Multiplies an integer, scalar or vector, by a constant.
    pub fn multiply(&mut self, value: clif::Value, factor: i64) -> clif::Value {
        let ty = self.type_of(value);
        match factor {
            1 => value,
            _ if factor.count_ones() == 1 => {
                let count = self.b.ins().iconst(I32, i64::from(factor.trailing_zeros()));
                self.b.ins().ishl(value, count)
            }
            _ if ty.is_vector() => {
                let factor = self.splat_constant(ty, factor as u64);
                self.b.ins().imul(value, factor)
            }
            _ => self.b.ins().imul_imm_s(value, factor),
        }
    }
}

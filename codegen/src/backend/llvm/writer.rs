//! The state of one function's text, and the forms in which it holds a value.
//!
//! A uniform or strided value is a scalar, and a varying one a vector of the whole batch. Without mask registers, a
//! mask is held as 32-bit lanes, since LLVM would otherwise pack it into bytes wherever it leaves a block.

use std::fmt::{self, Display, Write};
use std::rc::Rc;

use clift_ir::{Block, Function, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::module::ModuleTables;
use crate::analysis::loops::Loops;
use crate::analysis::shapes::{Shape, Shapes};
use crate::mask::full_mask;
use crate::target::VectorTarget;

#[derive(Clone, Copy, PartialEq)]
pub struct LlvmType {
    pub element: &'static str,
    /// Nothing for a scalar.
    pub lanes: Option<u32>,
}

impl LlvmType {
    pub fn scalar(ty: Type) -> Self {
        let element = match ty {
            Type::Bool => "i1",
            Type::F32 => "float",
            Type::F64 => "double",
            other => other.word(),
        };
        Self { element, lanes: None }
    }

    pub fn times(self, lanes: u32) -> Self {
        Self { lanes: Some(lanes), ..self }
    }

    /// The same lanes of another element.
    pub fn of(self, ty: Type) -> Self {
        Self { lanes: self.lanes, ..Self::scalar(ty) }
    }

    pub fn constant(self, element: impl Display) -> Operand {
        match self.lanes {
            Some(_) => self.named(format_args!("splat ({} {element})", self.element)),
            None => self.named(element),
        }
    }

    /// The type must hold the number exactly.
    pub fn float(self, number: f64) -> Operand {
        self.constant(format_args!("0x{:016X}", number.to_bits()))
    }

    /// A vector of these numbers.
    pub fn list(self, numbers: impl Iterator<Item = i64>) -> Operand {
        let items: Vec<_> = numbers.map(|number| format!("{} {number}", self.element)).collect();
        self.times(items.len() as u32).named(format_args!("<{}>", items.join(", ")))
    }

    pub fn named(self, name: impl Display) -> Operand {
        Operand { ty: self, name: name.to_string().into() }
    }
}

impl Display for LlvmType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lanes {
            Some(lanes) => write!(f, "<{lanes} x {}>", self.element),
            None => f.write_str(self.element),
        }
    }
}

/// An operand prints with its type.
#[derive(Clone)]
pub struct Operand {
    pub ty: LlvmType,
    pub name: Rc<str>,
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

pub struct LlvmWriter<'a> {
    pub function: &'a Function,
    pub shapes: &'a Shapes,
    pub tables: &'a mut ModuleTables,
    pub target: VectorTarget,
    pub width: u32,
    /// The lane of an atomic whose turn is `n` is `n ^ lane_key`.
    pub lane_key: i64,
    /// One operand for each value, or one for each of its parts.
    pub values: SecondaryMap<Value, Vec<Operand>>,
    pub loops: &'a Loops,
    /// The approximate operations that get no estimate.
    pub left_to_divider: FxHashSet<Value>,
    pub homes: SecondaryMap<Value, Block>,
    pub used: SecondaryMap<Value, bool>,
    pub block: Block,
    /// The vectors of scalars that are used in a deeper loop, and the text that makes them where those are defined.
    pub splats: SecondaryMap<Value, Option<Operand>>,
    pub late_texts: SecondaryMap<Block, String>,
    pub allocas: String,
    /// The size of the one stack slot that every `Op::StagingBuffer` names.
    pub staging_bytes: u32,
    pub body: String,
    /// The metadata node of the current source location.
    pub location: usize,
    pub names: u32,
}

impl LlvmWriter<'_> {
    pub fn fresh(&mut self) -> String {
        self.names += 1;
        format!("%t{}", self.names)
    }

    pub fn statement(&mut self, text: impl Display) {
        _ = writeln!(self.body, "  {text}, !dbg !{}", self.location);
    }

    pub fn inst(&mut self, ty: LlvmType, text: impl Display) -> Operand {
        let name = self.fresh();
        self.statement(format_args!("{name} = {text}"));
        ty.named(name)
    }

    pub fn label(&mut self, name: &str) {
        _ = writeln!(self.body, "{}:", &name[1..]);
    }

    pub fn alloca(&mut self, ty: LlvmType) -> Operand {
        let name = self.fresh();
        _ = writeln!(self.allocas, "  {name} = alloca {ty}, align 16");
        LlvmType::scalar(Type::Ptr).named(name)
    }

    pub fn binary(&mut self, op: &str, x: &Operand, y: &Operand) -> Operand {
        let ty = if op.contains("cmp ") { x.ty.of(Type::Bool) } else { x.ty };
        self.inst(ty, format_args!("{op} {x}, {}", y.name))
    }

    pub fn binary_with(&mut self, op: &str, x: &Operand, number: i64) -> Operand {
        self.binary(op, x, &x.ty.constant(number))
    }

    pub fn cast(&mut self, op: &str, x: &Operand, to: LlvmType) -> Operand {
        if x.ty == to { x.clone() } else { self.inst(to, format_args!("{op} {x} to {to}")) }
    }

    pub fn select(&mut self, condition: &Operand, yes: &Operand, no: &Operand) -> Operand {
        self.inst(yes.ty, format_args!("select {condition}, {yes}, {no}"))
    }

    /// LLVM's parser declares an intrinsic, and works out its full name, from the call.
    pub fn intrinsic(&mut self, ty: LlvmType, name: &str, arguments: impl Display) -> Operand {
        self.inst(ty, format_args!("call {ty} @llvm.{name}({arguments})"))
    }

    pub fn offset(&mut self, pointer: &Operand, bytes: &Operand) -> Operand {
        let ty = LlvmType { lanes: pointer.ty.lanes.or(bytes.ty.lanes), ..pointer.ty };
        self.inst(ty, format_args!("getelementptr i8, {pointer}, {bytes}"))
    }

    pub fn offset_by(&mut self, pointer: &Operand, bytes: i64) -> Operand {
        if bytes == 0 { pointer.clone() } else { self.offset(pointer, &LlvmType::scalar(Type::I64).constant(bytes)) }
    }

    pub fn extract(&mut self, vector: &Operand, lane: impl Display) -> Operand {
        self.inst(LlvmType { lanes: None, ..vector.ty }, format_args!("extractelement {vector}, i32 {lane}"))
    }

    pub fn shuffle(&mut self, x: &Operand, y: &Operand, lanes: impl Iterator<Item = u32>) -> Operand {
        let lanes = LlvmType::scalar(Type::I32).list(lanes.map(i64::from));
        self.inst(LlvmType { lanes: lanes.ty.lanes, ..x.ty }, format_args!("shufflevector {x}, {y}, {lanes}"))
    }

    /// A vector of the whole batch, from a scalar for each lane.
    pub fn assemble(&mut self, element: LlvmType, mut scalar: impl FnMut(&mut Self, usize) -> Operand) -> Operand {
        let ty = element.times(self.width);
        (0..self.width as usize).fold(ty.named("poison"), |result, lane| {
            let scalar = scalar(self, lane);
            self.inst(ty, format_args!("insertelement {result}, {scalar}, i32 {lane}"))
        })
    }

    pub fn splat(&mut self, scalar: &Operand) -> Operand {
        let ty = scalar.ty.times(self.width);
        let first = self.inst(ty, format_args!("insertelement {ty} poison, {scalar}, i32 0"));
        self.inst(ty, format_args!("shufflevector {first}, {ty} poison, {} zeroinitializer", ty.of(Type::I32)))
    }

    /// The type in which a varying value is held.
    pub fn vector_type(&self, ty: Type) -> LlvmType {
        LlvmType::scalar(if ty == Type::Bool && !self.target.has_mask_registers { Type::I32 } else { ty })
            .times(self.width)
    }

    pub fn held_type(&self, value: Value) -> LlvmType {
        let ty = self.function.ty(value);
        if self.shapes.of(value) == Shape::Varying { self.vector_type(ty) } else { LlvmType::scalar(ty) }
    }

    /// The value in the first lane.
    pub fn scalar(&mut self, value: Value) -> Operand {
        let ty = self.function.ty(value);
        if self.function.is_floating(value) {
            let bits = self.function.as_constant(value).unwrap_or(0);
            return LlvmType::scalar(ty).named(match ty {
                Type::Bool => (bits != 0).to_string(),
                Type::F32 => format!("bitcast (i32 {} to float)", ty.signed(bits)),
                Type::F64 => format!("0x{bits:016X}"),
                Type::Ptr => format!("inttoptr (i64 {} to ptr)", bits as i64),
                _ => ty.signed(bits).to_string(),
            });
        }
        if self.shapes.of(value) != Shape::Varying {
            return self.values[value][0].clone();
        }
        let lanes = if ty == Type::Bool { self.predicate(value) } else { self.vector(value) };
        self.extract(&lanes, 0)
    }

    /// A scalar is spread before the loops that use it. LLVM would leave that in a loop that is short of registers,
    /// although a spilled vector costs no instruction to use.
    pub fn vector(&mut self, value: Value) -> Operand {
        let Shape::Strided(stride) = self.shapes.of(value) else { return self.values[value][0].clone() };
        let home = self.homes[value];
        if self.function.is_floating(value) || self.loops.depth(home) >= self.loops.depth(self.block) {
            return self.spread(value, stride);
        }
        self.splats[value].clone().unwrap_or_else(|| self.spread_at_end_of(home, value, |w| w.spread(value, stride)))
    }

    /// LLVM adds a constant that it can see last, which lengthens a sum's critical path. It does not look into another
    /// block for one.
    pub fn hidden_constant(&mut self, value: Value) -> Operand {
        if self.block == Function::ENTRY {
            return self.vector(value);
        }
        self.splats[value].clone().unwrap_or_else(|| {
            let constant = self.spread(value, 0);
            let hide = |w: &mut Self| w.inst(constant.ty, format_args!("bitcast {constant} to {}", constant.ty));
            self.spread_at_end_of(Function::ENTRY, value, hide)
        })
    }

    fn spread_at_end_of(&mut self, block: Block, value: Value, write: impl FnOnce(&mut Self) -> Operand) -> Operand {
        std::mem::swap(&mut self.body, &mut self.late_texts[block]);
        let lanes = write(self);
        std::mem::swap(&mut self.body, &mut self.late_texts[block]);
        self.splats[value].insert(lanes).clone()
    }

    fn spread(&mut self, value: Value, stride: i64) -> Operand {
        let ty = self.function.ty(value);
        let base = self.scalar(value);
        let all = match self.function.is_floating(value) {
            true => base.ty.times(self.width).constant(&base.name),
            false => self.splat(&base),
        };
        let steps = (0..self.width.into()).map(|lane: i64| ty.signed(lane.wrapping_mul(stride) as u64));
        match ty {
            Type::Bool => self.hold(&all),
            _ if stride == 0 => all,
            Type::Ptr => self.offset(&base, &LlvmType::scalar(Type::I64).list(steps)),
            _ => self.binary("add", &all, &base.ty.list(steps)),
        }
    }

    /// The value in one lane.
    pub fn lane(&mut self, value: Value, lane: u32) -> Operand {
        let Shape::Strided(stride) = self.shapes.of(value) else {
            let lanes = self.vector(value);
            return self.extract(&lanes, lane);
        };
        let ty = self.function.ty(value);
        let first = self.scalar(value);
        match ty.signed(stride.wrapping_mul(lane.into()) as u64) {
            0 => first,
            step if ty == Type::Ptr => self.offset_by(&first, step),
            step => self.binary_with("add", &first, step),
        }
    }

    /// Turns `i1` lanes into the form in which a mask is held.
    pub fn hold(&mut self, predicate: &Operand) -> Operand {
        self.cast("sext", predicate, self.vector_type(Type::Bool))
    }

    /// A mask as `i1` lanes.
    pub fn predicate(&mut self, mask: Value) -> Operand {
        let held = self.vector(mask);
        if self.target.has_mask_registers { held } else { self.binary_with("icmp slt", &held, 0) }
    }

    /// A mask as an `i64`, one bit to a lane. No mask is all lanes.
    pub fn bits(&mut self, mask: Option<Value>) -> Operand {
        let Some(mask) = mask else { return LlvmType::scalar(Type::I64).constant(full_mask(self.width)) };
        let predicate = self.predicate(mask);
        self.predicate_bits(&predicate)
    }

    pub fn predicate_bits(&mut self, predicate: &Operand) -> Operand {
        let element = ["i1", "i2", "i4", "i8", "i16", "i32", "i64"][self.width.ilog2() as usize];
        let packed = self.cast("bitcast", predicate, LlvmType { element, lanes: None });
        self.cast("zext", &packed, LlvmType::scalar(Type::I64))
    }
}

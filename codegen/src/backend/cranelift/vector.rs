//! Arithmetic on varying values. What has no vector instruction is done lane by lane.

use clift_ir::BinaryOp::*;
use clift_ir::{BinaryOp, Op, Type, UnaryOp, Value};
use cranelift_codegen::ir::types::{I32X4, I64X2};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use smallvec::SmallVec;

use super::lanes::Lane;
use super::values::{Form, Registers, Translator, vector_type};

pub fn is_shift(op: BinaryOp) -> bool {
    matches!(op, Shl | LShr | AShr | Rotl)
}

impl Translator<'_> {
    pub fn vector_operation(&mut self, value: Value) {
        let op = self.function.op(value);
        let ty = self.function.ty(value);
        let mut form = Form::Vector;
        let registers = match *op {
            Op::Cast(cast, x) => self.convert(cast, x, ty),
            Op::Pack(ref lanes) => Some(self.assemble(ty, |e, lane| e.scalar(lanes[lane as usize]))),
            Op::Select(condition, yes, no) => {
                let yes = self.vector(yes);
                let no = self.vector(no);
                Some(self.blend(condition, &yes, &no))
            }
            Op::Unary(UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount, _)
            | Op::Binary(SDiv | UDiv | SRem | URem, ..) => None,
            Op::Binary(op @ (SMulHi | UMulHi), x, y) => {
                (ty == Type::I32).then(|| self.multiply_high(op == SMulHi, x, y))
            }
            Op::Binary(op, x, count) if is_shift(op) => self.shapes.is_uniform(count).then(|| self.shift(op, x, count)),
            Op::Compare(_, x, _) => {
                form = if self.function.ty(x).bits() == 64 { Form::WideMask } else { Form::Vector };
                Some(self.by_register(value, Form::Vector))
            }
            Op::Binary(_, x, y) if ty == Type::Bool => {
                let suits = |mask| self.is_wide(mask) || self.function.is_floating(mask);
                form = if suits(x) && suits(y) { Form::WideMask } else { Form::Vector };
                Some(self.by_register(value, form))
            }
            _ => Some(self.by_register(value, Form::Vector)),
        };
        let registers = registers.unwrap_or_else(|| self.by_lane(value));
        self.define(value, form, registers);
    }

    fn by_register(&mut self, value: Value, form: Form) -> Registers {
        let mut operands = SmallVec::<[Registers; 3]>::new();
        self.function.op(value).for_each_operand(|operand| operands.push(self.get(operand, form)));
        let column = |index: usize| operands.iter().map(|registers| registers[index]).collect::<Registers>();
        (0..operands[0].len()).map(|index| self.common_operation(value, &column(index))).collect()
    }

    fn by_lane(&mut self, value: Value) -> Registers {
        let mut sources = Vec::new();
        self.function.op(value).for_each_operand(|operand| sources.push(self.source(operand)));
        self.assemble(self.function.ty(value), |e, lane| {
            let operands: Vec<_> = sources.iter().map(|&source| e.read(source, Lane::At(lane))).collect();
            e.scalar_operation(value, &operands)
        })
    }

    /// Takes each lane from `yes` where the mask is true, and from `no` elsewhere.
    pub fn blend(&mut self, mask: Value, yes: &[clif::Value], no: &[clif::Value]) -> Registers {
        let ty = self.type_of(yes[0]);
        let is_wide = ty.lane_count() == 2;
        let masks = self.get(mask, if is_wide { Form::WideMask } else { Form::Vector });
        // Straight after a compare, Cranelift finds the blend by itself, and also a minimum or maximum.
        let is_compare = matches!(self.function.op(mask), Op::Compare(..)) && !self.shapes.is_uniform(mask);
        let use_blend = self.isa.has_blend && !(is_compare && self.is_wide(mask) == is_wide);
        let select = |((mask, &yes), &no)| {
            if !use_blend {
                let mask = self.bitcast(ty, mask);
                return self.b.ins().bitselect(mask, yes, no);
            }
            let [yes, no] = [yes, no].map(|side| self.bitcast(if is_wide { I64X2 } else { I32X4 }, side));
            let blended = self.b.ins().blendv(mask, yes, no);
            self.bitcast(ty, blended)
        };
        masks.into_iter().zip(yes).zip(no).map(select).collect()
    }

    fn shift(&mut self, op: BinaryOp, x: Value, count: Value) -> Registers {
        let ty = self.function.ty(x);
        let registers = self.vector(x);
        let left = self.scalar(count);
        if op != Rotl {
            return registers.into_iter().map(|register| self.binary(op, register, left)).collect();
        }
        let right = match self.function.as_constant(count) {
            Some(count) => self.b.ins().iconst(vector_type(ty).lane_type(), ty.truncate(count.wrapping_neg()) as i64),
            None => self.b.ins().ineg(left),
        };
        let rotate = |register| {
            let high = self.b.ins().ishl(register, left);
            let low = self.b.ins().ushr(register, right);
            self.b.ins().bor(high, low)
        };
        registers.into_iter().map(rotate).collect()
    }

    fn multiply_high(&mut self, signed: bool, x: Value, y: Value) -> Registers {
        let [x, y] = [x, y].map(|side| {
            let registers = self.vector(side);
            self.widen(&registers, signed)
        });
        let products: Registers = x.into_iter().zip(y).map(|(x, y)| self.b.ins().imul(x, y)).collect();
        products.chunks(2).map(|pair| self.shuffle(pair[0], pair[1], [1, 3, 5, 7], I32X4)).collect()
    }
}

//! Conversions of varying values.

use clift_ir::{Cast, Op, Type, Value};
use cranelift_codegen::ir::types::{F32X4, F64X2, I32, I32X4, I64X2};
use cranelift_codegen::ir::{self as clif, InstBuilder};

use super::values::{Form, Registers, Translator, vector_type};

impl Translator<'_> {
    /// Gives nothing where there is no vector code for it.
    pub fn convert(&mut self, cast: Cast, x: Value, to: Type) -> Option<Registers> {
        use Type::*;
        let from = self.function.ty(x);
        let ty = vector_type(to);
        if matches!(cast, Cast::ZExt | Cast::SExt) {
            return Some(self.extend(x, to, cast == Cast::SExt));
        }
        let registers = self.vector(x);
        Some(match (cast, from, to) {
            (Cast::Trunc, I64, _) => self.halve(&registers),
            (Cast::Trunc | Cast::Bits, ..) => self.each(&registers, |e, x| e.bitcast(ty, x)),
            (Cast::Float, F32, _) => self.both_halves(&registers, |e, x| e.b.ins().fvpromote_low(x)),
            (Cast::Float, ..) => self.join_halves(&registers, F32X4, |e, x| e.b.ins().fvdemote(x)),
            (Cast::SToFloat, I32, F32) | (Cast::SToFloat, I64, F64) => {
                self.each(&registers, |e, x| e.b.ins().fcvt_from_sint(ty, x))
            }
            (Cast::UToFloat, I32, F32) | (Cast::UToFloat, I64, F64) => {
                self.each(&registers, |e, x| e.b.ins().fcvt_from_uint(ty, x))
            }
            (Cast::SToFloat, I32, F64) => self.both_halves(&registers, |e, x| {
                let wide = e.b.ins().swiden_low(x);
                e.b.ins().fcvt_from_sint(F64X2, wide)
            }),
            (Cast::UToFloat, I32, F64) => self.both_halves(&registers, |e, x| {
                let wide = e.b.ins().uwiden_low(x);
                e.b.ins().fcvt_from_uint(F64X2, wide)
            }),
            (Cast::FloatToS, F32, I32) => self.each(&registers, |e, x| e.b.ins().fcvt_to_sint_sat(ty, x)),
            (Cast::FloatToU, F32, I32) => self.each(&registers, |e, x| e.b.ins().fcvt_to_uint_sat(ty, x)),
            (Cast::FloatToS, F64, I32) => self.join_halves(&registers, I32X4, |e, x| {
                let wide = e.b.ins().fcvt_to_sint_sat(I64X2, x);
                let zero = e.splat_constant(I64X2, 0);
                e.b.ins().snarrow(wide, zero)
            }),
            _ => return None,
        })
    }

    fn each(
        &mut self,
        registers: &[clif::Value],
        convert: impl Fn(&mut Self, clif::Value) -> clif::Value,
    ) -> Registers {
        registers.iter().map(|&register| convert(self, register)).collect()
    }

    /// Converts the low half of each register, and then the high half moved down.
    fn both_halves(
        &mut self,
        registers: &[clif::Value],
        convert: impl Fn(&mut Self, clif::Value) -> clif::Value,
    ) -> Registers {
        let halves = |&register| {
            let high = self.shuffle(register, register, [2, 3, 2, 3], self.type_of(register));
            [convert(self, register), convert(self, high)]
        };
        registers.iter().flat_map(halves).collect()
    }

    /// Converts each register into a low half, and joins those in pairs.
    fn join_halves(
        &mut self,
        registers: &[clif::Value],
        ty: clif::Type,
        convert: impl Fn(&mut Self, clif::Value) -> clif::Value,
    ) -> Registers {
        let halves = self.each(registers, convert);
        halves.chunks(2).map(|pair| self.shuffle(pair[0], pair[1], [0, 1, 4, 5], ty)).collect()
    }

    fn extend(&mut self, x: Value, to: Type, signed: bool) -> Registers {
        let from = self.function.ty(x);
        if from == Type::Bool {
            let masks = self.get(x, if to == Type::I64 { Form::WideMask } else { Form::Vector });
            return if signed { masks } else { self.each(&masks, |e, mask| e.b.ins().ineg(mask)) };
        }
        let mut registers = self.vector(x);
        // Loads clear the upper bits of their lanes.
        if from != Type::I32 && (signed || !matches!(self.function.op(x), Op::Load { .. })) {
            registers = self.each(&registers, |e, register| e.fill_upper_bits(register, from, signed));
        }
        if to == Type::I64 { self.widen(&registers, signed) } else { registers }
    }

    /// Extends the narrow integer at the bottom of each 32-bit lane.
    pub fn fill_upper_bits(&mut self, register: clif::Value, ty: Type, signed: bool) -> clif::Value {
        if !signed {
            let low = self.splat_constant(I32X4, ty.truncate(u64::MAX));
            return self.b.ins().band(register, low);
        }
        let spare = self.b.ins().iconst(I32, i64::from(32 - ty.bits()));
        let raised = self.b.ins().ishl(register, spare);
        self.b.ins().sshr(raised, spare)
    }
}

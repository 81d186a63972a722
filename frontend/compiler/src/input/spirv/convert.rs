//! Conversions of numbers and pointers.

use rspirv::spirv::{Decoration, FPRoundingMode, Op};

use super::types::{INT, SIZE};
use super::{Instruction, Result, Translator, Type, TypedValue};
use crate::llvm::space;

/// What ends the name of a builtin that rounds in this way.
pub fn rounding_suffix(mode: FPRoundingMode) -> &'static str {
    match mode {
        FPRoundingMode::RTE => "_rte",
        FPRoundingMode::RTZ => "_rtz",
        FPRoundingMode::RTP => "_rtp",
        FPRoundingMode::RTN => "_rtn",
    }
}

impl Translator<'_> {
    pub fn convert(&mut self, inst: &Instruction, ty: &Type) -> Result<Option<TypedValue>> {
        let operand = |translator: &mut Self| translator.value(inst.word(0)?);
        Ok(Some(match inst.op {
            Op::SConvert | Op::ConvertFToS | Op::ConvertSToF | Op::FConvert => {
                self.convert_number(inst, ty, true, true)?
            }
            Op::UConvert | Op::ConvertFToU | Op::ConvertUToF => self.convert_number(inst, ty, false, false)?,
            Op::SatConvertSToU => self.convert_number(inst, ty, true, false)?,
            Op::SatConvertUToS => self.convert_number(inst, ty, false, true)?,
            Op::ConvertPtrToU => operand(self).map(|pointer| self.cast("ptrtoint", &pointer, ty))?,
            Op::ConvertUToPtr => operand(self).map(|address| self.cast("inttoptr", &address, ty))?,
            Op::PtrCastToGeneric | Op::GenericCastToPtr => {
                operand(self).and_then(|it| self.cast_space(&it, ty.space()?))?
            }
            Op::GenericCastToPtrExplicit => {
                let name = match ty.space()? {
                    space::GLOBAL => "__to_global",
                    space::LOCAL => "__to_local",
                    _ => "__to_private",
                };
                operand(self).map(|pointer| self.call(name, ty, &[&pointer]))?
            }
            Op::GenericPtrMemSemantics => {
                let pointer = operand(self)?.pointer_to(&Type::Void, false, "K")?;
                let flags = self.builtin("get_fence", &INT, &[pointer])?;
                self.binary("shl", &flags, &TypedValue::int(&INT, super::atomic::FENCE_SHIFT))
            }
            Op::Bitcast => match (operand(self)?, ty.space()) {
                (value, Ok(space)) if value.ty.space().is_ok() => self.cast_space(&value, space)?,
                (value, Ok(_)) if value.ty.lanes() > 1 => {
                    let address = self.cast("bitcast", &value, &SIZE);
                    self.cast("inttoptr", &address, ty)
                }
                (value, Ok(_)) => self.cast("inttoptr", &value, ty),
                (value, _) if value.ty.space().is_ok() && ty.lanes() > 1 => {
                    let address = self.cast("ptrtoint", &value, &SIZE);
                    self.cast("bitcast", &address, ty)
                }
                (value, _) if value.ty.space().is_ok() => self.cast("ptrtoint", &value, ty),
                (value, _) => self.cast("bitcast", &value, ty),
            },
            _ => return Ok(None),
        }))
    }

    pub fn cast_space(&mut self, pointer: &TypedValue, space: u32) -> Result<TypedValue> {
        let is_there = pointer.ty.space()? == space;
        Ok(if is_there { pointer.clone() } else { self.cast("addrspacecast", pointer, &Type::pointer(space)) })
    }

    fn convert_number(
        &mut self,
        inst: &Instruction,
        ty: &Type,
        from_signed: bool,
        to_signed: bool,
    ) -> Result<TypedValue> {
        let [value] = self.operands(inst)?;
        let is_decorated = self.declared.has(inst.result, Decoration::SaturatedConversion);
        let saturates = !ty.is_float() && (is_decorated || from_signed != to_signed);
        let rounding = self.declared.number(inst.result, Decoration::FPRoundingMode).and_then(FPRoundingMode::from_u32);
        if saturates || rounding.is_some() {
            let saturation = if saturates { "_sat" } else { "" };
            let rounding = rounding.map_or("", rounding_suffix);
            let name = format!("convert_{}{saturation}{rounding}", ty.source_name(to_signed));
            return self.builtin(&name, ty, &[value.with_sign(from_signed)]);
        }
        let sign = if from_signed { 's' } else { 'u' };
        Ok(match (value.ty.is_float(), ty.is_float()) {
            (false, false) => self.resize(&value, ty.width(), from_signed),
            (false, true) => self.cast(&format!("{sign}itofp"), &value, ty),
            // As for source, a number out of range gives some value, and no poison.
            (true, false) => {
                self.call(&format!("llvm.fpto{sign}i.sat.{}.{}", ty.suffix(), value.ty.suffix()), ty, &[&value])
            }
            (true, true) if value.ty == *ty => value,
            (true, true) => self.cast(if value.ty.width() < ty.width() { "fpext" } else { "fptrunc" }, &value, ty),
        })
    }
}

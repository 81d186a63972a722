//! The instruction set `OpenCL.std`. Nearly each instruction is the builtin of the same name.

use rspirv::grammar::OPENCL_STD_100_INSTRUCTION_TABLE;
use rspirv::spirv::{FPRoundingMode, Op};

use super::convert::rounding_suffix;
use super::types::INT;
use super::{Instruction, Result, Translator, Type, TypedValue};
use crate::llvm::space;
use crate::llvm::text::list;

impl Translator<'_> {
    pub fn extended(&mut self, inst: &Instruction, ty: &Type) -> Result<Option<TypedValue>> {
        if inst.op != Op::ExtInst {
            return Ok(None);
        }
        if !self.declared.is_opencl_set(inst.word(0)?)? {
            return Ok(Some(TypedValue::undefined(ty)));
        }
        let number = inst.word(1)?;
        let rule = OPENCL_STD_100_INSTRUCTION_TABLE.lookup_opcode(number);
        let name = rule.ok_or_else(|| format!("OpenCL.std has no instruction {number}"))?.opname;
        let inst = &inst.skip(2);
        Ok(Some(match name {
            "prefetch" => TypedValue::undefined(ty),
            "printf" => self.printf(inst)?,
            _ if name.starts_with("vload") => self.vector_load(name, inst, ty)?,
            _ if name.starts_with("vstore") => self.vector_store(name, inst)?,
            _ => self.function_of_values(name, inst, ty)?,
        }))
    }

    fn function_of_values(&mut self, name: &str, inst: &Instruction, ty: &Type) -> Result<TypedValue> {
        let is_signed = !name.starts_with("u_") && !matches!(name, "nan" | "shuffle" | "shuffle2");
        let name = match name {
            "fclamp" => "clamp",
            "fmax_common" => "max",
            "fmin_common" => "min",
            _ => name.strip_prefix("u_").or(name.strip_prefix("s_")).unwrap_or(name),
        };
        let gives_integer = matches!(name, "frexp" | "lgamma_r" | "remquo");
        let second_result = if gives_integer { INT.times(ty.lanes()) } else { ty.clone() };
        let argument = |(index, value): (usize, &TypedValue)| match value.ty {
            Type::Pointer { .. } => value.pointer_to(&second_result, true, ""),
            _ => Ok(value.with_sign(is_signed && (name, index) != ("upsample", 1))),
        };
        let arguments = self.values(inst.operands)?.iter().enumerate().map(argument).collect::<Result<Vec<_>>>()?;
        self.builtin(name, ty, &arguments)
    }

    fn vector_load(&mut self, name: &str, inst: &Instruction, ty: &Type) -> Result<TypedValue> {
        let [offset, pointer] = self.operands(inst)?;
        let (name, element) = transfer(name, ty);
        let arguments = [self.resize(&offset, 64, false).unsigned(), pointer.pointer_to(&element, false, "K")?];
        self.builtin(&name, ty, &arguments)
    }

    fn vector_store(&mut self, name: &str, inst: &Instruction) -> Result<TypedValue> {
        let [data, offset, pointer] = self.operands(inst)?;
        let (name, rounding) = match name.strip_suffix("_r") {
            Some(name) => (name, rounding_suffix(inst.choice(3, FPRoundingMode::from_u32)?)),
            None => (name, ""),
        };
        let (name, element) = transfer(name, &data.ty);
        let offset = self.resize(&offset, 64, false);
        let arguments = [data.unsigned(), offset.unsigned(), pointer.pointer_to(&element, false, "")?];
        self.builtin(&(name + rounding), &Type::Void, &arguments)
    }

    fn printf(&mut self, inst: &Instruction) -> Result<TypedValue> {
        let [format] = self.operands(inst)?;
        let arguments = [vec![self.cast_space(&format, space::CONSTANT)?], self.values(inst.rest(1))?].concat();
        let params = format!("({}, ...)", arguments[0].ty);
        self.imports.insert("@\"printf\"".into(), format!("declare spir_func i32 @printf{params}"));
        Ok(self.emit(&INT, format_args!("call spir_func i32 {params} @printf({})", list(arguments))))
    }
}

/// The builtin that loads or stores this type, and the type of the elements in memory.
fn transfer(name: &str, data: &Type) -> (String, Type) {
    let name = name.trim_end_matches('n');
    let element = if name.ends_with("half") { Type::Float(16) } else { data.scalar().clone() };
    // A scalar has no aligned form.
    let name = if data.lanes() == 1 { name.replace("a_half", "_half") } else { name.into() };
    (name + &data.lanes_suffix(), element)
}

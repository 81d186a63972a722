//! Calls overloaded builtins. SPIR-V's integers have no sign, so each argument says which overload it wants.

use super::types::Type;
use super::{Result, Translator, TypedValue};
use crate::mangle::{Param, mangle};

#[derive(Clone)]
pub struct Argument {
    value: TypedValue,
    param: Param,
}

fn param(ty: &Type, is_signed: bool) -> Param {
    Param::Scalar(match ty {
        Type::Vector(element, lanes) => return Param::Vector(*lanes, Box::new(param(element, is_signed))),
        Type::Image(image) => return Param::Named(image.mangled_name()),
        Type::Handle("DeviceEvent") => return Param::Named("ocl_clkevent".into()),
        Type::Handle(name) => return Param::Named(format!("ocl_{}", name.to_lowercase())),
        Type::Int(width) => {
            let codes = if is_signed { ["c", "s", "i", "l"] } else { ["h", "t", "j", "m"] };
            codes[(width.ilog2() as usize - 3).min(3)]
        }
        Type::Float(16) => "Dh",
        Type::Float(32) => "f",
        Type::Float(_) => "d",
        Type::Bool => "b",
        _ => "v",
    })
}

impl TypedValue {
    /// The sign matters only to integers.
    pub fn with_sign(&self, is_signed: bool) -> Argument {
        Argument { value: self.clone(), param: param(&self.ty, is_signed) }
    }

    pub fn signed(&self) -> Argument {
        self.with_sign(true)
    }

    pub fn unsigned(&self) -> Argument {
        self.with_sign(false)
    }

    pub fn enumeration(&self, name: &str) -> Argument {
        Argument { value: self.clone(), param: Param::Named(name.into()) }
    }

    /// A pointer to this type, with qualifiers as they are mangled.
    pub fn pointer_to(&self, pointee: &Type, is_signed: bool, qualifiers: &'static str) -> Result<Argument> {
        Ok(Argument { value: self.clone(), param: param(pointee, is_signed).pointer(self.ty.space()?, qualifiers) })
    }
}

impl Translator<'_> {
    pub fn builtin(&mut self, name: &str, result: &Type, arguments: &[Argument]) -> Result<TypedValue> {
        let mangled = mangle(name, arguments.iter().map(|argument| &argument.param));
        let values: Vec<_> = arguments.iter().map(|argument| &argument.value).collect();
        if clift_builtins::unit(&mangled).is_none() {
            let types = crate::llvm::text::list(values.iter().map(|value| &value.ty));
            return Err(format!("OpenCL has no function `{name}({types})`"));
        }
        Ok(self.call(&mangled, result, &values))
    }
}

//! Values, and the few LLVM instructions that every family writes.

use std::fmt;
use std::rc::Rc;

use super::types::{INT, Type};
use super::{Id, Instruction, Line, Result, Translator};
use crate::llvm::text::list;

/// It prints as an operand with its type.
#[derive(Clone)]
pub struct TypedValue {
    pub ty: Type,
    pub text: Rc<str>,
}

impl TypedValue {
    pub fn new(ty: &Type, text: impl Into<Rc<str>>) -> Self {
        Self { ty: ty.clone(), text: text.into() }
    }

    pub fn undefined(ty: &Type) -> Self {
        Self::new(ty, "undef")
    }

    /// An integer, in each lane of a vector.
    pub fn int(ty: &Type, number: impl Into<i128>) -> Self {
        let number = number.into();
        match ty {
            Type::Vector(element, _) => Self::new(ty, format!("splat ({element} {number})")),
            _ => Self::new(ty, number.to_string()),
        }
    }

    pub fn zero(ty: &Type) -> Self {
        match ty {
            Type::Bool | Type::Int(_) => Self::int(ty, 0),
            _ => Self::new(ty, "zeroinitializer"),
        }
    }

    pub fn is_zero(&self) -> bool {
        matches!(&*self.text, "0" | "zeroinitializer")
    }

    /// The number, if this is a scalar integer constant.
    pub fn as_number(&self) -> Option<u64> {
        let number: i128 = self.text.parse().ok().filter(|_| matches!(self.ty, Type::Int(_)))?;
        Some(number as u64 & u64::MAX >> (64 - self.ty.width()))
    }

    /// Gives the value the type that its instruction declares, which must be the same to LLVM.
    pub fn with_type(self, ty: Type) -> Result<Self> {
        if self.ty != ty && self.ty.to_string() != ty.to_string() {
            return Err(format!("its result is `{}`, but is declared as `{ty}`", self.ty));
        }
        Ok(Self { ty, ..self })
    }
}

impl fmt::Display for TypedValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}

/// The calling convention of a function. DPC++ imports those of LLVM's intrinsics that SPIR-V has no instruction for.
pub fn convention(symbol: &str) -> &'static str {
    if symbol.starts_with("@\"llvm.") { "" } else { "spir_func" }
}

impl Translator<'_> {
    pub fn value(&mut self, id: Id) -> Result<TypedValue> {
        if let Some(value) = self.body.values.get(&id).or_else(|| self.globals.get(&id)) {
            return Ok(value.clone());
        }
        // It is out of the table meanwhile, so that one which uses itself is an error.
        let inst = self.deferred.remove(&id).ok_or_else(|| format!("%{id} is no value that is defined here"))?;
        let value = self.on_entry(|translator| translator.compute_deferred(&inst));
        self.deferred.insert(id, inst);
        value.inspect(|value| drop(self.body.values.insert(id, value.clone())))
    }

    /// The values of the first operands.
    pub fn operands<const N: usize>(&mut self, inst: &Instruction) -> Result<[TypedValue; N]> {
        let values: Vec<_> = (0..N).map(|index| self.value(inst.word(index)?)).collect::<Result<_>>()?;
        Ok(std::array::from_fn(|index| values[index].clone()))
    }

    pub fn values(&mut self, ids: &[Id]) -> Result<Vec<TypedValue>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    /// An operand that must be an integer constant.
    pub fn number(&self, id: Id) -> Result<u64> {
        self.globals.get(&id).and_then(TypedValue::as_number).ok_or_else(|| format!("%{id} is no integer constant"))
    }

    /// Adds an instruction that gives this type.
    pub fn emit(&mut self, ty: &Type, text: impl fmt::Display) -> TypedValue {
        let location = &self.debug.location;
        let (value, text) = if *ty == Type::Void {
            (TypedValue::undefined(ty), format!("{text}{location}"))
        } else {
            let value = self.body.temporary(ty);
            (value.clone(), format!("{} = {text}{location}", value.text))
        };
        self.body.push(Line { text, origin: self.origin });
        value
    }

    pub fn statement(&mut self, text: impl fmt::Display) -> TypedValue {
        self.emit(&Type::Void, text)
    }

    pub fn binary(&mut self, op: &str, a: &TypedValue, b: &TypedValue) -> TypedValue {
        self.emit(&a.ty, format_args!("{op} {a}, {}", b.text))
    }

    /// `op` is `icmp` or `fcmp` with its predicate.
    pub fn compare(&mut self, op: &str, a: &TypedValue, b: &TypedValue) -> TypedValue {
        self.emit(&Type::Bool.times(a.ty.lanes()), format_args!("{op} {a}, {}", b.text))
    }

    pub fn is_nonzero(&mut self, value: &TypedValue) -> TypedValue {
        self.compare("icmp ne", value, &TypedValue::zero(&value.ty))
    }

    pub fn select(&mut self, condition: &TypedValue, a: &TypedValue, b: &TypedValue) -> TypedValue {
        self.emit(&a.ty, format_args!("select {condition}, {a}, {b}"))
    }

    pub fn cast(&mut self, op: &str, value: &TypedValue, to: &Type) -> TypedValue {
        self.emit(to, format_args!("{op} {value} to {to}"))
    }

    /// Gives the lanes of an integer another width.
    pub fn resize(&mut self, value: &TypedValue, width: u32, is_signed: bool) -> TypedValue {
        let op = match value.ty.width().cmp(&width) {
            std::cmp::Ordering::Equal => return value.clone(),
            std::cmp::Ordering::Greater => "trunc",
            std::cmp::Ordering::Less if is_signed => "sext",
            std::cmp::Ordering::Less => "zext",
        };
        self.cast(op, value, &Type::Int(width).times(value.ty.lanes()))
    }

    /// Calls an intrinsic that is overloaded on the type of its first argument, and gives that type.
    pub fn intrinsic(&mut self, name: &str, arguments: &[&TypedValue]) -> TypedValue {
        let ty = &arguments[0].ty;
        self.call(&format!("llvm.{name}.{}", ty.suffix()), ty, arguments)
    }

    /// Calls an intrinsic or a builtin by its whole name.
    pub fn call(&mut self, name: &str, result: &Type, arguments: &[&TypedValue]) -> TypedValue {
        let symbol = format!("@\"{name}\"");
        let convention = convention(&symbol);
        let types = || list(arguments.iter().map(|argument| &argument.ty));
        let declare = || format!("declare {convention} {result} {symbol}({})", types());
        self.imports.entry(symbol.clone()).or_insert_with(declare);
        self.emit(result, format_args!("call {convention} {result} {symbol}({})", list(arguments)))
    }

    /// The lanes of a vector, or a scalar itself.
    pub fn split(&mut self, value: &TypedValue) -> Vec<TypedValue> {
        let Type::Vector(element, lanes) = &value.ty else { return vec![value.clone()] };
        (0..*lanes).map(|lane| self.emit(element, format_args!("extractelement {value}, {INT} {lane}"))).collect()
    }

    /// The opposite of `split`.
    pub fn gather(&mut self, lanes: &[TypedValue]) -> TypedValue {
        let ty = match lanes {
            [] => return TypedValue::undefined(&Type::Void),
            [only] => return only.clone(),
            [first, ..] => first.ty.times(lanes.len() as u32),
        };
        lanes.iter().enumerate().fold(TypedValue::undefined(&ty), |vector, (index, lane)| {
            self.emit(&ty, format_args!("insertelement {vector}, {lane}, {INT} {index}"))
        })
    }

    /// Drops lanes, or adds lanes of zero.
    pub fn with_lanes(&mut self, value: &TypedValue, count: u32) -> TypedValue {
        if value.ty.lanes() == count {
            return value.clone();
        }
        let mut lanes = self.split(value);
        lanes.resize(count as usize, TypedValue::zero(value.ty.scalar()));
        self.gather(&lanes)
    }

    /// Combines the lanes of a vector in order.
    pub fn reduce(&mut self, op: &str, vector: &TypedValue) -> TypedValue {
        let lanes = self.split(vector);
        lanes[1..].iter().fold(lanes[0].clone(), |total, lane| self.binary(op, &total, lane))
    }

    /// Makes an array or a struct.
    pub fn aggregate(&mut self, ty: &Type, members: &[TypedValue]) -> TypedValue {
        members.iter().enumerate().fold(TypedValue::undefined(ty), |whole, (index, member)| {
            self.emit(ty, format_args!("insertvalue {whole}, {member}, {index}"))
        })
    }
}

//! The types of marks, and the arithmetic on them.
//!
//! In a register, the marks of an integer, a `half` or a `float` are an integer of its width. Those of anything else are
//! 32 bits, which halves the work for a `double` or a pointer. In memory there is a mark for each byte.

use crate::llvm::{Builder, Module, Opcode, Shape, Type, Value};
use crate::passes::check::access::bits_type;

/// The marks of a value of which every byte has this tag.
pub fn all_tagged(ty: Type, tag: u32) -> Value {
    each_byte(ty, tag as u8)
}

/// A constant of an integer type with this in each byte.
pub fn each_byte(ty: Type, byte: u8) -> Value {
    ty.int(u64::from_ne_bytes([byte; 8]) >> (64 - width_of(ty)))
}

/// The bits of one lane of an integer type.
pub fn width_of(ty: Type) -> u32 {
    if let Shape::Int(width) = ty.lanes().0.shape() { width } else { 0 }
}

pub struct Marks<'a> {
    pub module: &'a Module<'a>,
    pub builder: Builder<'a>,
}

impl<'a> Marks<'a> {
    pub fn before(module: &'a Module<'a>, instruction: Value) -> Self {
        Self { module, builder: Builder::before(module, instruction) }
    }

    /// The type of the marks that a value of this type has in a register.
    pub fn type_for(&self, ty: Type) -> Type {
        let is_exact = !matches!(ty.lanes().0.shape(), Shape::Double | Shape::Pointer(_));
        bits_type(self.module, ty).filter(|_| is_exact).unwrap_or_else(|| ty.with_element(self.module.context.int(32)))
    }

    /// Marks that are undefined if either is. Taking the greater keeps its tags whole.
    pub fn join(&self, one: Value, other: Value) -> Value {
        match (one, other) {
            _ if one == other || other.is_blank() => one,
            _ if one.is_blank() => other,
            _ => self.builder.intrinsic("llvm.umax", &[one, other]),
        }
    }

    /// Changes the width of each lane, and keeps it undefined if any byte was.
    fn resize(&self, mut marks: Value, width: u32) -> Value {
        let of_width = |marks: Value, width| marks.ty().with_element(self.module.context.int(width));
        while width_of(marks.ty()) > width {
            let half = width_of(marks.ty()) / 2;
            let upper = self.builder.binary(Opcode::LLVMLShr, marks, marks.ty().int(half.into()));
            let [lower, upper] = [marks, upper].map(|part| self.builder.resize(part, of_width(marks, half), false));
            marks = self.join(lower, upper);
        }
        self.builder.resize(marks, of_width(marks, width), false)
    }

    /// The marks of a result that depends on all bytes of an operand: lane by lane if both have as many, else on all lanes.
    pub fn convert(&self, marks: Value, to: Type) -> Value {
        let (element, lanes) = to.lanes();
        if marks.ty().with_element(element) == to {
            return self.resize(marks, width_of(to));
        }
        let one = self.resize(self.builder.fold_lanes(marks, |one, other| self.join(one, other)), width_of(to));
        self.builder.join(to, &vec![one; lanes as usize])
    }

    /// One word that is undefined if any byte is.
    pub fn word(&self, marks: Value) -> Value {
        self.convert(marks, self.module.context.int(32))
    }

    /// Gives marks the type that they have in memory.
    pub fn spread(&self, marks: Value, in_memory: Type) -> Value {
        if marks.ty() == in_memory {
            return marks;
        }
        let lower = self.builder.resize(marks, in_memory, false);
        self.builder.binary(Opcode::LLVMOr, lower, self.builder.binary(Opcode::LLVMShl, lower, in_memory.int(32)))
    }

    /// The marks where the condition holds, and zeros elsewhere.
    pub fn keep_if(&self, condition: Value, marks: Value) -> Value {
        self.builder.select(condition, marks, marks.ty().zero())
    }

    /// All ones in each byte of an integer that is not zero, and zeros in the others.
    pub fn nonzero_bytes(&self, value: Value) -> Value {
        use Opcode::*;
        let ty = value.ty();
        let apply = |operation, left, right| self.builder.binary(operation, left, right);
        let carried = apply(LLVMAdd, apply(LLVMAnd, value, each_byte(ty, 0x7f)), each_byte(ty, 0x7f));
        let tops = apply(LLVMAnd, apply(LLVMOr, carried, value), each_byte(ty, 0x80));
        apply(LLVMOr, tops, apply(LLVMSub, tops, apply(LLVMLShr, tops, ty.int(7))))
    }
}

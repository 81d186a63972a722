//! Helps to call the intrinsics of x86, which take one register where LLVM's own take a vector of any length.

use std::fmt::Display;

use super::writer::{LlvmType, LlvmWriter, Operand};

/// For vectors of `float` or `double`.
impl LlvmType {
    fn element_bytes(self) -> u32 {
        if self.element == "double" { 8 } else { 4 }
    }

    fn bytes(self) -> u32 {
        self.element_bytes() * self.lanes.unwrap_or(1)
    }

    /// How the name of an intrinsic ends, as in `ps.512`.
    pub fn instruction_suffix(self) -> String {
        format!("{}.{}", if self.element == "double" { "pd" } else { "ps" }, 8 * self.bytes())
    }

    /// The type of an intrinsic's mask.
    fn mask_type(self) -> Self {
        Self { element: if self.lanes == Some(16) { "i16" } else { "i8" }, lanes: None }
    }

    pub fn full_mask_word(self) -> Operand {
        self.mask_type().constant(-1)
    }
}

impl LlvmWriter<'_> {
    /// Joins what `operation` makes of each register of these vectors, which have one type.
    pub fn by_register<const N: usize>(
        &mut self,
        vectors: [&Operand; N],
        operation: impl Fn(&mut Self, [&Operand; N]) -> Operand,
    ) -> Operand {
        let lanes = self.width.min(self.target.register_bytes / vectors[0].ty.element_bytes());
        let pieces = (0..self.width).step_by(lanes as usize).map(|first| {
            let registers = vectors.map(|vector| self.shuffle(vector, vector, first..first + lanes));
            operation(self, registers.each_ref())
        });
        let pieces = pieces.collect();
        self.concatenate(pieces)
    }

    /// The `i1` lanes of one register as an intrinsic's mask.
    pub fn mask_word(&mut self, predicate: &Operand) -> Operand {
        let lanes = predicate.ty.lanes.unwrap_or(1);
        let padded = self.shuffle(predicate, predicate, (0..lanes.max(8)).map(|lane| lane % lanes));
        self.cast("bitcast", &padded, predicate.ty.mask_type())
    }

    /// An instruction of AVX-512 that gives zero where the mask is clear. Those named `mask.` take a rounding mode for a
    /// whole register, and keep the current one.
    pub fn masked_instruction(&mut self, name: &str, ty: LlvmType, operands: impl Display, mask: &Operand) -> Operand {
        let rounding = if name.starts_with("mask.") && ty.bytes() == 64 { ", i32 4" } else { "" };
        let name = format!("x86.avx512.{name}.{}", ty.instruction_suffix());
        self.intrinsic(ty, &name, format_args!("{operands}, {}, {mask}{rounding}", ty.float(0.0)))
    }
}

//! Reads the bits of some values as other values.

use clift_ir::{BinaryOp, Cast, Type, Value};

use super::body::Body;
use super::parts::{self, Parts};
use crate::error::Result;
use crate::llvm;

/// A run of bits, in the low end of a part of this type.
#[derive(Clone, Copy, PartialEq)]
pub struct Field {
    pub ty: Type,
    pub width: u32,
}

impl From<Type> for Field {
    fn from(ty: Type) -> Self {
        Self { ty, width: ty.bits() }
    }
}

/// The fields of a scalar or vector, from its lowest bit up.
pub fn fields(ty: llvm::Type) -> Result<Vec<Field>> {
    let width = parts::lane_width(ty);
    let limbs = parts::parts_in_lane(ty) as u32;
    let field = |(index, ty): (u32, Type)| Field { ty, width: (width - index % limbs * 64).min(64) };
    Ok((0u32..).zip(parts::types(ty)?).map(field).collect())
}

/// The type that can shift and combine the bits of this one.
fn carrier(ty: Type) -> Type {
    Type::int(ty.bits()).unwrap_or(Type::I8)
}

impl Body<'_> {
    pub fn bitcast(&mut self, inst: llvm::Value) -> Result<Parts> {
        let source = inst.operand(0);
        let values = self.parts(source)?;
        Ok(self.regroup(&values, &fields(source.ty())?, &fields(inst.ty())?))
    }

    /// Lays values end to end and cuts them anew. Bits past their end are zero.
    pub fn regroup(&mut self, values: &[Value], from: &[Field], to: &[Field]) -> Parts {
        let mut result = Parts::new();
        // The value that holds the next bit, and how many of its bits have been taken.
        let mut index = 0;
        let mut taken = 0;
        for field in to {
            if taken == 0
                && from.get(index).is_some_and(|from| from.width == field.width && from.ty.bits() == field.ty.bits())
            {
                result.push(self.build.cast(Cast::Bits, values[index], field.ty));
                index += 1;
                continue;
            }
            let mut filled = 0;
            let mut whole = None;
            while filled < field.width && index < values.len() {
                let count = (field.width - filled).min(from[index].width - taken);
                let piece = self.move_bits(values[index], taken, carrier(field.ty), filled);
                whole = Some(whole.map_or(piece, |whole| self.build.binary(BinaryOp::Or, whole, piece)));
                (filled, taken) = (filled + count, taken + count);
                if taken == from[index].width {
                    (index, taken) = (index + 1, 0);
                }
            }
            let whole = whole.unwrap_or_else(|| self.build.int(carrier(field.ty), 0));
            result.push(match field.ty {
                Type::Bool => self.convert_int(whole, Type::Bool, false),
                ty if ty.bits() == field.width => self.build.cast(Cast::Bits, whole, ty),
                _ => self.build.binary_with(BinaryOp::And, whole, (u64::MAX >> (64 - field.width)) as i64),
            });
        }
        result
    }

    /// Moves a value's bit `from`, and all above it, to the bit `to` of an integer of this type.
    fn move_bits(&mut self, mut value: Value, from: u32, ty: Type, to: u32) -> Value {
        if let Some(int) = Type::int(self.build.ty(value).bits()) {
            value = self.build.cast(Cast::Bits, value, int);
        }
        if from != 0 {
            value = self.build.binary_with(BinaryOp::LShr, value, from.into());
        }
        value = self.convert_int(value, ty, false);
        if to == 0 { value } else { self.build.binary_with(BinaryOp::Shl, value, to.into()) }
    }

    /// Reverses the order of an integer's pieces of this many bits.
    pub fn reverse(&mut self, value: &[Value], whole: &[Field], piece: Type) -> Parts {
        let width: u32 = whole.iter().map(|field| field.width).sum();
        let fields = vec![piece.into(); (width / piece.bits()) as usize];
        let mut pieces = self.regroup(value, whole, &fields);
        pieces.reverse();
        self.regroup(&pieces, &fields, whole)
    }

    /// As `reverse`, for one of the usual integer types: halves are swapped, then the halves of each half, and so on.
    pub fn reverse_in_place(&mut self, mut value: Value, piece: Type) -> Value {
        let mut span = self.build.ty(value).bits() / 2;
        value = self.build.binary_with(BinaryOp::Rotl, value, span.into());
        while span > piece.bits() {
            span /= 2;
            let low_halves = (u64::MAX / ((1 << span) + 1)) as i64;
            let low = self.build.binary_with(BinaryOp::And, value, low_halves);
            let raised = self.build.binary_with(BinaryOp::Shl, low, span.into());
            let high = self.build.binary_with(BinaryOp::LShr, value, span.into());
            let lowered = self.build.binary_with(BinaryOp::And, high, low_halves);
            value = self.build.binary(BinaryOp::Or, raised, lowered);
        }
        value
    }
}

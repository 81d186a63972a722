//! How LLVM's types split into those of the kernel IR.

use std::iter::repeat_n;
use std::ops::Range;

use clift_ir::{Type, Value};
use smallvec::SmallVec;

use crate::error::Result;
use crate::llvm::{self, Shape};
use crate::refusal::unsupported_type;

pub type Parts = SmallVec<[Value; 4]>;
pub type Types = SmallVec<[Type; 16]>;

/// The type that holds exactly this many bits, if there is one.
pub fn exact_int(width: u32) -> Option<Type> {
    if width == 1 { Some(Type::Bool) } else { Type::int(width) }
}

/// An integer of any other width lies in `I64` limbs, the lowest first, with zeros above that width.
pub fn int_types(width: u32) -> impl Iterator<Item = Type> {
    repeat_n(exact_int(width).unwrap_or(Type::I64), width.div_ceil(64) as usize)
}

pub fn types(ty: llvm::Type) -> Result<Types> {
    let mut types = Types::new();
    append_types(ty, &mut types)?;
    Ok(types)
}

fn append_types(ty: llvm::Type, types: &mut Types) -> Result<()> {
    match ty.shape() {
        Shape::Void => {}
        Shape::Int(width) => types.extend(int_types(width)),
        Shape::Half => types.push(Type::I16),
        Shape::Float => types.push(Type::F32),
        Shape::Double => types.push(Type::F64),
        Shape::Pointer(_) | Shape::Opaque => types.push(Type::Ptr),
        _ => {
            let count = ty.member_count().ok_or_else(|| unsupported_type(ty))?;
            (0..count).try_for_each(|index| append_types(ty.member(index), types))?;
        }
    }
    Ok(())
}

/// The bits of a scalar type, or of one lane of a vector.
pub fn lane_width(ty: llvm::Type) -> u32 {
    match ty.lanes().0.shape() {
        Shape::Int(width) => width,
        Shape::Half => 16,
        Shape::Float => 32,
        _ => 64,
    }
}

pub fn parts_in_lane(ty: llvm::Type) -> usize {
    lane_width(ty).div_ceil(64) as usize
}

/// The parts of the member that a path of indices leads to.
pub fn member_range(mut ty: llvm::Type, path: &[u32]) -> Result<Range<usize>> {
    let mut start = 0;
    for &index in path {
        for earlier in 0..index {
            start += types(ty.member(earlier.into()))?.len();
        }
        ty = ty.member(index.into());
    }
    Ok(start..start + types(ty)?.len())
}

//! Tells which bytes of a struct must have a value when it is stored to global memory.
//!
//! Padding need not. Nor need a union's bytes, or an array's elements after the first, since programs fill only what
//! they use.

use crate::llvm::{DataLayout, Shape, Type};

/// Says of each of a type's bytes whether it must have a value.
pub fn needed_bytes(layout: DataLayout, ty: Type) -> Vec<bool> {
    let mut bytes = vec![false; layout.size(ty) as usize];
    fill(layout, ty, &mut bytes);
    bytes
}

fn fill(layout: DataLayout, ty: Type, bytes: &mut [bool]) {
    let is_byte = |ty: Type| ty.shape() == Shape::Int(8);
    match ty.shape() {
        Shape::Struct(_) if ty.is_union() => {}
        Shape::Struct(count) => {
            for index in 0..u64::from(count) {
                // Where clang writes padding out, it is an array of bytes or a last byte.
                let member = ty.member(index);
                if !(is_byte(member) && index + 1 == count.into() && count > 1) {
                    fill(layout, member, &mut bytes[layout.offset(ty, index) as usize..]);
                }
            }
        }
        Shape::Array(element, count) if is_byte(element) || count == 0 => {}
        Shape::Array(element, _) => fill(layout, element, bytes),
        Shape::Vector(element, count) => bytes[..(layout.size(element) * u64::from(count)) as usize].fill(true),
        _ => bytes[..layout.size(ty) as usize].fill(true),
    }
}

//! Moves a `uchar4` or a `short2` as one 32-bit lane, and takes it apart with shifts.
//!
//! Needs: nothing. Leaves: every access to 8 or 16-bit elements with a count of one. Cost: one walk.

use clift_ir::{Address, BinaryOp, Builder, Cast, Function, Op, Type, Value};

use crate::ssa::edit::{Rewritten, rewrite};

pub fn pack_narrow_accesses(function: &mut Function) {
    rewrite(function, |b, value| match b.function.op(value).clone() {
        Op::Load { address, element, count, access } if count > 1 && element.bytes() < 4 => {
            let mut parts = Vec::new();
            for (word, words, at) in runs(address, element, count.into()) {
                for loaded in b.load_many(word, words as u8, at, access) {
                    for place in 0..word.bytes() / element.bytes() {
                        parts.push(unpack(b, loaded, element, place));
                    }
                }
            }
            Some(Rewritten::Parts(parts))
        }
        Op::Store { address, values, access } if values.len() > 1 && b.ty(values[0]).bytes() < 4 => {
            let element = b.ty(values[0]);
            let mut rest = &values[..];
            for (word, words, at) in runs(address, element, values.len() as u32) {
                let each = (word.bytes() / element.bytes()) as usize;
                let (now, later) = rest.split_at(each * words as usize);
                let packed = now.chunks(each).map(|parts| pack(b, parts, word)).collect();
                b.store(packed, at, access);
                rest = later;
            }
            Some(Rewritten::Parts(Vec::new()))
        }
        _ => None,
    });
}

/// Covers the bytes with runs of the widest words that fit: their type, count and address.
fn runs(mut address: Address, element: Type, count: u32) -> Vec<(Type, u32, Address)> {
    let mut left = element.bytes() * count;
    let mut runs = Vec::new();
    for word in [Type::I32, Type::I16, Type::I8] {
        let words = left / word.bytes();
        if words > 0 {
            runs.push((word, words, address));
            address.offset += (words * word.bytes()) as i32;
            left %= word.bytes();
        }
    }
    runs
}

fn unpack(b: &mut Builder, word: Value, element: Type, place: u32) -> Value {
    let wide = b.cast(Cast::ZExt, word, Type::I32);
    let shifted = b.binary_with(BinaryOp::LShr, wide, (place * element.bits()).into());
    b.cast(Cast::Trunc, shifted, element)
}

fn pack(b: &mut Builder, parts: &[Value], word: Type) -> Value {
    let mut packed = b.int(Type::I32, 0);
    for (place, &part) in (0..).zip(parts) {
        let wide = b.cast(Cast::ZExt, part, Type::I32);
        let shifted = b.binary_with(BinaryOp::Shl, wide, place * i64::from(b.ty(part).bits()));
        packed = b.binary(BinaryOp::Or, packed, shifted);
    }
    b.cast(Cast::Trunc, packed, word)
}

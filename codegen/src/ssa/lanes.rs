//! Writes shuffles whose lanes are known at compile time.

use clift_ir::{Builder, Op, Type, Value};

pub fn first_lane(b: &mut Builder, value: Value) -> Value {
    let zero = b.int(Type::I32, 0);
    b.push(Op::Shuffle(value, zero), b.ty(value))
}

/// A vector that has in each lane what `source` has in the lane named for it, and `otherwise` where none is.
pub fn pick(b: &mut Builder, source: Value, lanes: &[Option<i64>], otherwise: Value) -> Value {
    if lanes.iter().all(Option::is_none) {
        return otherwise;
    }
    let mut moved = source;
    if (0..).zip(lanes).any(|(own, lane)| lane.is_some_and(|lane| lane != own)) {
        // The other lanes continue the rotation that leads to the first one named, which keeps the shuffle simple.
        let width = lanes.len() as i64;
        let turn = (0..).zip(lanes).find_map(|(own, lane)| Some((*lane)? - own)).unwrap_or(0);
        let number =
            |(own, lane): (i64, &Option<i64>)| b.int(Type::I32, lane.unwrap_or((own + turn).rem_euclid(width)));
        let numbers = (0..).zip(lanes).map(number).collect();
        let numbers = b.push(Op::Pack(numbers), Type::I32);
        moved = b.push(Op::Shuffle(source, numbers), b.ty(source));
    }
    if b.function.is_unused(otherwise) {
        return moved;
    }
    let is_named = presence(b, lanes);
    b.select(is_named, moved, otherwise)
}

/// The mask of the lanes that have an entry.
pub fn presence(b: &mut Builder, lanes: &[Option<i64>]) -> Value {
    let truths = lanes.iter().map(|lane| b.int(Type::Bool, lane.is_some().into())).collect();
    b.push(Op::Pack(truths), Type::Bool)
}

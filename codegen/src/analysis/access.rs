//! How the lanes of a load or store lie in memory, which decides the code that an emitter makes for it.

use clift_ir::{Address, Space, Value};

use super::shapes::Shapes;

/// Local and private memory have room around them and belong to one thread, so a whole batch's bytes may be read, and
/// written back. They are also too small for an index to wrap.
pub fn is_padded(space: Space) -> bool {
    matches!(space, Space::Local | Space::Private)
}

#[derive(Clone, Copy)]
pub enum Pattern {
    Uniform,
    /// Each lane's bytes follow those of the lane before, unless the index wraps.
    Dense(Option<Wrap>),
    Scattered,
}

/// A strided index wraps within the batch if its first lane is beyond `limit`.
#[derive(Clone, Copy)]
pub struct Wrap {
    pub index: Value,
    pub signed: bool,
    /// Beyond is above.
    pub rising: bool,
    pub limit: i32,
}

impl Pattern {
    /// For `size` bytes in each lane.
    pub fn of(shapes: &Shapes, address: Address, size: u32, space: Space, width: u32) -> Self {
        let step = address.index.map_or(Some(0), |index| shapes.of(index.value).stride());
        let (Some(base), Some(step)) = (shapes.of(address.base).stride(), step) else { return Self::Scattered };
        if (base, step) == (0, 0) {
            return Self::Uniform;
        }
        let stride = base.checked_add(step * address.index.map_or(0, |index| i64::from(index.scale)));
        let span = i32::try_from(step * i64::from(width - 1));
        let (Ok(span), true) = (span, stride == Some(size.into())) else { return Self::Scattered };
        Self::Dense(address.index.filter(|_| span != 0 && !is_padded(space)).map(|index| {
            let lowest = if index.signed { i32::MIN } else { 0 };
            let end = if span > 0 { lowest.wrapping_sub(1) } else { lowest };
            Wrap { index: index.value, signed: index.signed, rising: span > 0, limit: end.wrapping_sub(span) }
        }))
    }
}

//! Indices whose terms are large although their sum is small, as in `table[time - 1700000000000L]`.
//!
//! No signed term overflows, and no pointer leaves its array. `HIDE` keeps the optimizer from cancelling the terms.

use std::ops::RangeInclusive;

use super::scope::{Generator, INPUT_LENGTH};
use super::types::Type;

const TYPES: [Type; 4] = [Type::INT, Type::UINT, Type::LONG, Type::ULONG];
/// No index is larger.
const HEADROOM: i128 = INPUT_LENGTH as i128;

fn values_of(ty: Type) -> RangeInclusive<i128> {
    match ty {
        Type::INT => i32::MIN.into()..=i32::MAX.into(),
        Type::UINT => 0..=u32::MAX.into(),
        Type::LONG => i64::MIN.into()..=i64::MAX.into(),
        _ => 0..=u64::MAX.into(),
    }
}

impl Generator {
    /// Either the index as it is, or another expression of the same value.
    pub fn disguise(&mut self, index: &str) -> String {
        if !self.has_large_terms || self.rng.percent(40) {
            return index.to_owned();
        }
        let ty = self.rng.pick(&TYPES);
        let bias = self.bias(ty);
        let (small, large) = (format!("({ty})({index})"), self.term(ty, bias));
        let biased = format!("HIDE({ty}, {large} + {small})");
        // Any bias is right in `ulong`, where the difference wraps.
        let others: Vec<_> =
            TYPES.into_iter().filter(|&it| it == Type::ULONG || values_of(it).contains(&bias)).collect();
        let other = self.rng.pick(&others);
        let text = match self.rng.below(9) {
            0 => format!("{} - HIDE({ty}, {large} - {small})", self.term(other, bias)),
            1 => format!("{biased} - {} - {}", self.term(other, bias / 3), self.term(other, bias - bias / 3)),
            2 => format!("{} + {biased}", self.term(Type::ULONG, -bias)),
            3 => format!("(ulong){biased} * 3 - {} - 2 * (ulong){small}", self.term(Type::ULONG, bias * 3)),
            // The sum wraps for the higher indices alone.
            4 => {
                let (wrapping, bias) = (self.rng.pick(&[Type::UINT, Type::ULONG]), -1 - self.rng.below(4) as i128);
                let (first, second) = (self.term(wrapping, bias), self.term(wrapping, bias));
                format!("HIDE({wrapping}, {first} + ({wrapping})({index})) - {second}")
            }
            // The terms differ from one work-item to the next.
            5 => {
                let stride = self.rng.pick(&[0x40_0000, 0x7fff_ffff, 1 << 32, -1_700_000_000_000]);
                let term = format!("(long)me * {}", self.term(Type::LONG, stride));
                format!("HIDE(long, {term} + (long)({index})) - {term}")
            }
            _ => format!("{biased} - {}", self.term(other, bias)),
        };
        format!("({text})")
    }

    /// A number that stays in its type when an index is added or subtracted. Many lie where a narrower type wraps.
    fn bias(&mut self, ty: Type) -> i128 {
        let size: i128 = match self.rng.below(4) {
            0 => (1 << self.rng.pick(&[28, 29, 30, 31, 32, 33, 62, 63, 64])) - self.rng.below(8) as i128,
            1 => self.rng.pick(&[1_700_000_000, 0xc0a8_0000, 1_700_000_000_000]),
            _ => (self.rng.bits() >> (64 - ty.bits) >> self.rng.below(ty.bits - 24)).into(),
        };
        let values = values_of(ty);
        let bias = if *values.start() < 0 && self.rng.percent(40) { -size } else { size };
        bias.clamp(values.start() + HEADROOM, values.end() - HEADROOM)
    }

    /// A number, wrapped into a type. It is either a constant or known only at run time.
    fn term(&mut self, ty: Type, number: i128) -> String {
        let constant = ty.constant(&format!("{:#x}ul", number as u64));
        if self.rng.percent(50) { constant } else { format!("HIDE({ty}, {constant})") }
    }
}

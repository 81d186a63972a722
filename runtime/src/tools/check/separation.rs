//! Proves, where it can, that the work-items of a launch keep to their own bytes of an object.
//!
//! The front end gives each access's index as a polynomial. With the launch's numbers put in, it is a constant plus a
//! stride for each id. If all accesses have the same strides, and each stride passes all that the smaller ones cover, no two
//! work-items touch the same byte.

use std::ops::Range;

use clift_codegen::{LaunchArgument, NdRange};
use clift_frontend::checks::ObjectUse;
use clift_frontend::footprint::{Factor, Footprint, Id};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Separation {
    None,
    /// Work-items may meet, but only within a group.
    Groups,
    Items,
}

/// The three local ids, and then the three of the group.
const IDS: usize = 6;

/// An access's offset in bytes.
struct Offset {
    constant: i128,
    strides: [i128; IDS],
}

fn evaluate(footprint: &Footprint, range: &NdRange, values: &[LaunchArgument]) -> Option<Offset> {
    let value_of = |factor: &Factor| match *factor {
        Factor::Argument(index) => match values.get(index)? {
            LaunchArgument::Word(word) => Some(*word),
            _ => None,
        },
        Factor::GlobalSize(axis) => Some(range.global[axis]),
        Factor::LocalSize(axis) => Some(range.local[axis]),
        Factor::GroupCount(axis) => Some(range.global[axis] / range.local[axis]),
        Factor::GlobalOffset(axis) => Some(range.offset[axis]),
    };
    // The polynomial only holds modulo 2^32, so the sums are taken so too.
    let (mut constant, mut strides) = (0i32, [0i32; IDS]);
    for term in &footprint.terms {
        let product = term
            .factors
            .iter()
            .try_fold(term.constant, |product, factor| Some(product.wrapping_mul(value_of(factor)? as i32)))?;
        let sum = match term.id {
            None => &mut constant,
            Some(Id::Local(axis)) => &mut strides[axis],
            Some(Id::Group(axis)) => &mut strides[3 + axis],
        };
        *sum = sum.wrapping_add(product);
    }
    let in_bytes = |units: i32| i128::from(units) << footprint.shift;
    Some(Offset { constant: in_bytes(constant), strides: strides.map(in_bytes) })
}

/// How many values each id takes.
fn id_counts(range: &NdRange) -> [u64; IDS] {
    std::array::from_fn(|id| if id < 3 { range.local[id] } else { range.global[id - 3].div_ceil(range.local[id - 3]) })
}

/// `uses` are those of all views of one piece of memory, each with its view's offset.
pub fn of(uses: &[(&ObjectUse, usize)], range: &NdRange, values: &[LaunchArgument]) -> Separation {
    let counts = id_counts(range);
    let for_groups = if counts[3..] == [1; 3] { Separation::Groups } else { Separation::None };
    if counts == [1; IDS] {
        // A lone work-item can still race with its own asynchronous copy.
        return for_groups;
    }
    prove(uses, range, values, counts).unwrap_or(for_groups)
}

fn prove(
    uses: &[(&ObjectUse, usize)],
    range: &NdRange,
    values: &[LaunchArgument],
    counts: [u64; IDS],
) -> Option<Separation> {
    // Phase 1: find the strides that all accesses share, and the bytes that one work-item's cover together.
    (0..3).all(|axis| range.global[axis].is_multiple_of(range.local[axis])).then_some(())?;
    let mut shared_strides = None;
    let (mut start, mut end, mut least_shift) = (i128::MAX, i128::MIN, u32::MAX);
    for &(object, view_offset) in uses {
        for footprint in object.footprints.as_ref()? {
            let Offset { constant, strides } = evaluate(footprint, range, values)?;
            let strides: [i128; IDS] = std::array::from_fn(|id| if counts[id] > 1 { strides[id] } else { 0 });
            (*shared_strides.get_or_insert(strides) == strides).then_some(())?;
            let first = constant + view_offset as i128;
            start = start.min(first);
            end = end.max(first + i128::from(footprint.bytes));
            least_shift = least_shift.min(footprint.shift);
        }
    }

    // Phase 2: go from the smallest stride up. A local id with no stride lets a group's items meet, and nothing worse.
    let strides = shared_strides?;
    let mut ids: Vec<_> = (0..IDS).filter(|&id| counts[id] > 1).collect();
    ids.sort_by_key(|&id| strides[id].abs());
    let mut separation = Separation::Items;
    let mut covered = end - start;
    for id in ids {
        match strides[id].abs() {
            0 if id < 3 => separation = Separation::Groups,
            stride if stride >= covered => covered += stride * i128::from(counts[id] - 1),
            _ => return None,
        }
    }
    (covered <= 1 << (i32::BITS + least_shift)).then_some(separation)
}

/// The offsets from the first byte that an access may touch to the last, if they are known.
pub fn span(object: &ObjectUse, range: &NdRange, values: &[LaunchArgument]) -> Option<Range<i64>> {
    (0..3).all(|axis| range.global[axis].is_multiple_of(range.local[axis])).then_some(())?;
    let mut all: Option<Range<i64>> = None;
    for footprint in object.footprints.as_ref()? {
        let Offset { constant, strides } = evaluate(footprint, range, values)?;
        let reaches = strides.into_iter().zip(id_counts(range)).map(|(stride, count)| stride * i128::from(count - 1));
        let (first, last) =
            reaches.fold((constant, constant), |(first, last), reach| (first + reach.min(0), last + reach.max(0)));
        // An index that may have wrapped around could be anywhere.
        [first, last].iter().all(|offset| i32::try_from(offset >> footprint.shift).is_ok()).then_some(())?;
        let (start, end) = (first as i64, last as i64 + footprint.bytes as i64);
        all = Some(all.map_or(start..end, |all| all.start.min(start)..all.end.max(end)));
    }
    all
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use clift_frontend::footprint::Term;

    use super::*;

    /// Each random launch is tried work-item by work-item, and byte by byte.
    #[test]
    fn what_is_proved_holds_for_every_byte() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut proofs = 0;
        for _ in 0..3000 {
            let counts = [random.u64(1..4), random.u64(1..3), random.u64(1..4), random.u64(1..3)];
            let ids = [Id::Local(0), Id::Local(1), Id::Group(0), Id::Group(1)];
            let strides = [(); 4].map(|()| random.choice([0, 1, 2, 3, 6, 12, 40, -2, -90]).unwrap());
            let accesses = [(); 2].map(|()| (random.i32(0..2), random.u64(1..6)));
            let footprints = accesses.map(|(constant, bytes)| {
                let terms = strides.into_iter().zip(ids.map(Some)).chain([(constant, None)]);
                let terms = terms.map(|(constant, id)| Term { constant, factors: Vec::new(), id }).collect();
                Footprint { terms, shift: 2, bytes }
            });
            let footprints = Some(footprints.to_vec());
            let object =
                ObjectUse { object: 0, reads: true, writes: true, has_atomics: false, is_atomic: false, footprints };
            let (local, global) = ([counts[0], counts[1], 1], [counts[0] * counts[2], counts[1] * counts[3], 1]);
            let range = NdRange { dimensions: 2, offset: [0; 3], global, local };
            let (separation, span) = (of(&[(&object, 0)], &range, &[]), span(&object, &range, &[]).unwrap());
            proofs += usize::from(separation == Separation::Items);

            let mut owners = HashMap::new();
            for number in 0..counts.iter().product() {
                let item: [u64; 4] =
                    std::array::from_fn(|id| number / counts[..id].iter().product::<u64>() % counts[id]);
                let index: i64 = item.iter().zip(strides).map(|(&id, stride)| id as i64 * i64::from(stride)).sum();
                for (constant, bytes) in accesses {
                    let first = (index + i64::from(constant)) * 4;
                    for byte in first..first + bytes as i64 {
                        let owner = *owners.entry(byte).or_insert(item);
                        let holds = match separation {
                            Separation::Items => owner == item,
                            Separation::Groups => owner[2..] == item[2..],
                            Separation::None => true,
                        };
                        assert!(holds && span.contains(&byte), "{counts:?} {strides:?} {accesses:?}");
                    }
                }
            }
        }
        assert!(proofs > 100, "{proofs}");
    }
}

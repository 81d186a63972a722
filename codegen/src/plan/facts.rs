//! What launches have in common, which a hot kernel's code may then take for granted.

use clift_abi::scratch::MAX_LANES;
use clift_device::LARGEST_GROUP;
use clift_ir::Query;
use smallvec::SmallVec;

use super::tasks::{Plan, Variant};
use crate::analysis::bounds::SMALL_RANGE;
use crate::analysis::intervals::Interval;
use crate::analysis::shapes::BatchLayout;

/// The most rows that are run as one, unless they make up a whole group. An estimate of what a cache's ways can feed.
pub const MAX_ROWS: u64 = 8;

/// An argument or a size that has had more values than this is no longer a fact. Two cover a kernel that is launched
/// for rows and for columns in turn.
const MAX_VALUES: usize = 2;

/// Sizes are those of the range as the plan turned it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LaunchFacts {
    /// The size of every work-group.
    pub group: Option<[u64; 3]>,
    pub range: Option<KnownRange>,
    /// The size of every task, in each dimension where they all have the same.
    pub task: [Option<u64>; 3],
    /// Every task has a multiple of this many rows.
    pub row_multiple: u64,
    /// So many low bits are zero in the first global id of every task.
    pub id_zeros: u32,
    /// The word of each argument that has stayed the same, if it is an integer or an offset in local memory.
    pub arguments: SmallVec<[Option<u64>; 8]>,
    /// A bit for each argument that is a buffer which overlaps no other argument's.
    pub separate_buffers: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KnownRange {
    pub offset: [u64; 3],
    pub global: [u64; 3],
}

impl LaunchFacts {
    /// What a variant's code can get as the answer to a query. Where it runs several batches, ids are those of the first.
    pub fn interval(&self, variant: Variant, query: Query, dimension: usize) -> Option<Interval> {
        let point = |number: u64| Interval::point(number as i64);
        let range = self.range.filter(|_| variant.small_range);
        let group = self.group.map(|group| group[dimension]);
        let later_batches = variant.step()[dimension] - if dimension == 0 { variant.width.into() } else { 1 };
        let below = |end: u64| Interval { low: 0, high: end as i64 - 1 };
        let small = variant.small_range.then_some(below(SMALL_RANGE + 1));
        let groups = range.zip(group).map(|(range, group)| range.global[dimension] / group);
        match query {
            Query::LocalId => Some(below(group.map_or(LARGEST_GROUP, |group| group - later_batches))),
            Query::LocalSize | Query::EnqueuedLocalSize => Some(group.map_or(below(LARGEST_GROUP + 1), point)),
            Query::GlobalId => {
                let ids = |KnownRange { offset, global }| Interval {
                    low: offset[dimension] as i64,
                    ..below(offset[dimension] + global[dimension] - later_batches)
                };
                range.map(ids).or(small)
            }
            Query::GlobalSize => range.map(|range| point(range.global[dimension])).or(small),
            Query::GlobalOffset => range.map(|range| point(range.offset[dimension])).or(small),
            Query::GroupId => groups.map(below).or(small),
            Query::NumGroups => groups.map(point).or(small),
            _ => None,
        }
    }

    /// Whether one run of a variant's code is a whole task.
    pub fn is_one_run(&self, variant: Variant) -> bool {
        let fits = |(size, step): (Option<u64>, u64)| size.is_some_and(|size| size <= step);
        variant.layout == BatchLayout::Rows && self.task.into_iter().zip(variant.step()).all(fits)
    }
}

/// The values that a kernel's launches have had.
#[derive(Default)]
pub struct LaunchHistory {
    groups: Seen<[u64; 3]>,
    ranges: Seen<KnownRange>,
    arguments: Vec<Seen<u64>>,
}

impl LaunchHistory {
    /// Notes a launch, and gives its facts. `integers` has the word of each argument that may be a fact.
    pub fn note(&mut self, plan: &Plan, integers: &[Option<u64>], separate_buffers: u64) -> LaunchFacts {
        let Plan { range, tile, sees_groups, .. } = *plan;
        let divides = |sizes: [u64; 3], dimension: usize| range.global[dimension].is_multiple_of(sizes[dimension]);
        let has_even_groups = (0..3).all(|dimension| divides(range.local, dimension));
        let group = (sees_groups && has_even_groups).then(|| self.groups.note(range.local)).flatten();
        let known_range = self.ranges.note(KnownRange { offset: range.offset, global: range.global });
        let is_tile_known = if sees_groups { group == Some(tile) } else { known_range.is_some() };

        self.arguments.resize_with(integers.len(), Seen::default);
        LaunchFacts {
            group,
            range: known_range,
            task: [0, 1, 2].map(|dimension| (is_tile_known && divides(tile, dimension)).then_some(tile[dimension])),
            row_multiple: 1 << (tile[1] | range.global[1] | MAX_ROWS).trailing_zeros(),
            id_zeros: (tile[0] | range.offset[0] | u64::from(MAX_LANES)).trailing_zeros(),
            arguments: integers.iter().zip(&mut self.arguments).map(|(value, seen)| seen.note((*value)?)).collect(),
            separate_buffers,
        }
    }
}

/// The first few values of something.
struct Seen<T>(Vec<T>);

impl<T> Default for Seen<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy + PartialEq> Seen<T> {
    /// Gives the value back, unless there have been too many.
    fn note(&mut self, value: T) -> Option<T> {
        if self.0.len() <= MAX_VALUES && !self.0.contains(&value) {
            self.0.push(value);
        }
        (self.0.len() <= MAX_VALUES).then_some(value)
    }
}

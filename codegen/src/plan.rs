//! Decides how a range is cut into tasks, and how a task's work-items are dealt into lanes.

use crate::analysis::bounds::SMALL_RANGE;
use crate::analysis::usage::Uses;

/// A free tile has at most this many work-items, which makes a call's cost vanish.
const TILE_ITEMS: u64 = 4096;
/// Smaller tiles are made to have this many, so that every core gets a fair share of heavy work.
const WANTED_TASKS: u64 = 256;

/// A cache line of floats.
const NARROW_TILE: u64 = 16;
/// Fewer work-items than this run faster one at a time.
const FEWEST_LANES: u64 = 3;

/// A launch that writes this much leaves little of it in the caches.
const STREAMING_BYTES: u64 = 32 << 20;

/// The work-items of a launch. Unused dimensions have offset 0 and size 1; no size is zero. `local` need not divide
/// `global`.
#[derive(Clone, Copy, Debug)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: [u64; 3],
}

/// Which work-items share a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// Neighbours in a row.
    Rows,
    /// Neighbours by linear local id, where rows are too short or sub-groups span them.
    Linear,
    /// Neighbouring groups that are one work-item wide.
    AcrossGroups,
    /// None: the lanes hold the components of one work-item's vectors. No range is planned with it.
    Components,
}

/// All that compiled code assumes of a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// The dimension that is swapped with the first, in the code and in the range.
    pub axis: u8,
    pub layout: Layout,
    pub width: u32,
    /// Some batches are not full.
    pub partial: bool,
    pub small_range: bool,
    /// Stores of whole cache lines pass the caches by, which saves reading those lines first.
    pub streams: bool,
}

/// What the planner knows of a kernel.
#[derive(Clone, Copy)]
pub struct Needs {
    pub uses: Uses,
    pub has_local_memory: bool,
    /// It may wait for another work-group, so no task may hold two.
    pub may_wait: bool,
    /// The dimension along which its accesses are cheapest.
    pub axis: u8,
    /// Others are cheapest along another, so tiles should not be long and thin.
    pub transposes: bool,
    /// The least that each work-item writes to global memory beside its neighbours.
    pub dense_output: u64,
    pub widths: Widths,
    /// Where a group's id varies between lanes, more does.
    pub widths_across_groups: Widths,
}

#[derive(Clone, Copy)]
pub struct Widths {
    /// The width that suits a kernel's code; the sub-group size, if it uses sub-groups.
    pub first: u32,
    /// The same for full-width code, if there will be any.
    pub full: Option<u32>,
    /// Other widths that such code might be faster with.
    pub rivals: [Option<u32>; 2],
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub variant: Variant,
    /// What full-width code would assume of the same tasks.
    pub wide: Option<Variant>,
    widths: Widths,
    pub may_stream: bool,
    /// With the axis first.
    pub range: NdRange,
    /// The work-items of a task, except at the range's far edges.
    pub tile: [u64; 3],
}

impl Plan {
    pub fn new(range: &NdRange, needs: Needs) -> Self {
        let cooperates = needs.has_local_memory
            || needs.may_wait
            || needs.uses.intersects(Uses::SUSPENDING | Uses::SUB_GROUP | Uses::GROUP_SCRATCH);
        let sees_groups = cooperates || needs.uses.contains(Uses::GROUP_QUERY);
        let extents = if sees_groups { range.local } else { range.global };
        let axis = if extents[usize::from(needs.axis)] >= extents[0].min(4) { needs.axis } else { 0 };
        let mut range = *range;
        [&mut range.global, &mut range.local, &mut range.offset]
            .into_iter()
            .for_each(|sizes| sizes.swap(0, axis.into()));
        let NdRange { global, local, offset, .. } = range;
        let items: u64 = local.iter().product();
        let rows_are_whole = |width: u32| [local[0], global[0]].iter().all(|size| size.is_multiple_of(width.into()));

        let has_sub_groups = needs.uses.contains(Uses::SUB_GROUP);
        let (layout, extent) = if has_sub_groups {
            (
                if items == local[0] || rows_are_whole(needs.widths.first) { Layout::Rows } else { Layout::Linear },
                u64::MAX,
            )
        } else if !sees_groups {
            (Layout::Rows, global[0])
        } else if !cooperates && local[0] == 1 && global[0] >= FEWEST_LANES {
            (Layout::AcrossGroups, global[0])
        } else if local[0] < FEWEST_LANES && items >= FEWEST_LANES {
            (Layout::Linear, items)
        } else {
            (Layout::Rows, local[0])
        };
        let widths = if layout == Layout::AcrossGroups { needs.widths_across_groups } else { needs.widths };
        let fit =
            |width: u32| if extent < FEWEST_LANES { 1 } else { width.min(extent.min(64).next_power_of_two() as u32) };
        let widest = u64::from(fit(widths.full.unwrap_or(1).max(widths.first)));

        let mut tile = local;
        let total = global.iter().fold(1, |total: u64, &size| total.saturating_mul(size));
        let wanted = (total / WANTED_TASKS).clamp(1, TILE_ITEMS);
        if !sees_groups {
            let longest = if needs.transposes { wanted.min(NARROW_TILE) } else { wanted };
            tile[0] = longest.next_multiple_of(widest).min(global[0]);
            tile[1] = (wanted / tile[0]).clamp(1, global[1]);
            tile[2] = (wanted / (tile[0] * tile[1])).clamp(1, global[2]);
        } else if layout == Layout::AcrossGroups {
            tile[0] = wanted.div_ceil(items).next_multiple_of(widest).min(global[0]);
        }

        let small_range = (0..3).all(|d| offset[d].saturating_add(global[d]) <= SMALL_RANGE);
        let variant = |preferred: u32| {
            let width = fit(preferred);
            let partial = match layout {
                _ if width == 1 => false,
                Layout::Linear => {
                    !items.is_multiple_of(width.into()) || (0..3).any(|d| !global[d].is_multiple_of(local[d]))
                }
                _ => !tile[0].is_multiple_of(width.into()) || !global[0].is_multiple_of(width.into()),
            };
            Variant { axis, layout, width, partial, small_range, streams: false }
        };
        // Later stores can overtake non-temporal ones, so the kernel must have no way to tell another thread of them.
        let may_stream =
            total.saturating_mul(needs.dense_output) >= STREAMING_BYTES && !needs.uses.contains(Uses::SYNCHRONIZING);
        Self { variant: variant(widths.first), wide: widths.full.map(variant), widths, may_stream, range, tile }
    }

    /// Full-width code and then its rivals. They suit every range that the first suits.
    pub fn contenders(&self) -> impl Iterator<Item = Variant> {
        let (Widths { full, rivals, .. }, may_stream) = (self.widths, self.may_stream);
        self.wide.into_iter().flat_map(move |wide| {
            // If short rows made the batch narrower, a wider one would be idle.
            let fits = move |&width: &u32| width < wide.width || full == Some(wide.width);
            let rival =
                move |width| Variant { width, partial: width > 1 && (wide.partial || width > wide.width), ..wide };
            let streaming = (may_stream && wide.width > 1).then_some(Variant { streams: true, ..wide });
            std::iter::once(wide).chain(streaming).chain(rivals.into_iter().flatten().filter(fits).map(rival))
        })
    }
}

impl Variant {
    /// The batches of a task with this many work-items.
    pub fn batches(self, [x, y, z]: [u64; 3]) -> u64 {
        let width = self.width.into();
        if self.layout == Layout::Linear { (x * y * z).div_ceil(width) } else { x.div_ceil(width) * y * z }
    }
}

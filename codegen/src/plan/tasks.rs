//! Decides how a range is cut into tasks, and how a task's work-items are dealt into lanes.

use clift_abi::scratch::MAX_LANES;
use serde::{Deserialize, Serialize};

use super::facts::MAX_ROWS;
use super::inputs::PlanInputs;
use super::width::Widths;
use crate::analysis::bounds::SMALL_RANGE;
use crate::analysis::constructs::Constructs;
use crate::analysis::shapes::BatchLayout;
use crate::target::VectorTarget;

/// The most work-items in a tile that is not a group, leaving aside its further layers.
/// An estimate of what makes the cost of a call vanish.
const TILE_ITEMS: u64 = 4096;
/// An estimate of how many layers of a tile a core's own cache holds.
const TILE_LAYERS: u64 = 8;
/// Tiles are made smaller until there are this many. An estimate of what gives every core a fair share of heavy work.
const WANTED_TASKS: u64 = 256;
/// The width of a tile whose kernel transposes: a cache line of floats.
const NARROW_TILE: u64 = 16;
/// An estimate of the fewest work-items that run faster in a register's lanes than one at a time.
const FEWEST_LANES: u64 = 3;
/// An estimate of how much a launch must write to leave little of it in the caches. A trial then decides.
const NON_TEMPORAL_BYTES: u64 = 32 << 20;
/// An estimate of how much a launch must read and write to pass a core's own cache. A trial then decides.
const STREAMING_BYTES: u64 = 4 << 20;

/// The work-items of a launch. Unused dimensions have offset 0 and size 1; no size is zero. `local` need not divide
/// `global`.
#[derive(Clone, Copy, Debug)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: [u64; 3],
}

/// All that compiled code assumes of a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    /// The dimension that is swapped with the first, in the code and in the range.
    pub axis: u8,
    pub layout: BatchLayout,
    pub width: u32,
    /// Some batches are not full.
    pub partial: bool,
    /// No global id or size is above [`SMALL_RANGE`].
    pub small_range: bool,
    /// Stores of whole cache lines are non-temporal, which saves reading those lines first.
    pub non_temporal: bool,
    /// Dense loads ask for the memory that later batches or rounds will read.
    pub prefetches: bool,
    /// How many neighbouring batches in each dimension are run as one.
    pub copies: [u8; 3],
}

impl Variant {
    /// Code that runs one batch at a time, and leaves the caches to the CPU.
    pub fn plain(axis: u8, layout: BatchLayout, width: u32, partial: bool, small_range: bool) -> Self {
        Self { axis, layout, width, partial, small_range, non_temporal: false, prefetches: false, copies: [1; 3] }
    }

    /// The work-items that one run of the code covers, in each dimension.
    pub fn step(self) -> [u64; 3] {
        let [x, y, z] = self.copies.map(u64::from);
        [x * u64::from(self.width), y, z]
    }

    /// How far each of the batches that run as one lies from the first.
    pub fn batch_offsets(self) -> Vec<[u64; 3]> {
        let [columns, rows, layers] = self.copies.map(u64::from);
        let offset = |n| [n % columns * u64::from(self.width), n / columns % rows, n / columns / rows];
        (0..columns * rows * layers).map(offset).collect()
    }

    /// The runs of the code for a task with this many work-items.
    pub fn batches(self, size: [u64; 3]) -> u64 {
        if self.layout == BatchLayout::Linear {
            return size.iter().product::<u64>().div_ceil(self.width.into());
        }
        size.into_iter().zip(self.step()).map(|(size, step)| size.div_ceil(step)).product()
    }
}

/// How one range is run.
#[derive(Clone, Copy)]
pub struct Plan {
    pub baseline: Variant,
    /// What the optimizing tier's first code would assume of the same tasks.
    pub optimized: Option<Variant>,
    pub(super) widths: Widths,
    /// The launch writes more than the caches keep, and may do so with non-temporal stores.
    pub allows_non_temporal: bool,
    /// It reads and writes more than a core's own cache keeps.
    pub streams: bool,
    /// The kernel can tell how the range is cut into groups.
    pub(super) sees_groups: bool,
    /// The range, with the axis as its first dimension.
    pub range: NdRange,
    /// The work-items of a task, except at the range's far edges.
    pub tile: [u64; 3],
}

impl Plan {
    pub fn new(range: &NdRange, inputs: PlanInputs) -> Self {
        let sees_groups = inputs.sees_groups();

        // Phase 1: turn the range so that lanes lie along the kernel's best axis, unless that is too short.
        let extents = if sees_groups { range.local } else { range.global };
        let enough = extents[0].min(VectorTarget::BASELINE.lanes().into());
        let axis = if extents[usize::from(inputs.axis)] >= enough { inputs.axis } else { 0 };
        let mut range = *range;
        for sizes in [&mut range.global, &mut range.local, &mut range.offset] {
            sizes.swap(0, axis.into());
        }
        let NdRange { global, local, offset, .. } = range;
        let group_items: u64 = local.iter().product();
        let total_items = global.iter().fold(1, |total: u64, &size| total.saturating_mul(size));

        // Phase 2: choose which work-items share a batch. No batch need be wider than their row.
        let (layout, row) = choose_layout(&range, inputs, sees_groups);
        let widths = if layout == BatchLayout::AcrossGroups { inputs.widths_across_groups } else { inputs.widths };
        let most_lanes = if row < FEWEST_LANES { 1 } else { row.min(MAX_LANES.into()).next_power_of_two() as u32 };
        let widest = u64::from(widths.optimized.unwrap_or(1).max(widths.baseline).min(most_lanes));

        // Phase 3: cut the range into tiles, where the kernel cannot tell them from groups.
        let mut tile = local;
        let wanted = (total_items / WANTED_TASKS).clamp(1, TILE_ITEMS);
        if !sees_groups && inputs.rows.shares_loads && global[1] > 1 {
            // A tall tile finds in the cache what its rows share.
            tile[0] = widest.min(global[0]);
            tile[1] = (wanted / tile[0]).max(1).next_multiple_of(MAX_ROWS).min(global[1]);
            tile[2] = 1;
        } else if !sees_groups {
            let longest = if inputs.transposes { wanted.min(NARROW_TILE) } else { wanted };
            tile[0] = longest.next_multiple_of(widest).min(global[0]);
            tile[1] = (wanted / tile[0]).clamp(1, global[1]);
            // Neighbouring layers mostly read the same memory, so a tile has several if enough tiles are left.
            let area = tile[0] * tile[1];
            tile[2] = (wanted / area).max(TILE_LAYERS.min(total_items / WANTED_TASKS / area)).clamp(1, global[2]);
        } else if layout == BatchLayout::AcrossGroups {
            tile[0] = wanted.div_ceil(group_items).next_multiple_of(widest).min(global[0]);
        }

        // Phase 4: say what each tier's code may assume.
        let small_range = (0..3).all(|d| offset[d].saturating_add(global[d]) <= SMALL_RANGE);
        let variant = |preferred: u32| {
            let width = preferred.min(most_lanes);
            let fills_batches = |size: u64| size.is_multiple_of(width.into());
            let is_whole = if layout == BatchLayout::Linear {
                fills_batches(group_items) && (0..3).all(|d| global[d].is_multiple_of(local[d]))
            } else {
                fills_batches(tile[0]) && fills_batches(global[0])
            };
            Variant::plain(axis, layout, width, width > 1 && !is_whole, small_range)
        };
        // Later stores can overtake non-temporal ones, so the kernel must have no way to tell another thread of them.
        let allows_non_temporal = total_items.saturating_mul(inputs.dense_output) >= NON_TEMPORAL_BYTES
            && !inputs.constructs.contains(Constructs::SYNCHRONIZING);
        let optimized = widths.optimized.map(variant);
        let streams = total_items.saturating_mul(inputs.dense_input + inputs.dense_output) >= STREAMING_BYTES;
        let baseline = variant(widths.baseline);
        Self { baseline, optimized, widths, allows_non_temporal, streams, sees_groups, range, tile }
    }
}

/// Gives the layout, and how many work-items lie in a row that batches are taken from.
fn choose_layout(range: &NdRange, inputs: PlanInputs, sees_groups: bool) -> (BatchLayout, u64) {
    let NdRange { global, local, .. } = *range;
    let group_items: u64 = local.iter().product();
    if inputs.constructs.contains(Constructs::SUB_GROUP) {
        // A batch is a sub-group, however short the rows are.
        let size = inputs.widths.baseline.into();
        let stays_in_rows = group_items == local[0] || local[0].is_multiple_of(size) && global[0].is_multiple_of(size);
        (if stays_in_rows { BatchLayout::Rows } else { BatchLayout::Linear }, u64::MAX)
    } else if !sees_groups {
        (BatchLayout::Rows, global[0])
    } else if !inputs.needs_whole_groups && local[0] == 1 && global[0] >= FEWEST_LANES {
        (BatchLayout::AcrossGroups, global[0])
    } else if local[0] < FEWEST_LANES && group_items >= FEWEST_LANES {
        (BatchLayout::Linear, group_items)
    } else {
        (BatchLayout::Rows, local[0])
    }
}

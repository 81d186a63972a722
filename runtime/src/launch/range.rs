//! The rules for a launch's sizes, and the local size that we choose when none is given.

use clift_codegen::NdRange;
use opencl_sys::*;

use crate::executable::Entry;
use crate::{Device, Result, ensure};

/// A group of this size spreads the cost of starting it thinly enough.
const GOOD_GROUP_SIZE: u64 = 256;
/// With this many groups each, the cores finish at about the same time.
const GROUPS_PER_CORE: u64 = 4;

/// A range as the host gives it. Unused dimensions have offset 0 and size 1.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
}

impl Range {
    pub const SINGLE_ITEM: Self = Self { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };

    pub(crate) fn resolve(&self, entry: &Entry, device: &Device) -> Result<NdRange> {
        let Self { dimensions, offset, global, .. } = *self;
        let fits = (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some());
        ensure!(fits, CL_INVALID_GLOBAL_OFFSET, "global_work_offset {offset:?} plus size {global:?} overflows");

        let name = &entry.signature.name;
        let required = entry.signature.required_group_size;
        let uniform = entry.signature.uniform_groups;
        let most = entry.info.max_group_size;
        let limits = &device.description().limits;
        let choose = || {
            let global = global.map(|size| size.max(1));
            let for_sub_groups = choose_for_required_sub_groups(entry, global);
            for_sub_groups.unwrap_or_else(|| {
                choose_local_size(
                    global,
                    most,
                    uniform,
                    device.compute_units() as u64,
                    limits.groups.preferred_multiple.into(),
                )
            })
        };
        let local = self.local.or(required).unwrap_or_else(|| limits.within_work_item_sizes(choose()));
        if let Some(required) = required {
            ensure!(
                local == required,
                CL_INVALID_WORK_GROUP_SIZE,
                "`{name}` requires local size {required:?}, not {local:?}"
            );
        }
        let sides = limits.work_item_sizes;
        let fits = (0..3).all(|axis| local[axis] <= sides[axis]);
        ensure!(fits, CL_INVALID_WORK_ITEM_SIZE, "local size {local:?} has a dimension above {sides:?}");
        let items: u64 = local.iter().product();
        let fits = (1..=most).contains(&items) || global.contains(&0);
        ensure!(fits, CL_INVALID_WORK_GROUP_SIZE, "local size {local:?} has {items} work-items, not from 1 to {most}");
        if let Some(count) = entry.signature.required_sub_group_count {
            let found = entry.sub_group_count(items);
            ensure!(
                found == u64::from(count) || global.contains(&0),
                CL_INVALID_WORK_GROUP_SIZE,
                "`{name}` requires {count} sub-groups, and local size {local:?} has {found}"
            );
        }
        let even = !uniform || (0..3).all(|axis| global[axis].is_multiple_of(local[axis]));
        ensure!(even, CL_INVALID_WORK_GROUP_SIZE, "local size {local:?} does not divide global size {global:?}");
        let countable = global.iter().try_fold(1u64, |items, &size| items.checked_mul(size)).is_some();
        ensure!(countable, CL_INVALID_GLOBAL_WORK_SIZE, "global size {global:?} has more than 2^64 work-items");
        Ok(NdRange { dimensions, offset, global, local })
    }
}

/// A local size with the number of sub-groups that the kernel requires, if it does. It divides the range if any
/// such size does.
fn choose_for_required_sub_groups(entry: &Entry, global: [u64; 3]) -> Option<[u64; 3]> {
    let full = entry.items_in_required_sub_groups()?;
    let fewest = full.saturating_sub(entry.info.sub_group_size.into()) + 1;
    let mut sizes = (fewest..=full.min(entry.info.max_group_size)).rev();
    Some(sizes.find_map(|items| dividing_local_size(global, items)).unwrap_or([full, 1, 1]))
}

/// A local size of exactly this many work-items that divides the range.
fn dividing_local_size(global: [u64; 3], items: u64) -> Option<[u64; 3]> {
    let mut rest = items;
    let local = global.map(|size| {
        let divides_both = |&part: &u64| size.is_multiple_of(part) && rest.is_multiple_of(part);
        let part = (1..=rest).rev().find(divides_both).unwrap_or(1);
        rest /= part;
        part
    });
    (rest == 1).then_some(local)
}

/// Fills the lanes along x first, then grows the group along y and z, while every core still gets several groups.
fn choose_local_size(global: [u64; 3], most: u64, uniform: bool, cores: u64, lanes: u64) -> [u64; 3] {
    let items = global.iter().fold(1u64, |items, &size| items.saturating_mul(size));
    let budget = (items / (cores * GROUPS_PER_CORE)).clamp(lanes, GOOD_GROUP_SIZE).min(most);
    let largest_divisor = |size: u64, limit: u64| (1..=limit.min(size)).rev().find(|&it| size.is_multiple_of(it));

    let width = global[0];
    let x = if width.is_multiple_of(lanes) && budget >= lanes {
        lanes * largest_divisor(width / lanes, budget / lanes).unwrap_or(1)
    } else if !uniform && width > budget && budget >= lanes {
        budget / lanes * lanes
    } else {
        // Idle lanes cost more than a group that is larger than we would like.
        let narrow = largest_divisor(width, budget).unwrap_or(1);
        let wide = || (budget + 1..=most.min(width)).find(|&it| width.is_multiple_of(it));
        if narrow >= lanes { narrow } else { wide().unwrap_or(narrow) }
    };
    let y = largest_divisor(global[1], budget / x).unwrap_or(1);
    let z = largest_divisor(global[2], budget / (x * y)).unwrap_or(1);
    [x, y, z]
}

#[cfg(test)]
mod tests {
    use super::choose_local_size;

    #[test]
    fn chosen_groups_fill_the_lanes_and_the_cores() {
        assert_eq!(choose_local_size([1 << 20, 1, 1], 4096, true, 8, 16), [256, 1, 1]);
        assert_eq!(choose_local_size([1920, 1080, 1], 4096, true, 8, 16), [240, 1, 1]);
        assert_eq!(choose_local_size([32, 4096, 1], 4096, true, 8, 16), [32, 8, 1]);
        assert_eq!(choose_local_size([1024, 1, 1], 4096, true, 8, 16), [32, 1, 1]);
        assert_eq!(choose_local_size([1009, 1009, 1], 4096, true, 8, 16), [1009, 1, 1]);
        assert_eq!(choose_local_size([100_003, 1, 1], 4096, false, 8, 16), [256, 1, 1]);
    }

    #[test]
    fn chosen_groups_divide_the_range_and_respect_the_limit() {
        for most in [1, 7, 64, 4096] {
            for global in (1..400).map(|n| [n * 13 % 5003 + 1, n % 37 + 1, n % 5 + 1]) {
                let local = choose_local_size(global, most, true, 3, 16);
                assert!((0..3).all(|axis| global[axis] % local[axis] == 0), "{local:?} for {global:?}");
                assert!(local.iter().product::<u64>() <= most, "{local:?} for {global:?}");
            }
        }
    }
}

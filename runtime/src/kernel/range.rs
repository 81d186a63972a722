//! The rules for a launch's sizes, the local size that we choose when none is given, and how groups fall into
//! sub-groups.

use clift_codegen::NdRange;
use opencl_sys::*;

use super::Kernel;
use crate::device::limits::{MAX_GROUP_SIZE, PREFERRED_GROUP_MULTIPLE};
use crate::program::Entry;
use crate::{Device, Result, ensure};

/// A group of this size spreads the cost of starting it thinly enough.
const GOOD_GROUP_SIZE: u64 = 256;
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

    pub(super) fn resolve(&self, entry: &Entry, device: &Device) -> Result<NdRange> {
        let Self { dimensions, offset, global, .. } = *self;
        let fits = (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some());
        ensure!(fits, CL_INVALID_GLOBAL_OFFSET, "global_work_offset {offset:?} plus size {global:?} overflows");

        let (name, required) = (&entry.signature.name, entry.signature.required_group_size);
        let (most, uniform) = (entry.facts.max_group_size, entry.signature.uniform_groups);
        let choose = || {
            let global = global.map(|size| size.max(1));
            let for_sub_groups = entry.choose_for_required_sub_groups(global);
            for_sub_groups.unwrap_or_else(|| choose_local_size(global, most, uniform, device.compute_units() as u64))
        };
        let local = self.local.or(required).unwrap_or_else(choose);
        if let Some(required) = required {
            ensure!(
                local == required,
                CL_INVALID_WORK_GROUP_SIZE,
                "`{name}` requires local size {required:?}, not {local:?}"
            );
        }
        let fits = local.iter().all(|&size| size <= MAX_GROUP_SIZE as u64);
        ensure!(fits, CL_INVALID_WORK_ITEM_SIZE, "local size {local:?} has a dimension above {MAX_GROUP_SIZE}");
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

impl Kernel {
    pub(crate) fn check_range(&self, device: &Device, range: Range) -> Result<()> {
        range.resolve(self.entry_on(device)?, device).map(drop)
    }

    /// The local size that a launch over this range would get.
    pub fn suggested_local_size(&self, device: &Device, range: Range) -> Result<[u64; 3]> {
        let entry = self.entry_on(device)?;
        ensure!(!range.global.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size is null or has a zero");
        self.arguments()?;
        Ok(range.resolve(entry, device)?.local)
    }
}

impl Entry {
    pub fn max_group_size(&self) -> u64 {
        let required = self.signature.required_group_size.map(|local| local.into_iter().fold(1, u64::saturating_mul));
        self.facts.max_group_size.min(required.or(self.items_in_required_sub_groups()).unwrap_or(u64::MAX))
    }

    /// The work-items that fill the number of sub-groups that the kernel requires, if it does.
    fn items_in_required_sub_groups(&self) -> Option<u64> {
        let count = self.signature.required_sub_group_count?;
        Some(u64::from(count) * u64::from(self.facts.sub_group_size))
    }

    /// A local size with the number of sub-groups that the kernel requires, if it does. It divides the range if any
    /// such size does.
    fn choose_for_required_sub_groups(&self, global: [u64; 3]) -> Option<[u64; 3]> {
        let full = self.items_in_required_sub_groups()?;
        let fewest = full.saturating_sub(self.facts.sub_group_size.into()) + 1;
        let mut sizes = (fewest..=full.min(self.facts.max_group_size)).rev();
        Some(sizes.find_map(|items| dividing_local_size(global, items)).unwrap_or([full, 1, 1]))
    }

    pub fn sub_group_count(&self, group_size: u64) -> u64 {
        group_size.div_ceil(self.facts.sub_group_size.into())
    }

    /// A local size with exactly this many sub-groups, if the kernel allows one.
    pub fn local_size_for_sub_groups(&self, count: u64) -> Option<[u64; 3]> {
        let size = count.saturating_mul(self.facts.sub_group_size.into());
        let local = self.signature.required_group_size.unwrap_or([size, 1, 1]);
        let items = local.iter().product();
        let is_allowed = self.signature.required_sub_group_count.is_none_or(|required| u64::from(required) == count);
        let fits = (1..=self.facts.max_group_size).contains(&items);
        (is_allowed && fits && self.sub_group_count(items) == count).then_some(local)
    }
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
fn choose_local_size(global: [u64; 3], most: u64, uniform: bool, cores: u64) -> [u64; 3] {
    let lanes = PREFERRED_GROUP_MULTIPLE as u64;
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
        assert_eq!(choose_local_size([1 << 20, 1, 1], 4096, true, 8), [256, 1, 1]);
        assert_eq!(choose_local_size([1920, 1080, 1], 4096, true, 8), [240, 1, 1]);
        assert_eq!(choose_local_size([32, 4096, 1], 4096, true, 8), [32, 8, 1]);
        assert_eq!(choose_local_size([1024, 1, 1], 4096, true, 8), [32, 1, 1]);
        assert_eq!(choose_local_size([1009, 1009, 1], 4096, true, 8), [1009, 1, 1]);
        assert_eq!(choose_local_size([100_003, 1, 1], 4096, false, 8), [256, 1, 1]);
    }

    #[test]
    fn chosen_groups_divide_the_range_and_respect_the_limit() {
        for most in [1, 7, 64, 4096] {
            for global in (1..400).map(|n| [n * 13 % 5003 + 1, n % 37 + 1, n % 5 + 1]) {
                let local = choose_local_size(global, most, true, 3);
                assert!((0..3).all(|axis| global[axis] % local[axis] == 0), "{local:?} for {global:?}");
                assert!(local.iter().product::<u64>() <= most, "{local:?} for {global:?}");
            }
        }
    }
}

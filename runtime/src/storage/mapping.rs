//! The parts of a memory object or an allocation that the host has mapped.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use smallvec::SmallVec;

use super::flags::MapFlags;
use super::layout::Layout;

#[derive(Clone, Copy, Debug)]
pub struct Mapping {
    pub layout: Layout,
    pub flags: MapFlags,
}

/// The mappings that have not been undone, by the address that the host was given for each.
#[derive(Default)]
pub struct Mappings {
    by_address: HashMap<usize, SmallVec<[Mapping; 1]>>,
    count: usize,
}

impl Mappings {
    pub fn add(&mut self, address: usize, mapping: Mapping) {
        self.by_address.entry(address).or_default().push(mapping);
        self.count += 1;
    }

    /// Of several mappings at one address, the newest is undone first.
    pub fn remove(&mut self, address: usize) -> Option<Mapping> {
        let Entry::Occupied(mut mappings) = self.by_address.entry(address) else { return None };
        let mapping = mappings.get_mut().pop();
        if mappings.get().is_empty() {
            mappings.remove();
        }
        self.count -= 1;
        mapping
    }

    pub fn count(&self) -> usize {
        self.count
    }
}

//! Finds commands on memory that the host has mapped, and writes of the host through a mapping for reading.

use std::collections::HashMap;

use clift_report::Kind;

use super::clock::{Clock, Serial};
use super::finding::{Findings, Mistake};
use super::footprint::Footprint;
use super::snapshot::{Change, Snapshot};
use super::touch::{Reach, Storage, Touch};
use crate::command::Access;
use crate::storage::overlap;

/// The most bytes that are kept of a mapping for reading.
const SNAPSHOT_BYTES: usize = 64 << 20;
/// How many mappings of one storage are remembered after their unmap.
const MOST_CLOSED: usize = 8;

#[derive(Default)]
pub struct Mappings {
    by_storage: HashMap<Storage, Vec<Mapping>>,
    /// How many more maps than unmaps the host has enqueued for each storage.
    held: HashMap<Storage, usize>,
}

struct Mapping {
    map: Touch,
    /// The unmap, once it has run. The host's writes reach only the commands that follow it.
    unmap: Option<Serial>,
    /// What a mapping for reading must still hold at its unmap.
    snapshot: Option<Snapshot>,
}

impl Mapping {
    fn is_closed_by(&self, unmap: &Touch) -> bool {
        let has_its_flags = self.map.map_flags().map(Access::Unmap) == Some(unmap.access);
        self.unmap.is_none() && has_its_flags && self.map.region.span() == unmap.region.span()
    }

    /// The first byte of the mapping that a command must not have touched.
    fn violation_by(&self, footprint: &Footprint) -> Option<usize> {
        let (touch, mapped) = (&footprint.touch, self.map.region.span());
        if !self.map.may_write {
            return footprint.surely_writes().then(|| footprint.first_in(&self.map.region))?;
        }
        let bound = touch.region.span();
        match touch.argument.as_ref().and_then(|argument| argument.vague_pointer) {
            None if !touch.is_bound() => footprint.first_in(&self.map.region),
            // Programs cut many arrays from one allocation, and a kernel may have no business with the mapped one.
            Some(pointer) if touch.is_by_address => mapped.contains(&pointer).then_some(pointer),
            _ => overlap(&bound, &mapped).then(|| bound.start.max(mapped.start)),
        }
    }
}

impl Mappings {
    /// The maps of some storage whose unmaps have not run.
    pub fn open(&self, storage: Storage) -> impl Iterator<Item = &Touch> {
        self.by_storage
            .get(&storage)
            .into_iter()
            .flatten()
            .filter(|mapping| mapping.unmap.is_none())
            .map(|mapping| &mapping.map)
    }

    pub fn is_open_for_writing(&self, touch: &Touch) -> bool {
        self.open(touch.storage).any(|map| map.may_write && overlap(&map.region.span(), &touch.region.span()))
    }

    /// Notes that a map has run. `is_steady` says that no other command is writing its bytes.
    pub fn add(&mut self, map: &Touch, is_steady: bool) {
        if matches!(map.reach, Reach::Free) {
            return;
        }
        let is_read_only = !map.may_write && is_steady && !self.is_open_for_writing(map);
        let snapshot = is_read_only.then(|| Snapshot::take(map.host_region, SNAPSHOT_BYTES)).flatten();
        let mappings = self.by_storage.entry(map.storage).or_default();
        let closed = mappings.iter().filter(|mapping| mapping.unmap.is_some()).count();
        mappings.extract_if(.., |mapping| mapping.unmap.is_some()).take(closed.saturating_sub(MOST_CLOSED)).count();
        mappings.push(Mapping { map: map.clone(), unmap: None, snapshot });
    }

    /// Gives the number of mappings of the storage that the host now holds.
    pub fn map_enqueued(&mut self, map: &Touch) -> usize {
        let held = self.held.entry(map.storage).or_default();
        *held += 1;
        *held
    }

    /// The host is done with a mapping. Gives the number that it still holds of the storage.
    pub fn unmap_enqueued(&mut self, unmap: &Touch, findings: &mut Findings) -> usize {
        self.check_unchanged(unmap, findings);
        let held = self.held.entry(unmap.storage).or_default();
        *held = held.saturating_sub(1);
        *held
    }

    fn check_unchanged(&mut self, unmap: &Touch, findings: &mut Findings) {
        let mut mappings = self.by_storage.get_mut(&unmap.storage).into_iter().flatten();
        let Some(Mapping { map, snapshot, .. }) = mappings.rfind(|mapping| mapping.is_closed_by(unmap)) else { return };
        if let Some(Change::At(address)) = snapshot.take().and_then(|snapshot| snapshot.first_change()) {
            let offset = map.offset_of_hosts(address);
            let detail = format!("{} maps {} with CL_MAP_READ alone", map.subject(), map.object());
            let other = format!("the host has changed the byte at offset {offset} before {}", unmap.subject());
            let mistake = Mistake::of(Kind::WriteToReadMap, "write through a mapping for reading", map, detail);
            findings.add(mistake.at_offset(offset).against(&unmap.step.call, other));
        }
    }

    /// Notes that an unmap has run.
    pub fn close(&mut self, unmap: &Touch) {
        let Some(mappings) = self.by_storage.get_mut(&unmap.storage) else { return };
        match mappings.iter().rposition(|mapping| mapping.is_closed_by(unmap)) {
            Some(index) if mappings[index].map.may_write => mappings[index].unmap = Some(unmap.step.serial),
            Some(index) => drop(mappings.remove(index)),
            None => {}
        }
    }

    /// A command is about to write, so the host is not to blame for a change.
    pub fn expect_write(&mut self, touch: &Touch) {
        for mapping in self.by_storage.get_mut(&touch.storage).into_iter().flatten() {
            mapping.snapshot.take_if(|_| overlap(&mapping.map.region.span(), &touch.region.span()));
        }
    }

    /// Checks a command that has run. One that does not follow the map either is left to the history.
    pub fn check(&self, footprint: &Footprint, past: &Clock, findings: &mut Findings) {
        let touch = &footprint.touch;
        // A mapped pointer may serve as the host's memory in a transfer.
        if touch.map_flags().is_some() || touch.is_hosts_side() {
            return;
        }
        let mut in_force = self.by_storage.get(&touch.storage).into_iter().flatten().filter(|mapping| {
            past.contains(mapping.map.step.serial) && !mapping.unmap.is_some_and(|unmap| past.contains(unmap))
        });
        if let Some((map, address)) = in_force.find_map(|it| Some((&it.map, it.violation_by(footprint)?))) {
            let offset = touch.offset_of(address);
            let (subject, verb, object) = (touch.subject(), footprint.verb(), touch.object());
            let detail = format!("{subject} {verb} {object}, which is mapped at offset {offset}");
            let purpose = if map.may_write { "writing" } else { "reading" };
            let other = format!("no unmap is ordered before it, after the map for {purpose} by {}", map.subject());
            let mistake = Mistake::of(Kind::Mapped, "use of mapped memory", touch, detail);
            findings.add(mistake.at_offset(offset).against(&map.step.call, other));
        }
    }

    pub fn forget(&mut self, storage: Storage) {
        self.by_storage.remove(&storage);
        self.held.remove(&storage);
    }
}

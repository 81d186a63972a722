//! Records a kernel's accesses in shadow memory, where `builtins/library/check/races.cl` finds the races between them.
//!
//! [`Plan::new`] looks at the whole kernel, and decides which accesses need a record and what each means. Accesses that
//! provably cannot race get none.
//!
//! Needs: a kernel that makes all its shared accesses and barriers itself. Cost: a few calls for each of those, and a walk
//! of the blocks for each barrier.

mod clock;
mod footprint;
mod intervals;
mod likeness;
mod record;
mod repeats;
mod synchronization;

use clift_abi::check::{ANYWHERE, MODE_ATOMICS, MODE_COPIES, MODE_RELEASES, MODE_SUB_GROUPS, Manner};
use clift_frontend::checks::{Action, ObjectUse, RaceTracking};
use clift_frontend::footprint::Footprint;
pub use clock::Clock;
use footprint::Footprints;
use record::{Record, Recorder};
use synchronization::Role;

use super::access::Part;
use super::bounds::{LocatedAccess, SharedSpaces};
use super::checker::Checker;
use super::image::ImageAccess;
use super::intent::{BarrierScope, Fence};
use super::origin::Root;
use crate::llvm::Value;

/// The largest cell stands for two to this power of bytes, which is a `float4`.
const MAX_CELL_SHIFT: u32 = 4;
/// An object with more accesses than this is not worth a proof that work-items keep apart.
const MOST_FOOTPRINTS: usize = 64;

/// With more recorded accesses than these, they share their code. Its copies take some hundred instructions each, and twice
/// that beside releases. Both are estimates of where compiling them takes longer than tests run.
const MOST_INLINED: usize = 48;
const MOST_INLINED_WITH_RELEASES: usize = 16;

pub struct Plan {
    tracking: RaceTracking,
    fences: Vec<(Value, Fence)>,
    /// These two have an entry for each access.
    roles: Vec<Role>,
    records: Vec<Record>,
}

impl Plan {
    pub fn new(
        checker: &mut Checker,
        accesses: &[LocatedAccess],
        images: &[ImageAccess],
        has_barrier: &dyn Fn(Value) -> bool,
        has_copies: bool,
    ) -> Self {
        // Phase 1: find what orders the accesses.
        let fences = clock::fences(checker, has_barrier);
        let roles = synchronization::roles(accesses, &fences);
        let has = |scope| fences.iter().any(|(_, fence)| fence.barrier == Some(scope));
        let has_atomics = accesses.iter().any(|place| place.access.action == Action::Atomic && place.access.writes());
        let bits = [
            (has_atomics, MODE_ATOMICS),
            (roles.iter().any(|role| role.release.is_some()), MODE_RELEASES),
            (has(BarrierScope::SubGroup), MODE_SUB_GROUPS),
            (has_copies, MODE_COPIES),
        ];

        // Phase 2: choose the accesses to record. Any two buffers may turn out to be one, so if any is written, all count.
        let may_race_locally = intervals::may_race(checker.function, accesses, &fences, has_copies);
        let writes_global = accesses.iter().any(|place| place.shared_spaces().global && place.access.writes());
        let choose = |(place, may_race_locally): (&LocatedAccess, bool)| {
            let SharedSpaces { local, global } = place.shared_spaces();
            let is_asked_for = place.access.part != Part::Nothing;
            let spaces = SharedSpaces {
                local: local && may_race_locally && is_asked_for,
                global: global && writes_global && is_asked_for,
            };
            Record { spaces, stands_for_read: false }
        };
        let mut records: Vec<_> = accesses.iter().zip(may_race_locally).map(choose).collect();
        repeats::drop_covered_reads(accesses, &roles, &mut records);

        // Phase 3: make cells as large as the writes allow.
        let cell_shift = |is_recorded: fn(&SharedSpaces) -> bool| {
            let writes = accesses
                .iter()
                .zip(&records)
                .filter(|(place, record)| is_recorded(&record.spaces) && place.access.writes());
            writes.map(|(place, _)| place.access.cell_shift()).fold(MAX_CELL_SHIFT, u32::min)
        };
        let tracking = RaceTracking {
            mode: bits.into_iter().filter(|&(is_set, _)| is_set).map(|(_, bit)| bit).sum(),
            has_barriers: has(BarrierScope::Group) || has_copies,
            has_local_cells: records.iter().any(|record| record.spaces.local),
            global_shift: cell_shift(|spaces| spaces.global),
            local_shift: cell_shift(|spaces| spaces.local),
            uses: uses(checker, accesses, &roles, images),
            ..RaceTracking::default()
        };
        Self { tracking, fences, roles, records }
    }

    pub fn instrument(
        mut self,
        checker: &mut Checker,
        clock: &Clock,
        accesses: &[LocatedAccess],
        images: &[ImageAccess],
    ) -> RaceTracking {
        clock.follow_fences(checker, &self.fences, self.tracking.mode);
        let writes_images = images.iter().any(|image| image.action == Action::Write);
        let recorded = self.records.iter().filter(|record| record.spaces.local || record.spaces.global).count();
        let most = if self.tracking.mode & MODE_RELEASES == 0 { MOST_INLINED } else { MOST_INLINED_WITH_RELEASES };
        let mut recorder = Recorder { checker, clock, tracking: &mut self.tracking, shares_code: recorded > most };
        for ((place, role), &record) in accesses.iter().zip(&self.roles).zip(&self.records) {
            recorder.record(place, role, record);
        }
        for image in images.iter().filter(|image| writes_images && image.object != ANYWHERE) {
            recorder.record_pixel(image);
        }
        self.tracking
    }
}

/// Sums up what the kernel does to each global object.
fn uses(checker: &mut Checker, accesses: &[LocatedAccess], roles: &[Role], images: &[ImageAccess]) -> Vec<ObjectUse> {
    let mut uses: Vec<ObjectUse> = Vec::new();
    let mut add = |object: u32, writes: bool, is_atomic: bool, footprint: Option<Footprint>| {
        let index = uses.iter().position(|known| known.object == object).unwrap_or_else(|| {
            uses.push(ObjectUse {
                object,
                reads: false,
                writes: false,
                has_atomics: false,
                is_atomic: true,
                footprints: Some(Vec::new()),
            });
            uses.len() - 1
        });
        let known = &mut uses[index];
        known.reads |= !writes || is_atomic;
        known.writes |= writes;
        known.has_atomics |= is_atomic;
        known.is_atomic &= is_atomic;
        match (&mut known.footprints, footprint) {
            (Some(all), Some(footprint)) if all.contains(&footprint) => {}
            (Some(all), Some(footprint)) if all.len() < MOST_FOOTPRINTS => all.push(footprint),
            _ => known.footprints = None,
        }
    };
    let mut footprints = Footprints::new(checker.function);
    for (place, role) in accesses.iter().zip(roles).filter(|(place, _)| place.shared_spaces().global) {
        let (writes, is_atomic) = (place.access.writes(), role.manner == Manner::Atomic);
        if place.origin.is_none() {
            add(ANYWHERE, writes, is_atomic, None);
        }
        for &(pointer, root) in place.roots().iter().filter(|(_, root)| *root != Root::Null) {
            add(
                checker.catalog.object(pointer, root),
                writes,
                is_atomic,
                footprints.of_access(place).filter(|_| role.manner != Manner::Copy),
            );
        }
    }
    for image in images.iter().filter(|image| image.object != ANYWHERE) {
        add(image.object, image.action == Action::Write, false, footprints.of_pixel(image));
    }
    uses
}

//! The host functions that a kernel calls when a check fails.

use std::collections::btree_map::Entry;
use std::sync::atomic::Ordering;

use clift_abi::check::{ANYWHERE, CheckLabel, FIRST_ARGUMENT, NOWHERE, ObjectRow, PIXEL_X, PIXEL_Y};
use clift_abi::host;
use clift_frontend::checks::Action;

use super::finding::{Finding, Other, Span, Violation};
use super::{FIRST_ADDRESS, LAST_ADDRESS, Session};
use crate::host_functions::{Environment, Implementation};
use crate::tools::reporting;

/// A launch whose kernel has no checks has none.
fn session_of(environment: &Environment) -> Option<&Session<'_>> {
    let header = environment.head.checks.load(Ordering::Relaxed);
    // SAFETY: the pointer is null or from `Session::header_pointer`, and a launch's session outlives its tasks.
    unsafe { header.cast::<Session>().as_ref() }
}

impl Implementation for host::CheckFind {
    unsafe fn run(self, environment: &Environment) -> u64 {
        session_of(environment).map_or(NOWHERE, |session| session.find(self.address)).into()
    }
}

impl Implementation for host::CheckRefused {
    unsafe fn run(self, environment: &Environment) {
        let Some(session) = session_of(environment) else { return };
        let span = Span { offset: self.offset, size: self.size };
        session.note(self.label, self.item, session.why_refused(self.label, span));
    }
}

impl Implementation for host::CheckUnset {
    unsafe fn run(self, environment: &Environment) {
        let Some(session) = session_of(environment) else { return };
        let span = Span { offset: self.offset, size: self.size };
        if self.is_certain || session.is_unset(self.label, span) {
            session.note(self.label, self.item, Violation::Uninitialized(span));
        }
    }
}

impl Implementation for host::CheckRace {
    unsafe fn run(self, environment: &Environment) {
        let Some(session) = session_of(environment) else { return };
        let span = Span { offset: self.offset, size: self.size };
        let other = Other { item: session.item_of(self.other.stamp()), site: self.other.site() };
        session.note(self.label, self.item, Violation::Race(span, other));
    }
}

impl Implementation for host::CheckOverwritten {
    unsafe fn run(self, environment: &Environment) {
        let Some(session) = session_of(environment) else { return };
        // SAFETY: the kernel has just written to this word of its cell.
        let stamp = unsafe { self.writer.as_ptr().read_volatile() };
        let other = Other { item: session.item_of(stamp), site: Some(self.label.site()) };
        // If the cell still has this work-item's stamp, the other side runs on another thread, which will report the race.
        if other.item != self.item {
            let span = Span { offset: self.offset, size: self.size };
            session.note(self.label, self.item, Violation::Race(span, other));
        }
    }
}

impl Implementation for host::CheckDiverged {
    unsafe fn run(self, environment: &Environment) {
        let Some(session) = session_of(environment) else { return };
        let other = Other { item: session.item_of(self.absent_stamp as u32), site: Some(self.label.site()) };
        session.note(self.label, self.item, Violation::DivergentBarrier(other));
    }
}

impl Implementation for host::CheckOutside {
    unsafe fn run(self, environment: &Environment) {
        let Some(session) = session_of(environment) else { return };
        let coordinates = [PIXEL_X.get(self.xy) as i32, PIXEL_Y.get(self.xy) as i32, self.z as i32];
        session.note(self.label, self.item, Violation::OutsideImage { coordinates });
    }
}

fn holds(object: &ObjectRow, address: u64) -> bool {
    address.wrapping_sub(object.start).wrapping_add(object.before) < object.before + object.readable
}

impl Session<'_> {
    /// The object that an address lies in. A buffer may be passed twice, in part or with fewer rights, so the most
    /// generous view counts.
    fn find(&self, address: u64) -> u32 {
        let arguments = (FIRST_ARGUMENT..self.tables().first_variable).map(|number| (number, self.object(number)));
        let holders = arguments.filter(|(_, object)| object.start != 0 && holds(object, address));
        let elsewhere = if address < FIRST_ADDRESS { NOWHERE } else { ANYWHERE };
        // An argument that points into unknown memory reaches to the last address.
        let is_bounded = |object: &ObjectRow| object.readable < LAST_ADDRESS / 2;
        let best = holders.max_by_key(|(_, object)| (is_bounded(object), object.writable, object.readable));
        best.map_or(elsewhere, |(number, _)| number)
    }

    fn why_refused(&self, label: CheckLabel, span: Span) -> Violation {
        let object = self.object(label.object());
        let end = i128::from(span.offset) + i128::from(span.size);
        let fits = span.offset >= -(object.before as i64) && end <= object.readable.into();
        let writes = self.site(label.site()).is_some_and(|site| site.action != Action::Read);
        if !fits {
            Violation::OutOfBounds(span)
        } else if writes && object.writable == 0 {
            Violation::ReadOnly(span)
        } else {
            Violation::Misaligned(span)
        }
    }

    /// A vector or struct often has padding, or members that nobody reads, so one byte with a value is enough.
    fn is_unset(&self, label: CheckLabel, span: Span) -> bool {
        let mut bytes = span.offset as usize..span.offset as usize + span.size as usize;
        let marks = self.object(label.object()).has_value as *const u8;
        // SAFETY: the access was within its object, which has a mark for each byte.
        !marks.is_null() && bytes.all(|at| unsafe { marks.add(at).read_volatile() } == 0)
    }

    /// The linear global id of the work-item with a stamp. Stamps count through one group after another.
    fn item_of(&self, stamp: u32) -> u64 {
        let range = self.launch.range;
        let number = u64::from(stamp.wrapping_sub(self.header.first_stamp));
        let group_size = range.local.iter().product::<u64>();
        let mut group = number / group_size;
        let mut member = number % group_size;
        let mut item = 0u64;
        let mut stride = 1u64;
        for (&global, &local) in range.global.iter().zip(&range.local) {
            let groups = global.div_ceil(local);
            let group_start = group % groups * local;
            // The last group along an axis may be partial.
            let size = local.min(global - group_start);
            item = item.wrapping_add((group_start + member % size).wrapping_mul(stride));
            group /= groups;
            member /= size;
            stride = stride.wrapping_mul(global);
        }
        item
    }

    /// Keeps the lowest work-item's case, so that reports do not depend on the order of threads.
    fn note(&self, label: CheckLabel, item: u64, violation: Violation) {
        let found = Finding { site: label.site(), object: label.object(), item, violation, count: 1 };
        match self.findings.lock().entry((found.site, violation.kind())) {
            Entry::Vacant(entry) => {
                entry.insert(found);
                if let Some(site) = self.site(found.site) {
                    reporting::early_report(|| self.report(site, found));
                }
            }
            Entry::Occupied(mut entry) => {
                let kept = *entry.get();
                let lowest = if item < kept.item { found } else { kept };
                entry.insert(Finding { count: kept.count + 1, ..lowest });
            }
        }
    }
}

//! What a kernel calls when a check fails. Each takes the launch's environment first, and most then take a label and
//! the work-item's linear global id.

use std::collections::btree_map::Entry;
use std::sync::atomic::Ordering;

use clift_builtins::{Environment, HostFunction};
use clift_frontend::checks::{ANYWHERE, Action, FIRST_ARGUMENT, NOWHERE};
use clift_report::Record;

use super::finding::{Failure, Finding, Other, Span};
use super::{FIRST_ADDRESS, LAST_ADDRESS, Object, Session};
use crate::checked_run;

/// Declares the functions, as methods of the session, and the table that finds them by name.
macro_rules! host_functions {
    ($($name:literal => |$session:ident, $words:pat_param| $body:expr,)*) => {
        pub fn host_function(name: &str) -> Option<HostFunction> {
            match name {
                $($name => {
                    unsafe extern "C" fn call(environment: u64, a: u64, b: u64, c: u64, d: u64, e: u64) -> u64 {
                        // SAFETY: a launch's environment, and the session that it names, outlive its tasks.
                        let session = unsafe {
                            let address = (*(environment as *const Environment)).checks.load(Ordering::Relaxed);
                            (address as *const Session).as_ref()
                        };
                        session.map_or(0, |$session| {
                            let $words = [a, b, c, d, e];
                            $body
                        })
                    }
                    Some(call)
                })*
                _ => None,
            }
        }
    };
}

host_functions! {
    "check_find" => |session, [address, ..]| session.find(address).into(),
    "check_refused" => |session, [label, item, offset, size, _]| {
        session.note(label, item, session.why_refused(label, span(offset, size)))
    },
    "check_unset" => |session, [label, item, offset, size, is_certain]| {
        let is_unset = is_certain != 0 || session.is_unset(label, offset, size);
        if is_unset { session.note(label, item, Failure::Uninitialized(span(offset, size))) } else { 0 }
    },
    "check_race" => |session, [label, item, offset, size, record]| {
        session.note(label, item, Failure::Race(span(offset, size), session.author_of(record)))
    },
    "check_overwritten" => |session, [label, item, offset, size, cell]| {
        // SAFETY: the kernel has just written to this cell.
        let stamp = unsafe { (cell as *const u32).read_volatile() };
        let other = Other { item: session.item_of(stamp), site: Some(site_in(label)) };
        // If the cell still has this work-item's stamp, the other side runs on another thread, which will report the race.
        if other.item == item { 0 } else { session.note(label, item, Failure::Race(span(offset, size), other)) }
    },
    "check_diverged" => |session, [label, item, absent_stamp, ..]| {
        let other = Other { item: session.item_of(absent_stamp as u32), site: Some(site_in(label)) };
        session.note(label, item, Failure::DivergentBarrier(other))
    },
    "check_outside" => |session, [label, item, xy, z, _]| {
        let coordinates = [xy as i32, (xy >> 32) as i32, z as i32];
        session.note(label, item, Failure::OutsideImage { coordinates })
    },
}

/// A label has the number of a site in its low half.
fn site_in(label: u64) -> u32 {
    label as u32
}

/// A label has the number of an object in its high half.
fn object_in(label: u64) -> u32 {
    (label >> 32) as u32
}

fn span(offset: u64, size: u64) -> Span {
    Span { offset: offset as i64, size }
}

impl Session<'_> {
    /// The object that an address lies in. A buffer may be passed twice, in part or with fewer rights, so the most
    /// generous view counts.
    fn find(&self, address: u64) -> u32 {
        let arguments = (FIRST_ARGUMENT..self.tables().first_variable).map(|number| (number, self.object(number)));
        let holders = arguments.filter(|(_, object)| object.start != 0 && object.holds(address));
        let elsewhere = if address < FIRST_ADDRESS { NOWHERE } else { ANYWHERE };
        // An argument that points into unknown memory reaches to the last address.
        let is_bounded = |object: &Object| object.readable < LAST_ADDRESS / 2;
        let best = holders.max_by_key(|(_, object)| (is_bounded(object), object.writable, object.readable));
        best.map_or(elsewhere, |(number, _)| number)
    }

    fn why_refused(&self, label: u64, span: Span) -> Failure {
        let object = self.object(object_in(label));
        let end = i128::from(span.offset) + i128::from(span.size);
        let fits = span.offset >= -(object.before as i64) && end <= object.readable.into();
        let writes = self.site(site_in(label)).is_some_and(|site| site.action != Action::Read);
        if !fits {
            Failure::OutOfBounds(span)
        } else if writes && object.writable == 0 {
            Failure::ReadOnly(span)
        } else {
            Failure::Misaligned(span)
        }
    }

    /// A vector or struct often has padding, or members that nobody reads, so one byte with a value is enough.
    fn is_unset(&self, label: u64, offset: u64, size: u64) -> bool {
        let marks = self.object(object_in(label)).has_value as *const u8;
        // SAFETY: the access was within its object, which has a mark for each byte.
        !marks.is_null() && (offset..offset + size).all(|at| unsafe { marks.add(at as usize).read_volatile() } == 0)
    }

    /// The work-item that left a record in shadow memory. The record's low half is a stamp. Its high half holds, from the
    /// lowest bit up, whether the access was atomic, 15 bits of the site, and the barriers passed.
    fn author_of(&self, record: u64) -> Other {
        /// It stands for every site that does not fit, as in `shadow.cl`.
        const LAST_SITE: u32 = 0x7fff;
        let stamp = record as u32;
        let high_half = (record >> 32) as u32;
        let site = (high_half >> 1) & LAST_SITE;
        Other { item: self.item_of(stamp), site: (site != LAST_SITE).then_some(site) }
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

    /// Keeps the lowest work-item's case, so that reports do not depend on the order of threads. The result is for the
    /// kernel, which ignores it.
    fn note(&self, label: u64, item: u64, failure: Failure) -> u64 {
        let found = Finding { site: site_in(label), object: object_in(label), item, failure, count: 1 };
        match self.findings.lock().entry((found.site, failure.kind())) {
            Entry::Vacant(entry) => {
                entry.insert(found);
                if let Some(site) = self.site(found.site) {
                    checked_run::send(|| Record::EarlyReport(self.report(site, found)));
                }
            }
            Entry::Occupied(mut entry) => {
                let kept = *entry.get();
                let lowest = if item < kept.item { found } else { kept };
                entry.insert(Finding { count: kept.count + 1, ..lowest });
            }
        }
        0
    }
}

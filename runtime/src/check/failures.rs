//! What a kernel calls when a check fails. Each takes the launch's environment first, and most then take a label and
//! the work-item's linear global id.

use std::sync::atomic::Ordering;

use clift_builtins::{Environment, HostFunction};
use clift_frontend::checks::{ANYWHERE, Action, FIRST_ARGUMENT, NOWHERE};

use super::report::{Detail, Finding, Kind};
use super::{FIRST_ADDRESS, Object, Session};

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
                _ => clift_builtins::host_function(name),
            }
        }
    };
}

host_functions! {
    "check_find" => |session, [address, ..]| session.find(address).into(),
    "check_refused" => |session, [label, item, offset, bytes, _]| {
        let kind = session.why_refused(label, offset as i64, bytes);
        session.note(kind, label, item, Detail::access(offset, bytes))
    },
    "check_unset" => |session, [label, item, offset, bytes, is_certain]| {
        let is_unset = is_certain != 0 || session.is_unset(label, offset, bytes);
        if is_unset { session.note(Kind::Uninitialized, label, item, Detail::access(offset, bytes)) } else { 0 }
    },
    "check_race" => |session, [label, item, offset, bytes, other]| {
        let other = (session.item_of(other as u32), (other >> 33) as u32 & 0x7fff);
        session.note(Kind::Race, label, item, Detail { other: Some(other), ..Detail::access(offset, bytes) })
    },
    "check_overwritten" => |session, [label, item, offset, bytes, cell]| {
        // SAFETY: the kernel has just written to this cell.
        let other = (session.item_of(unsafe { (cell as *const u32).read_volatile() }), label as u32);
        let detail = Detail { other: Some(other), ..Detail::access(offset, bytes) };
        // If the cell is still ours, then the other side is another thread's, and will find it so.
        if other.0 == item { 0 } else { session.note(Kind::Race, label, item, detail) }
    },
    "check_diverged" => |session, [label, item, absent, ..]| {
        let other = Some((session.item_of(absent as u32), label as u32));
        session.note(Kind::DivergentBarrier, label, item, Detail { other, ..Detail::default() })
    },
    "check_outside" => |session, [label, item, xy, z, _]| {
        let coordinates = Some([xy as i32, (xy >> 32) as i32, z as i32]);
        session.note(Kind::OutsideImage, label, item, Detail { coordinates, ..Detail::default() })
    },
}

impl Session<'_> {
    fn object(&self, label: u64) -> Object {
        self.objects.get((label >> 32) as usize).copied().unwrap_or_default()
    }

    /// A buffer may be passed twice, in part or with fewer rights, so the most generous view counts.
    fn find(&self, address: u64) -> u32 {
        let arguments =
            (0..).zip(&self.objects).take(self.tables().first_variable as usize).skip(FIRST_ARGUMENT as usize);
        let holders = arguments.filter(|(_, object)| object.start != 0 && object.holds(address));
        let elsewhere = if address < FIRST_ADDRESS { NOWHERE } else { ANYWHERE };
        let is_bounded = |object: &Object| object.readable < 1 << 56;
        let best = holders.max_by_key(|(_, object)| (is_bounded(object), object.writable, object.readable));
        best.map_or(elsewhere, |(index, _)| index)
    }

    fn why_refused(&self, label: u64, offset: i64, bytes: u64) -> Kind {
        let (object, site) = (self.object(label), self.tables().sites.get(label as u32 as usize));
        let fits =
            offset >= -(object.before as i64) && i128::from(offset) + i128::from(bytes) <= object.readable.into();
        match site {
            _ if !fits => Kind::OutOfBounds,
            Some(site) if object.writable == 0 && site.action != Action::Read => Kind::ReadOnly,
            _ => Kind::Misaligned,
        }
    }

    /// A vector or struct often has padding, or members that nobody reads, so one byte with a value is enough.
    fn is_unset(&self, label: u64, offset: u64, bytes: u64) -> bool {
        let marks = self.object(label).has_value as *const u8;
        // SAFETY: the access was within its object, which has a mark for each byte.
        !marks.is_null() && (offset..offset + bytes).all(|at| unsafe { marks.add(at as usize).read_volatile() } == 0)
    }

    /// The linear global id of the work-item with a stamp.
    fn item_of(&self, stamp: u32) -> u64 {
        let range = self.launch.range;
        let (number, group_size) =
            (u64::from(stamp.wrapping_sub(self.header.first_stamp)), range.local.iter().product::<u64>());
        let (mut group, mut member) = (number / group_size, number % group_size);
        let (mut item, mut stride) = (0u64, 1u64);
        for (&global, &local) in range.global.iter().zip(&range.local) {
            let start = group % global.div_ceil(local) * local;
            let size = local.min(global - start);
            item = item.wrapping_add((start + member % size).wrapping_mul(stride));
            (group, member, stride) = (group / global.div_ceil(local), member / size, stride.wrapping_mul(global));
        }
        item
    }

    /// Keeps the lowest work-item's case, so that reports do not depend on the order of threads.
    fn note(&self, kind: Kind, label: u64, item: u64, detail: Detail) -> u64 {
        let found = Finding { object: (label >> 32) as u32, item, detail, count: 0 };
        let mut findings = self.findings.lock();
        let kept = findings.entry((label as u32, kind)).or_insert(found);
        *kept = Finding { count: kept.count + 1, ..if item < kept.item { found } else { *kept } };
        0
    }
}

//! The host functions that a kernel's checks call.

use std::sync::atomic::Ordering;

use clift_abi::check::{
    Asker, CheckLabel, DETAILS_EPOCH, DETAILS_MANNER, DETAILS_SITE, DETAILS_WRITES, EventMistake, FOREIGN, Manner,
    NOWHERE, PIXEL_X, PIXEL_Y, Purpose, Suspicion, TIME_TICK,
};
use clift_abi::host;
use clift_frontend::checks::Action;

use super::Session;
use super::finding::{Finding, Other, Span, Violation};
use super::order::{Actor, EarlierAccess, Location, Point};
use crate::host_functions::{Environment, Implementation};
use crate::tools::{debugger, reporting};

/// A launch whose kernel has no checks has none.
fn session_of(environment: &Environment) -> Option<&Session<'_>> {
    let header = environment.head.checks.load(Ordering::Relaxed);
    // SAFETY: the pointer is null or from `Session::header_pointer`, and a launch's session outlives its tasks.
    unsafe { header.cast::<Session>().as_ref() }
}

/// Implements host functions that give nothing, each by what it does with the call's arguments and the session.
macro_rules! in_session {
    ($($function:ident($call:pat, $session:ident) $body:block)*) => {
        $(impl Implementation for host::$function {
            unsafe fn run(self, environment: &Environment) {
                let $call = self;
                if let Some($session) = session_of(environment) $body
            }
        })*
    };
}

impl Implementation for host::CheckFind {
    unsafe fn run(self, environment: &Environment) -> u64 {
        let Some(session) = session_of(environment) else { return NOWHERE.into() };
        let (object, foreign) = session.objects.find(&session.launch, self.address);
        if let Some(memory) = foreign {
            session.note(self.label, self.item, Violation::Foreign(memory));
        }
        object.into()
    }
}

in_session! {
    CheckRefused(call, session) {
        if call.label.object() != FOREIGN {
            let violation = session.why_refused(call.label, Span { offset: call.offset, size: call.size });
            session.note(call.label, call.item, violation);
        }
    }

    CheckMember(call, session) {
        let inner = Span { offset: call.inner_offset, size: call.inner_size };
        session.note(call.label, call.item, Violation::OutOfMember { span: session.span(call.label.site(), call.offset), inner });
    }

    CheckWriteOnly(call, session) {
        session.note(call.label, call.item, Violation::WriteOnly(Span { offset: call.offset, size: call.size }));
    }

    CheckOutside(call, session) {
        let coordinates = [PIXEL_X.get(call.xy) as i32, PIXEL_Y.get(call.xy) as i32, call.z as i32];
        session.note(call.label, call.item, Violation::OutsideImage { coordinates });
    }

    CheckUndefined(call, session) {
        let (origin, choice) = session.findings.lock().trace(&session.tracking().origins, tag_in(call.marks));
        let purpose = Purpose::from_number(call.purpose).filter(|_| choice.is_none()).unwrap_or(Purpose::Branch);
        let violation = Violation::Undefined { purpose, origin };
        session.add(Finding { site: choice.unwrap_or(call.label.site()), object: call.label.object(), item: call.item, violation, count: 1 });
    }

    CheckChoice(call, session) {
        session.findings.lock().note_choice(call.tag as u32, tag_in(call.marks));
    }

    CheckRace(call, session) {
        session.note_race(&call);
    }

    CheckRelease(call, session) {
        if session.objects.has_cells || session.tracking().races.has_local_cells {
            let moments = [call.global_moment as u32, call.local_moment as u32];
            let (point, location) = session.locate(call.asker, call.address);
            session.order.lock().release(point, location, call.asker.is_wide(), moments);
        }
    }

    CheckAcquire(call, session) {
        let (point, location) = session.locate(call.asker, call.address);
        session.order.lock().acquire(point, location, call.asker.is_wide());
    }

    CheckDiverged(call, session) {
        let site = call.label.site();
        let violation = Violation::Divergence {
            other: Other { item: session.item_of(call.other_stamp as u32), site: Some(site) },
            barriers: call.asker.barriers(),
            has_arrived: call.has_arrived,
            is_copy: session.site(site).is_some_and(|site| site.action == Action::Copy),
        };
        session.note(call.label, session.item_of(call.asker.stamp()), violation);
    }

    CheckLastEpoch(_, session) {
        session.has_last_epoch.store(true, Ordering::Relaxed);
    }

    CheckEvent(call, session) {
        if let Some(mistake) = EventMistake::from_number(call.mistake) {
            session.note(call.label, call.item, Violation::Event(mistake));
        }
    }

    CheckSuspect(call, session) {
        if let Some(suspicion) = Suspicion::from_number(call.suspicion) {
            session.note(call.label, call.item, Violation::Suspect(suspicion));
        }
    }
}

/// The tag of a value's lowest undefined byte.
fn tag_in(marks: u64) -> u32 {
    marks.to_le_bytes().into_iter().find(|&tag| tag != 0).unwrap_or(0).into()
}

impl Session<'_> {
    fn item_of(&self, stamp: u32) -> u64 {
        self.stamps.item_of(stamp, self.launch.range)
    }

    fn span(&self, site: u32, offset: i64) -> Span {
        Span { offset, size: self.site(site).and_then(|site| site.bytes).unwrap_or(1) }
    }

    fn why_refused(&self, label: CheckLabel, span: Span) -> Violation {
        let object = self.objects.row(label.object());
        let end = i128::from(span.offset) + i128::from(span.size);
        let fits = span.offset >= -(object.before as i64) && end <= object.size.into();
        let writes = self.site(label.site()).is_some_and(|site| site.action != Action::Read);
        if !fits {
            Violation::OutOfBounds(span)
        } else if writes && object.writable == 0 {
            Violation::ReadOnly(span)
        } else {
            Violation::Misaligned(span)
        }
    }

    /// One lane of a sub-group often acts for all, and tells the others by a shuffle.
    fn actor(&self, stamp: u32) -> Actor {
        let (group, member) = self.stamps.place_of(stamp, self.launch.range);
        let together = if self.tracking().races.uses_sub_groups { self.launch.sub_group_size.max(1) } else { 1 };
        Actor { group, member: member / together }
    }

    fn point(&self, asker: Asker) -> Point {
        Point { actor: self.actor(asker.stamp()), barriers: asker.barriers() }
    }

    fn locate(&self, asker: Asker, address: u64) -> (Point, Location) {
        let point = self.point(asker);
        (point, Location { address, local_to: asker.is_local().then_some(point.actor.group) })
    }

    fn note_race(&self, call: &host::CheckRace) {
        let races = &self.tracking().races;
        let record = call.other;
        let is_copy = Manner::from_number(record.detail(DETAILS_MANNER)) == Some(Manner::Copy);
        // The lanes of a sub-group count their ticks apart, so any release of theirs covers an access.
        let tick = if races.uses_sub_groups { 0 } else { TIME_TICK.get(call.other_time) };
        let earlier = EarlierAccess {
            actor: self.actor(record.stamp()),
            is_local: call.asker.is_local(),
            epoch: record.detail(DETAILS_EPOCH),
            tick: (!is_copy).then_some(tick),
        };
        if self.order.lock().is_ordered(earlier, self.point(call.asker)) {
            return;
        }

        let index = Some(record.detail(DETAILS_SITE)).filter(|&index| index != DETAILS_SITE.max());
        let mut other = Other {
            item: self.item_of(record.stamp()),
            site: index.and_then(|index| races.sites.get(index as usize).copied()),
        };
        let (mut site, mut item) = (call.label.site(), self.item_of(call.asker.stamp()));
        let own_writer = self.site(site).filter(|site| site.action != Action::Read).map(|_| site);
        let other_writer = other.site.filter(|_| record.detail(DETAILS_WRITES) != 0);
        let writer = own_writer.into_iter().chain(other_writer).min().unwrap_or(site);
        // Whichever side found the race, the report stands at the one that is later in the source.
        let position = |site: u32| self.site(site).map(|it| (it.place.line, it.place.column, site));
        if let Some(other_site) =
            other.site.filter(|&other_site| (position(other_site), other.item) > (position(site), item))
        {
            (site, item, other) = (other_site, other.item, Other { item, site: Some(site) });
        }
        let violation = Violation::Race { span: self.span(site, call.offset), other, writer };
        self.add(Finding { site, object: call.label.object(), item, violation, count: 1 });
    }

    fn note(&self, label: CheckLabel, item: u64, violation: Violation) {
        self.add(Finding { site: label.site(), object: label.object(), item, violation, count: 1 });
    }

    fn add(&self, finding: Finding) {
        let is_first = self.findings.lock().add(finding);
        debugger::stop_at_finding(is_first, || Some(self.report(self.site(finding.site)?, finding)));
        if let (true, Some(site)) = (is_first, self.site(finding.site)) {
            reporting::early_report(|| self.report(site, finding));
        }
    }
}

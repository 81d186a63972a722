//! Tells whether atomics order two accesses that no barrier does.
//!
//! A vector clock would need an entry for each of millions of work-items. So releases and acquires are only logged, and a
//! question is answered by searching back from the later access: through what its work-item and its group have acquired,
//! to a release that covers the earlier access. For a lock or a hand-over that is the first one tried.

use clift_abi::check::{MOMENT_EPOCH, MOMENT_TICK};
use rustc_hash::{FxHashMap, FxHashSet};

/// The log ends after this many releases and acquires, which take some hundreds of megabytes.
const MOST_EVENTS: u32 = 4 << 20;
/// All searches of a launch may take this many steps, and some more for each event. Both are estimates of what keeps a
/// launch within seconds.
const FREE_STEPS: u64 = 50_000_000;
const STEPS_FOR_AN_EVENT: u64 = 500;

/// A work-item, or the sub-group that stands for it in a kernel that uses sub-groups.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Actor {
    pub group: u32,
    pub member: u32,
}

/// An atomic's place. Each group has local memory of its own at the same addresses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Location {
    pub address: u64,
    pub local_to: Option<u32>,
}

/// An actor at one point of its run.
#[derive(Clone, Copy)]
pub struct Point {
    pub actor: Actor,
    pub barriers: u32,
}

/// An access that a cell remembers.
#[derive(Clone, Copy)]
pub struct EarlierAccess {
    pub actor: Actor,
    pub is_local: bool,
    pub epoch: u64,
    /// There is none for a copy, which no work-item's own release covers.
    pub tick: Option<u64>,
}

#[derive(Clone, Copy)]
struct Event {
    point: Point,
    /// Its place in the log.
    time: u32,
    is_wide: bool,
}

#[derive(Clone, Copy)]
struct Release {
    event: Event,
    /// It covers what came before these, in global memory and in local.
    moments: [u32; 2],
}

impl Event {
    fn reaches(self, other: Self) -> bool {
        self.is_wide && other.is_wide || self.point.actor.group == other.point.actor.group
    }
}

impl EarlierAccess {
    /// Whether a release at these moments, in the access's group and by its own actor or not, covers it.
    fn is_before(self, moments: [u32; 2], is_own: bool) -> bool {
        let moment = moments[usize::from(self.is_local)].into();
        let (epoch, tick) = (MOMENT_EPOCH.get(moment), MOMENT_TICK.get(moment));
        let is_own_earlier = is_own && self.tick.is_some_and(|own| own < tick || tick == MOMENT_TICK.max());
        self.epoch < epoch || epoch == MOMENT_EPOCH.max() || is_own_earlier
    }
}

/// What one group has done.
#[derive(Default)]
struct Group {
    first_release: Option<u32>,
    /// The latest moments that any of its actors has published.
    latest: [u32; 2],
    acquires: Vec<(Location, Event)>,
}

#[derive(Default)]
pub struct Order {
    time: u32,
    steps: u64,
    groups: FxHashMap<u32, Group>,
    releases: FxHashMap<Location, Vec<Release>>,
    releases_by_group: FxHashMap<(Location, u32), Vec<Release>>,
    /// The latest moments that each actor has published.
    latest: FxHashMap<Actor, [u32; 2]>,
    last_acquires: FxHashMap<(Actor, Location, bool), u32>,
}

fn advance(latest: &mut [u32; 2], moments: [u32; 2]) {
    *latest = [0, 1].map(|memory| latest[memory].max(moments[memory]));
}

/// The releases before a time, the latest first.
fn before(releases: Option<&Vec<Release>>, time: u32) -> impl Iterator<Item = &Release> {
    let releases = releases.map_or(&[][..], Vec::as_slice);
    releases[..releases.partition_point(|release| release.event.time < time)].iter().rev()
}

impl Order {
    /// Once this is so, all accesses count as ordered.
    pub fn has_given_up(&self) -> bool {
        self.time >= MOST_EVENTS || self.steps > self.allowed_steps()
    }

    fn allowed_steps(&self) -> u64 {
        FREE_STEPS + STEPS_FOR_AN_EVENT * u64::from(self.time)
    }

    fn log(&mut self, point: Point, is_wide: bool) -> Option<Event> {
        (!self.has_given_up()).then(|| {
            self.time += 1;
            Event { point, time: self.time, is_wide }
        })
    }

    pub fn release(&mut self, point: Point, location: Location, is_wide: bool, moments: [u32; 2]) {
        let Some(event) = self.log(point, is_wide) else { return };
        let group = self.groups.entry(point.actor.group).or_default();
        group.first_release.get_or_insert(event.time);
        advance(&mut group.latest, moments);
        advance(self.latest.entry(point.actor).or_default(), moments);
        self.releases.entry(location).or_default().push(Release { event, moments });
        self.releases_by_group.entry((location, point.actor.group)).or_default().push(Release { event, moments });
    }

    pub fn acquire(&mut self, point: Point, location: Location, is_wide: bool) {
        // A loop that polls learns nothing until there is another release.
        let Some(latest) = self.releases.get(&location).and_then(|releases| releases.last()) else { return };
        let key = (point.actor, location, is_wide);
        if self.last_acquires.get(&key).is_none_or(|&time| time < latest.event.time)
            && let Some(event) = self.log(point, is_wide)
        {
            self.last_acquires.insert(key, event.time);
            self.groups.entry(point.actor.group).or_default().acquires.push((location, event));
        }
    }

    /// Whether an earlier access happens before what an actor does now.
    pub fn is_ordered(&mut self, earlier: EarlierAccess, now: Point) -> bool {
        if self.has_given_up() {
            return true;
        }
        let Some(Group { first_release: Some(since), latest, .. }) = self.groups.get(&earlier.actor.group) else {
            return false;
        };
        let own = self.latest.get(&earlier.actor);
        if !earlier.is_before(*latest, false) && !own.is_some_and(|&own| earlier.is_before(own, true)) {
            return false;
        }
        let mut search = Search { order: self, earlier, since: *since, steps: 0 };
        let is_found = search.run(now);
        self.steps += search.steps;
        is_found
    }
}

struct Search<'a> {
    order: &'a Order,
    earlier: EarlierAccess,
    /// Nothing before this time can know of the earlier access.
    since: u32,
    steps: u64,
}

impl Search<'_> {
    fn run(&mut self, now: Point) -> bool {
        let Self { order, since, .. } = *self;
        let mut seen = FxHashSet::default();
        // For each acquire that has been reached, the releases that it saw and that have not been searched from.
        let mut pending = Vec::new();
        let mut viewpoint = Some((now, u32::MAX));
        while let Some((point, time)) = viewpoint {
            // After a barrier, an actor knows what any other of its group knew before it.
            let acquires = order.groups.get(&point.actor.group).map_or(&[][..], |group| &group.acquires);
            let earlier_acquires = acquires[..acquires.partition_point(|(_, event)| event.time < time)].iter().rev();
            for &(location, acquire) in earlier_acquires.take_while(|(_, event)| event.time > since) {
                self.steps += 1;
                if acquire.point.actor != point.actor && acquire.point.barriers >= point.barriers {
                    continue;
                }
                if self.sees_cover(location, acquire) {
                    return true;
                }
                if seen.insert(acquire.time) {
                    let releases = before(order.releases.get(&location), acquire.time).map(|release| release.event);
                    pending.push(
                        releases
                            .take_while(move |release| release.time > since)
                            .filter(move |release| release.reaches(acquire)),
                    );
                }
            }
            if order.steps + self.steps > order.allowed_steps() {
                return true;
            }
            viewpoint = None;
            while let (None, Some(releases)) = (viewpoint, pending.last_mut()) {
                self.steps += 1;
                match releases.next() {
                    Some(release) => viewpoint = seen.insert(release.time).then_some((release.point, release.time)),
                    None => _ = pending.pop(),
                }
            }
        }
        false
    }

    /// Whether an acquire saw a release that covers the earlier access.
    fn sees_cover(&mut self, location: Location, acquire: Event) -> bool {
        let earlier = self.earlier;
        before(self.order.releases_by_group.get(&(location, earlier.actor.group)), acquire.time).any(|release| {
            self.steps += 1;
            release.event.reaches(acquire)
                && earlier.is_before(release.moments, release.event.point.actor == earlier.actor)
        })
    }
}

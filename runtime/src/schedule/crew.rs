//! Spreads one command's tasks over a device's cores.
//!
//! The thread that runs the command leads, and workers from the device's rayon pool join as they wake. Each starts in
//! its own stretch of the tasks, so repeated launches find their data in the same core's cache, and then helps with the
//! other stretches. The leader never waits for a worker that has not joined, so a busy pool delays nothing.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, mpsc};

use clift_system::clock;
use clift_system::sync::Condvar;
use clift_system::sync::Lock;
use clift_system::threads;
use crossbeam::utils::CachePadded;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::settings;

/// Work that is over sooner than this gains nothing from a second core.
const WORTH_SHARING_NANOSECONDS: u64 = 20_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Together,
    /// The leader calls for help only if the work turns out to take a while.
    Alone,
    /// All threads draw single tasks, in order. A task can then wait for any earlier one, and as many tasks as there are
    /// threads can wait for each other.
    InOrder,
}

impl Start {
    pub fn for_work_of(nanoseconds: f32) -> Self {
        if nanoseconds < WORTH_SHARING_NANOSECONDS as f32 { Self::Alone } else { Self::Together }
    }
}

/// What each thread does with the ranges of tasks that it draws. It may stop early.
type Body<'a> = dyn Fn(&mut dyn Iterator<Item = Range<u64>>) + Sync + 'a;

pub struct Crew {
    cpus: Vec<usize>,
    units: usize,
    pool: OnceLock<Option<ThreadPool>>,
}

impl Crew {
    pub fn new(cpus: &[usize], units: usize) -> Self {
        Self { cpus: cpus.into(), units, pool: OnceLock::new() }
    }

    /// Returns when every task in `0..tasks` has been drawn and every thread has left `body`.
    pub fn share(&self, tasks: u64, start: Start, body: &Body) {
        let mut next = 0u64;
        if tasks == 1 || self.units == 1 {
            let step = tasks.div_ceil(16).max(1);
            return body(
                &mut (0..tasks).step_by(step as usize).map(|first| first..tasks.min(first.saturating_add(step))),
            );
        }
        if start == Start::Alone {
            let deadline = clock::now() + WORTH_SHARING_NANOSECONDS;
            let step = tasks.div_ceil(4 * self.units as u64);
            body(&mut std::iter::from_fn(|| {
                let range = next..tasks.min(next.saturating_add(step));
                (!range.is_empty() && (next == 0 || clock::now() < deadline)).then(|| {
                    next = range.end;
                    range
                })
            }));
        }
        if next < tasks {
            self.share_now(next..tasks, start, body);
        }
    }

    fn share_now(&self, tasks: Range<u64>, start: Start, body: &Body) {
        let count = tasks.end - tasks.start;
        let seats = count.min(self.units as u64);
        let stretches = if start == Start::InOrder { 1 } else { seats };
        let bound = |seat: u64| tasks.start + (u128::from(count) * u128::from(seat) / u128::from(stretches)) as u64;
        let stretch = |seat| CachePadded::new(Stretch { next: bound(seat).into(), end: bound(seat + 1) });
        let job = Arc::new(Job {
            stretches: (0..stretches).map(stretch).collect(),
            longest_draw: if start == Start::InOrder { 1 } else { (count / seats / 8).max(1) },
            // SAFETY: workers use the body only between joining and leaving, and `Closing` waits for them to leave.
            body: unsafe { std::mem::transmute::<&Body, &'static Body>(body) },
            members: AtomicUsize::new(0),
            lock: Lock::default(),
            all_left: Condvar::default(),
        });
        let _closing = Closing(&job);
        if let Some(pool) = (seats > 1).then(|| self.pool()).flatten() {
            for _ in 1..seats {
                let job = job.clone();
                pool.spawn(move || job.help());
            }
        }
        job.work(0);
    }

    /// Keeps one worker from the next commands until the result is dropped, so that other work finds a core free.
    pub fn lend_core(&self) -> Option<impl Sized + use<>> {
        let (loan, returned) = mpsc::channel::<()>();
        self.pool.get()?.as_ref()?.spawn(move || _ = returned.recv());
        Some(loan)
    }

    /// Without a pool, the leader does everything.
    fn pool(&self) -> Option<&ThreadPool> {
        let start = || {
            let builder = ThreadPoolBuilder::new().num_threads(self.units - 1).panic_handler(drop);
            let built = builder.spawn_handler(|it| threads::spawn("clift-worker", &self.cpus, || it.run())).build();
            built.inspect_err(|error| settings::log(format_args!("cannot start worker threads: {error}"))).ok()
        };
        self.pool.get_or_init(start).as_ref()
    }
}

struct Stretch {
    next: AtomicU64,
    end: u64,
}

struct Job {
    stretches: Vec<CachePadded<Stretch>>,
    longest_draw: u64,
    body: *const Body<'static>,
    /// The workers inside the body, plus `CLOSED` once no more may join.
    members: AtomicUsize,
    lock: Lock<()>,
    all_left: Condvar,
}

// SAFETY: the body is `Sync`, and the other fields are safe to share.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

const CLOSED: usize = 1 << (usize::BITS - 1);

impl Job {
    fn work(&self, seat: usize) {
        let (before, after) = self.stretches.split_at(seat % self.stretches.len());
        let mut draws = after.iter().chain(before).flat_map(|stretch| std::iter::from_fn(|| self.draw(stretch)));
        // SAFETY: this thread is the leader or a member, so `share_now` has not returned.
        unsafe { (*self.body)(&mut draws) };
    }

    /// Draws shrink towards a stretch's end, so that the threads finish together.
    fn draw(&self, stretch: &Stretch) -> Option<Range<u64>> {
        let end_from = |first: u64| first + ((stretch.end - first) / 4).clamp(1, self.longest_draw);
        let advance = |first| (first < stretch.end).then(|| end_from(first));
        let first = stretch.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?;
        Some(first..end_from(first))
    }

    fn help(&self) {
        let join = |members| (members & CLOSED == 0).then_some(members + 1);
        if self.members.fetch_update(Ordering::Acquire, Ordering::Relaxed, join).is_ok() {
            let _leaving = Leaving(self);
            self.work(rayon::current_thread_index().unwrap_or(0) + 1);
        }
    }
}

struct Leaving<'a>(&'a Job);

impl Drop for Leaving<'_> {
    fn drop(&mut self) {
        if self.0.members.fetch_sub(1, Ordering::Release) == CLOSED + 1 {
            drop(self.0.lock.lock());
            self.0.all_left.notify_one();
        }
    }
}

struct Closing<'a>(&'a Job);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        let job = self.0;
        job.members.fetch_or(CLOSED, Ordering::Relaxed);
        let all_left = || job.members.load(Ordering::Acquire) == CLOSED;
        if !clock::spin_until(all_left) {
            let mut guard = job.lock.lock();
            while !all_left() {
                guard = job.all_left.wait(guard);
            }
        }
    }
}

//! A parallel loop over one command's tasks.
//!
//! The thread that runs the command leads, and workers from the device's rayon pool join as they wake. Each starts in
//! its own partition of the tasks, so repeated launches find their data in the same core's cache, and then steals from
//! the other partitions. The leader never waits for a worker that has not joined, so a busy pool delays nothing.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak, mpsc};

use clift_system::clock;
use clift_system::sync::Condvar;
use clift_system::sync::Lock;
use clift_system::threads;
use crossbeam::utils::CachePadded;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::settings;

/// Work that is over sooner than this gains nothing from a second core. It is an estimate of what waking a worker and
/// waiting for it costs.
const WORTH_SHARING_NANOSECONDS: u64 = 20_000;

/// The chunks that one thread's share of the tasks is cut into, at least. The numbers are estimates: more chunks balance
/// the threads better and notice a stop sooner, and fewer cost less to take.
const CHUNKS_ON_ONE_THREAD: u64 = 16;
const CHUNKS_BEFORE_SHARING: u64 = 4;
const CHUNKS_IN_A_PARTITION: u64 = 8;
/// A chunk takes no more than one in this many of the tasks that its partition has left.
const SHRINKING: u64 = 4;

/// How the threads take up a loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Together,
    /// The leader calls for help only if the work turns out to take a while.
    Alone,
    /// The leader does everything, in order.
    OneThread,
    /// All threads take single tasks, in order. A task can then wait for any earlier one, and as many tasks as there are
    /// threads can wait for each other.
    InOrder,
}

impl Start {
    pub fn for_work_of(nanoseconds: f32) -> Self {
        if nanoseconds < WORTH_SHARING_NANOSECONDS as f32 { Self::Alone } else { Self::Together }
    }
}

/// What each thread does with the ranges of tasks that it takes. It may stop early.
type Body<'a> = dyn Fn(&mut dyn Iterator<Item = Range<u64>>) + Sync + 'a;

pub struct Workers {
    cpus: Vec<usize>,
    units: usize,
    pool: OnceLock<Option<ThreadPool>>,
    /// A message on one of these gives a lent worker back early.
    loans: Lock<Vec<Weak<mpsc::Sender<()>>>>,
}

impl Workers {
    pub fn new(cpus: &[usize], units: usize) -> Self {
        Self { cpus: cpus.into(), units, pool: OnceLock::new(), loans: Lock::default() }
    }

    /// Returns when every task in `0..tasks` has been taken and every thread has left `body`.
    pub fn parallel_for(&self, tasks: u64, start: Start, body: &Body) {
        let mut next = 0u64;
        if tasks == 1 || self.units == 1 || start == Start::OneThread {
            let step = tasks.div_ceil(CHUNKS_ON_ONE_THREAD).max(1);
            return body(
                &mut (0..tasks).step_by(step as usize).map(|first| first..tasks.min(first.saturating_add(step))),
            );
        }
        if start == Start::Alone {
            let deadline = clock::now() + WORTH_SHARING_NANOSECONDS;
            let step = tasks.div_ceil(CHUNKS_BEFORE_SHARING * self.units as u64);
            body(&mut std::iter::from_fn(|| {
                let range = next..tasks.min(next.saturating_add(step));
                (!range.is_empty() && (next == 0 || clock::now() < deadline)).then(|| {
                    next = range.end;
                    range
                })
            }));
        }
        if next < tasks {
            self.run_on_all(next..tasks, start, body);
        }
    }

    fn run_on_all(&self, tasks: Range<u64>, start: Start, body: &Body) {
        let count = tasks.end - tasks.start;
        let thread_count = count.min(self.units as u64);
        let partitions = if start == Start::InOrder { 1 } else { thread_count };
        let bound = |index: u64| tasks.start + (u128::from(count) * u128::from(index) / u128::from(partitions)) as u64;
        let partition = |index| CachePadded::new(Partition { next: bound(index).into(), end: bound(index + 1) });
        let shared = Arc::new(Loop {
            partitions: (0..partitions).map(partition).collect(),
            longest_chunk: if start == Start::InOrder {
                1
            } else {
                (count / thread_count / CHUNKS_IN_A_PARTITION).max(1)
            },
            // SAFETY: workers use the body only between joining and leaving, and `Closing` waits for them to leave.
            body: unsafe { std::mem::transmute::<&Body, &'static Body>(body) },
            members: AtomicUsize::new(0),
            lock: Lock::default(),
            all_left: Condvar::default(),
        });
        let _closing = Closing(&shared);
        if let Some(pool) = (thread_count > 1).then(|| self.pool()).flatten() {
            for _ in 1..thread_count {
                let shared = shared.clone();
                pool.spawn(move || shared.help());
            }
            // The pool takes its jobs in order, so a later loan cannot hold these back.
            if start == Start::InOrder {
                self.recall_loans();
            }
        }
        shared.work(0);
    }

    /// Keeps one worker from the next commands until the result is dropped, so that other work finds a core free. A loop
    /// whose tasks may wait for each other ends that early.
    pub fn lend_core(&self) -> Option<impl Sized + use<>> {
        let pool = self.pool.get()?.as_ref()?;
        let (loan, returned) = mpsc::channel();
        let loan = Arc::new(loan);
        let mut loans = self.loans.lock();
        loans.retain(|earlier| earlier.strong_count() > 0);
        loans.push(Arc::downgrade(&loan));
        pool.spawn(move || _ = returned.recv());
        Some(loan)
    }

    fn recall_loans(&self) {
        for loan in self.loans.lock().drain(..).filter_map(|loan| loan.upgrade()) {
            _ = loan.send(());
        }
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

struct Partition {
    next: AtomicU64,
    end: u64,
}

struct Loop {
    partitions: Vec<CachePadded<Partition>>,
    longest_chunk: u64,
    body: *const Body<'static>,
    /// The workers inside the body, plus `CLOSED` once no more may join.
    members: AtomicUsize,
    lock: Lock<()>,
    all_left: Condvar,
}

// SAFETY: the body is `Sync`, and the other fields are safe to share.
unsafe impl Send for Loop {}
// SAFETY: as above.
unsafe impl Sync for Loop {}

const CLOSED: usize = 1 << (usize::BITS - 1);

impl Loop {
    fn work(&self, index: usize) {
        let (before, after) = self.partitions.split_at(index % self.partitions.len());
        let mut chunks =
            after.iter().chain(before).flat_map(|partition| std::iter::from_fn(|| self.take_chunk(partition)));
        // SAFETY: this thread is the leader or a member, so `run_on_all` has not returned.
        unsafe { (*self.body)(&mut chunks) };
    }

    /// Chunks shrink towards a partition's end, so that the threads finish together.
    fn take_chunk(&self, partition: &Partition) -> Option<Range<u64>> {
        let end_from = |first: u64| first + ((partition.end - first) / SHRINKING).clamp(1, self.longest_chunk);
        let advance = |first| (first < partition.end).then(|| end_from(first));
        let first = partition.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?;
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

struct Leaving<'a>(&'a Loop);

impl Drop for Leaving<'_> {
    fn drop(&mut self) {
        if self.0.members.fetch_sub(1, Ordering::Release) == CLOSED + 1 {
            drop(self.0.lock.lock());
            self.0.all_left.notify_one();
        }
    }
}

struct Closing<'a>(&'a Loop);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        let shared = self.0;
        shared.members.fetch_or(CLOSED, Ordering::Relaxed);
        let all_left = || shared.members.load(Ordering::Acquire) == CLOSED;
        if !clock::spin_until(all_left) {
            let mut guard = shared.lock.lock();
            while !all_left() {
                guard = shared.all_left.wait(guard);
            }
        }
    }
}

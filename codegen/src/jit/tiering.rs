//! Tiering: decides when a kernel has run long enough to repay a further candidate, and which code it keeps.
//!
//! The best code can depend on the data: on how unevenly lanes leave a loop, or on how accesses meet the caches. So
//! candidates are compiled one at a time, and each has a [trial](super::trial) against the best code so far.

use std::sync::{Arc, OnceLock};

use clift_system::sync::Lock;

use super::kernel::CompiledVariant;
use super::trial::Trial;
use crate::plan::{Candidate, Variant};

/// A slice of a launch that took this long shows how long the whole will take. An estimate of what outweighs cold caches.
const TELLING_NANOSECONDS: u64 = 1_000_000;
/// Tasks are run in slices of about this length, so that a long launch soon moves to faster code, and a slow candidate's
/// turn wastes little.
const SLICE_NANOSECONDS: f64 = 2_000_000.0;
/// A range of tasks is cut into at least this many slices in a trial, so that both sides meet like work, and also while
/// nothing is known of their length.
const SLICES_IN_A_RANGE: u64 = 4;

/// One [stage](super::stages) of the optimizing tier, for one kind of launch.
pub(super) struct Tiering {
    /// Set once no candidate is left, so that launches take no lock from then on.
    winner: OnceLock<Arc<CompiledVariant>>,
    progress: Lock<Progress>,
}

#[derive(Default)]
struct Progress {
    /// The candidates that are still to be compiled, the next one last.
    waiting: Vec<Waiting>,
    is_compiling: bool,
    best: Option<Arc<CompiledVariant>>,
    trial: Option<Trial>,
    /// How long a work-item took lately.
    nanoseconds_per_item: Option<f64>,
}

pub(super) struct Waiting {
    pub candidate: Candidate,
    /// How much longer the kernel must run before this is compiled.
    pub nanoseconds_left: u64,
}

/// What the next slice of a launch is to be.
pub(super) struct SlicePlan {
    pub items: u64,
    /// The code whose turn it is, during a trial.
    pub on_trial: Option<Arc<CompiledVariant>>,
}

impl Tiering {
    /// Without a best code so far, the first candidate that compiles becomes that.
    pub fn new(best: Option<Arc<CompiledVariant>>, mut waiting: Vec<Waiting>) -> Self {
        waiting.reverse();
        let this =
            Self { winner: OnceLock::new(), progress: Lock::new(Progress { waiting, best, ..Progress::default() }) };
        this.settle(&this.progress.lock());
        this
    }

    /// The fastest code so far, and whether that is final.
    pub fn best(&self) -> Option<(Arc<CompiledVariant>, bool)> {
        match self.winner.get() {
            Some(winner) => Some((winner.clone(), true)),
            None => Some((self.progress.lock().best.clone()?, false)),
        }
    }

    /// How many of so many work-items to run next, and on which code.
    pub fn plan_slice(&self, items: u64) -> SlicePlan {
        let mut progress = self.progress.lock();
        let on_trial = progress.trial.as_mut().map(Trial::next_turn);
        let share = items.div_ceil(SLICES_IN_A_RANGE);
        let short = progress.nanoseconds_per_item.map_or(share, |each| (SLICE_NANOSECONDS / each) as u64);
        SlicePlan { items: short.min(if on_trial.is_some() { share } else { items }), on_trial }
    }

    /// Counts the time of a slice with so many of a launch's work-items. Gives a variant to the one call that makes it
    /// worth its cost. The first optimized code is worth it as soon as the launch is plainly long.
    pub fn add_time(&self, nanoseconds: u64, items: u64, items_in_launch: u64) -> Option<Variant> {
        let mut progress = self.progress.lock();
        let each = nanoseconds as f64 / items as f64;
        progress.nanoseconds_per_item = Some(each);
        let is_telling = progress.best.is_none() && nanoseconds >= TELLING_NANOSECONDS;
        let expected = if is_telling { (each * items_in_launch as f64) as u64 } else { 0 };
        let next = progress.waiting.last().map(|next| next.nanoseconds_left);
        let is_long = next.is_some_and(|left| expected / 2 >= left);
        self.count(&mut progress, if is_long { u64::MAX } else { nanoseconds })
    }

    /// Gives the next candidate at once, unless another is being compiled or tried.
    pub fn hurry(&self) -> Option<Variant> {
        self.count(&mut self.progress.lock(), u64::MAX)
    }

    fn count(&self, progress: &mut Progress, nanoseconds: u64) -> Option<Variant> {
        if progress.is_compiling || progress.trial.is_some() {
            return None;
        }
        let next = progress.waiting.last_mut()?;
        next.nanoseconds_left = next.nanoseconds_left.saturating_sub(nanoseconds);
        let due = progress.waiting.pop_if(|next| next.nanoseconds_left == 0)?;
        let variant = due.candidate.variant(progress.best.as_ref().map(|best| best.variant));
        progress.is_compiling = variant.is_some();
        self.settle(progress);
        variant
    }

    /// Takes the code for the variant that was given out. It must beat the best code so far. The first code has no such
    /// rival, but `fallback` may then try to beat it.
    pub fn add_code(&self, code: Arc<CompiledVariant>, fallback: Option<Arc<CompiledVariant>>) {
        let mut progress = self.progress.lock();
        progress.is_compiling = false;
        if let Some(best) = progress.best.clone() {
            progress.trial = Some(Trial::new(best, code));
        } else {
            progress.trial = fallback.map(|fallback| Trial::new(code.clone(), fallback));
            progress.best = Some(code);
        }
        self.settle(&progress);
    }

    /// Gives up the variant that was given out. The next candidate need not wait.
    pub fn skip(&self) {
        let mut progress = self.progress.lock();
        progress.is_compiling = false;
        progress.waiting.last_mut().into_iter().for_each(|next| next.nanoseconds_left = 0);
        self.settle(&progress);
    }

    /// Reports the time that a turn took. A turn that outlasted its trial counts for nothing. The one that ends a trial
    /// gets its winner, and the number of candidates that are left.
    pub fn add_turn(
        &self,
        code: &Arc<CompiledVariant>,
        items: u64,
        nanoseconds: u64,
    ) -> Option<(Arc<CompiledVariant>, usize)> {
        let mut progress = self.progress.lock();
        let winner = progress.trial.as_mut()?.add_turn(code, items, nanoseconds)?;
        progress.best = Some(winner.clone());
        progress.trial = None;
        self.settle(&progress);
        Some((winner, progress.waiting.len()))
    }

    /// Makes the best code final, if nothing is left to challenge it.
    fn settle(&self, progress: &Progress) {
        if progress.waiting.is_empty()
            && !progress.is_compiling
            && progress.trial.is_none()
            && let Some(best) = &progress.best
        {
            self.winner.get_or_init(|| best.clone());
        }
    }
}

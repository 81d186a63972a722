//! Tiering: decides when a kernel has run long enough to repay optimized code, and which of several variants it keeps.
//!
//! The best width can depend on the data: on how unevenly lanes leave a loop, or on how gathers meet the caches. So a
//! kernel that stays hot gets further candidates, one at a time. In a trial each shares tasks with the best code so
//! far, and the faster stays.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use clift_system::sync::Lock;

use super::kernel::{CompiledVariant, Specialization};
use crate::plan::Variant;

/// Estimates of what LLVM takes for any kernel, and for each instruction of it. A kernel that has run as long is likely
/// to repay that.
const FIXED_COMPILE_NANOSECONDS: u64 = 15_000_000;
const COMPILE_NANOSECONDS_PER_INSTRUCTION: u64 = 50_000;
/// A later candidate may gain nothing, so it waits this many times as long. An estimate.
const LATER_CANDIDATE_DELAY: u64 = 3;

/// How long a trial lasts. These are estimates of what it takes to see through the noise of a shared machine.
const FEWEST_TURNS: u32 = 16;
const CLOSE_TRIAL_NANOSECONDS: u64 = 40_000_000;
/// A trial may end this soon if one side is `FAR_AHEAD` times as fast.
const CLEAR_TRIAL_NANOSECONDS: u64 = 6_000_000;
const FAR_AHEAD: f64 = 1.6;
/// How much faster a challenger must be to replace the best code. An estimate of the noise that is left.
const WINNING_MARGIN: f64 = 1.05;
/// A range of tasks is cut into this many turns, so that both sides meet like work.
const TURNS_IN_A_RANGE: u64 = 4;

/// The optimizing tier's code for one kind of launch.
pub(super) struct Tiering {
    /// Set once no candidate is left, so that launches take no lock from then on.
    winner: OnceLock<Arc<CompiledVariant>>,
    progress: Lock<Progress>,
}

#[derive(Default)]
struct Progress {
    /// The candidates that are still to be compiled, the next one last.
    candidates: Vec<Candidate>,
    is_compiling: bool,
    best: Option<Arc<CompiledVariant>>,
    trial: Option<Trial>,
}

struct Candidate {
    variant: Variant,
    /// How much longer the kernel must run before this is compiled.
    nanoseconds_left: u64,
}

impl Tiering {
    /// The likeliest variant comes first. `size` gives a variant's number of instructions.
    pub fn new(variants: &[Variant], size: impl Fn(Variant) -> usize) -> Self {
        let candidate = |(rank, &variant)| {
            let cost = FIXED_COMPILE_NANOSECONDS + COMPILE_NANOSECONDS_PER_INSTRUCTION * size(variant) as u64;
            Candidate { variant, nanoseconds_left: if rank == 0 { cost } else { cost * LATER_CANDIDATE_DELAY } }
        };
        let candidates = variants.iter().enumerate().rev().map(candidate).collect();
        Self { winner: OnceLock::new(), progress: Lock::new(Progress { candidates, ..Progress::default() }) }
    }

    /// The fastest optimized code so far, and whether that is final.
    pub fn best(&self) -> Option<(Arc<CompiledVariant>, bool)> {
        match self.winner.get() {
            Some(winner) => Some((winner.clone(), true)),
            None => Some((self.progress.lock().best.clone()?, false)),
        }
    }

    /// Counts running time. Gives a variant to the one call that makes it worth its cost.
    pub fn add_time(&self, nanoseconds: u64) -> Option<Variant> {
        let mut progress = self.progress.lock();
        if progress.is_compiling || progress.trial.is_some() {
            return None;
        }
        let next = progress.candidates.last_mut()?;
        next.nanoseconds_left = next.nanoseconds_left.saturating_sub(nanoseconds);
        let due = progress.candidates.pop_if(|next| next.nanoseconds_left == 0)?;
        progress.is_compiling = true;
        Some(due.variant)
    }

    /// Takes the code for the variant that `add_time` gave.
    pub fn add_code(&self, code: Arc<CompiledVariant>) {
        let mut progress = self.progress.lock();
        progress.is_compiling = false;
        match progress.best.clone() {
            Some(incumbent) => progress.trial = Some(Trial { incumbent, challenger: code, score: Score::default() }),
            None => self.make_best(&mut progress, code),
        }
    }

    fn make_best(&self, progress: &mut Progress, code: Arc<CompiledVariant>) {
        if progress.candidates.is_empty() {
            self.winner.get_or_init(|| code.clone());
        }
        progress.best = Some(code);
        progress.trial = None;
    }

    pub fn has_trial(&self) -> bool {
        self.progress.lock().trial.is_some()
    }

    /// During a trial, the code whose turn it is.
    pub fn next_turn(&self) -> Option<Arc<CompiledVariant>> {
        let mut progress = self.progress.lock();
        let trial = progress.trial.as_mut()?;
        let side = trial.score.next_side();
        Some(trial.code(side).clone())
    }

    /// Reports the time that a turn took. A turn that outlasted its trial counts for nothing.
    pub fn record_turn(&self, code: &Arc<CompiledVariant>, items: u64, nanoseconds: u64) {
        let mut progress = self.progress.lock();
        let Some(trial) = &mut progress.trial else { return };
        let mut sides = [Side::Incumbent, Side::Challenger].into_iter();
        let Some(side) = sides.find(|&side| Arc::ptr_eq(trial.code(side), code)) else { return };
        if let Some(winner) = trial.score.add(side, items, nanoseconds) {
            let winner = trial.code(winner).clone();
            self.make_best(&mut progress, winner);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Side {
    /// The best code so far.
    Incumbent,
    Challenger,
}

struct Trial {
    incumbent: Arc<CompiledVariant>,
    challenger: Arc<CompiledVariant>,
    score: Score,
}

impl Trial {
    fn code(&self, side: Side) -> &Arc<CompiledVariant> {
        match side {
            Side::Incumbent => &self.incumbent,
            Side::Challenger => &self.challenger,
        }
    }
}

/// What one side has run.
#[derive(Default)]
struct Throughput {
    items: u64,
    nanoseconds: u64,
}

impl Throughput {
    fn time_per_item(&self) -> f64 {
        self.nanoseconds as f64 / self.items as f64
    }
}

#[derive(Default)]
struct Score {
    turns_started: u32,
    turns_finished: u32,
    incumbent: Throughput,
    challenger: Throughput,
}

impl Score {
    /// Turns follow the Thue-Morse sequence, so that no rhythm in the launches can favour one side.
    fn next_side(&mut self) -> Side {
        let turn = self.turns_started;
        self.turns_started += 1;
        if turn.count_ones().is_multiple_of(2) { Side::Incumbent } else { Side::Challenger }
    }

    /// Gives the side that has won, once that is clear.
    fn add(&mut self, side: Side, items: u64, nanoseconds: u64) -> Option<Side> {
        let throughput = match side {
            Side::Incumbent => &mut self.incumbent,
            Side::Challenger => &mut self.challenger,
        };
        throughput.items += items;
        throughput.nanoseconds += nanoseconds;
        self.turns_finished += 1;

        let incumbent = self.incumbent.time_per_item();
        let challenger = self.challenger.time_per_item();
        let is_clear = incumbent > challenger * FAR_AHEAD || challenger > incumbent * FAR_AHEAD;
        let length = if is_clear { CLEAR_TRIAL_NANOSECONDS } else { CLOSE_TRIAL_NANOSECONDS };
        if self.turns_finished < FEWEST_TURNS || self.incumbent.nanoseconds + self.challenger.nanoseconds < length {
            return None;
        }
        Some(if incumbent > challenger * WINNING_MARGIN { Side::Challenger } else { Side::Incumbent })
    }
}

/// Cuts a range of tasks into the turns of a trial.
pub(super) fn turns(tasks: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let step = (tasks.end - tasks.start).div_ceil(TURNS_IN_A_RANGE).max(1);
    tasks.clone().step_by(step as usize).map(move |first| first..tasks.end.min(first.saturating_add(step)))
}

/// The right to make one variant's optimized code, with `JitKernel::tier_up`.
#[derive(Clone)]
pub struct TierUp {
    pub(super) specialization: Arc<Specialization>,
    pub(super) variant: Variant,
    pub(super) tiering: Arc<Tiering>,
}

impl TierUp {
    /// The work-items in a batch of that code.
    pub fn lanes(&self) -> u32 {
        self.variant.width
    }

    /// Whether the kernel has optimized code already, which the new code must beat in a trial.
    pub fn is_for_trial(&self) -> bool {
        self.tiering.best().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The winner and the number of turns, where a turn takes each side so many microseconds, times its weight.
    fn trial(incumbent: u64, challenger: u64, weight: impl Fn(u32) -> u64) -> (Side, u32) {
        let mut score = Score::default();
        let turn = |number| {
            let side = score.next_side();
            let microseconds = if side == Side::Incumbent { incumbent } else { challenger };
            Some((score.add(side, 100, 1000 * microseconds * weight(number))?, number))
        };
        (1..).find_map(turn).unwrap()
    }

    #[test]
    fn a_challenger_must_win_by_a_margin() {
        assert_eq!(trial(100, 98, |_| 1).0, Side::Incumbent);
        assert_eq!(trial(100, 90, |_| 1).0, Side::Challenger);
    }

    #[test]
    fn a_lopsided_trial_ends_early() {
        assert_eq!(trial(100, 2000, |_| 1), (Side::Incumbent, FEWEST_TURNS));
    }

    #[test]
    fn heavy_tasks_at_a_fixed_interval_favour_neither_side() {
        for interval in [2, 3, 4, 8] {
            let weight = |number: u32| if number.is_multiple_of(interval) { 5 } else { 1 };
            assert_eq!(trial(14, 10, weight).0, Side::Challenger);
            assert_eq!(trial(10, 14, weight).0, Side::Incumbent);
        }
    }
}

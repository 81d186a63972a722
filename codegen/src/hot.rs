//! Decides when a kernel has run long enough to repay full-width code, and which of several widths it keeps.
//!
//! The best width can depend on the data: on how unevenly lanes leave a loop, or on how gathers meet the caches. So a
//! kernel that stays hot gets rivals, one at a time. Each shares tasks with the leader for a while, and the faster stays.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::kernel::{Compiled, Specialization};
use crate::plan::Variant;

/// What LLVM takes for any kernel, and for each instruction of it. A kernel that has run as long is likely to repay it.
const FIXED_NANOSECONDS: u64 = 15_000_000;
const NANOSECONDS_PER_INSTRUCTION: u64 = 50_000;
/// A rival may gain nothing, so it waits this much longer.
const RIVAL_PATIENCE: u64 = 3;

/// A race has this many turns at least. It ends after the first time if one side is far ahead, else after the second.
const FEWEST_TURNS: u32 = 16;
const RACE_NANOSECONDS: [u64; 2] = [6_000_000, 40_000_000];
const FAR_AHEAD: f64 = 1.6;
/// How much faster a rival must be to take the lead.
const MARGIN: f64 = 1.05;
/// A range of tasks is cut into this many turns, so that both sides meet like work.
const TURNS_IN_A_RANGE: u64 = 4;

pub struct Heat {
    /// Set once no rival is left.
    winner: OnceLock<Arc<Compiled>>,
    contest: Mutex<Contest>,
}

#[derive(Default)]
struct Contest {
    /// The variants that are still to be made, the next one last, each with the running time that must pass first.
    waiting: Vec<(Variant, u64)>,
    is_making: bool,
    leader: Option<Arc<Compiled>>,
    race: Option<Race>,
}

impl Heat {
    /// From each variant with its number of instructions, the likeliest first.
    pub fn new(variants: impl Iterator<Item = (Variant, usize)>) -> Self {
        let with_patience = |(rank, (variant, instructions))| {
            let cost = FIXED_NANOSECONDS + NANOSECONDS_PER_INSTRUCTION * instructions as u64;
            (variant, if rank == 0 { cost } else { cost * RIVAL_PATIENCE })
        };
        let mut waiting: Vec<_> = variants.enumerate().map(with_patience).collect();
        waiting.reverse();
        Self { winner: OnceLock::new(), contest: Contest { waiting, ..Contest::default() }.into() }
    }

    fn contest(&self) -> MutexGuard<'_, Contest> {
        self.contest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The fastest full-width code so far, and whether that is final.
    pub fn leader(&self) -> Option<(Arc<Compiled>, bool)> {
        let winner = self.winner.get().map(|winner| (winner.clone(), true));
        winner.or_else(|| Some((self.contest().leader.clone()?, false)))
    }

    /// Gives a variant to the one call that makes it worth its cost.
    pub fn add(&self, nanoseconds: u64) -> Option<Variant> {
        let mut contest = self.contest();
        if contest.is_making || contest.race.is_some() {
            return None;
        }
        let (variant, _) = contest.waiting.pop_if(|(_, patience)| {
            *patience = patience.saturating_sub(nanoseconds);
            *patience == 0
        })?;
        contest.is_making = true;
        Some(variant)
    }

    /// Takes the code for the variant that `add` gave.
    pub fn enter(&self, code: Arc<Compiled>) {
        let mut contest = self.contest();
        contest.is_making = false;
        match contest.leader.clone() {
            Some(leader) => contest.race = Some(Race { sides: [leader, code], score: Score::default() }),
            None => self.put_in_lead(&mut contest, code),
        }
    }

    fn put_in_lead(&self, contest: &mut Contest, code: Arc<Compiled>) {
        if contest.waiting.is_empty() {
            self.winner.get_or_init(|| code.clone());
        }
        (contest.leader, contest.race) = (Some(code), None);
    }

    pub fn is_racing(&self) -> bool {
        self.contest().race.is_some()
    }

    /// During a race, the code whose turn it is.
    pub fn turn(&self) -> Option<Arc<Compiled>> {
        self.contest().race.as_mut().map(|race| race.sides[race.score.next_side()].clone())
    }

    /// Reports the time that a turn took. One that outlasted its race counts for nothing.
    pub fn record(&self, code: &Arc<Compiled>, items: u64, nanoseconds: u64) {
        let mut contest = self.contest();
        let Some(race) = &mut contest.race else { return };
        let Some(side) = race.sides.iter().position(|side| Arc::ptr_eq(side, code)) else { return };
        if let Some(winner) = race.score.add(side, items, nanoseconds) {
            let winner = race.sides[winner].clone();
            self.put_in_lead(&mut contest, winner);
        }
    }
}

/// The leader and its rival.
struct Race {
    sides: [Arc<Compiled>; 2],
    score: Score,
}

#[derive(Default)]
struct Score {
    started: u32,
    finished: u32,
    items: [u64; 2],
    nanoseconds: [u64; 2],
}

impl Score {
    /// The Thue-Morse sequence, which no rhythm in the launches can favour one side of.
    fn next_side(&mut self) -> usize {
        self.started += 1;
        (self.started - 1).count_ones() as usize % 2
    }

    /// Gives the side that has won, once that is clear.
    fn add(&mut self, side: usize, items: u64, nanoseconds: u64) -> Option<usize> {
        self.items[side] += items;
        self.nanoseconds[side] += nanoseconds;
        self.finished += 1;
        let [leader, rival] = [0, 1].map(|side| self.nanoseconds[side] as f64 / self.items[side] as f64);
        let is_lopsided = leader > rival * FAR_AHEAD || rival > leader * FAR_AHEAD;
        let has_lasted = self.nanoseconds.iter().sum::<u64>() >= RACE_NANOSECONDS[usize::from(!is_lopsided)];
        (has_lasted && self.finished >= FEWEST_TURNS).then_some(usize::from(leader > rival * MARGIN))
    }
}

/// Cuts a range of tasks into the turns of a race.
pub fn turns(tasks: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let step = (tasks.end - tasks.start).div_ceil(TURNS_IN_A_RANGE).max(1);
    tasks.clone().step_by(step as usize).map(move |first| first..tasks.end.min(first.saturating_add(step)))
}

/// The right to make one variant's full-width code, with [`crate::Kernel::widen`].
#[derive(Clone)]
pub struct Widening {
    pub(crate) specialization: Arc<Specialization>,
    pub(crate) variant: Variant,
    pub(crate) heat: Arc<Heat>,
}

impl Widening {
    /// The work-items in a batch of that code.
    pub fn lanes(&self) -> u32 {
        self.variant.width
    }

    /// Whether the kernel has full-width code already.
    pub fn is_rival(&self) -> bool {
        self.heat.leader().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The winner and the number of turns, where a turn costs each side so many microseconds.
    fn race(cost: impl Fn(usize, u32) -> u64) -> (usize, u32) {
        let mut score = Score::default();
        let turn = |number| {
            let side = score.next_side();
            Some((score.add(side, 100, 1000 * cost(side, number))?, number))
        };
        (1..).find_map(turn).unwrap()
    }

    #[test]
    fn a_rival_must_win_by_a_margin() {
        assert_eq!(race(|side, _| [100, 98][side]).0, 0);
        assert_eq!(race(|side, _| [100, 90][side]).0, 1);
    }

    #[test]
    fn a_lopsided_race_ends_early() {
        assert_eq!(race(|side, _| [100, 2000][side]), (0, FEWEST_TURNS));
    }

    #[test]
    fn heavy_tasks_at_a_fixed_interval_favour_neither_side() {
        for interval in [2, 3, 4, 8] {
            let weight = |number: u32| if number.is_multiple_of(interval) { 5 } else { 1 };
            assert_eq!(race(|side, number| [14, 10][side] * weight(number)).0, 1);
            assert_eq!(race(|side, number| [10, 14][side] * weight(number)).0, 0);
        }
    }
}

//! Compares two variants of a kernel by letting them share real tasks.

use std::sync::Arc;

use super::kernel::CompiledVariant;

/// How long a trial lasts. These are estimates of what it takes to see through the noise of a shared machine.
const FEWEST_TURNS: u32 = 16;
const CLOSE_TRIAL_NANOSECONDS: u64 = 40_000_000;
/// A trial may end this soon if one side is `FAR_AHEAD` times as fast.
const CLEAR_TRIAL_NANOSECONDS: u64 = 6_000_000;
const FAR_AHEAD: f64 = 1.6;
/// How much faster a challenger must be to replace the best code. An estimate of the noise that is left.
const WINNING_MARGIN: f64 = 1.05;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Side {
    /// The best code so far.
    Incumbent,
    Challenger,
}

pub(super) struct Trial {
    incumbent: Arc<CompiledVariant>,
    challenger: Arc<CompiledVariant>,
    score: Score,
}

impl Trial {
    pub fn new(incumbent: Arc<CompiledVariant>, challenger: Arc<CompiledVariant>) -> Self {
        Self { incumbent, challenger, score: Score::default() }
    }

    /// The code whose turn it is.
    pub fn next_turn(&mut self) -> Arc<CompiledVariant> {
        let side = self.score.next_side();
        self.code(side).clone()
    }

    /// Takes the time of a turn, and gives the winner once that is clear. Other code counts for nothing.
    pub fn add_turn(
        &mut self,
        code: &Arc<CompiledVariant>,
        items: u64,
        nanoseconds: u64,
    ) -> Option<Arc<CompiledVariant>> {
        let side = [Side::Incumbent, Side::Challenger].into_iter().find(|&side| Arc::ptr_eq(self.code(side), code))?;
        let winner = self.score.add(side, items, nanoseconds)?;
        Some(self.code(winner).clone())
    }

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

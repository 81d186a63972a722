//! Sets of commands, which say what happens before something else.

use std::ops::Range;

use smallvec::SmallVec;

/// Commands are numbered in the order of their enqueueing, across all queues.
pub type Serial = u64;

/// A set has no more ranges than this. Beyond that its oldest gaps are closed, which can only hide a mistake.
const MOST_RANGES: usize = 128;

/// A set of commands, as ascending ranges that do not touch. One in-order queue needs a single range.
#[derive(Clone, Default)]
pub struct Clock(SmallVec<[Range<Serial>; 2]>);

impl Clock {
    pub fn contains(&self, serial: Serial) -> bool {
        let index = self.0.partition_point(|range| range.end <= serial);
        self.0.get(index).is_some_and(|range| range.start <= serial)
    }

    pub fn insert(&mut self, serial: Serial) {
        self.add_ranges(std::iter::once(serial..serial + 1));
    }

    pub fn merge(&mut self, other: &Clock) {
        self.add_ranges(other.0.iter().cloned());
    }

    fn add_ranges(&mut self, ranges: impl Iterator<Item = Range<Serial>>) {
        self.0.extend(ranges);
        self.0.sort_by_key(|range| range.start);
        self.0.dedup_by(|later, earlier| {
            let touches = later.start <= earlier.end;
            if touches {
                earlier.end = earlier.end.max(later.end);
            }
            touches
        });
        let surplus = self.0.len().saturating_sub(MOST_RANGES);
        if surplus > 0 {
            self.0[surplus].start = self.0[0].start;
            self.0.drain(..surplus);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_stays_small_and_keeps_its_newest_gaps() {
        let (mut even, mut odd) = (Clock::default(), Clock::default());
        for serial in 0..1000 {
            (if serial % 2 == 0 { &mut even } else { &mut odd }).insert(serial);
        }
        assert_eq!(even.0.len(), MOST_RANGES);
        assert!((0..1000).step_by(2).all(|serial| even.contains(serial)));
        assert!((801..1000).step_by(2).all(|serial| !even.contains(serial)));
        even.merge(&odd);
        assert_eq!(even.0.len(), 1);
        assert!(even.contains(999) && !even.contains(1000));
    }
}

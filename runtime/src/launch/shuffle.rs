//! An order of a launch's tasks that no program should count on.

use std::ops::Range;

/// Neighbouring tasks stay together, since they share cache lines and pages. This many pieces is an estimate of enough to
/// break any order that a kernel assumes, and of few enough to cost little.
const MOST_PIECES: u64 = 256;

/// Cuts the tasks into pieces, in an order that follows from the seed. Of two or more pieces, none keeps its place.
pub fn shuffled_pieces(tasks: u64, seed: u32) -> Vec<Range<u64>> {
    let length = tasks.div_ceil(MOST_PIECES).max(1);
    let piece = |index: u64| index * length..tasks.min((index * length).saturating_add(length));
    let mut pieces: Vec<_> = (0..tasks.div_ceil(length)).map(piece).collect();
    // This is Sattolo's shuffle, which makes one cycle.
    let mut random = fastrand::Rng::with_seed(seed.into());
    for last in (1..pieces.len()).rev() {
        pieces.swap(last, random.usize(..last));
    }
    pieces
}

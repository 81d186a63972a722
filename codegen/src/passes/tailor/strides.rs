//! Gives a grid-stride loop one test for all work-items, where a launch shows that they all make the same rounds.
//!
//! In `for (i = id; i < n; i += size)` that is so if `size` divides `n`. The loop then needs no mask, and its batches can
//! [stay together](super::coarsen), so that each round reads one long stretch of memory.
//!
//! Needs: a normalized function. Leaves: a normalized function, and dead code. Cost: two walks.

use clift_ir::{BinaryOp, Builder, Cfg, Compare, Function, Type};

use crate::analysis::counters::RisingCounter;
use crate::analysis::intervals::{Intervals, QueryIntervals};
use crate::analysis::loops::Loops;

/// Says whether it changed a loop.
pub fn even_out_strides(function: &mut Function, of_queries: QueryIntervals) -> bool {
    let cfg = Cfg::new(function);
    let intervals = Intervals::new(function, &cfg, of_queries);
    let mut changed = false;
    for (_, data) in Loops::new(function, &cfg).iter() {
        let rounds_by = |&phi: &_| {
            let counter = RisingCounter::of(function, &cfg, data.header, phi)?;
            intervals.of_counter(function, counter)?;
            let start = intervals.of(function, counter.start);
            let step = intervals.of(function, counter.step).as_point().filter(|&step| step > 0)?;
            let limit = intervals.of(function, counter.limit).as_point()?;
            let rounds = |first: i64| Some((limit.checked_sub(first)?.max(1) as u64).div_ceil(step as u64));
            rounds(start.low).filter(|_| start.low != start.high && rounds(start.low) == rounds(start.high))
        };
        let Some(rounds) = function.phis(data.header).iter().find_map(rounds_by) else { continue };
        let before = cfg.dominator(data.header).expect("a loop has a preheader");
        let latch = data.latches[0];
        let all = function.constant(Type::I64, rounds);
        let left = function.add_phi(data.header, Type::I64, vec![(before, all)]);
        let mut b = Builder::new(function, latch);
        let fewer = b.binary_with(BinaryOp::Sub, left, 1);
        let stays = b.compare_with(Compare::Ne, fewer, 0);
        function.phi_entries_mut(left).push((latch, fewer));
        function.blocks[latch].end.map_operands(|_| stays);
        changed = true;
    }
    changed
}

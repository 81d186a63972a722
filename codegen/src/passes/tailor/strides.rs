//! Gives a loop one test for all work-items, where a launch shows that they all make the same rounds.
//!
//! In `for (i = id; i < n; i += size)` that is so if `size` divides `n`. The loop then needs no mask, and its batches can
//! [stay together](super::coarsen), so that each round reads one long stretch of memory. It is also so in
//! `for (i = id * size; i < (id + 1) * size; i++)`, where each work-item has a stretch of its own.
//!
//! Needs: a normalized function. Leaves: a normalized function, and dead code. Cost: two walks.

use clift_ir::{BinaryOp, Builder, Cfg, Compare, Function, Op, Type, Value};

use crate::analysis::counters::RisingCounter;
use crate::analysis::intervals::{Interval, Intervals, QueryIntervals};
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
            let step = intervals.of(function, counter.step).as_point().filter(|&step| step > 0)?;
            let [start, limit] = [counter.start, counter.limit].map(|value| intervals.of(function, value));
            let distances = match constant_distance(function, counter.start, counter.limit) {
                // The difference wraps with its type, so it must be plain that the true one does not.
                Some(distance) => {
                    Interval::exact(BinaryOp::Sub, function.ty(phi), limit, start).and(Some([distance; 2]))?
                }
                None => [limit.as_point()?.checked_sub(start.low)?, limit.low.checked_sub(start.high)?],
            };
            let [most, fewest] = distances.map(|distance| (distance.max(1) as u64).div_ceil(step as u64));
            (start.low != start.high && most == fewest).then_some(most)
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

/// `to - from`, if both are the same value times the same factor, plus a constant each.
fn constant_distance(function: &Function, from: Value, to: Value) -> Option<i64> {
    let [from, to] = [from, to].map(|value| Affine::of(function, value));
    let ty = function.ty(from.variable);
    ((from.variable, from.factor) == (to.variable, to.factor))
        .then(|| ty.signed(ty.truncate(to.constant.wrapping_sub(from.constant) as u64)))
}

/// `variable * factor + constant`, in wrapping arithmetic.
struct Affine {
    variable: Value,
    factor: i64,
    constant: i64,
}

impl Affine {
    fn of(function: &Function, value: Value) -> Self {
        use BinaryOp::*;
        let mut this = Self { variable: value, factor: 1, constant: 0 };
        while let Op::Binary(op @ (Add | AddNsw | Mul | MulNsw), x, y) = *function.op(this.variable)
            && let Some(number) = function.as_signed(y)
        {
            let product = this.factor.wrapping_mul(number);
            if matches!(op, Add | AddNsw) {
                this.constant = this.constant.wrapping_add(product);
            } else {
                this.factor = product;
            }
            this.variable = x;
        }
        this
    }
}

//! Chooses how many work-items share a batch, from the [cost model](super::cost)'s estimate.
//!
//! Lanes do not pay where gathers and uneven loops dominate, as in a sparse product; such kernels get one. So do those
//! that SLP vectorization serves better. Otherwise more registers to a value hide latency and spread the scalar work
//! over more lanes, until values spill or the code, and with it the time to a first result, grows too large.

use clift_abi::scratch::MAX_LANES;

use super::cost::{CostEstimate, SWITCH_MARGIN};
use super::slp::SlpEstimate;
use crate::target::BackEnd;

/// The vector instructions that a wider batch may bring a kernel to. Cranelift took about 4 ms for each thousand, on
/// rounds of a hash on a 2.0 GHz Skylake Xeon. The 12 ms that this allows are an estimate of what a user will wait.
const CODE_BUDGET: u32 = 3000;
/// The private memory that a wider batch may bring its frame to. An estimate of what a core's own cache holds.
const FRAME_BUDGET: u64 = 256 << 10;
/// An estimate of how much more than other instructions the shuffles of a transpose cost.
const SHUFFLE_PENALTY: f32 = 1.5;
/// An estimate of how much of the work that SLP leaves scalar is not hidden beside the vectors, on other ports.
const EXPOSED_SCALAR_SHARE: f32 = 0.5;
/// An estimate of how many times slower spills and large code can make work-items in lanes.
const MAX_CROWDING: f32 = 3.0;
/// An estimate of the instructions that run in a cycle, with the spills of code scheduled for pressure beside them.
const INSTRUCTIONS_PER_CYCLE: f32 = 1.3;
/// An estimate of how many times too high or low the cost model may be on gathers.
const IRREGULAR_ERROR: f32 = 4.0;
/// An estimate of the share of transposes in the vector work, above which lanes cannot beat one lane.
const MAX_TRANSPOSING_SHARE: f32 = 0.5;
/// An estimate of how many vector instructions are too many for the CPU to overlap one batch with the next.
const LONG_CHAIN: u32 = 100;
/// The most registers to a value in the baseline tier. An estimate of where compile time outweighs the gain.
const MAX_BASELINE_REGISTERS: u32 = 4;
/// Estimates of how many values may be live for each register. Spills cost less than the latency that the first few
/// registers to a value hide, and scheduling for pressure spares most of them.
const BASELINE_OVERCOMMIT: f32 = 2.0;
const PAIR_OVERCOMMIT: f32 = 1.5;
const SCHEDULED_OVERCOMMIT: f32 = 2.0;

#[derive(Clone, Copy)]
pub struct Widths {
    /// The width of the baseline tier's code; the sub-group size, if the kernel uses sub-groups.
    pub baseline: u32,
    /// The same for the optimizing tier, if there is one.
    pub optimized: Option<u32>,
    /// Other widths that the optimizing tier might be faster with.
    pub alternatives: [Option<u32>; 3],
}

/// All that the width for one back end depends on.
#[derive(Clone, Copy)]
pub struct WidthChoice<'a> {
    pub cost: &'a CostEstimate,
    pub back_end: BackEnd,
    pub slp: SlpEstimate,
    /// The bytes of private memory for each work-item.
    pub private_size: u64,
    pub has_barrier: bool,
}

impl WidthChoice<'_> {
    pub fn best(self) -> u32 {
        let lanes = self.lanes();

        // Phase 1: decide whether work-items go in lanes at all.
        let lanes_do_not_pay = self.cost.scalar_work < self.cost.vector_work(lanes);
        if lanes_do_not_pay || self.slp_does_less_work() && !self.slp_stalls() {
            return 1;
        }

        // Phase 2: give each value as many registers as fit.
        let fits =
            |&count: &u32| self.has_registers_for(count) && count * lanes <= MAX_LANES && self.is_within_budgets(count);
        lanes * [8, 4, 2].into_iter().find(fits).unwrap_or(1)
    }

    /// The other widths that may be faster than the best, where that depends on the data or the estimate is rough.
    pub fn alternatives(self) -> [Option<u32>; 3] {
        let best = self.best();
        let is_plausible = |&width: &u32| match width {
            1 => self.one_lane_may_win(),
            _ => self.lanes_may_win(width / self.lanes(), best),
        };
        let widths = [1, self.lanes(), 2 * self.lanes(), 4 * self.lanes()];
        let mut alternatives = widths.into_iter().filter(|&width| width != best).filter(is_plausible);
        std::array::from_fn(|_| alternatives.next())
    }

    fn lanes(self) -> u32 {
        self.back_end.vectors().lanes()
    }

    /// The work with work-items in lanes, where each component of their vectors takes an instruction of its own.
    fn work_by_component(self) -> f32 {
        self.cost.vector_work(self.lanes()) + SHUFFLE_PENALTY * self.cost.transposing_work / self.lanes() as f32
    }

    fn slp_does_less_work(self) -> bool {
        let Some(slp_lanes) = self.slp.lanes else { return false };
        let vector_work = self.slp.gain / (slp_lanes - 1) as f32;
        let slp_work = vector_work + (self.cost.scalar_work - self.slp.gain - vector_work) * EXPOSED_SCALAR_SHARE;

        let overcommit = if self.back_end.is_optimizing() { SCHEDULED_OVERCOMMIT } else { 1.0 };
        let spilling = self.cost.pressure as f32 / (overcommit * self.back_end.vectors().registers as f32);
        let bloat = self.cost.size as f32 / CODE_BUDGET as f32;
        slp_work * SWITCH_MARGIN < self.work_by_component() * spilling.max(bloat).clamp(1.0, MAX_CROWDING)
    }

    /// Whether a work-item's few vectors wait for each other longer than the chains of their components would take,
    /// once those are scheduled for pressure. Only the optimizing tier schedules so.
    fn slp_stalls(self) -> bool {
        self.back_end.is_optimizing()
            && self.cost.size <= CODE_BUDGET
            && self.slp.stall_cycles * INSTRUCTIONS_PER_CYCLE > self.work_by_component()
    }

    /// Whether `count` registers to a value gain more than their spills cost.
    fn has_registers_for(self, count: u32) -> bool {
        let live = (self.cost.pressure * count) as f32;
        let registers = self.back_end.vectors().registers as f32;
        if !self.back_end.is_optimizing() {
            return count <= MAX_BASELINE_REGISTERS && live <= BASELINE_OVERCOMMIT * registers;
        }
        if count == 2 {
            return live <= PAIR_OVERCOMMIT * registers && !self.cost.walks_rows;
        }
        // Resuming a batch costs the same however wide it is, and independent chains hide the latency of a loop's.
        let wants_many = self.has_barrier || self.cost.has_even_loop && !self.cost.is_irregular();
        wants_many && live <= registers
    }

    fn is_within_budgets(self, count: u32) -> bool {
        self.cost.size * count <= CODE_BUDGET && self.private_size <= FRAME_BUDGET / u64::from(count * self.lanes())
    }

    fn one_lane_may_win(self) -> bool {
        let has_fast_slp = self.slp.lanes.is_some() && !self.slp_stalls();
        let is_close = self.cost.scalar_work < IRREGULAR_ERROR * self.cost.vector_work(self.lanes());
        // In an uneven loop as few as one lane may be at work. With barriers, such a loop mostly only fills a tile.
        has_fast_slp || self.cost.has_uneven_loop && !self.has_barrier || self.cost.is_irregular() && is_close
    }

    /// Whether `count` registers to a value may beat the width `best`.
    fn lanes_may_win(self, count: u32, best: u32) -> bool {
        if !self.is_within_budgets(count) {
            return false;
        }
        if count == 4 {
            // More chains of arithmetic are then in flight, and a loop reads longer stretches of memory.
            let has_long_chains = !self.cost.has_even_loop && self.cost.size >= LONG_CHAIN;
            return best > 1 && (has_long_chains || self.cost.has_uneven_loop || self.cost.loads_in_loop);
        }
        if best > 1 {
            return self.cost.is_irregular();
        }
        let slp_fills_no_register = self.slp.lanes.is_some_and(|slp_lanes| slp_lanes < self.lanes());
        let transposes_little = self.cost.transposing_work < MAX_TRANSPOSING_SHARE * self.cost.shared_work;
        (count == 1 || self.cost.is_irregular()) && (slp_fills_no_register || transposes_little)
    }
}

//! Finds loops that may be waiting for another work-item, such as a spin lock.
//!
//! Such a loop observes other work-items, and branches on something that [depends on](super::taint) what it saw.
//! Under masks the lane that won a lock would wait at the loop's exit for the lanes that wait for it. So kernels with
//! such loops run one lane to a batch, and let the group's other batches run on each repeat.
//!
//! Two kinds of loop look at what others did and yet never wait: one that only a count ends, and one that
//! [retries](super::retries) an update, since some work-item wins each round. A loop with a barrier in each round
//! holds up nobody in its own group, so it keeps its lanes.

use clift_ir::{AtomicOp, BinaryOp, Block, Cfg, Func, Function, Op, Space, Terminator, Value};
use cranelift_entity::SecondaryMap;

use super::constructs::Constructs;
use super::loops::{Loop, LoopData, Loops};
use super::retries::Retry;
use super::taint::Taint;
use crate::ssa::edit::{homes, placed};

pub struct WaitingLoop {
    pub header: Block,
    /// The sources of the loop's back edges.
    pub latches: Vec<Block>,
    /// The loop may wait for a work-item of its own group.
    pub within_group: bool,
    /// The loop may wait for another work-group or for the host.
    pub beyond_group: bool,
    /// The loop writes results or draws tickets, so that many rounds more likely mean work than a wait.
    pub does_work: bool,
}

/// What a loop holds, in its own blocks or those of its inner loops.
#[derive(Clone, Copy, Default)]
struct Contents {
    observes: bool,
    observes_beyond_group: bool,
    has_barrier_in_each_round: bool,
    does_work: bool,
    has_tainted_branch: bool,
}

/// `constructs_of_callee` tells what a called function does.
pub fn waiting_loops(
    function: &Function,
    cfg: &Cfg,
    is_kernel: bool,
    constructs_of_callee: &dyn Fn(Func) -> Constructs,
) -> Vec<WaitingLoop> {
    let loops = Loops::new(function, cfg);
    let taint = Taint { function, cfg, loops: &loops, is_kernel, constructs_of_callee };
    let mut contents = contents_of_loops(&taint);
    if !contents.values().any(|contents| contents.observes) {
        return Vec::new();
    }

    let homes = homes(function, cfg);
    let condition = |block: Block| match function.blocks[block].end {
        Terminator::Branch(on, ..) => Some(on),
        Terminator::Jump(_) | Terminator::Return(_) => None,
    };
    let ends_a_retry = |block: Block| {
        let Terminator::Branch(on, yes, no) = function.blocks[block].end else { return false };
        Retry::of(function, &homes, on).zip(loops.innermost(block)).is_some_and(|(retry, id)| {
            loops.contains(id, homes[retry.latest]) && !loops.contains(id, if retry.on_success { yes } else { no })
        })
    };
    let tainted = taint.spread(|block| !ends_a_retry(block));
    for &block in cfg.order() {
        if condition(block).is_some_and(|on| tainted[on]) && !ends_a_retry(block) {
            loops.around(block).for_each(|id| contents[id].has_tainted_branch = true);
        }
    }

    let ends_by_count = |id| {
        let data = &loops[id];
        let is_fixed = |step| {
            let step = if let Op::Cast(_, source) = *function.op(step) { source } else { step };
            !loops.contains(id, homes[step]) || matches!(function.op(step), Op::Query(..))
        };
        // A limit that was set before the loop may come from anywhere.
        let counts = |on: Value| {
            limit_of_counter(function, data, on, &is_fixed).is_some_and(|limit| !tainted[on] || is_fixed(limit))
        };
        !data.exits.is_empty() && data.exits.iter().all(|exit| condition(exit.0).is_some_and(counts))
    };
    let waits = |id: Loop| contents[id].observes && contents[id].has_tainted_branch && !ends_by_count(id);
    let describe = |(id, data): (Loop, &LoopData)| WaitingLoop {
        header: data.header,
        latches: data.latches.clone(),
        within_group: !contents[id].has_barrier_in_each_round,
        beyond_group: contents[id].observes_beyond_group,
        does_work: contents[id].does_work,
    };
    loops.iter().filter(|&(id, _)| waits(id)).map(describe).collect()
}

fn contents_of_loops(taint: &Taint) -> SecondaryMap<Loop, Contents> {
    let Taint { function, cfg, loops, .. } = *taint;
    let mut contents = SecondaryMap::<Loop, Contents>::new();
    for (block, value) in placed(function, cfg) {
        let op = function.op(value);
        let observes = taint.constructs_of(value).contains(Constructs::OBSERVING);
        let is_local = match *op {
            Op::Atomic { space, .. } | Op::CompareExchange { space, .. } => space == Space::Local,
            Op::Load { access, .. } => access.space == Space::Local,
            _ => false,
        };
        let does_work = match *op {
            Op::Store { access, .. } => !access.volatile && matches!(access.space, Space::Global | Space::Generic),
            Op::Atomic { op: AtomicOp::Add | AtomicOp::Sub, value, .. } => function.as_constant(value) != Some(0),
            _ => false,
        };
        for id in loops.around(block) {
            let contents = &mut contents[id];
            contents.observes |= observes;
            contents.observes_beyond_group |= observes && !is_local;
            contents.does_work |= does_work;
            contents.has_barrier_in_each_round |=
                *op == Op::Barrier && loops[id].latches.iter().all(|&latch| cfg.dominates(block, latch));
        }
    }
    contents
}

/// If a condition compares a value that every round of the loop moves by the same step, what it is compared with.
fn limit_of_counter(
    function: &Function,
    data: &LoopData,
    condition: Value,
    is_fixed: &dyn Fn(Value) -> bool,
) -> Option<Value> {
    let before_step = |value| match *function.op(value) {
        Op::Binary(BinaryOp::Add | BinaryOp::AddNsw, from, step) if is_fixed(step) => Some(from),
        Op::Binary(BinaryOp::Add | BinaryOp::AddNsw, step, from) if is_fixed(step) => Some(from),
        _ => None,
    };
    let is_counter = |value| {
        let phi = before_step(value).unwrap_or(value);
        data.latches.iter().all(|&latch| function.phi_input(phi, latch).and_then(before_step) == Some(phi))
    };
    let Op::Compare(_, x, y) = *function.op(condition) else { return None };
    [(x, y), (y, x)].into_iter().find(|&(counter, _)| is_counter(counter)).map(|(_, limit)| limit)
}

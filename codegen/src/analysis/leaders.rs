//! Finds code that only a team's leader runs, such as that under `if (lid % 32 == 0)`, and that would gather in a loop.
//!
//! A gather costs as much for one lane as for all. So such code is better run as scalars, for each leader in turn.

use clift_ir::{BinaryOp, Block, Cfg, Compare, Function, Op, Space, Terminator, Value};
use rustc_hash::FxHashSet;

use super::access::Transfer;
use super::shapes::Shapes;

/// At most one work-item in so many is a leader. An estimate of where scalar code wins with any size of register.
pub const LEAST_TEAM: u64 = 16;

/// One arm of a branch, with all that it dominates.
pub struct LeaderRegion {
    pub branch: Block,
    /// The first is the branch's target.
    pub blocks: Vec<Block>,
    /// Where all ways out of the region lead.
    pub join: Block,
}

/// For a normalized function. No region lies within another.
pub fn leader_regions(function: &Function, cfg: &Cfg, shapes: &Shapes) -> Vec<LeaderRegion> {
    let mut regions = Vec::new();
    let mut examined = FxHashSet::default();
    for &branch in cfg.order() {
        let Terminator::Branch(condition, yes, no) = function.blocks[branch].end else { continue };
        let Op::Compare(test @ (Compare::Eq | Compare::Ne), x, y) = *function.op(condition) else { continue };
        let picks_few = |(id, wanted)| is_rank(function, shapes, id) && shapes.is_uniform(wanted);
        let is_latch = cfg.dominates(yes, branch);
        if !is_latch && !examined.contains(&branch) && [(x, y), (y, x)].into_iter().any(picks_few) {
            let blocks: Vec<_> = cfg.subtree(if test == Compare::Eq { yes } else { no }).collect();
            examined.extend(blocks.iter().copied());
            regions.extend(region(function, cfg, shapes, branch, blocks));
        }
    }
    regions
}

/// Whether the lanes that share a value lie a team's width apart or more.
fn is_rank(function: &Function, shapes: &Shapes, value: Value) -> bool {
    match *function.op(value) {
        Op::Binary(BinaryOp::And, id, bits) => {
            shapes.of(id).stride() == Some(1)
                && function.as_constant(bits).is_some_and(|bits| bits % LEAST_TEAM == LEAST_TEAM - 1)
        }
        _ => shapes.of(value).stride().is_some_and(|stride| stride != 0),
    }
}

fn region(function: &Function, cfg: &Cfg, shapes: &Shapes, branch: Block, blocks: Vec<Block>) -> Option<LeaderRegion> {
    let insts = || blocks.iter().flat_map(|&block| function.blocks[block].insts.iter().copied());
    let has_loop = blocks.iter().any(|&block| cfg.predecessors(block).iter().any(|&from| cfg.dominates(block, from)));
    let gathers = |access: Transfer| access.access.space != Space::Private && !shapes.is_uniform(access.address.base);
    let pays = has_loop && insts().filter_map(|value| Transfer::of(function, value)).any(gathers);

    let successors = blocks.iter().flat_map(|&block| function.blocks[block].end.successors());
    let mut ways_out = successors.filter(|&next| !cfg.dominates(blocks[0], next));
    let join = ways_out.next()?;
    let is_possible = ways_out.all(|other| other == join) && insts().all(|value| can_run_alone(function.op(value)));
    (pays && is_possible).then_some(LeaderRegion { branch, blocks, join })
}

/// Whether an operation does the same for a lane whichever others run it at the same time.
pub fn can_run_alone(op: &Op) -> bool {
    match op {
        Op::Shuffle(..) => false,
        Op::Phi(_) | Op::Part(..) | Op::Load { .. } | Op::Store { .. } | Op::Fence => true,
        Op::Atomic { .. } | Op::CompareExchange { .. } => true,
        _ => op.is_pure(),
    }
}

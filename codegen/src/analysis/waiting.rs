//! Finds loops that may be waiting for another work-item, such as a spin lock.
//!
//! Under masks the lane that won a lock would wait at the loop's exit for the lanes that wait for it. So kernels with
//! such loops run one lane to a batch, and let the group's other batches run on each repeat.

use clift_ir::{Block, Cfg, Func, Function, Op, Space, Terminator};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::loops::Loops;
use crate::edit::placed;

pub fn observes_others(op: &Op) -> bool {
    match op {
        Op::Atomic { .. } | Op::CompareExchange { .. } => true,
        Op::Load { access, .. } => access.volatile && access.space != Space::Private,
        _ => false,
    }
}

/// The headers of the loops that branch on something that they observe of other work-items.
pub fn waiting_headers(function: &Function, cfg: &Cfg, observing: &dyn Fn(Func) -> bool) -> FxHashSet<Block> {
    let observes = |op: &Op| observes_others(op) || matches!(*op, Op::Call(callee, _) if observing(callee));
    let observations: Vec<_> = placed(function, cfg).filter(|&(_, value)| observes(function.op(value))).collect();
    let loops = Loops::new(function, cfg);
    let observant: FxHashSet<_> = observations.iter().flat_map(|&(block, _)| loops.around(block)).collect();
    if observant.is_empty() {
        return FxHashSet::default();
    }

    let mut tainted = SecondaryMap::with_default(false);
    observations.iter().for_each(|&(_, value)| tainted[value] = true);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (_, value) in placed(function, cfg) {
            let mut taint = tainted[value];
            function.op(value).for_each_operand(|operand| taint |= tainted[operand]);
            changed |= std::mem::replace(&mut tainted[value], taint) != taint;
        }
    }
    let tests = |block: &&Block| matches!(function.blocks[**block].end, Terminator::Branch(on, ..) if tainted[on]);
    let waiting = cfg.order().iter().filter(tests).flat_map(|&block| loops.around(block));
    waiting.filter(|id| observant.contains(id)).map(|id| loops[id].header).collect()
}

//! Moves what a loop does not change out of it, the loops over batches included.
//!
//! Pure operations cannot trap, so they move from anywhere. A load of constant memory moves only if the loop is sure to
//! make it, since its address may otherwise be invalid.
//!
//! Needs: uniform branches. Leaves: a preheader for each loop. Cost: one walk.

use clift_ir::{Block, Cfg, Function, Op, Space, Value};
use cranelift_entity::SecondaryMap;

use super::preheaders::add_preheaders;
use crate::analysis::loops::{Loop, LoopData, Loops};
use crate::ssa::edit::homes;

/// What has left a loop is live in all its blocks, and register allocators take time for each such pair. So values
/// leave a loop until they make this many pairs, or more if they could all stay in registers. Both numbers are
/// estimates.
const MAX_LIVE_PAIRS: usize = 1 << 14;
const ALWAYS_HOISTED: usize = 32;

pub fn hoist(function: &mut Function) {
    add_preheaders(function);
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg);
    let mut homes = homes(function, &cfg);
    let mut blocks = SecondaryMap::<Loop, usize>::new();
    let mut left = SecondaryMap::<Loop, usize>::new();
    for &block in cfg.order() {
        // A back end makes blocks for what runs lane by lane.
        let count = 1 + function.blocks[block].insts.iter().filter(|&&it| function.op(it).runs_in_turn()).count();
        loops.around(block).for_each(|id| blocks[id] += count);
    }
    for &block in cfg.order().iter().filter(|&&block| loops.depth(block) > 0) {
        for value in std::mem::take(&mut function.blocks[block].insts) {
            let mut home = block;
            for id in loops.around(block) {
                let has_room = left[id] < ALWAYS_HOISTED.max(MAX_LIVE_PAIRS / blocks[id]);
                let mut invariant = has_room && can_leave(function, &cfg, value, home, &loops[id]);
                function.insts[value].for_each_use(|used| invariant &= !loops.contains(id, homes[used]));
                match cfg.dominator(loops[id].header) {
                    Some(preheader) if invariant => home = preheader,
                    _ => break,
                }
                left[id] += 1;
            }
            homes[value] = home;
            function.blocks[home].insts.push(value);
        }
    }
}

fn can_leave(function: &Function, cfg: &Cfg, value: Value, home: Block, data: &LoopData) -> bool {
    match function.op(value) {
        Op::Load { count: 1, access, .. } if *access == Space::Constant.into() => {
            let mut round_ends = data.latches.iter().chain(data.exits.iter().map(|(from, _)| from));
            round_ends.all(|&end| cfg.dominates(home, end))
        }
        op => op.is_pure(),
    }
}

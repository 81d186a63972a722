//! Unrolls short loops whose rounds follow from what is known of a launch, such as a tree over the local size.
//!
//! Work-items may leave such a loop at different times: each round's copy keeps its test, and only the last has none.
//! A loop around another is unrolled only if it has a barrier, since its counter then mostly decides which work-items
//! meet in local memory.
//!
//! Needs: a normalized function. Leaves: control flow in no particular form, and dead code. Cost: a walk of each loop
//! for each round that it may be given.

use clift_ir::{Block, Cfg, Function, Op, Terminator, Value};

use crate::analysis::intervals::{Intervals, QueryIntervals};
use crate::analysis::loops::{Loop, Loops};
use crate::ssa::copy::BlockCopy;
use crate::ssa::edit::redirect;

/// The most rounds of a loop that is unrolled. An estimate of where a loop's own cost no longer matters.
const MAX_ROUNDS: usize = 16;

/// Unrolls the outermost loops that it can, and says whether there were any. It takes what it adds from `budget`, which
/// counts instructions.
pub fn unroll(function: &mut Function, of_queries: QueryIntervals, budget: &mut usize) -> bool {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg);
    let mut intervals = Intervals::new(function, &cfg, of_queries);
    let mut chosen = Vec::<(Loop, Vec<Block>, usize)>::new();
    for id in cfg.order().iter().filter_map(|&block| loops.headed_by(block)) {
        let header = loops[id].header;
        if chosen.iter().any(|&(outer, ..)| loops.contains(outer, header)) {
            continue;
        }
        let blocks = loops.blocks(&cfg, id);
        let insts = || blocks.iter().flat_map(|&block| &function.blocks[block].insts);
        let is_innermost = blocks.iter().all(|&block| loops.innermost(block) == Some(id));
        let has_barrier = insts().any(|&value| *function.op(value) == Op::Barrier);
        let size = insts().count().max(1);
        let limit = if is_innermost || has_barrier { MAX_ROUNDS.min(1 + *budget / size) } else { 1 };
        if let Some(rounds) = intervals.most_rounds(function, &cfg, &blocks, limit) {
            *budget -= (rounds - 1) * size;
            chosen.push((id, blocks, rounds));
        }
    }
    for (id, blocks, rounds) in &chosen {
        let before = cfg.dominator(blocks[0]).expect("a loop has a preheader");
        repeat(function, blocks, before, loops[*id].exits[0], *rounds);
    }
    !chosen.is_empty()
}

/// Puts a chain of copies in the place of a loop, whose header is its first block.
fn repeat(function: &mut Function, blocks: &[Block], before: Block, (latch, exit): (Block, Block), rounds: usize) {
    let header = blocks[0];
    let inputs = |function: &Function, block: Block, from: Block| -> Vec<Value> {
        function.phis(block).iter().filter_map(|&phi| function.phi_input(phi, from)).collect()
    };
    let carried = inputs(function, header, latch);
    let results = inputs(function, exit, latch);

    let mut incoming = inputs(function, header, before);
    let (mut from, mut old_target) = (before, header);
    for _ in 0..rounds {
        let copy = BlockCopy::new(function, blocks, |value| value);
        let rename = |&value: &Value| copy.value(value).unwrap_or(value);
        let start = copy.block(header);
        for (phi, &input) in function.phis(start).to_vec().into_iter().zip(&incoming) {
            *function.phi_entries_mut(phi) = vec![(from, input)];
        }
        redirect(function, from, old_target, start);
        (from, old_target) = (copy.block(latch), start);
        for (phi, result) in function.phis(exit).to_vec().into_iter().zip(&results) {
            function.phi_entries_mut(phi).push((from, rename(result)));
        }
        incoming = carried.iter().map(rename).collect();
    }
    function.blocks[from].end = Terminator::Jump(exit);
}

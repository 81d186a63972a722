//! Moves pure work down into the branch that alone uses it, such as a mask that only the rare path needs.
//!
//! Needs: uniform branches. Leaves: nothing deeper in a loop than it was. Cost: one walk.

use clift_ir::{Block, Cfg, Function, Op, Value};
use cranelift_entity::SecondaryMap;

use crate::analysis::loops::Loops;

/// How many blocks above its uses a value's home is looked for. The limit keeps the pass linear; its size is an
/// estimate.
const MAX_SEARCH_DEPTH: usize = 8;

pub fn sink(function: &mut Function) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg);
    // The latest block that dominates every use seen so far.
    let mut needed = SecondaryMap::<Value, Option<Block>>::new();
    let need = |needed: &mut SecondaryMap<Value, Option<Block>>, value, block| {
        needed[value] = Some(needed[value].map_or(block, |other| cfg.common_dominator(other, block)));
    };
    for &block in cfg.order() {
        function.blocks[block].end.operands().iter().for_each(|&used| need(&mut needed, used, block));
        let inputs = function.phis(block).iter().flat_map(|&phi| function.phi_entries(phi));
        inputs.for_each(|&(from, used)| need(&mut needed, used, from));
    }

    let mut arrivals = SecondaryMap::<Block, Vec<Value>>::new();
    for &block in cfg.order().iter().rev() {
        let phis = function.phis(block).len();
        let mut staying = Vec::new();
        for value in function.blocks[block].insts.split_off(phis).into_iter().rev() {
            let op = function.op(value);
            let mut home = block;
            // A vote's lanes are all in its operands by now.
            if op.is_pure() && !matches!(op, Op::Param(_)) || matches!(op, Op::Ballot(_)) {
                // A block with several predecessors is no branch, and sinking there would only keep operands alive.
                let is_branch =
                    |&to: &Block| cfg.predecessors(to).len() == 1 && loops.innermost(to) == loops.innermost(block);
                let path = std::iter::successors(needed[value], |&below| cfg.dominator(below));
                home = path.take_while(|&to| to != block).take(MAX_SEARCH_DEPTH).find(is_branch).unwrap_or(block);
            }
            function.insts[value].for_each_use(|used| need(&mut needed, used, home));
            if home == block {
                staying.push(value);
            } else {
                arrivals[home].push(value);
            }
        }
        function.blocks[block].insts.extend(staying.into_iter().rev());
    }
    for (block, values) in arrivals.iter().filter(|(_, values)| !values.is_empty()) {
        let phis = function.phis(block).len();
        function.blocks[block].insts.splice(phis..phis, values.iter().rev().copied());
    }
}

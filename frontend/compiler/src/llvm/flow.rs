//! The order of a function's blocks, and ways around passes that are slow on very many.

use llvm_sys::prelude::LLVMValueRef;
use rustc_hash::FxHashSet;

use super::{Block, Value};

unsafe extern "C" {
    fn clift_isolate_loops(function: LLVMValueRef);
    fn clift_is_irreducible(function: LLVMValueRef) -> bool;
    fn clift_promote(variable: LLVMValueRef);
}

impl Value {
    /// To count a loop's rounds, LLVM gathers the conditions on the way to it as far back as that way is the only one,
    /// which takes cubic time for a row of loops. This ends each way at its loop, until `simplifycfg` runs.
    pub fn isolate_loops(self) {
        llvm!(clift_isolate_loops(self.0));
    }

    /// Whether a function has a loop with several entries.
    pub fn is_irreducible(self) -> bool {
        llvm!(clift_is_irreducible(self.0))
    }

    /// Turns a variable into values, if it is only loaded and stored whole. That takes time for the blocks in which it
    /// lives, where `sroa` takes time for all that come after.
    pub fn promote(self) {
        llvm!(clift_promote(self.0));
    }

    /// The blocks that a function can reach, each after those that dominate it.
    pub fn reverse_postorder(self) -> Vec<Block> {
        let mut seen = FxHashSet::from_iter([self.entry()]);
        let mut path = vec![(self.entry(), self.entry().successors())];
        let mut order = Vec::new();
        while let Some((block, successors)) = path.last_mut() {
            match successors.pop() {
                Some(next) if seen.insert(next) => path.push((next, next.successors())),
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }
}

/// Of blocks in reverse postorder, those that jump backward: about one for each loop.
pub fn latch_count(blocks: &[Block]) -> usize {
    let mut earlier = FxHashSet::default();
    let is_latch = |&&block: &&Block| {
        earlier.insert(block);
        block.successors().iter().any(|next| earlier.contains(next))
    };
    blocks.iter().filter(is_latch).count()
}

//! Finds where all ways from a block meet again.

use clift_ir::{Block, Cfg, Function};
use cranelift_entity::SecondaryMap;

/// Each block's immediate post-dominator in a normalized function, leaving back edges aside. The last block has none.
pub fn post_dominators(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, Option<Block>> {
    let mut found = SecondaryMap::<Block, Option<Block>>::new();
    for &block in cfg.order().iter().rev() {
        let successors = function.blocks[block].end.successors().into_iter();
        let meet = |mut a: Block, mut b: Block| {
            while a != b {
                let earlier = if cfg.rank(a) < cfg.rank(b) { &mut a } else { &mut b };
                *earlier = found[*earlier].expect("all ways lead to the one return");
            }
            a
        };
        found[block] = successors.filter(|&next| cfg.rank(next) > cfg.rank(block)).reduce(meet);
    }
    found
}

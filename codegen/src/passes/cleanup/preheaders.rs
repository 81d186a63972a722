//! Gives each loop a preheader: a block that dominates its header and does nothing but lead to it.
//!
//! Needs: nothing. Leaves: one edge into each loop. Cost: one walk.

use clift_ir::{Cfg, Function, Terminator};

use crate::analysis::loops::Loops;
use crate::ssa::edit::funnel;

pub fn add_preheaders(function: &mut Function) {
    let cfg = Cfg::new(function);
    for (_, data) in Loops::new(function, &cfg).iter() {
        let entries = cfg.predecessors(data.header).iter().copied().filter(|from| !data.latches.contains(from));
        let entries: Vec<_> = entries.collect();
        if !matches!(entries[..], [only] if function.blocks[only].end == Terminator::Jump(data.header)) {
            funnel(function, &entries, data.header);
        }
    }
}

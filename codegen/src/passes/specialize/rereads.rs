//! Makes a load of an atomic that only fetches the value for a compare-and-exchange, as `atomic_add(p, 0)` does.
//!
//! Such an atomic costs a full fence. The exchange after it is one too, and fails unless the value was right.
//!
//! Needs: constants folded. Leaves: volatile loads. Cost: one walk.

use clift_ir::{Access, Cfg, Function, Op, Terminator};

use crate::analysis::retries::{Retry, atomic_read};
use crate::ssa::edit::homes;

pub fn load_before_exchanges(function: &mut Function) {
    let cfg = Cfg::new(function);
    let homes = homes(function, &cfg);
    for &block in cfg.order() {
        if let Terminator::Branch(condition, ..) = function.blocks[block].end
            && let Some(Retry { latest, .. }) = Retry::of(function, &homes, condition)
            && let Some((pointer, space)) = atomic_read(function, latest)
        {
            let access = Access { space, volatile: true };
            function.insts[latest].op =
                Op::Load { address: pointer.into(), element: function.ty(latest), count: 1, access };
        }
    }
}

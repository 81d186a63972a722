//! Gathers each block's counts of coverage at its end, and joins those that are alike.
//!
//! An unrolled loop has a count for each round, and one addition does for all of them. At the end of the block the counts
//! also part no accesses that later passes could join. A count stays on its side of a barrier, so that its condition need
//! not be saved there.
//!
//! Needs: nothing. Leaves: no count whose condition is always false. Cost: one walk.

use std::collections::BTreeMap;

use clift_ir::{Function, Op, Value};

pub fn gather_counts(function: &mut Function) {
    for block in function.blocks.keys() {
        let mut kept = Vec::new();
        let mut pending = BTreeMap::<(u32, Value), Value>::new();
        for value in std::mem::take(&mut function.blocks[block].insts) {
            match *function.op(value) {
                Op::Count { condition, .. } if function.as_constant(condition) == Some(0) => {}
                Op::Count { counter, times, condition } => {
                    let first = *pending.entry((counter, condition)).or_insert(value);
                    if first != value
                        && let Op::Count { times: total, .. } = &mut function.insts[first].op
                    {
                        *total += times;
                    }
                }
                Op::Barrier => kept.extend(std::mem::take(&mut pending).into_values().chain([value])),
                _ => kept.push(value),
            }
        }
        kept.extend(pending.into_values());
        function.blocks[block].insts = kept;
    }
}

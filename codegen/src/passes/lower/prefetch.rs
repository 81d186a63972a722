//! Asks the CPU early for the memory that dense accesses will soon reach.
//!
//! The CPU's own prefetcher stops at the end of each page, follows no long stride, and has nothing to go by while a
//! group works in local memory. An access in a loop asks for what it will reach some rounds later, if it moves as it did
//! in the last round. Any other asks for what later groups will reach. A prefetch of a wrong address is harmless.
//!
//! Needs: lowered addresses, and no loop over batches yet. Leaves: the same values. Cost: one walk.

use clift_ir::BinaryOp::{Mul, Sub};
use clift_ir::{Address, Builder, Cast, Cfg, Function, Index, Op, Space, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::access::{AccessPattern, Transfer};
use crate::analysis::loops::Loops;
use crate::analysis::shapes::{ShapeInputs, Shapes};
use crate::passes::cleanup::preheaders::add_preheaders;
use crate::ssa::edit::{homes, placed, pointer_of, rewrite};
use crate::ssa::lanes::first_lane;
use crate::target::CACHE_LINE;

/// Estimates of how far ahead hides the latency of memory.
const BYTES_AHEAD: i64 = 4096;
const ROUNDS_AHEAD: i64 = 4;
/// All accesses together look no further ahead than this, since they may share the cache's sets. An estimate.
const BYTES_AHEAD_IN_ALL: i64 = 64 << 10;

/// One run of the kernel covers `step` work-items of a row. Stores are left out if they are to be non-temporal,
/// since those need not read their lines.
pub fn add_prefetches(function: &mut Function, shape_inputs: ShapeInputs, width: u32, step: u64, for_stores: bool) {
    add_preheaders(function);
    let cfg = Cfg::new(function);
    let shapes = Shapes::new(function, &cfg, shape_inputs);
    let loops = Loops::new(function, &cfg);
    let homes = homes(function, &cfg);
    let is_wanted = |&value: &Value| {
        let is_dense = |transfer: Transfer| {
            let pattern = AccessPattern::of(function, &shapes, transfer, width);
            transfer.access == Space::Global.into()
                && !matches!(pattern, AccessPattern::Uniform | AccessPattern::Scattered)
        };
        (for_stores || matches!(function.op(value), Op::Load { .. }))
            && Transfer::of(function, value).is_some_and(is_dense)
    };
    let wanted: FxHashSet<_> = placed(function, &cfg).map(|(_, value)| value).filter(is_wanted).collect();
    let ahead = BYTES_AHEAD.min(BYTES_AHEAD_IN_ALL / wanted.len().max(1) as i64);

    let bytes_of_a_run = |transfer: Transfer| (step * u64::from(transfer.size())) as i64;
    let mut targets = FxHashMap::default();
    let mut carried = Vec::new();
    rewrite(function, |b, value| {
        let transfer = Transfer::of(b.function, value).filter(|_| wanted.contains(&value))?;
        let address = Address { offset: 0, ..transfer.address };
        let moves_in = |id| {
            [Some(address.base), address.index.map(|index| index.value)]
                .into_iter()
                .flatten()
                .any(|part| loops.contains(id, homes[part]))
        };
        let repeating = loops.around(b.block).find(|&id| moves_in(id)).map(|id| &loops[id]);
        let target = *targets.entry((b.block, address)).or_insert_with(|| {
            let index = address.index.map(|index| Index { value: first_lane(b, index.value), ..index });
            let base = first_lane(b, address.base);
            let here = pointer_of(b, Address { base, index, offset: 0 });
            match repeating.filter(|data| data.latches.iter().all(|&latch| cfg.dominates(b.block, latch))) {
                None => b.offset_by(here, ahead.max(bytes_of_a_run(transfer))),
                Some(data) => {
                    let now = b.cast(Cast::Bits, here, Type::I64);
                    let before = cfg.dominator(data.header).map(|from| (from, b.int(Type::I64, 0)));
                    let entries = data.latches.iter().map(|&latch| (latch, now)).chain(before).collect();
                    let last = b.function.create(Op::Phi(entries), Type::I64, b.location);
                    carried.push((data.header, last));
                    let moved = b.binary(Sub, now, last);
                    let distance = b.binary_with(Mul, moved, ROUNDS_AHEAD);
                    b.offset(here, distance)
                }
            }
        });
        prefetch_lines(b, target, transfer, width);
        None::<Value>
    });
    carried.into_iter().for_each(|(header, phi)| function.blocks[header].insts.insert(0, phi));
}

fn prefetch_lines(b: &mut Builder, target: Value, transfer: Transfer, width: u32) {
    for line in (0..i64::from(width * transfer.size())).step_by(CACHE_LINE as usize) {
        let pointer = b.offset_by(target, line + i64::from(transfer.address.offset));
        b.push(Op::Prefetch(pointer), Type::Void);
    }
}

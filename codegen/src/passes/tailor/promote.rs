//! Keeps in a register what a loop updates in global memory, as in `c[i] += a[k] * b[k]`.
//!
//! The source cannot say that `a` and `c` never overlap, but a launch can. The value is loaded before the loop and
//! stored after it, if each round stores it and nothing else in the loop can reach it.
//!
//! Needs: a normalized function with numbered values. Leaves: a normalized function. Cost: a walk of each innermost
//! loop.

use std::collections::BTreeMap;

use clift_ir::{Block, Builder, Cfg, Function, Op, Space, Type, Value};
use cranelift_entity::SecondaryMap;

use crate::analysis::access::Transfer;
use crate::analysis::loops::Loops;
use crate::ssa::edit::{Aliases, homes};

/// `separate_buffers` has a bit for each parameter that is a buffer which overlaps no other argument's. Says whether
/// it changed a loop.
pub fn promote_updates(function: &mut Function, separate_buffers: u64) -> bool {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg);
    let homes = homes(function, &cfg);
    let mut aliases = Aliases::default();
    let mut changed = false;
    for (id, data) in loops.iter() {
        let blocks = loops.blocks(&cfg, id);
        let is_innermost = blocks.iter().all(|&block| loops.innermost(block) == Some(id));
        let Some(by_buffer) = is_innermost.then(|| accesses(function, &blocks, separate_buffers)).flatten() else {
            continue;
        };
        let (latch, exit) = data.exits[0];
        let before = cfg.dominator(data.header).expect("a loop has a preheader");
        for accesses in by_buffer.values() {
            let transfer = |&access: &Value| Transfer::of(function, access).expect("this is a load or store");
            let first = transfer(&accesses[0]);
            let is_one_place = accesses
                .iter()
                .map(transfer)
                .all(|other| (other.address, other.element, other.count) == (first.address, first.element, 1));
            if is_one_place
                && !loops.contains(id, homes[first.address.base])
                && accesses.iter().all(|&access| cfg.dominates(homes[access], latch))
                && accesses.iter().any(|&access| matches!(function.op(access), Op::Store { .. }))
            {
                let edges = LoopEdges { before, header: data.header, latch, exit };
                promote(function, &homes, edges, accesses, &mut aliases);
                changed = true;
            }
        }
    }
    aliases.apply(function);
    changed
}

/// The blocks' accesses to global memory, in order, by the parameter that they go through. Gives nothing if one of them
/// may reach several buffers, or if anything else has an effect.
fn accesses(function: &Function, blocks: &[Block], separate_buffers: u64) -> Option<BTreeMap<u32, Vec<Value>>> {
    let mut found = BTreeMap::<u32, Vec<Value>>::new();
    for &value in blocks.iter().flat_map(|&block| &function.blocks[block].insts) {
        match Transfer::of(function, value) {
            Some(transfer) if transfer.access.volatile => return None,
            Some(transfer) if matches!(transfer.access.space, Space::Global | Space::Generic) => {
                let parameter = origin(function, transfer.address.base)?;
                if separate_buffers.checked_shr(parameter)? & 1 == 0 {
                    return None;
                }
                found.entry(parameter).or_default().push(value);
            }
            None if function.op(value).has_effect() => return None,
            _ => {}
        }
    }
    Some(found)
}

/// The parameter that a pointer was plainly made from.
fn origin(function: &Function, mut pointer: Value) -> Option<u32> {
    loop {
        match *function.op(pointer) {
            Op::Offset(from, _) => pointer = from,
            Op::Param(index) => return Some(index),
            _ => return None,
        }
    }
}

#[derive(Clone, Copy)]
struct LoopEdges {
    before: Block,
    header: Block,
    latch: Block,
    exit: Block,
}

fn promote(
    function: &mut Function,
    homes: &SecondaryMap<Value, Block>,
    LoopEdges { before, header, latch, exit }: LoopEdges,
    accesses: &[Value],
    aliases: &mut Aliases,
) {
    let Transfer { address, element, access, .. } = Transfer::of(function, accesses[0]).expect("this is an access");
    let mut location = function.insts[accesses[0]].location;
    let initial = Builder { function, block: before, location, mask: None }.load(element, address, access);
    let carried = function.add_phi(header, element, vec![(before, initial)]);
    let mut current = carried;
    for &value in accesses {
        if let Op::Store { values, .. } = function.op(value) {
            current = values[0];
            location = function.insts[value].location;
            function.blocks[homes[value]].insts.retain(|&other| other != value);
        } else {
            aliases.set(value, current);
        }
    }
    function.phi_entries_mut(carried).push((latch, current));
    let last = function.add_phi(exit, element, vec![(latch, current)]);
    let store = function.create(Op::Store { address, values: vec![last], access }, Type::Void, location);
    let after_phis = function.phis(exit).len();
    function.blocks[exit].insts.insert(after_phis, store);
}

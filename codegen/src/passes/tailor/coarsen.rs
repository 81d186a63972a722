//! Makes one run of a kernel do the work of several neighbouring batches, which is known as thread coarsening.
//!
//! Each instruction that [differs](crate::analysis::copies) between the batches is repeated for each, and any other is
//! done once. So a loop over a matrix product's row keeps a sum for each of several rows, and loads the other operand
//! once for all: it is blocked for registers. And where the batches make up the whole group, each stays in step with the
//! others, so that barriers need no code.
//!
//! From a branch that differs to its join, the batches run one after the other, each in code of its own. If an arm has a
//! loop, as behind a bounds check, they first test whether all of them take that arm, and then stay together.
//!
//! Needs: a normalized function that neither waits nor uses sub-groups, and whose callees ask for no id. Leaves: control
//! flow in no particular form, and dead code. Cost: the size of the result.

use clift_ir::{BinaryOp, Block, Builder, Cfg, Function, Op, Query, Slot, Terminator, Type, Value};
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;

use crate::analysis::copies::Differences;
use crate::analysis::loops::Loops;
use crate::ssa::copy::BlockCopy;
use crate::ssa::edit::{placed, redirect, rename_predecessor, split_block};

/// Blocks that each batch runs by itself.
struct Region {
    /// It jumps to the first block.
    before: Block,
    blocks: Vec<Block>,
    join: Block,
    /// The arm of the first block's branch in which the batches stay together, if all take it.
    shared_arm: Option<Block>,
}

/// `offsets` says how far each batch's ids are from those of the first. Says whether it worked: it does not if a barrier
/// stands where batches part, or if the result would have more instructions than `budget`. The function is then as it
/// was, but for its form.
pub fn coarsen(function: &mut Function, offsets: &[[u64; 3]], budget: usize) -> bool {
    // Phase 1: find what differs, and where the batches part.
    gather_sources(function);
    let cfg = Cfg::new(function);
    let dimensions = [0, 1, 2].map(|dimension| offsets.iter().any(|offset| offset[dimension] != 0));
    let differences = Differences::new(function, &cfg, dimensions);
    let (shared, regions) = find_regions(function, &cfg, &differences);

    let insts = |block: &Block| &function.blocks[*block].insts;
    let apart = || regions.iter().flat_map(|region| &region.blocks).flat_map(insts);
    let repeated = apart().count() + shared.iter().flat_map(insts).filter(|&&value| differences.differs(value)).count();
    if repeated * offsets.len() > budget || apart().any(|&value| *function.op(value) == Op::Barrier) {
        return false;
    }

    // Phase 2: name each batch's value for all that differs. The first batch keeps the original.
    let mut names = Names(SecondaryMap::new());
    for value in shared.iter().flat_map(insts).copied().filter(|&value| differences.differs(value)).collect::<Vec<_>>()
    {
        names.0[value] = offsets[1..].iter().map(|_| function.insts.push(function.insts[value].clone())).collect();
    }

    // Phase 3: copy the regions, while the blocks that they have in common with the shared code are still unchanged.
    let copy_for_each = |region: &Region| {
        let copy = |batch| BlockCopy::new(function, &region.blocks, |value| names.of(value, batch));
        (0..offsets.len()).map(copy).collect::<Vec<_>>()
    };
    let copies: Vec<_> = regions.iter().map(copy_for_each).collect();

    // Phase 4: repeat the instructions of the shared code, and lead it through the regions' copies.
    let slots = function.slots.clone();
    offsets[1..].iter().flat_map(|_| slots.values()).for_each(|&slot| _ = function.slots.push(slot));
    shared.iter().for_each(|&block| repeat_instructions(function, block, &names, offsets));
    for (region, copies) in regions.iter().zip(copies) {
        chain(function, region, &copies, &names);
    }
    true
}

/// The values that the second and later batches have in the shared code.
struct Names(SecondaryMap<Value, Vec<Value>>);

impl Names {
    fn of(&self, value: Value, batch: usize) -> Value {
        batch.checked_sub(1).and_then(|index| self.0[value].get(index)).copied().unwrap_or(value)
    }
}

/// Moves ids and the addresses of private variables to the entry, so that no region has any.
fn gather_sources(function: &mut Function) {
    let is_source = |op: &Op| matches!(op, Op::Query(Query::GlobalId | Query::LocalId, _) | Op::SlotAddress(_));
    let cfg = Cfg::new(function);
    let sources: Vec<_> =
        placed(function, &cfg).map(|(_, value)| value).filter(|&it| is_source(function.op(it))).collect();
    for block in function.blocks.values_mut() {
        block.insts.retain(|&value| !is_source(&function.insts[value].op));
    }
    let start = function.params.len();
    function.blocks[Function::ENTRY].insts.splice(start..start, sources);
}

/// Follows the ways that all batches take together. Gives the blocks on those, and the regions between them.
fn find_regions(function: &mut Function, cfg: &Cfg, differences: &Differences) -> (Vec<Block>, Vec<Region>) {
    let loops = Loops::new(function, cfg);
    let has_even_loop = |arm: &Block| {
        let mut headers = cfg.subtree(*arm).filter(|&block| loops.headed_by(block).is_some());
        headers.any(|header| differences.exit_of_uneven_loop(&loops, header).is_none())
    };
    let mut entered = SecondaryMap::with_default(false);
    entered[Function::ENTRY] = true;
    let (mut shared, mut regions) = (Vec::new(), Vec::new());
    for &block in cfg.order() {
        if !entered[block] {
            continue;
        }
        if let Some(join) = differences.exit_of_uneven_loop(&loops, block) {
            let before = cfg.dominator(block).expect("a loop has a preheader");
            regions.push(Region { before, blocks: vec![block], join, shared_arm: None });
            entered[join] = true;
            continue;
        }
        shared.push(block);
        let arms = function.blocks[block].end.successors();
        let Some(join) = differences.join_after(block) else {
            arms.into_iter().for_each(|next| entered[next] = true);
            continue;
        };
        let shared_arm = arms.into_iter().find(has_even_loop);
        shared_arm.into_iter().chain([join]).for_each(|next| entered[next] = true);
        let branch = split_block(function, block, function.blocks[block].insts.len());
        regions.push(Region { before: block, blocks: vec![branch], join, shared_arm });
    }
    for Region { blocks, join, .. } in &mut regions {
        let mut seen = FxHashSet::from_iter([blocks[0], *join]);
        let mut next = 0;
        while let Some(&block) = blocks.get(next) {
            blocks.extend(function.blocks[block].end.successors().into_iter().filter(|&to| seen.insert(to)));
            next += 1;
        }
    }
    (shared, regions)
}

/// Follows each instruction that differs with its counterparts for the other batches.
fn repeat_instructions(function: &mut Function, block: Block, names: &Names, offsets: &[[u64; 3]]) {
    let slots_of_one = function.slots.len() / offsets.len();
    for value in std::mem::take(&mut function.blocks[block].insts) {
        function.blocks[block].insts.push(value);
        for (batch, &name) in (1..).zip(&names.0[value]) {
            let mut op = function.op(value).clone();
            op.map_operands(|used| names.of(used, batch));
            function.insts[name].op = match op {
                Op::Query(_, dimension) => {
                    let offset = function.constant(Type::I64, offsets[batch][usize::from(dimension)]);
                    Op::Binary(BinaryOp::Add, value, offset)
                }
                Op::SlotAddress(slot) => Op::SlotAddress(Slot::new(slot.index() + batch * slots_of_one)),
                other => other,
            };
            function.blocks[block].insts.push(name);
        }
    }
}

/// Runs a region's copies one after the other, in the place of the region.
fn chain(function: &mut Function, region: &Region, copies: &[BlockCopy], names: &Names) {
    let &Region { before, ref blocks, join, shared_arm } = region;
    let start = blocks[0];
    let first = function.add_block();
    redirect(function, before, start, first);

    let mut from = first;
    let mut results = Vec::new();
    for (batch, copy) in copies.iter().enumerate() {
        function.blocks[from].end = Terminator::Jump(copy.block(start));
        rename_predecessor(function, copy.block(start), before, from);
        from = function.add_block();
        blocks.iter().for_each(|&block| redirect(function, copy.block(block), join, from));
        for phi in function.phis(join).to_vec().into_iter().filter(|&phi| !names.0[phi].is_empty()) {
            let entries = function.phi_entries(phi).iter().filter(|entry| copy.block(entry.0) != entry.0);
            let rename = |input| copy.value(input).unwrap_or(names.of(input, batch));
            let entries = entries.map(|&(source, input)| (copy.block(source), rename(input))).collect();
            results.push((names.of(phi, batch), function.add_phi(from, function.ty(phi), entries)));
        }
    }
    function.blocks[from].end = Terminator::Jump(join);
    results.into_iter().for_each(|(phi, result)| function.phi_entries_mut(phi).push((from, result)));

    if let (Some(arm), &Terminator::Branch(condition, yes, _)) = (shared_arm, &function.blocks[start].end) {
        let mut b = Builder::new(function, before);
        let mut all_take_it = b.int(Type::Bool, 1);
        for batch in 0..copies.len() {
            let condition = names.of(condition, batch);
            let takes_it = if arm == yes { condition } else { b.not(condition) };
            all_take_it = b.binary(BinaryOp::And, all_take_it, takes_it);
        }
        b.branch(all_take_it, start, first);
        function.blocks[start].end = Terminator::Jump(arm);
    }
}

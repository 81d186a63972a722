//! Sends the lanes one after the other through code that is slower for all at once, and makes that code scalar.
//!
//! One kind is what only [leaders](crate::analysis::leaders) run. The other is a loop that retries an atomic update of an
//! address which all lanes share: one of them would win each round, and all the others would try again.
//!
//! Such a region gets a loop around it, in each round of which the first lane that is left goes in alone. There that
//! lane's values stand in for the varying ones, so that all which follows from them is uniform.
//!
//! Needs: a normalized function, whose lanes are no sub-group. Leaves: a normalized function. Cost: a few walks.

use clift_ir::{Block, Builder, Cast, Cfg, Compare, Function, Op, Query, Terminator, Type, UnaryOp, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::leaders::{LeaderRegion, can_run_alone, leader_regions};
use crate::analysis::retries::Retry;
use crate::analysis::shapes::{ShapeInputs, Shapes};
use crate::ssa::edit::{funnel, homes, split_block, split_edge};

/// Blocks that are entered by one edge and left by one.
struct Region {
    /// It only jumps to the first block.
    before: Block,
    blocks: Vec<Block>,
    /// It follows the blocks, and has a phi for each of their results.
    exit: Block,
}

pub fn run_in_turns(function: &mut Function, shape_inputs: ShapeInputs) {
    let cfg = Cfg::new(function);
    if cfg.order().iter().all(|&block| cfg.predecessors(block).iter().all(|&from| !cfg.dominates(block, from))) {
        return;
    }
    let homes = homes(function, &cfg);
    let shapes = Shapes::new(function, &cfg, shape_inputs);
    let leaders = leader_regions(function, &cfg, &shapes);
    let taken: FxHashSet<_> = leaders.iter().flat_map(|region| region.blocks.iter().copied()).collect();
    let retry_loop = |&block: &Block| {
        let Terminator::Branch(stay, again, exit) = function.blocks[block].end else { return None };
        let retry = (again == block && !taken.contains(&block)).then(|| Retry::of(function, &homes, stay))??;
        let is_contended = !retry.on_success && shapes.is_uniform(retry.pointer);
        let is_possible = function.blocks[block].insts.iter().all(|&value| can_run_alone(function.op(value)));
        (is_contended && is_possible).then_some(Region { before: cfg.dominator(block)?, blocks: vec![block], exit })
    };
    // One loop's exit may lead straight to the next, so the later is changed first.
    let mut regions: Vec<_> = cfg.order().iter().rev().filter_map(retry_loop).collect();
    for LeaderRegion { branch, blocks, join } in leaders {
        let leaves = |&block: &Block| function.blocks[block].end.successors().contains(&join);
        let sources: Vec<_> = blocks.iter().copied().filter(leaves).collect();
        let exit = funnel(function, &sources, join);
        regions.push(Region { before: split_edge(function, branch, blocks[0]), blocks, exit });
    }
    for region in regions {
        let (enter, lane) = add_loop(function, &region);
        let mut scalars = Scalars { shapes: &shapes, enter, lane, known: FxHashMap::default() };
        scalars.rewrite(function, &region.blocks);
    }
}

/// Gives the empty block by which a lane enters the region, and that lane's number.
fn add_loop(function: &mut Function, &Region { before, ref blocks, exit }: &Region) -> (Block, Value) {
    let header = split_edge(function, before, blocks[0]);
    let enter = split_edge(function, header, blocks[0]);
    let results = function.phis(exit).to_vec();
    let after = split_block(function, exit, results.len());
    let [skip, latch] = [(); 2].map(|()| function.add_block());

    let mut b = Builder::new(function, header);
    let always = b.int(Type::Bool, 1);
    let left = b.push(Op::Ballot(always), Type::I64);
    let first = b.unary(UnaryOp::Ctz, left);
    let lane = b.query(Query::Lane, 0);
    let [first, lane] = [first, lane].map(|number| b.cast(Cast::Trunc, number, Type::I32));
    let has_turn = b.compare(Compare::Eq, lane, first);
    b.branch(has_turn, enter, skip);
    for arm in [exit, skip] {
        b.block = arm;
        b.jump(latch);
    }
    b.block = latch;
    let stays = b.not(has_turn);
    b.branch(stays, header, after);

    // Each result now leaves the new loop too, and keeps its name in that one's exit.
    function.blocks[exit].insts.clear();
    for result in results {
        let ty = function.ty(result);
        let entries = std::mem::take(function.phi_entries_mut(result));
        let inner = function.add_phi(exit, ty, entries);
        let unused = function.unused(ty);
        let merged = function.add_phi(latch, ty, vec![(exit, inner), (skip, unused)]);
        function.phi_entries_mut(result).push((latch, merged));
        function.blocks[after].insts.insert(0, result);
    }
    (enter, first)
}

/// Replaces what varies in a region by the value that its one lane has.
struct Scalars<'a> {
    shapes: &'a Shapes,
    enter: Block,
    lane: Value,
    /// What stands for each value in the region.
    known: FxHashMap<Value, Value>,
}

impl Scalars<'_> {
    fn rewrite(&mut self, function: &mut Function, blocks: &[Block]) {
        // Phase 1: follow each id and each atomic with its scalar. All else in the region stands for itself.
        let mut originals = Vec::new();
        for &block in blocks {
            for value in std::mem::take(&mut function.blocks[block].insts) {
                function.blocks[block].insts.push(value);
                let op = function.op(value);
                let starts_to_vary = op.runs_in_turn() || matches!(op, Op::Query(..)) && !self.shapes.is_uniform(value);
                let scalar =
                    if starts_to_vary { self.extract(&mut Builder::new(function, block), value) } else { value };
                self.known.insert(value, scalar);
                originals.push(value);
            }
        }

        // Phase 2: use the scalars, and make those of the values from outside on the way in.
        for value in originals {
            let mut op = function.op(value).clone();
            op.map_operands(|used| self.scalar(function, used));
            function.insts[value].op = op;
        }
        for &block in blocks {
            let mut end = function.blocks[block].end.clone();
            end.map_operands(|used| self.scalar(function, used));
            function.blocks[block].end = end;
        }
    }

    fn scalar(&mut self, function: &mut Function, value: Value) -> Value {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let scalar = match *function.op(value) {
            _ if self.shapes.is_uniform(value) => value,
            Op::Offset(pointer, bytes) => {
                let [pointer, bytes] = [pointer, bytes].map(|part| self.scalar(function, part));
                Builder::new(function, self.enter).offset(pointer, bytes)
            }
            _ => self.extract(&mut Builder::new(function, self.enter), value),
        };
        self.known.insert(value, scalar);
        scalar
    }

    /// A pointer stays as it is, since later passes must see where it comes from. A shuffle takes no narrow integer.
    fn extract(&self, b: &mut Builder, value: Value) -> Value {
        match b.ty(value) {
            Type::Ptr => value,
            ty @ (Type::Bool | Type::I8 | Type::I16) => {
                let wide = b.cast(Cast::ZExt, value, Type::I32);
                let scalar = self.extract(b, wide);
                if ty == Type::Bool { b.compare_with(Compare::Ne, scalar, 0) } else { b.cast(Cast::Trunc, scalar, ty) }
            }
            ty => b.push(Op::Shuffle(value, self.lane), ty),
        }
    }
}

//! Puts divergent control flow under masks, so that every branch is the same for a whole batch.
//!
//! This is Moll and Hack's partial linearization. Blocks are ordered so that each loop and each dominator subtree is
//! contiguous. A varying branch goes to its earlier target and defers the other; uniform branches stay, and no code is
//! copied. A block that may be reached with no lane gets a guard that skips its subtree, so code always runs for at
//! least one lane, and uniform loads, stores and loops need no further care. A loop repeats while any lane stays in it.
//!
//! Needs: normalized control flow. Leaves: uniform branches, and a mask on all that takes one. Cost: a few walks.

use std::collections::BTreeSet;

use clift_ir::{BinaryOp, Block, Builder, Cast, Cfg, Compare, Function, Op, Query, Terminator, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::analysis::loops::Loops;
use crate::analysis::post_dominators::post_dominators;
use crate::analysis::shapes::{Shape, Shapes, has_several_inputs};
use crate::ssa::edit::Aliases;
use crate::ssa::variable::{Frontiers, Variable};

/// Up to this many pure instructions cost less to run for no lane than a guard does. An estimate.
const MAX_SPECULATED: usize = 8;

/// Opens a kernel with the mask of the lanes that hold a work-item, as some in a row's last batch do not.
pub fn add_entry_mask(function: &mut Function) -> Value {
    let body = function.blocks[Function::ENTRY].insts.split_off(function.params.len());
    let mut b = Builder::new(function, Function::ENTRY);
    let [lane, left] = [Query::Lane, Query::LanesLeft].map(|query| {
        let number = b.query(query, 0);
        b.cast(Cast::Trunc, number, Type::I32)
    });
    let mask = b.compare(Compare::SLt, lane, left);
    function.blocks[Function::ENTRY].insts.extend(body);
    mask
}

/// `entry_mask` is the lanes that enter the function.
pub fn linearize(function: &mut Function, cfg: &Cfg, shapes: &Shapes, entry_mask: Value) {
    // Phase 1: order the blocks so that each loop and each dominator subtree is contiguous.
    let loops = Loops::new(function, cfg);
    let order: Vec<_> = cfg.subtree(Function::ENTRY).collect();
    let original = OriginalGraph { cfg, loops: &loops, shapes, order: &order };

    // Phase 2: move the edges, so that a batch visits the arms of a varying branch one after the other.
    let routes = original.route(function);

    // Phase 3: in that order, give each block its mask, turn its phis into selects, and give the guards and the loops
    // their conditions.
    let new_cfg = Cfg::new(function);
    let mut masking = Masking {
        original,
        routes,
        frontiers: Frontiers::new(&new_cfg),
        masks: SecondaryMap::with_default(entry_mask),
        joins: FxHashMap::default(),
        aliases: Aliases::default(),
    };
    order.iter().for_each(|&block| masking.block(function, block));
    masking.aliases.apply(function);
}

/// What was known of the function before its edges moved.
#[derive(Clone, Copy)]
struct OriginalGraph<'a> {
    cfg: &'a Cfg,
    loops: &'a Loops,
    shapes: &'a Shapes,
    order: &'a [Block],
}

/// What routing found for one block.
#[derive(Clone, Default)]
struct Route {
    /// An earlier block that has the same lanes.
    same_lanes: Option<Block>,
    /// A new block before this one, which skips it if it has no lanes.
    guard: Option<Block>,
    /// The block's terminator as it was.
    end: Option<Terminator>,
    /// The phis that the block had.
    phis: Vec<Value>,
}

/// Which blocks still have lanes waiting when control reaches a block, as positions in the order.
struct Deferrals {
    waiting: Vec<BTreeSet<usize>>,
    /// Control may come here although no lane does.
    maybe_empty: Vec<bool>,
}

impl Deferrals {
    /// Goes to the earliest of these and leaves the others waiting there.
    fn go(&mut self, mut targets: BTreeSet<usize>) -> usize {
        let next = targets.pop_first().expect("a route has a target");
        targets.iter().for_each(|&later| self.maybe_empty[later] = true);
        self.waiting[next].append(&mut targets);
        next
    }
}

impl OriginalGraph<'_> {
    /// Moves the edges. New branches get their conditions later.
    fn route(&self, function: &mut Function) -> SecondaryMap<Block, Route> {
        let mut position = SecondaryMap::new();
        self.order.iter().enumerate().for_each(|(index, &block)| position[block] = index);
        let post_dominators = post_dominators(function, self.cfg);
        let count = self.order.len();
        let mut deferrals = Deferrals { waiting: vec![BTreeSet::new(); count], maybe_empty: vec![false; count] };
        let mut routes = SecondaryMap::<Block, Route>::new();
        let mut skips = Vec::new();

        for (here, &block) in self.order.iter().enumerate() {
            // Step 1: take the blocks whose lanes are waiting. They wait out a whole loop, until its only exit.
            let mut waiting = std::mem::take(&mut deferrals.waiting[here]);
            if let Some(id) = self.loops.headed_by(block) {
                let (_, exit) = self.loops[id].exits[0];
                deferrals.waiting[position[exit]] = std::mem::take(&mut waiting);
            }

            // Step 2: see whether an earlier block's mask serves. If not, and the block may have no lanes, it gets a
            // guard that skips to the next waiting block.
            let post_dominates = |dominator: Block| post_dominators[dominator] == Some(block);
            let same_lanes = self.block_with_same_lanes(block, post_dominates, waiting.is_empty());
            let mut maybe_empty = deferrals.maybe_empty[here] && same_lanes.is_none();
            if maybe_empty && !self.can_speculate(function, block) {
                skips.push((block, self.order[deferrals.go(waiting.clone())]));
                maybe_empty = false;
            }

            // Step 3: choose where the block goes.
            let end = function.blocks[block].end.clone();
            let varies = self.shapes.branch_varies(function, block);
            if self.loops.closed_by(block).is_some() {
                // A latch keeps its edges, and only gets another condition later.
            } else if varies || matches!(end, Terminator::Jump(_)) {
                // Its targets join the waiting blocks, and the earliest of them all runs next.
                for target in end.successors() {
                    waiting.insert(position[target]);
                    deferrals.maybe_empty[position[target]] |= varies || maybe_empty;
                }
                function.blocks[block].end = Terminator::Jump(self.order[deferrals.go(waiting)]);
            } else {
                // A uniform branch stays, and the waiting blocks follow whichever arm it takes.
                end.successors().iter().for_each(|&arm| deferrals.waiting[position[arm]] = waiting.clone());
            }
            routes[block] = Route { same_lanes, guard: None, end: Some(end), phis: function.phis(block).to_vec() };
        }

        // Step 4: put the guards in, and lead every edge to a guarded block through its guard.
        skips.iter().for_each(|&(block, _)| routes[block].guard = Some(function.add_block()));
        let entrance = |block: Block| routes[block].guard.unwrap_or(block);
        self.order.iter().for_each(|&block| function.blocks[block].end.map_successors(entrance));
        let undecided = function.unused(Type::Bool);
        for (block, past) in skips {
            function.blocks[entrance(block)].end = Terminator::Branch(undecided, block, entrance(past));
        }
        routes
    }

    /// An earlier block that runs for exactly the lanes that this one runs for, if one is known.
    fn block_with_same_lanes(
        &self,
        block: Block,
        post_dominates: impl Fn(Block) -> bool,
        none_waits: bool,
    ) -> Option<Block> {
        let dominator = self.cfg.dominator(block)?;
        if self.loops.headed_by(block).is_some() {
            // A loop may lose lanes from one round to the next.
            None
        } else if let Some(left) = self.loops.closed_by(dominator) {
            // A loop's exit has all lanes that entered the loop.
            self.cfg.dominator(self.loops[left].header)
        } else if post_dominates(dominator) {
            Some(dominator)
        } else if none_waits {
            // All lanes of this round of the loop, or of the whole function, are here.
            Some(self.loops.innermost(block).map_or(Function::ENTRY, |id| self.loops[id].header))
        } else {
            None
        }
    }

    /// Whether running a block for no lane is harmless and cheap. Where its successor's phis take whole values rather
    /// than lanes, it would overwrite them.
    fn can_speculate(&self, function: &Function, block: Block) -> bool {
        let data = &function.blocks[block];
        let Terminator::Jump(next) = data.end else { return false };
        let mut work = data.insts[function.phis(block).len()..].iter().map(|&value| function.op(value));
        let divides = |op: BinaryOp| op.is_division() || matches!(op, BinaryOp::FDiv | BinaryOp::ApproxDiv);
        let is_cheap = |op: &Op| op.is_pure() && !matches!(*op, Op::Binary(op, ..) if divides(op));
        self.cfg.children(block).is_empty()
            && (self.shapes.is_divergent_join(next) || function.phis(next).is_empty())
            && work.len() <= MAX_SPECULATED
            && work.all(is_cheap)
    }
}

/// What the predecessors of a block leave for it.
struct Join<'a> {
    mask: Variable<'a>,
    phis: Vec<Variable<'a>>,
}

struct Masking<'a> {
    original: OriginalGraph<'a>,
    routes: SecondaryMap<Block, Route>,
    frontiers: Frontiers<'a>,
    masks: SecondaryMap<Block, Value>,
    joins: FxHashMap<Block, Join<'a>>,
    aliases: Aliases,
}

impl Masking<'_> {
    fn block(&mut self, function: &mut Function, block: Block) {
        // Step 1: find the block's lanes, and have its instructions and its guard use them.
        let mask = self.enter(function, block);
        self.masks[block] = mask;
        for &value in &function.blocks[block].insts {
            let inst = &mut function.insts[value];
            inst.mask = inst.op.takes_mask().then_some(mask);
        }
        if let Some(guard) = self.routes[block].guard {
            branch_if_any(function, guard, mask);
        }

        // Step 2: pass the lanes on along the block's original edges.
        let mut b = Builder::new(function, block);
        match self.routes[block].end {
            Some(Terminator::Branch(stay, header, exit)) if self.original.loops.closed_by(block).is_some() => {
                self.close_loop(&mut b, stay, header, exit);
            }
            Some(Terminator::Branch(condition, yes, no)) if !self.original.shapes.is_uniform(condition) => {
                self.masks[yes] = b.binary(BinaryOp::And, mask, condition);
                let otherwise = b.not(condition);
                self.masks[no] = b.binary(BinaryOp::And, mask, otherwise);
            }
            Some(Terminator::Jump(next)) if self.is_join(next) => self.leave_for_join(&mut b, next),
            Some(ref end) => end.successors().into_iter().for_each(|next| self.masks[next] = mask),
            None => {}
        }
    }

    fn is_join(&self, block: Block) -> bool {
        self.original.cfg.predecessors(block).len() > 1 && self.original.loops.headed_by(block).is_none()
    }

    /// Settles a block's phis, and gives its mask.
    fn enter(&mut self, function: &mut Function, block: Block) -> Value {
        let OriginalGraph { cfg, loops, shapes, .. } = self.original;
        let route = &self.routes[block];
        let entrance = route.guard.unwrap_or(block);
        let same = route.same_lanes.map(|earlier| self.masks[earlier]);
        if let Some(mut join) = self.joins.remove(&block) {
            // A join has the lanes and values that its predecessors left for it.
            for (&phi, variable) in route.phis.iter().zip(&mut join.phis) {
                self.aliases.set(phi, variable.read(function, entrance));
            }
            return same.unwrap_or_else(|| join.mask.read(function, entrance));
        }
        if let Some(id) = loops.headed_by(block) {
            // A loop that lanes leave at different times carries its mask. `close_loop` adds the back edge's entry.
            let latch = loops[id].latches[0];
            let entries = cfg.dominator(block).map(|preheader| (preheader, self.masks[block]));
            if shapes.branch_varies(function, latch) {
                return function.add_phi(block, Type::Bool, entries.into_iter().collect());
            }
        } else if cfg.dominator(block).is_some_and(|from| loops.closed_by(from).is_none()) {
            // The block has one predecessor. The phis of a loop's exit are left to `close_loop`.
            route.phis.iter().for_each(|&phi| self.aliases.set(phi, function.phi_entries(phi)[0].1));
        }
        same.unwrap_or(self.masks[block])
    }

    /// Adds this block's lanes to a join's mask, and their values to its phis.
    fn leave_for_join(&mut self, b: &mut Builder, next: Block) {
        let OriginalGraph { cfg, shapes, .. } = self.original;
        let block = b.block;
        let mask = self.masks[b.block];
        let route = &self.routes[next];
        let join = self.joins.entry(next).or_insert_with(|| {
            let origin = cfg.dominator(next).unwrap_or(Function::ENTRY);
            let variable = |initial| self.frontiers.variable(origin, initial, cfg.predecessors(next));
            let phis = route.phis.iter().map(|&phi| variable(b.function.unused(b.ty(phi)))).collect();
            Join { phis, mask: variable(b.int(Type::Bool, 0)) }
        });
        if route.same_lanes.is_none() {
            let so_far = join.mask.read(b.function, block);
            join.mask.write(block, b.binary(BinaryOp::Or, so_far, mask));
        }
        for (&phi, variable) in route.phis.iter().zip(&mut join.phis) {
            let Some(mut input) = b.function.phi_input(phi, block).filter(|&input| !b.function.is_unused(input)) else {
                continue;
            };
            if shapes.is_divergent_join(next) && has_several_inputs(b.function, b.function.phi_entries(phi)) {
                let so_far = variable.read(b.function, block);
                input = b.select(mask, input, so_far);
            }
            variable.write(block, input);
        }
    }

    /// Makes a loop repeat while any lane stays, and keep each result as it stood when its lane left.
    fn close_loop(&mut self, b: &mut Builder, stay: Value, header: Block, exit: Block) {
        let OriginalGraph { cfg, shapes, .. } = self.original;
        if shapes.is_uniform(stay) {
            return;
        }
        let latch = b.block;
        let mask = self.masks[header];
        let preheader = cfg.dominator(header).unwrap_or(Function::ENTRY);
        for &phi in &self.routes[exit].phis {
            let ty = b.ty(phi);
            let result = b.function.phi_entries(phi)[0].1;
            // A value that the loop carries anyway can keep the result, which saves its registers.
            let carries = |&carried: &Value| {
                shapes.of(carried) == Shape::Varying && b.function.phi_input(carried, latch) == Some(result)
            };
            let keeper = self.routes[header].phis.iter().copied().find(carries).unwrap_or_else(|| {
                let unused = b.function.unused(ty);
                b.function.add_phi(header, ty, vec![(preheader, unused)])
            });
            let kept = b.select(mask, result, keeper);
            b.function.phi_entries_mut(keeper).retain(|entry| entry.0 != latch);
            b.function.phi_entries_mut(keeper).push((latch, kept));
            self.aliases.set(phi, kept);
        }
        let staying = b.binary(BinaryOp::And, mask, stay);
        b.function.phi_entries_mut(mask).push((latch, staying));
        branch_if_any(b.function, latch, staying);
    }
}

/// Makes the branch that ends a block test whether a mask has any lane.
fn branch_if_any(function: &mut Function, block: Block, mask: Value) {
    let mut b = Builder::new(function, block);
    let lanes = b.push(Op::Ballot(mask), Type::I64);
    let any = b.compare_with(Compare::Ne, lanes, 0);
    function.blocks[block].end.map_operands(|_| any);
}

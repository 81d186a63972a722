//! Cleans up after the other passes, which can then be naive.
//!
//! One walk folds instructions and branches, drops phis with one input and numbers values. Then straight lines of
//! blocks are merged and dead code goes. Cranelift runs without its optimizer, so nothing else does this.
//!
//! Needs: nothing. Leaves: no unreachable code, and loops in no particular form. Cost: a few walks.

use clift_ir::{Block, BlockData, Builder, Cfg, Function, Op, Space, Terminator, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::fold::fold;
use crate::ssa::edit::{Aliases, placed, rename_predecessor};

/// A phi can turn out to have one input only once its loop has been walked, which calls for another round. The
/// limit is an estimate of how deep such phis nest in real kernels.
const MAX_ROUNDS: usize = 4;

pub fn simplify(function: &mut Function) {
    for _ in 0..MAX_ROUNDS {
        let cfg = Cfg::new(function);
        let mut simplifier = Simplifier { cfg: &cfg, aliases: Aliases::default(), known: FxHashMap::default() };
        let mut reached = SecondaryMap::with_default(false);
        reached[Function::ENTRY] = true;
        // A block in a cycle with several entries may be reached only by a later one.
        let is_entered_late = |block| {
            cfg.predecessors(block).iter().any(|&from| cfg.rank(from) > cfg.rank(block) && !cfg.dominates(block, from))
        };
        for &block in cfg.order() {
            if reached[block] || is_entered_late(block) {
                reached[block] = true;
                simplifier.block(function, block, &reached);
                function.blocks[block].end.successors().into_iter().for_each(|next| reached[next] = true);
            }
        }
        let mut aliases = simplifier.aliases;
        let cfg = Cfg::new(function);
        let again = prune_phis(function, &cfg, &mut aliases);
        merge_blocks(function, &cfg);
        aliases.apply(function);
        if !again {
            break;
        }
    }
    remove_dead_code(function);
}

struct Simplifier<'a> {
    cfg: &'a Cfg,
    aliases: Aliases,
    known: FxHashMap<(Op, Type, Option<Value>), (Value, Block)>,
}

impl Simplifier<'_> {
    fn block(&mut self, function: &mut Function, block: Block, reached: &SecondaryMap<Block, bool>) {
        for phi in function.phis(block).to_vec() {
            let comes = |from: Block| {
                (reached[from] || self.cfg.rank(from) >= self.cfg.rank(block))
                    && function.blocks[from].end.successors().contains(&block)
            };
            let inputs = function.phi_entries(phi).iter().filter(|entry| comes(entry.0)).map(|entry| entry.1);
            if let Some(input) = only_input(phi, inputs, &self.aliases) {
                self.aliases.set(phi, input);
            }
        }
        let mut pending = std::mem::take(&mut function.blocks[block].insts);
        pending.reverse();
        while let Some(value) = pending.pop() {
            let inst = &mut function.insts[value];
            inst.map_uses(|used| self.aliases.resolve(used));
            let location = inst.location;
            if inst.mask.is_some_and(|mask| function.as_constant(mask) == Some(1)) {
                function.insts[value].mask = None;
            }
            let kept = function.blocks[block].insts.len();
            if let Some(simpler) = fold(&mut Builder { function, block, location, mask: None }, value) {
                self.aliases.set(value, simpler);
                pending.extend(function.blocks[block].insts.drain(kept..).rev());
            } else if let Some(earlier) = self.number(function, block, value) {
                self.aliases.set(value, earlier);
            } else {
                function.blocks[block].insts.push(value);
            }
        }
        function.blocks[block].end.map_operands(|used| self.aliases.resolve(used));
        if let Terminator::Branch(condition, yes, no) = function.blocks[block].end
            && let Some(truth) = function.as_constant(condition)
        {
            function.blocks[block].end = Terminator::Jump(if truth != 0 { yes } else { no });
        }
    }

    /// Gives an equal value that dominates this one, or else remembers this one.
    fn number(&mut self, function: &Function, block: Block, value: Value) -> Option<Value> {
        let inst = &function.insts[value];
        let repeatable = match inst.op {
            Op::Load { count: 1, access, .. } => access == Space::Constant.into(),
            _ => inst.op.is_pure(),
        };
        if !repeatable {
            return None;
        }
        let entry = self.known.entry((inst.op.clone(), inst.ty, inst.mask)).or_insert((value, block));
        if !self.cfg.dominates(entry.1, block) {
            *entry = (value, block);
        }
        Some(entry.0).filter(|&earlier| earlier != value)
    }
}

fn only_input(phi: Value, inputs: impl Iterator<Item = Value>, aliases: &Aliases) -> Option<Value> {
    let mut inputs = inputs.map(|input| aliases.resolve(input)).filter(|&input| input != phi);
    inputs.next().filter(|&first| inputs.all(|other| other == first))
}

/// Drops the entries of edges that are gone, and says whether that left a phi with one input.
fn prune_phis(function: &mut Function, cfg: &Cfg, aliases: &mut Aliases) -> bool {
    let mut found = false;
    for &block in cfg.order() {
        for phi in function.phis(block).to_vec() {
            let mut entries = std::mem::take(function.phi_entries_mut(phi));
            entries.retain(|&(from, _)| cfg.reaches(from) && function.blocks[from].end.successors().contains(&block));
            *function.phi_entries_mut(phi) = entries;
            let inputs = function.phi_entries(phi).iter().map(|entry| entry.1);
            if aliases.resolve(phi) == phi
                && let Some(input) = only_input(phi, inputs, aliases)
            {
                aliases.set(phi, input);
                found = true;
            }
        }
    }
    found
}

/// Appends each block to its only predecessor, if that has no other successor. Its phis all have aliases by now.
fn merge_blocks(function: &mut Function, cfg: &Cfg) {
    for block in function.blocks.keys().filter(|&block| !cfg.reaches(block)) {
        function.blocks[block] = BlockData::default();
    }
    for &block in cfg.order() {
        while let Terminator::Jump(next) = function.blocks[block].end
            && cfg.predecessors(next).len() == 1
        {
            let tail = std::mem::take(&mut function.blocks[next]);
            for successor in tail.end.successors() {
                rename_predecessor(function, successor, next, block);
            }
            function.blocks[block].insts.extend(tail.insts);
            function.blocks[block].end = tail.end;
        }
    }
}

fn remove_dead_code(function: &mut Function) {
    let cfg = Cfg::new(function);
    let is_root = |&value: &Value| function.op(value).has_effect() || matches!(function.op(value), Op::Param(_));
    let mut pending: Vec<_> = placed(function, &cfg).map(|(_, value)| value).filter(is_root).collect();
    pending.extend(cfg.order().iter().flat_map(|&block| function.blocks[block].end.operands()));
    let mut live = SecondaryMap::with_default(false);
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut live[value], true) {
            function.insts[value].for_each_use(|used| pending.push(used));
        }
    }
    function.blocks.values_mut().for_each(|block| block.insts.retain(|&value| live[value]));
}

//! Gives control flow the one form that shapes and masks are defined on.
//!
//! All exits of a loop are led through its latch, which then decides whether a lane stays; a chain of branches after
//! the loop sends each lane on to the exit that it took. So lanes can only part from a loop in one place.
//!
//! Needs: reducible control flow. Leaves: one return; for each loop a preheader, one latch that branches to the header
//! or else to the only exit, and phis in that exit for all that is used outside; one predecessor for each target of
//! any other branch. Cost: a walk for each level of nesting.

use std::collections::BTreeMap;

use clift_ir::{Block, Builder, Cfg, Compare, Function, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use crate::analysis::loops::{Loop, LoopData, Loops};
use crate::passes::cleanup::preheaders::add_preheaders;
use crate::ssa::edit::{funnel, homes, split_edge};
use crate::ssa::variable::Frontiers;

/// An arm with more blocks than this comes second, if the other is shorter. An estimate of the size at which
/// live masks start to slow the register allocator.
const LONG_ARM: usize = 64;

pub fn normalize(function: &mut Function) {
    add_preheaders(function);
    let deepest = loops_of(function).iter().map(|(_, data)| data.depth).max().unwrap_or(0);
    for depth in (1..=deepest).rev() {
        for (_, data) in loops_of(function).iter().filter(|(_, data)| data.depth == depth) {
            gather_exits(function, data);
        }
    }
    merge_returns(function);
    split_critical_edges(function);
    close_loops(function);
    put_short_arms_first(function);
}

fn loops_of(function: &Function) -> Loops {
    Loops::new(function, &Cfg::new(function))
}

fn gather_exits(function: &mut Function, data: &LoopData) {
    let header = data.header;
    if let ([latch], [(from, to)]) = (&data.latches[..], &data.exits[..])
        && latch == from
        && let Terminator::Branch(condition, yes, _) = function.blocks[*latch].end
    {
        let exit = split_edge(function, *latch, *to);
        let mut b = Builder::new(function, *latch);
        let stay = if yes == header { condition } else { b.not(condition) };
        return b.branch(stay, header, exit);
    }

    let repeats: Vec<_> = data.latches.iter().map(|&from| split_edge(function, from, header)).collect();
    let latch = funnel(function, &repeats, header);
    let carried = function.phis(latch).to_vec();
    let [yes, no] = [1, 0].map(|truth| function.constant(Type::Bool, truth));
    let no_exit = function.unused(Type::I32);
    let stay = function.add_phi(latch, Type::Bool, repeats.iter().map(|&from| (from, yes)).collect());
    let taken = function.add_phi(latch, Type::I32, repeats.iter().map(|&from| (from, no_exit)).collect());

    // Exits to one place meet first, so that each variable leaves the loop as one value.
    let mut sources = BTreeMap::<Block, Vec<Block>>::new();
    data.exits.iter().for_each(|&(from, to)| sources.entry(to).or_default().push(from));
    let mut landings = Vec::new();
    for (number, (to, sources)) in (0..).zip(sources) {
        let leaving = funnel(function, &sources, to);
        let landing = split_edge(function, leaving, to);
        function.blocks[leaving].end = Terminator::Jump(latch);
        let number = function.constant(Type::I32, number);
        function.phi_entries_mut(stay).push((leaving, no));
        function.phi_entries_mut(taken).push((leaving, number));
        for &phi in &carried {
            let unused = function.unused(function.ty(phi));
            function.phi_entries_mut(phi).push((leaving, unused));
        }
        landings.push((number, landing));
    }

    let exit = function.add_block();
    function.blocks[latch].end = Terminator::Branch(stay, header, exit);
    let mut b = Builder::new(function, exit);
    let Some((_, last)) = landings.pop() else {
        let results = b.function.results.clone().into_iter().map(|ty| b.function.unused(ty)).collect();
        return b.end(Terminator::Return(results));
    };
    for (number, landing) in landings {
        let next = b.function.add_block();
        let took_this = b.compare(Compare::Eq, taken, number);
        b.branch(took_this, landing, next);
        b.block = next;
    }
    b.jump(last);
}

fn merge_returns(function: &mut Function) {
    let is_return = |&block: &Block| matches!(function.blocks[block].end, Terminator::Return(_));
    let returns: Vec<_> = Cfg::new(function).order().iter().copied().filter(is_return).collect();
    if returns.len() < 2 {
        return;
    }
    let last = function.add_block();
    let mut results = Vec::new();
    for (index, ty) in function.results.clone().into_iter().enumerate() {
        let entries = returns.iter().map(|&from| (from, function.blocks[from].end.operands()[index])).collect();
        results.push(function.add_phi(last, ty, entries));
    }
    function.blocks[last].end = Terminator::Return(results);
    returns.iter().for_each(|&from| function.blocks[from].end = Terminator::Jump(last));
}

fn split_critical_edges(function: &mut Function) {
    let cfg = Cfg::new(function);
    for &from in cfg.order() {
        let Terminator::Branch(_, yes, no) = function.blocks[from].end else { continue };
        for to in [yes, no] {
            if cfg.predecessors(to).len() > 1 && !cfg.dominates(to, from) {
                split_edge(function, from, to);
            }
        }
    }
}

/// A mask lives until its arm has run. In a deep nest, such as a row of `&&`, those of all levels would live at once.
///
/// The second arm also blends its values with the first's. After an empty arm, that is skipped with the rest of its work.
fn put_short_arms_first(function: &mut Function) {
    let cfg = Cfg::new(function);
    let only_passes_values = |function: &Function, arm: Block| {
        let data = &function.blocks[arm];
        data.insts.is_empty() && matches!(data.end, Terminator::Jump(join) if !function.phis(join).is_empty())
    };
    for &block in cfg.order() {
        if let Terminator::Branch(condition, yes, no) = function.blocks[block].end
            && !cfg.dominates(yes, block)
            && (cfg.subtree_size(yes) > cfg.subtree_size(no).max(LONG_ARM)
                || only_passes_values(function, no) && !only_passes_values(function, yes))
        {
            let mut b = Builder::new(function, block);
            let opposite = b.not(condition);
            b.branch(opposite, no, yes);
        }
    }
}

/// Passes what is used outside its loop through a phi in the exit. This also mends the dominance that
/// [`gather_exits`] broke.
fn close_loops(function: &mut Function) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg);
    if loops.iter().next().is_none() {
        return;
    }
    let homes = homes(function, &cfg);
    let frontiers = Frontiers::new(&cfg);
    let mut closed = FxHashMap::<(Value, Loop), Value>::default();
    let mut reach = |function: &mut Function, mut value: Value, user: Block| {
        let mut home = homes[value];
        for id in loops.around(home).take_while(|&id| !loops.contains(id, user)) {
            let (latch, exit) = loops[id].exits[0];
            value = *closed.entry((value, id)).or_insert_with(|| {
                let ty = function.ty(value);
                let mut variable = frontiers.variable(loops[id].header, function.unused(ty), &[home]);
                variable.write(home, value);
                let at_latch = variable.read(function, latch);
                function.add_phi(exit, ty, vec![(latch, at_latch)])
            });
            home = exit;
        }
        value
    };
    for &block in cfg.order() {
        for value in function.blocks[block].insts.clone() {
            let mut op = function.op(value).clone();
            match &mut op {
                clift_ir::Op::Phi(entries) => {
                    entries.iter_mut().for_each(|(from, used)| *used = reach(function, *used, *from))
                }
                other => other.map_operands(|used| reach(function, used, block)),
            }
            function.insts[value].op = op;
        }
        let mut end = function.blocks[block].end.clone();
        end.map_operands(|used| reach(function, used, block));
        function.blocks[block].end = end;
    }
}

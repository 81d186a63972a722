//! Builds SSA for a variable that is assigned at the ends of some blocks.

use clift_ir::{Block, Cfg, Function, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// Dominance frontiers, which say where assignments meet.
pub struct Frontiers<'a> {
    cfg: &'a Cfg,
    of: SecondaryMap<Block, SmallVec<[Block; 2]>>,
}

impl<'a> Frontiers<'a> {
    pub fn new(cfg: &'a Cfg) -> Self {
        let mut of = SecondaryMap::<Block, SmallVec<_>>::new();
        for &join in cfg.order().iter().filter(|&&block| cfg.predecessors(block).len() > 1) {
            for &predecessor in cfg.predecessors(join) {
                let mut runner = Some(predecessor);
                while let Some(block) = runner.filter(|_| runner != cfg.dominator(join)) {
                    if of[block].last() == Some(&join) {
                        break;
                    }
                    of[block].push(join);
                    runner = cfg.dominator(block);
                }
            }
        }
        Self { cfg, of }
    }

    /// The first blocks after this one that it does not dominate, leaving back edges aside.
    pub fn ahead(&self, block: Block) -> impl Iterator<Item = Block> {
        self.of[block].iter().copied().filter(move |&join| self.cfg.rank(join) > self.cfg.rank(block))
    }

    /// A variable that is `initial` at the start of `origin`, which dominates the `writers` and every read.
    pub fn variable(&self, origin: Block, initial: Value, writers: &[Block]) -> Variable<'a> {
        let mut joins = FxHashSet::default();
        let mut pending = writers.to_vec();
        while let Some(block) = pending.pop() {
            let inside = self.of[block].iter().filter(|&&join| join != origin && self.cfg.dominates(origin, join));
            pending.extend(inside.filter(|&&join| joins.insert(join)));
        }
        let starts = [(origin, initial)].into_iter().collect();
        Variable { cfg: self.cfg, initial, joins, starts, ends: FxHashMap::default() }
    }
}

/// Phis are made only where a read needs them. A read must follow the writes that can reach it.
pub struct Variable<'a> {
    cfg: &'a Cfg,
    initial: Value,
    joins: FxHashSet<Block>,
    starts: FxHashMap<Block, Value>,
    ends: FxHashMap<Block, Value>,
}

impl Variable<'_> {
    pub fn write(&mut self, block: Block, value: Value) {
        self.ends.insert(block, value);
    }

    /// The value at the end of a block, or at its start until it has been written there.
    pub fn read(&mut self, function: &mut Function, block: Block) -> Value {
        let mut empty_phis = Vec::new();
        let value = self.find(function, block, &mut empty_phis);
        while let Some((join, phi)) = empty_phis.pop() {
            for &predecessor in self.cfg.predecessors(join) {
                let input = self.find(function, predecessor, &mut empty_phis);
                function.phi_entries_mut(phi).push((predecessor, input));
            }
        }
        value
    }

    fn find(&mut self, function: &mut Function, from: Block, empty_phis: &mut Vec<(Block, Value)>) -> Value {
        for block in std::iter::successors(Some(from), |&block| self.cfg.dominator(block)) {
            if let Some(&value) = self.ends.get(&block).or_else(|| self.starts.get(&block)) {
                return value;
            }
            if self.joins.contains(&block) {
                let phi = function.add_phi(block, function.ty(self.initial), Vec::new());
                self.starts.insert(block, phi);
                empty_phis.push((block, phi));
                return phi;
            }
        }
        self.initial
    }
}

//! Natural loops. A cycle with several entries is no loop here.

use clift_ir::{Block, Cfg, Function, Value};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

/// An estimate of how often a loop repeats, and the depth of nesting beyond which that no longer counts.
const ASSUMED_ROUNDS: f32 = 8.0;
const MAX_WEIGHTED_DEPTH: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    /// The sources of the loop's back edges.
    pub latches: Vec<Block>,
    /// The edges that leave the loop.
    pub exits: Vec<(Block, Block)>,
    pub parent: Option<Loop>,
    /// One for an outermost loop.
    pub depth: u32,
}

/// The entries of a phi with two: the one from before the loop, then the one from the latch. The caller checks that
/// there is one of each.
pub fn start_and_next(function: &Function, cfg: &Cfg, header: Block, phi: Value) -> Option<[(Block, Value); 2]> {
    let &[first, second] = function.phi_entries(phi) else { return None };
    Some(if cfg.dominates(header, first.0) { [second, first] } else { [first, second] })
}

pub struct Loops {
    /// Inner loops come before those around them.
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
}

impl std::ops::Index<Loop> for Loops {
    type Output = LoopData;

    fn index(&self, id: Loop) -> &LoopData {
        &self.loops[id]
    }
}

impl Loops {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut this = Self { loops: PrimaryMap::new(), innermost: SecondaryMap::new() };
        for &header in cfg.order().iter().rev() {
            let latches = cfg.predecessors(header).iter().copied().filter(|&from| cfg.dominates(header, from));
            let latches: Vec<_> = latches.collect();
            if !latches.is_empty() {
                this.add(cfg, header, latches);
            }
        }
        for id in this.loops.keys().rev() {
            this.loops[id].depth = this[id].parent.map_or(1, |parent| this[parent].depth + 1);
        }
        for &from in cfg.order() {
            for to in function.blocks[from].end.successors() {
                let left: Vec<_> = this.around(from).take_while(|&id| !this.contains(id, to)).collect();
                left.into_iter().for_each(|id| this.loops[id].exits.push((from, to)));
            }
        }
        this
    }

    /// Walks back from the latches, stepping over the inner loops that are known already.
    fn add(&mut self, cfg: &Cfg, header: Block, latches: Vec<Block>) {
        let mut pending = latches.clone();
        let id = self.loops.push(LoopData { header, latches, exits: Vec::new(), parent: None, depth: 0 });
        self.innermost[header] = Some(id);
        while let Some(block) = pending.pop() {
            match self.around(block).last() {
                None => {
                    self.innermost[block] = Some(id);
                    pending.extend(cfg.predecessors(block));
                }
                Some(inner) if inner != id => {
                    self.loops[inner].parent = Some(id);
                    pending.extend(cfg.predecessors(self[inner].header));
                }
                Some(_) => {}
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Loop, &LoopData)> {
        self.loops.iter()
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops that hold a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost[block], |&id| self[id].parent)
    }

    /// A loop's blocks in order, with those of its inner loops.
    pub fn blocks(&self, cfg: &Cfg, id: Loop) -> Vec<Block> {
        let mut blocks = vec![self[id].header];
        let mut next = 0;
        while let Some(&block) = blocks.get(next) {
            blocks.extend(cfg.children(block).iter().filter(|&&child| self.contains(id, child)));
            next += 1;
        }
        blocks.sort_by_key(|&block| cfg.rank(block));
        blocks
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.around(block).any(|other| other == id)
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.innermost[block].map_or(0, |id| self[id].depth)
    }

    /// How often a block is taken to run.
    pub fn weight(&self, block: Block) -> f32 {
        ASSUMED_ROUNDS.powi(self.depth(block).min(MAX_WEIGHTED_DEPTH) as i32)
    }

    /// The loop that this block is the header of.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&id| self[id].header == block)
    }

    /// The loop that this block is a latch of, where that is its innermost one.
    pub fn closed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&id| self[id].latches.contains(&block))
    }
}

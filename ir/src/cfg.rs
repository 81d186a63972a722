//! The control-flow graph of a function: order, predecessors and dominators.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::dominators::DepthFirstSearch;
use crate::entities::Block;
use crate::function::Function;

#[derive(Clone, Default)]
struct Node {
    /// One more than the position in `order`; zero if the block cannot be reached.
    rank: u32,
    predecessors: SmallVec<[Block; 2]>,
    dominator: Option<Block>,
    children: SmallVec<[Block; 2]>,
    /// The numbers that a preorder walk of the dominator tree gives to this block's subtree.
    subtree: std::ops::Range<u32>,
}

/// A snapshot of the reachable blocks. Changing an edge outdates it.
pub struct Cfg {
    order: Vec<Block>,
    nodes: SecondaryMap<Block, Node>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let (search, order) = DepthFirstSearch::new(function);
        let mut cfg = Self { order, nodes: SecondaryMap::new() };
        cfg.nodes.resize(function.blocks.len());
        for (rank, &block) in (1..).zip(&cfg.order) {
            cfg.nodes[block].rank = rank;
            for successor in function.blocks[block].end.successors() {
                cfg.nodes[successor].predecessors.push(block);
            }
        }
        for (block, dominator) in search.dominators(|block| cfg.predecessors(block)) {
            cfg.nodes[block].dominator = Some(dominator);
        }
        cfg.number_subtrees();
        cfg
    }

    fn number_subtrees(&mut self) {
        let mut sizes = SecondaryMap::with_default(1);
        for &block in self.order.iter().rev() {
            if let Some(dominator) = self.dominator(block) {
                sizes[dominator] += sizes[block];
            }
        }
        let mut next = SecondaryMap::<Block, u32>::new();
        for &block in &self.order {
            let mut start = 0;
            if let Some(dominator) = self.dominator(block) {
                self.nodes[dominator].children.push(block);
                start = next[dominator];
                next[dominator] += sizes[block];
            }
            next[block] = start + 1;
            self.nodes[block].subtree = start..start + sizes[block];
        }
    }

    /// The reachable blocks in reverse postorder, so that each comes after its dominators.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// Compares as positions in [`Self::order`] do.
    pub fn rank(&self, block: Block) -> u32 {
        self.nodes[block].rank
    }

    pub fn reaches(&self, block: Block) -> bool {
        self.rank(block) != 0
    }

    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.nodes[block].predecessors
    }

    /// The immediate dominator, which the entry lacks.
    pub fn dominator(&self, block: Block) -> Option<Block> {
        self.nodes[block].dominator
    }

    /// The blocks that this one dominates immediately, in order.
    pub fn children(&self, block: Block) -> &[Block] {
        &self.nodes[block].children
    }

    /// A block and all that it dominates, each followed at once by its own subtree.
    pub fn subtree(&self, root: Block) -> impl Iterator<Item = Block> {
        let mut pending = vec![root];
        std::iter::from_fn(move || pending.pop().inspect(|&block| pending.extend(self.children(block).iter().rev())))
    }

    /// How many blocks [`Self::subtree`] gives.
    pub fn subtree_size(&self, root: Block) -> usize {
        self.nodes[root].subtree.len()
    }

    /// A block dominates itself.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.reaches(b) && self.nodes[a].subtree.contains(&self.nodes[b].subtree.start)
    }

    /// The latest block that dominates both. The search takes a step for each block between the earlier of the two
    /// and the result.
    pub fn common_dominator(&self, a: Block, b: Block) -> Block {
        let (earlier, later) = if self.rank(a) < self.rank(b) { (a, b) } else { (b, a) };
        let mut above = std::iter::successors(Some(earlier), |&block| self.dominator(block));
        above.find(|&block| self.dominates(block, later)).unwrap_or(Function::ENTRY)
    }
}

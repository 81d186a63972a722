//! A depth-first search of a function's blocks, and the immediate dominators that follow from it.
//!
//! This is Georgiadis's Semi-NCA. The simpler iteration over predecessors takes quadratic time on a ladder of early
//! exits, and on the many entries of a kernel that was cut at its barriers.

use cranelift_entity::SecondaryMap;

use crate::entities::Block;
use crate::function::Function;

/// Blocks refer to each other by their positions in preorder.
#[derive(Clone, Copy)]
struct SearchNode {
    block: Block,
    /// The parent in the search, and in the end the immediate dominator.
    above: usize,
    /// The semidominator: the earliest block with a path to this one through later blocks alone.
    semi: usize,
    /// An ancestor in the search, and the least `semi` on the way from here to below it.
    shortcut: usize,
    least: usize,
}

pub struct DepthFirstSearch {
    visits: Vec<SearchNode>,
    positions: SecondaryMap<Block, Option<u32>>,
}

impl DepthFirstSearch {
    /// Also gives the reverse postorder, in which a branch's first target comes before its second where that is free.
    pub fn new(function: &Function) -> (Self, Vec<Block>) {
        let count = function.blocks.len();
        let mut this = Self { visits: Vec::with_capacity(count), positions: SecondaryMap::with_capacity(count) };
        let mut order = Vec::with_capacity(count);
        let mut stack = vec![(this.visit(Function::ENTRY, 0), function.blocks[Function::ENTRY].end.successors())];
        while let Some((here, successors)) = stack.last_mut() {
            match successors.pop() {
                Some(next) if this.positions[next].is_none() => {
                    let position = this.visit(next, *here);
                    stack.push((position, function.blocks[next].end.successors()));
                }
                Some(_) => {}
                None => {
                    order.push(this.visits[*here].block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        (this, order)
    }

    fn visit(&mut self, block: Block, parent: usize) -> usize {
        let here = self.visits.len();
        self.positions[block] = Some(here as u32);
        self.visits.push(SearchNode { block, above: parent, semi: here, shortcut: parent, least: here });
        here
    }

    /// Each reachable block but the entry, with its immediate dominator.
    pub fn dominators<'a>(self, predecessors: impl Fn(Block) -> &'a [Block]) -> Vec<(Block, Block)> {
        let Self { mut visits, positions } = self;
        let mut path = Vec::new();
        for here in (1..visits.len()).rev() {
            let sources = predecessors(visits[here].block).iter().filter_map(|&from| positions[from]);
            let semi = sources.map(|from| least_semi(&mut visits, from as usize, here, &mut path)).fold(here, Ord::min);
            visits[here].semi = semi;
            visits[here].least = semi;
        }
        for here in 1..visits.len() {
            while visits[here].above > visits[here].semi {
                visits[here].above = visits[visits[here].above].above;
            }
        }
        visits[1..].iter().map(|visit| (visit.block, visits[visit.above].block)).collect()
    }
}

/// The least `semi` of `from` and its ancestors after `limit`, or `from` itself if it is no later than that.
fn least_semi(visits: &mut [SearchNode], from: usize, limit: usize, path: &mut Vec<usize>) -> usize {
    let mut top = from;
    while visits[top].shortcut > limit {
        path.push(top);
        top = visits[top].shortcut;
    }
    while let Some(below) = path.pop() {
        visits[below].least = visits[below].least.min(visits[top].least);
        visits[below].shortcut = visits[top].shortcut;
        top = below;
    }
    visits[from].least
}

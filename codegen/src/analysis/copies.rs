//! Finds what would differ between several batches of one task if they ran as one piece of code.
//!
//! This is the question of [shapes](super::shapes) one level up. Ids differ, and so does what follows from them. Where a
//! branch differs, each batch needs code of its own until the ways meet again.

use clift_ir::{Block, Cfg, Function, Op, Query, Terminator, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::constructs::Constructs;
use super::loops::Loops;
use super::post_dominators::post_dominators;

pub struct Differences {
    values: SecondaryMap<Value, bool>,
    /// For each block that ends in a branch that differs, the block where all batches are together again.
    joins: SecondaryMap<Block, Option<Block>>,
}

impl Differences {
    /// For a normalized function, whose batches are neighbours in the given dimensions.
    pub fn new(function: &Function, cfg: &Cfg, dimensions: [bool; 3]) -> Self {
        Self::spreading(function, cfg, dimensions, Constructs::LANES)
    }

    /// Ids differ in the given dimensions, and so does the result of each operation that is one of the `sources`.
    fn spreading(function: &Function, cfg: &Cfg, dimensions: [bool; 3], sources: Constructs) -> Self {
        let post_dominators = post_dominators(function, cfg);
        let mut this = Self { values: SecondaryMap::new(), joins: SecondaryMap::new() };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in cfg.order() {
                for &value in &function.blocks[block].insts {
                    let op = function.op(value);
                    let mut differs = match *op {
                        Op::Query(Query::GlobalId | Query::LocalId, dimension) => dimensions[usize::from(dimension)],
                        Op::Query(..) => Constructs::of(op).contains(Constructs::SUB_GROUP),
                        Op::Call(..) if sources.contains(Constructs::LOAD) => true,
                        _ => Constructs::of(op).intersects(sources),
                    };
                    op.for_each_operand(|operand| differs |= this.values[operand]);
                    changed |= differs && !std::mem::replace(&mut this.values[value], true);
                }
                if let Terminator::Branch(condition, ..) = function.blocks[block].end
                    && this.values[condition]
                    && this.joins[block].is_none()
                    && let Some(join) = post_dominators[block]
                {
                    this.joins[block] = Some(join);
                    function.phis(join).iter().for_each(|&phi| this.values[phi] = true);
                    changed = true;
                }
            }
        }
        this
    }

    pub fn differs(&self, value: Value) -> bool {
        self.values[value]
    }

    /// Where the batches meet again, if they may part at the end of this block.
    pub fn join_after(&self, block: Block) -> Option<Block> {
        self.joins[block]
    }

    /// The exit of the loop that starts at this block, if the batches may make different numbers of rounds.
    pub fn exit_of_uneven_loop(&self, loops: &Loops, header: Block) -> Option<Block> {
        self.joins[loops[loops.headed_by(header)?].latches[0]]
    }
}

/// Whether all work-items of a group are sure to reach the same barriers, in a normalized kernel.
///
/// A branch on what memory holds is not trusted, since batches read it at different times and real programs have races.
/// Neither is one on the result of a call.
pub fn has_uniform_barriers(kernel: &Function) -> bool {
    let cfg = Cfg::new(kernel);
    let sources = Constructs::LANES | Constructs::LOAD;
    let differences = Differences::spreading(kernel, &cfg, [true; 3], sources);
    let mut seen = FxHashSet::default();
    let arms =
        |(block, join): (Block, Block)| kernel.blocks[block].end.successors().into_iter().map(move |next| (next, join));
    let branches = cfg.order().iter().filter_map(|&block| Some((block, differences.join_after(block)?)));
    let mut pending: Vec<_> = branches.flat_map(arms).collect();
    while let Some((block, join)) = pending.pop() {
        if block != join && seen.insert((block, join)) {
            if kernel.blocks[block].insts.iter().any(|&value| *kernel.op(value) == Op::Barrier) {
                return false;
            }
            pending.extend(arms((block, join)));
        }
    }
    true
}

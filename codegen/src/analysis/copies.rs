//! Finds what would differ between several batches of one task if they ran as one piece of code.
//!
//! This is the question of [shapes](super::shapes) one level up. Ids differ, and so does what follows from them. Where a
//! branch differs, each batch needs code of its own until the ways meet again.

use clift_ir::{Block, Cfg, Function, Op, Query, Terminator, Value};
use cranelift_entity::SecondaryMap;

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
        let post_dominators = post_dominators(function, cfg);
        let mut this = Self { values: SecondaryMap::new(), joins: SecondaryMap::new() };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in cfg.order() {
                for &value in &function.blocks[block].insts {
                    let op = function.op(value);
                    let mut differs = match *op {
                        Op::Query(Query::GlobalId | Query::LocalId, dimension) => dimensions[usize::from(dimension)],
                        Op::Query(..) => false,
                        _ => Constructs::of(op).contains(Constructs::LANES),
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

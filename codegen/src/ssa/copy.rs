//! Copies blocks within their function.

use clift_ir::{Block, BlockData, Function, Op, Value};
use rustc_hash::FxHashMap;

/// The new names of some blocks and of their instructions.
pub struct BlockCopy {
    blocks: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
}

impl BlockCopy {
    /// The copies use each other where the originals do, and `outside` says what they use in place of any other value.
    /// Edges and phi entries that lead elsewhere stay as they were, and are the caller's concern.
    pub fn new(function: &mut Function, originals: &[Block], outside: impl Fn(Value) -> Value) -> Self {
        let mut this = Self { blocks: FxHashMap::default(), values: FxHashMap::default() };
        for &block in originals {
            let mut data: BlockData = function.blocks[block].clone();
            for value in &mut data.insts {
                let copy = function.insts.push(function.insts[*value].clone());
                this.values.insert(std::mem::replace(value, copy), copy);
            }
            this.blocks.insert(block, function.blocks.push(data));
        }
        let rename = |value| this.value(value).unwrap_or_else(|| outside(value));
        for &block in originals {
            let data = &mut function.blocks[this.block(block)];
            for &copy in &data.insts {
                let inst = &mut function.insts[copy];
                inst.map_uses(rename);
                if let Op::Phi(entries) = &mut inst.op {
                    entries.iter_mut().for_each(|entry| entry.0 = this.block(entry.0));
                }
            }
            data.end.map_operands(rename);
            data.end.map_successors(|next| this.block(next));
        }
        this
    }

    /// A block's copy, or the block itself if it has none.
    pub fn block(&self, original: Block) -> Block {
        self.blocks.get(&original).copied().unwrap_or(original)
    }

    pub fn value(&self, original: Value) -> Option<Value> {
        self.values.get(&original).copied()
    }
}

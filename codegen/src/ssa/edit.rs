//! Ways to change a function that several passes share.

use clift_ir::{Address, BinaryOp, Block, Builder, Cast, Cfg, Function, Index, Op, Terminator, Type, Value};
use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;

/// Values that stand for others.
#[derive(Default)]
pub struct Aliases(SecondaryMap<Value, PackedOption<Value>>);

impl Aliases {
    pub fn set(&mut self, old: Value, new: Value) {
        self.0[old] = new.into();
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = self.0[value].expand() {
            value = next;
        }
        value
    }

    /// Drops the instructions that have an alias, and points their uses at it.
    pub fn apply(&self, function: &mut Function) {
        for block in function.blocks.values_mut() {
            block.insts.retain(|&value| self.0[value].is_none());
            for &value in &block.insts {
                function.insts[value].map_uses(|used| self.resolve(used));
            }
            block.end.map_operands(|used| self.resolve(used));
        }
    }
}

/// What becomes of an instruction in [`rewrite`].
pub enum Rewritten {
    Value(Value),
    /// The parts of a load or call, or nothing for an instruction without a result.
    Parts(Vec<Value>),
}

impl From<Value> for Rewritten {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

/// Offers each instruction to `rule`, definitions before uses, with a builder that inserts just before it. The
/// instruction stays if the rule gives nothing.
pub fn rewrite<R: Into<Rewritten>>(function: &mut Function, mut rule: impl FnMut(&mut Builder, Value) -> Option<R>) {
    let mut aliases = Aliases::default();
    let mut parts = FxHashMap::<Value, Vec<Value>>::default();
    for &block in Cfg::new(function).order() {
        for value in std::mem::take(&mut function.blocks[block].insts) {
            let inst = &mut function.insts[value];
            if let Op::Part(whole, index) = inst.op
                && let Some(parts) = parts.get(&whole)
            {
                aliases.set(value, parts[index as usize]);
                continue;
            }
            inst.map_uses(|used| aliases.resolve(used));
            let location = inst.location;
            let mask = inst.mask;
            match rule(&mut Builder { function, block, location, mask }, value).map(R::into) {
                Some(Rewritten::Value(new)) => aliases.set(value, new),
                Some(Rewritten::Parts(new)) if function.ty(value) != Type::Void => aliases.set(value, new[0]),
                Some(Rewritten::Parts(new)) => drop(parts.insert(value, new)),
                None => function.blocks[block].insts.push(value),
            }
        }
    }
    aliases.apply(function);
}

/// Each placed instruction of the reachable blocks, with its block.
pub fn placed<'a>(function: &'a Function, cfg: &'a Cfg) -> impl Iterator<Item = (Block, Value)> + 'a {
    cfg.order().iter().flat_map(|&block| function.blocks[block].insts.iter().map(move |&value| (block, value)))
}

/// The block of each instruction. Constants count as lying in the entry.
pub fn homes(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, Block> {
    let mut homes = SecondaryMap::with_default(Function::ENTRY);
    for (block, value) in placed(function, cfg) {
        homes[value] = block;
    }
    homes
}

/// Whether anything uses each value.
pub fn used_values(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, bool> {
    let mut used = SecondaryMap::new();
    placed(function, cfg).for_each(|(_, value)| function.insts[value].for_each_use(|operand| used[operand] = true));
    cfg.order().iter().flat_map(|&block| function.blocks[block].end.operands()).for_each(|&value| used[value] = true);
    used
}

/// Tells the phis of `block` that the edge from `old` now comes from `new`.
pub fn rename_predecessor(function: &mut Function, block: Block, old: Block, new: Block) {
    for phi in function.phis(block).to_vec() {
        function.phi_entries_mut(phi).iter_mut().filter(|entry| entry.0 == old).for_each(|entry| entry.0 = new);
    }
}

/// Sends the edge from `from` to `old` to `new` instead. Phis are the caller's concern.
pub fn redirect(function: &mut Function, from: Block, old: Block, new: Block) {
    function.blocks[from].end.map_successors(|to| if to == old { new } else { to });
}

/// Puts an empty block on an edge.
pub fn split_edge(function: &mut Function, from: Block, to: Block) -> Block {
    let middle = function.add_block();
    function.blocks[middle].end = Terminator::Jump(to);
    redirect(function, from, to, middle);
    rename_predecessor(function, to, from, middle);
    middle
}

/// Moves the instructions from `position` on, and the terminator, to a new block, and jumps to it.
pub fn split_block(function: &mut Function, block: Block, position: usize) -> Block {
    let tail = function.add_block();
    function.blocks[tail].insts = function.blocks[block].insts.split_off(position);
    function.blocks[tail].end = std::mem::replace(&mut function.blocks[block].end, Terminator::Jump(tail));
    function.blocks[tail].end_location = function.blocks[block].end_location;
    for successor in function.blocks[tail].end.successors() {
        rename_predecessor(function, successor, block, tail);
    }
    tail
}

/// Leads the edges from `sources` to `block` through one new block.
pub fn funnel(function: &mut Function, sources: &[Block], block: Block) -> Block {
    let middle = function.add_block();
    function.blocks[middle].end = Terminator::Jump(block);
    for &source in sources {
        redirect(function, source, block, middle);
    }
    for phi in function.phis(block).to_vec() {
        let moved = function.phi_entries_mut(phi).extract_if(.., |entry| sources.contains(&entry.0)).collect();
        let merged = function.add_phi(middle, function.ty(phi), moved);
        function.phi_entries_mut(phi).push((middle, merged));
    }
    middle
}

/// Gives a function new parameters, in a new entry block that jumps to the returned one. The old parameters are
/// returned too, and lie nowhere: the caller must give them aliases.
pub fn replace_params(function: &mut Function, types: &[Type]) -> (Block, Vec<Value>) {
    let count = std::mem::take(&mut function.params).len();
    let body = split_block(function, Function::ENTRY, count);
    let old = std::mem::take(&mut function.blocks[Function::ENTRY].insts);
    for &ty in types {
        function.add_param(ty);
    }
    (body, old)
}

/// Makes dimension `axis` the first, in which lanes lie, by swapping the two.
pub fn swap_dimensions(function: &mut Function, axis: u8) {
    for inst in function.insts.values_mut() {
        if let Op::Query(query, dimension) = &mut inst.op
            && query.has_dimension()
            && [0, axis].contains(dimension)
        {
            *dimension = axis - *dimension;
        }
    }
}

/// An address as one value.
pub fn pointer_of(b: &mut Builder, address: Address) -> Value {
    let mut pointer = address.base;
    if let Some(Index { value, signed, scale }) = address.index {
        let extended = b.cast(if signed { Cast::SExt } else { Cast::ZExt }, value, Type::I64);
        let bytes = b.binary_with(BinaryOp::Mul, extended, scale.into());
        pointer = b.offset(pointer, bytes);
    }
    b.offset_by(pointer, address.offset.into())
}

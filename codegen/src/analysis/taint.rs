//! Finds the values that depend on what a work-item observes of others, through atomic or volatile reads.
//!
//! Taint spreads from operands to results; from a store to the loads that may read it; and from a branch to what it
//! may decide in the loops around it. A call stands for all that its function does.

use clift_ir::{Block, Cfg, Func, Function, Op, Space, Terminator, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::constructs::Constructs;
use super::loops::{Loop, Loops};
use crate::ssa::edit::placed;

/// Where a pointer comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin<'a> {
    /// A constant such as null, or a value that the search has not reached yet.
    Unvisited,
    /// The operation that gives a variable's or an argument's address.
    Known(&'a Op),
    Unknown,
}

impl Origin<'_> {
    fn merge(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unvisited, only) | (only, Self::Unvisited) => only,
            _ if self == other => self,
            _ => Self::Unknown,
        }
    }
}

/// The memory that an access may touch.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MemoryObject<'a> {
    space: Space,
    origin: Origin<'a>,
}

impl MemoryObject<'_> {
    const ANY: Self = Self { space: Space::Generic, origin: Origin::Unknown };

    fn may_overlap(self, other: Self) -> bool {
        let shares_space = self.space == other.space || self.space == Space::Generic || other.space == Space::Generic;
        let origins_differ = matches!((self.origin, other.origin), (Origin::Known(a), Origin::Known(b)) if a != b);
        shares_space && !origins_differ
    }
}

pub struct Taint<'a> {
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub loops: &'a Loops,
    /// A kernel's pointer arguments are taken to be different buffers. Those of other functions may be the same.
    pub is_kernel: bool,
    pub constructs_of_callee: &'a dyn Fn(Func) -> Constructs,
}

impl Taint<'_> {
    /// What an instruction does, in itself or in the function that it calls.
    pub fn constructs_of(&self, value: Value) -> Constructs {
        match *self.function.op(value) {
            Op::Call(callee, _) => (self.constructs_of_callee)(callee),
            ref op => Constructs::of(op),
        }
    }

    /// Says of each value whether it is tainted. Only branches in blocks that pass `counts` spread taint.
    pub fn spread(&self, counts: impl Fn(Block) -> bool) -> SecondaryMap<Value, bool> {
        let Self { function, cfg, loops, .. } = *self;
        let origins = self.origins();
        let mut tainted = SecondaryMap::with_default(false);
        let mut tainted_memory = FxHashSet::<MemoryObject>::default();
        let mut steered_loops = FxHashSet::<Loop>::default();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in cfg.order() {
                let is_steered = loops.innermost(block).is_some_and(|id| steered_loops.contains(&id));
                for &value in &function.blocks[block].insts {
                    let constructs = self.constructs_of(value);
                    let object = match function.op(value) {
                        Op::Load { address, access, .. } | Op::Store { address, access, .. } => {
                            MemoryObject { space: access.space, origin: origins[address.base] }
                        }
                        _ => MemoryObject::ANY,
                    };
                    let mut taint = tainted[value] || constructs.contains(Constructs::OBSERVING);
                    function.op(value).for_each_operand(|operand| taint |= tainted[operand]);
                    taint |= constructs.contains(Constructs::LOAD)
                        && tainted_memory.iter().any(|other| other.may_overlap(object));
                    taint |= is_steered && self.merges_arms(block, value);
                    changed |= std::mem::replace(&mut tainted[value], taint) != taint;
                    if constructs.contains(Constructs::STORE) && (taint || is_steered) {
                        changed |= tainted_memory.insert(object);
                    }
                }
                if matches!(function.blocks[block].end, Terminator::Branch(on, ..) if tainted[on]) && counts(block) {
                    for id in loops.around(block) {
                        changed |= steered_loops.insert(id);
                    }
                }
            }
        }
        tainted
    }

    /// The variable or kernel argument that each pointer comes from, by way of offsets, selects and phis.
    fn origins(&self) -> SecondaryMap<Value, Origin<'_>> {
        let function = self.function;
        let mut origins = SecondaryMap::with_default(Origin::Unvisited);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (_, value) in placed(function, self.cfg).filter(|&(_, value)| function.ty(value) == Type::Ptr) {
                let origin = match function.op(value) {
                    op @ (Op::SlotAddress(_) | Op::GlobalAddress(_)) => Origin::Known(op),
                    op @ Op::Param(_) if self.is_kernel => Origin::Known(op),
                    &Op::Offset(pointer, _) => origins[pointer],
                    &Op::Select(_, yes, no) => origins[yes].merge(origins[no]),
                    Op::Phi(entries) => {
                        entries.iter().fold(Origin::Unvisited, |all, entry| all.merge(origins[entry.1]))
                    }
                    _ => Origin::Unknown,
                };
                changed |= std::mem::replace(&mut origins[value], origin) != origin;
            }
        }
        origins
    }

    /// Whether a value is a phi that depends on the way taken through one round of its loop.
    fn merges_arms(&self, block: Block, value: Value) -> bool {
        let Some(id) = self.loops.innermost(block) else { return false };
        let entries = self.function.phi_entries(value).iter();
        let mut inputs = entries.filter(|(from, _)| self.loops.contains(id, *from)).map(|&(_, input)| input);
        inputs.next().is_some_and(|first| inputs.any(|other| other != first))
    }
}

//! Functions: tables of instructions, and blocks that put them in order.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use crate::entities::{Block, Location, Slot, Value};
use crate::op::Op;
use crate::types::Type;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SlotData {
    pub size: u64,
    pub align: u32,
}

impl SlotData {
    /// The distance between the copies that neighbouring work-items have.
    pub fn stride(self) -> u64 {
        self.size.checked_next_multiple_of(self.align.max(1).into()).unwrap_or(u64::MAX)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    /// The lanes that the instruction acts for, of which there is at least one; all of them if absent. Only `codegen`
    /// sets it.
    pub mask: Option<Value>,
    pub location: Location,
}

impl Inst {
    /// Visits the operands and the mask.
    pub fn for_each_use(&self, mut visit: impl FnMut(Value)) {
        self.op.for_each_operand(&mut visit);
        self.mask.into_iter().for_each(visit);
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        self.op.map_operands(&mut map);
        self.mask = self.mask.map(map);
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Terminator {
    Jump(Block),
    /// Condition, target if true, target if false. The targets differ.
    Branch(Value, Block, Block),
    Return(Vec<Value>),
}

impl Terminator {
    pub fn successors(&self) -> SmallVec<[Block; 2]> {
        match *self {
            Self::Jump(to) => smallvec![to],
            Self::Branch(_, yes, no) => smallvec![yes, no],
            Self::Return(_) => smallvec![],
        }
    }

    pub fn map_successors(&mut self, mut map: impl FnMut(Block) -> Block) {
        match self {
            Self::Jump(to) => *to = map(*to),
            Self::Branch(_, yes, no) => {
                *yes = map(*yes);
                *no = map(*no);
            }
            Self::Return(_) => {}
        }
    }

    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Jump(_) => &[],
            Self::Branch(condition, ..) => std::slice::from_ref(condition),
            Self::Return(values) => values,
        }
    }

    pub fn map_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        match self {
            Self::Jump(_) => {}
            Self::Branch(condition, ..) => *condition = map(*condition),
            Self::Return(values) => values.iter_mut().for_each(|value| *value = map(*value)),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BlockData {
    pub insts: Vec<Value>,
    pub end: Terminator,
    /// Where the block ends in the source. Back ends give this place to the block's code that has none of its own, so
    /// that even an empty loop has a line.
    pub end_location: Location,
    /// The block is seldom run, so back ends lay it out of the way. The front end sets this only for
    /// the entry of a function that is seldom called.
    pub is_rare: bool,
}

impl Default for BlockData {
    /// An empty block that returns nothing.
    fn default() -> Self {
        Self {
            insts: Vec::new(),
            end: Terminator::Return(Vec::new()),
            end_location: Location::default(),
            is_rare: false,
        }
    }
}

/// Control flow is reducible, and nothing jumps to the entry. Blocks that cannot be reached are ignored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub params: Vec<Type>,
    pub results: Vec<Type>,
    pub insts: PrimaryMap<Value, Inst>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub slots: PrimaryMap<Slot, SlotData>,
    /// Constants by type and bits, and `Unused` by type.
    #[serde(skip)]
    interned: FxHashMap<(Type, Option<u64>), Value>,
}

impl Function {
    pub const ENTRY: Block = Block::FIRST;

    /// Makes a function whose entry block holds its parameters.
    pub fn new(name: impl Into<String>, params: Vec<Type>, results: Vec<Type>) -> Self {
        let mut function = Self {
            name: name.into(),
            params: Vec::new(),
            results,
            insts: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            interned: FxHashMap::default(),
        };
        function.add_block();
        for ty in params {
            function.add_param(ty);
        }
        function
    }

    /// Adds a last parameter. Parameters are the first instructions of the entry block, in order.
    pub fn add_param(&mut self, ty: Type) -> Value {
        let index = self.params.len();
        let value = self.create(Op::Param(index as u32), ty, Location::default());
        self.params.push(ty);
        self.blocks[Self::ENTRY].insts.insert(index, value);
        value
    }

    pub fn param(&self, index: usize) -> Value {
        self.blocks[Self::ENTRY].insts[index]
    }

    /// Adds an empty block, which returns nothing until it is given another end.
    /// Whether the function is seldom called.
    pub fn is_rare(&self) -> bool {
        self.blocks[Self::ENTRY].is_rare
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Makes an instruction that lies in no block yet.
    pub fn create(&mut self, op: Op, ty: Type, location: Location) -> Value {
        self.insts.push(Inst { op, ty, mask: None, location })
    }

    /// The constant with these bits, cut to the type's width.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.intern(ty, Some(ty.truncate(bits)))
    }

    pub fn unused(&mut self, ty: Type) -> Value {
        self.intern(ty, None)
    }

    fn intern(&mut self, ty: Type, bits: Option<u64>) -> Value {
        if let Some(&value) = self.interned.get(&(ty, bits)) {
            return value;
        }
        let value = self.create(bits.map_or(Op::Unused, Op::Const), ty, Location::default());
        self.interned.insert((ty, bits), value);
        value
    }

    pub fn op(&self, value: Value) -> &Op {
        &self.insts[value].op
    }

    pub fn ty(&self, value: Value) -> Type {
        self.insts[value].ty
    }

    /// The type of an operation's result, where its operands decide it.
    pub fn implied_type(&self, op: &Op) -> Option<Type> {
        Some(match *op {
            Op::Const(_) | Op::Unused | Op::Param(_) | Op::Phi(_) => return None,
            Op::Cast(..) | Op::Part(..) | Op::Restore { .. } => return None,
            Op::Unary(_, a) | Op::Binary(_, a, _) | Op::Select(_, a, _) | Op::Shuffle(a, _) => self.ty(a),
            Op::Fma(a, ..) | Op::MulAdd(a, ..) => self.ty(a),
            Op::Atomic { value, .. } | Op::CompareExchange { value, .. } => self.ty(value),
            Op::Pack(ref lanes) => self.ty(*lanes.first()?),
            Op::Compare(..) => Type::Bool,
            Op::Offset(..) | Op::SlotAddress(_) | Op::GlobalAddress(_) | Op::StagingBuffer(_) => Type::Ptr,
            Op::Query(query, _) => query.ty(),
            Op::Key(_) | Op::Ballot(_) | Op::Host(..) => Type::I64,
            Op::Load { element, count: 1, .. } => element,
            Op::Load { .. } | Op::Store { .. } | Op::Call(..) | Op::Save { .. } | Op::Count { .. } => Type::Void,
            Op::Statement { .. } | Op::Prefetch(_) => Type::Void,
            Op::StoreNonTemporal { .. } | Op::CopyLanes { .. } | Op::Fence | Op::Barrier | Op::Yield => Type::Void,
        })
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self.op(value) {
            Op::Const(bits) => Some(*bits),
            _ => None,
        }
    }

    pub fn as_signed(&self, value: Value) -> Option<i64> {
        self.as_constant(value).map(|bits| self.ty(value).signed(bits))
    }

    pub fn is_unused(&self, value: Value) -> bool {
        matches!(self.op(value), Op::Unused)
    }

    /// True for the values that lie in no block and may be used anywhere.
    pub fn is_floating(&self, value: Value) -> bool {
        matches!(self.op(value), Op::Const(_) | Op::Unused)
    }

    /// The phis at the start of a block.
    pub fn phis(&self, block: Block) -> &[Value] {
        let insts = &self.blocks[block].insts;
        &insts[..insts.iter().take_while(|&&value| matches!(self.op(value), Op::Phi(_))).count()]
    }

    /// Adds a phi after those that the block has.
    pub fn add_phi(&mut self, block: Block, ty: Type, entries: Vec<(Block, Value)>) -> Value {
        let at = self.phis(block).len();
        let phi = self.create(Op::Phi(entries), ty, Location::default());
        self.blocks[block].insts.insert(at, phi);
        phi
    }

    /// The entries of a phi; none for any other instruction.
    pub fn phi_entries(&self, phi: Value) -> &[(Block, Value)] {
        match self.op(phi) {
            Op::Phi(entries) => entries,
            _ => &[],
        }
    }

    /// # Panics
    /// If `phi` is no phi.
    pub fn phi_entries_mut(&mut self, phi: Value) -> &mut Vec<(Block, Value)> {
        match &mut self.insts[phi].op {
            Op::Phi(entries) => entries,
            other => panic!("{phi} is {other:?}, not a phi"),
        }
    }

    /// What a phi is when its block is entered from `from`.
    pub fn phi_input(&self, phi: Value, from: Block) -> Option<Value> {
        self.phi_entries(phi).iter().find(|entry| entry.0 == from).map(|entry| entry.1)
    }
}

//! Appends instructions to a block, working out their types.

use crate::entities::{Block, Func, Location, Value};
use crate::function::{Function, Terminator};
use crate::memory::{Access, Address};
use crate::op::Op;
use crate::operators::{BinaryOp, Cast, Compare, UnaryOp};
use crate::query::Query;
use crate::types::Type;

pub struct Builder<'a> {
    pub function: &'a mut Function,
    /// Where instructions go.
    pub block: Block,
    /// Given to each new instruction.
    pub location: Location,
    /// Given to each new instruction that takes one.
    pub mask: Option<Value>,
}

impl<'a> Builder<'a> {
    pub fn new(function: &'a mut Function, block: Block) -> Self {
        Self { function, block, location: Location::default(), mask: None }
    }

    pub fn push(&mut self, op: Op, ty: Type) -> Value {
        let mask = self.mask.filter(|_| op.takes_mask());
        let value = self.function.create(op, ty, self.location);
        self.function.insts[value].mask = mask;
        self.function.blocks[self.block].insts.push(value);
        value
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn int(&mut self, ty: Type, number: i64) -> Value {
        self.function.constant(ty, number as u64)
    }

    /// An `F32` or `F64` constant.
    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        let bits = if ty == Type::F32 { (number as f32).to_bits().into() } else { number.to_bits() };
        self.function.constant(ty, bits)
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.push(Op::Unary(op, a), self.ty(a))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.push(Op::Binary(op, a, b), self.ty(a))
    }

    pub fn binary_with(&mut self, op: BinaryOp, a: Value, number: i64) -> Value {
        let b = self.int(self.ty(a), number);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.binary_with(BinaryOp::Xor, a, -1)
    }

    pub fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        self.push(Op::Compare(op, a, b), Type::Bool)
    }

    pub fn compare_with(&mut self, op: Compare, a: Value, number: i64) -> Value {
        let b = self.int(self.ty(a), number);
        self.compare(op, a, b)
    }

    /// Gives `a` itself if it has that type already.
    pub fn cast(&mut self, cast: Cast, a: Value, to: Type) -> Value {
        if self.ty(a) == to { a } else { self.push(Op::Cast(cast, a), to) }
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.push(Op::Select(condition, yes, no), self.ty(yes))
    }

    pub fn offset(&mut self, pointer: Value, bytes: Value) -> Value {
        self.push(Op::Offset(pointer, bytes), Type::Ptr)
    }

    pub fn offset_by(&mut self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.int(Type::I64, bytes);
        self.offset(pointer, bytes)
    }

    pub fn query(&mut self, query: Query, dimension: u8) -> Value {
        self.push(Op::Query(query, dimension), query.ty())
    }

    pub fn load(&mut self, element: Type, address: impl Into<Address>, access: impl Into<Access>) -> Value {
        self.push(Op::Load { address: address.into(), element, count: 1, access: access.into() }, element)
    }

    /// Loads consecutive elements as one access.
    pub fn load_many(&mut self, element: Type, count: u8, address: impl Into<Address>, access: Access) -> Vec<Value> {
        if count == 1 {
            return vec![self.load(element, address, access)];
        }
        let load = self.push(Op::Load { address: address.into(), element, count, access }, Type::Void);
        (0..count.into()).map(|index| self.push(Op::Part(load, index), element)).collect()
    }

    pub fn store(&mut self, values: Vec<Value>, address: impl Into<Address>, access: impl Into<Access>) {
        self.push(Op::Store { address: address.into(), values, access: access.into() }, Type::Void);
    }

    pub fn call(&mut self, callee: Func, arguments: Vec<Value>, results: &[Type]) -> Vec<Value> {
        let call = self.push(Op::Call(callee, arguments), Type::Void);
        (0..).zip(results).map(|(index, &ty)| self.push(Op::Part(call, index), ty)).collect()
    }

    pub fn end(&mut self, end: Terminator) {
        self.function.blocks[self.block].end = end;
    }

    pub fn jump(&mut self, to: Block) {
        self.end(Terminator::Jump(to));
    }

    pub fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        self.end(if yes == no { Terminator::Jump(yes) } else { Terminator::Branch(condition, yes, no) });
    }
}

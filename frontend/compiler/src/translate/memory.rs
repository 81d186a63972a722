//! Private variables, addresses, loads and stores.

use clift_ir::{Access, BinaryOp, Op, SlotData, Space, Type, Value};
use rustc_hash::FxHashSet;
use smallvec::smallvec;

use super::Convention;
use super::bits::{self, Field};
use super::body::Body;
use super::parts::{self, Parts};
use crate::error::{CompileError, Result};
use crate::llvm::{self, DataLayout, Opcode::*, Shape, space};

/// The most elements in one access of the kernel IR.
pub const MAX_ELEMENTS: usize = 16;
/// How many values are looked at to find where a generic pointer comes from. It is an estimate that keeps the search cheap.
const ORIGIN_SEARCH: usize = 256;

pub fn space_of_type(pointer: llvm::Type) -> Space {
    match pointer.shape() {
        Shape::Pointer(space::PRIVATE) => Space::Private,
        Shape::Pointer(space::GLOBAL) => Space::Global,
        Shape::Pointer(space::CONSTANT) => Space::Constant,
        Shape::Pointer(space::LOCAL) => Space::Local,
        _ => Space::Generic,
    }
}

/// What a `getelementptr` adds: a constant, and indices with their scales.
pub fn steps(layout: DataLayout, gep: llvm::Value) -> (i64, Vec<(llvm::Value, i64)>) {
    let mut offset = 0i64;
    let mut steps = Vec::new();
    let mut ty = gep.indexed_type().array(0);
    for index in gep.operands().skip(1) {
        let known = index.as_signed();
        match known {
            Some(number) => offset = offset.wrapping_add(layout.offset(ty, number as u64) as i64),
            None => steps.push((index, layout.offset(ty, 1) as i64)),
        }
        ty = ty.member(known.unwrap_or(0) as u64);
    }
    (offset, steps)
}

/// Whether memory is only read, and its address goes nowhere, through a pointer and those made from it.
fn is_only_read(pointer: llvm::Value, seen: &mut FxHashSet<llvm::Value>) -> bool {
    !seen.insert(pointer)
        || pointer.users().all(|user| match (user.opcode(), user.callee()) {
            (Some(LLVMLoad), _) => true,
            (Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMPHI | LLVMSelect), _) => is_only_read(user, seen),
            (_, Some(callee)) => user.arguments().enumerate().all(|(index, argument)| {
                argument != pointer
                    || callee.by_value(index).is_some()
                    || index == 1 && callee.name().starts_with("llvm.mem")
            }),
            _ => false,
        })
}

/// The elements that hold the bits of a scalar or vector in memory.
fn memory_fields(fields: &[Field]) -> Vec<Field> {
    if fields.iter().all(|field| field.ty != Type::Bool && field.width == field.ty.bits()) {
        return fields.to_vec();
    }
    let bytes = fields.iter().map(|field| field.width).sum::<u32>().div_ceil(8);
    let element = Type::int(8 << bytes.trailing_zeros().min(3)).unwrap_or(Type::I8);
    vec![element.into(); (bytes / element.bytes()) as usize]
}

impl Body<'_> {
    fn slot(&mut self, size: u64, align: u32) -> Value {
        let slot = self.build.function.slots.push(SlotData { size, align });
        self.in_entry(|body| body.build.push(Op::SlotAddress(slot), Type::Ptr))
    }

    pub fn alloca(&mut self, inst: llvm::Value) -> Result<Parts> {
        let count =
            inst.operand(0).as_signed().ok_or_else(|| CompileError::new("a private array's size must be constant"))?;
        let size = self.translation.layout.size(inst.allocated_type()).saturating_mul(count as u64);
        Ok(smallvec![self.slot(size, inst.alignment())])
    }

    /// The pointer to a struct that was passed by value. The callee makes the copy, unless it is a kernel that only reads.
    pub fn by_value(
        &mut self,
        param: llvm::Value,
        original: Value,
        ty: llvm::Type,
        align: u32,
        convention: Convention,
    ) -> Result<Value> {
        let is_kernel = convention == Convention::Kernel;
        if is_kernel && is_only_read(param, &mut FxHashSet::default()) {
            self.spaces.insert(param, Space::Constant);
            return Ok(original);
        }
        let layout = self.translation.layout;
        let copy = self.slot(layout.size(ty), align.max(layout.alignment(ty)));
        let from = if is_kernel { Space::Constant } else { Space::Generic };
        self.copy_value(ty, (copy, Space::Private.into()), (original, from.into()));
        Ok(copy)
    }

    /// Where a pointer points. A generic one is followed back through casts, offsets and merges. So is a private one,
    /// since a kernel's struct arguments are of that type and lie in constant memory.
    pub fn space(&mut self, pointer: llvm::Value) -> Space {
        let declared = space_of_type(pointer.ty());
        if !matches!(declared, Space::Generic | Space::Private) {
            return declared;
        }
        let mut found = None;
        let mut seen = FxHashSet::default();
        let mut pending = vec![pointer];
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            let declared = space_of_type(value.ty());
            let origin = match (self.spaces.get(&value), value.opcode()) {
                (Some(&space), _) => space,
                _ if seen.len() > ORIGIN_SEARCH => Space::Generic,
                _ if !matches!(declared, Space::Generic | Space::Private) => declared,
                (_, Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMFreeze | LLVMPHI | LLVMSelect)) => {
                    pending
                        .extend(value.operands().filter(|operand| matches!(operand.ty().shape(), Shape::Pointer(_))));
                    continue;
                }
                _ if value.is_blank() => continue,
                _ => declared,
            };
            if *found.get_or_insert(origin) != origin || origin == Space::Generic {
                found = Some(Space::Generic);
                break;
            }
        }
        *self.spaces.entry(pointer).or_insert(found.unwrap_or(Space::Generic))
    }

    pub fn element_pointer(&mut self, gep: llvm::Value) -> Result<Parts> {
        if gep.ty().member_count().is_some() {
            return Err(crate::refusal::unsupported_type(gep.ty()));
        }
        let mut pointer = self.scalar(gep.operand(0))?;
        let (offset, steps) = steps(self.translation.layout, gep);
        for (index, scale) in steps {
            let index = self.int(index)?;
            let index = self.resize(&index, 64, true).limbs[0];
            let bytes = if scale == 1 { index } else { self.build.binary_with(BinaryOp::Mul, index, scale) };
            pointer = self.build.offset(pointer, bytes);
        }
        Ok(smallvec![self.build.offset_by(pointer, offset)])
    }

    fn access(&mut self, inst: llvm::Value, pointer: llvm::Value) -> Result<(Value, Access)> {
        let access = Access { space: self.space(pointer), volatile: inst.is_volatile() || inst.is_atomic() };
        Ok((self.scalar(pointer)?, access))
    }

    pub fn load(&mut self, inst: llvm::Value) -> Result<Parts> {
        let (pointer, access) = self.access(inst, inst.operand(0))?;
        let parts = self.read(inst.ty(), pointer, access)?;
        if access.volatile {
            self.last_load = None;
        } else if inst.ty().lanes().1 > 1 {
            self.last_load = Some((inst.operand(0), parts.clone()));
        }
        Ok(parts)
    }

    pub fn store(&mut self, inst: llvm::Value) -> Result<()> {
        let ty = inst.operand(0).ty();
        let values = self.parts(inst.operand(0))?;
        let (pointer, access) = self.access(inst, inst.operand(1))?;
        let loaded = self.last_load.take().filter(|(from, old)| *from == inst.operand(1) && old.len() == values.len());
        let element = ty.lanes().0;
        let width = parts::lane_width(ty);
        match loaded.filter(|_| !access.volatile && ty.lanes().1 > 1 && Type::int(width).is_some()) {
            // Clang assigns to `p->x` by loading and storing all of `*p`, which would undo other work-items' writes.
            Some((_, old)) if old.iter().zip(&values).any(|(old, new)| old == new) => {
                for (lane, &value) in values.iter().enumerate().filter(|&(lane, &value)| old[lane] != value) {
                    let place = self.build.offset_by(pointer, lane as i64 * i64::from(width / 8));
                    self.write(element, &[value], place, access)?;
                }
            }
            _ => self.write(ty, &values, pointer, access)?,
        }
        if inst.is_atomic() && inst.is_sequentially_consistent() && access.space != Space::Local {
            self.fence(inst);
        }
        Ok(())
    }

    /// The members of an array or struct, with their addresses.
    fn members(&mut self, ty: llvm::Type, pointer: Value) -> Option<Vec<(llvm::Type, Value)>> {
        let count = ty.member_count().filter(|_| !matches!(ty.shape(), Shape::Vector(..)))?;
        let layout = self.translation.layout;
        let member = |index| (ty.member(index), self.build.offset_by(pointer, layout.offset(ty, index) as i64));
        Some((0..count).map(member).collect())
    }

    pub fn read(&mut self, ty: llvm::Type, pointer: Value, access: Access) -> Result<Parts> {
        let mut values = Parts::new();
        if let Some(members) = self.members(ty, pointer) {
            for (member, place) in members {
                values.extend(self.read(member, place, access)?);
            }
            return Ok(values);
        }
        let fields = bits::fields(ty)?;
        let stored = memory_fields(&fields);
        let values = self.load_elements(stored[0].ty, stored.len(), pointer, access);
        Ok(self.regroup(&values, &stored, &fields))
    }

    pub fn write(&mut self, ty: llvm::Type, mut values: &[Value], pointer: Value, access: Access) -> Result<()> {
        if let Some(members) = self.members(ty, pointer) {
            for (member, place) in members {
                let own;
                (own, values) = values.split_at(parts::types(member)?.len());
                self.write(member, own, place, access)?;
            }
            return Ok(());
        }
        let fields = bits::fields(ty)?;
        let values = self.regroup(values, &fields, &memory_fields(&fields));
        self.store_elements(&values, pointer, access);
        Ok(())
    }

    pub fn load_elements(&mut self, element: Type, count: usize, pointer: Value, access: Access) -> Parts {
        let mut values = Parts::new();
        for first in (0..count).step_by(MAX_ELEMENTS) {
            let place = self.build.offset_by(pointer, first as i64 * i64::from(element.bytes()));
            values.extend(self.build.load_many(element, (count - first).min(MAX_ELEMENTS) as u8, place, access));
        }
        values
    }

    pub fn store_elements(&mut self, values: &[Value], pointer: Value, access: Access) {
        for (first, chunk) in (0..).step_by(MAX_ELEMENTS).zip(values.chunks(MAX_ELEMENTS)) {
            let place = self.build.offset_by(pointer, first * i64::from(self.build.ty(chunk[0]).bytes()));
            self.build.store(chunk.to_vec(), place, access);
        }
    }
}

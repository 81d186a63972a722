//! Follows a pointer back to the objects that it may come from, and builds code for its offset in them.
//!
//! The offset is computed beside the pointer, never from it. So a wild pointer that lands in another object is still
//! judged by its own, and a private variable's address does not escape.

use rustc_hash::{FxHashMap, FxHashSet};

use super::marker::is_marker;
use crate::llvm::{Builder, Module, Opcode, Shape, Value, ValueKind, space};

/// No offset is known to be a multiple of more than two to this power.
const MAX_SHIFT: u32 = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Root {
    Null,
    /// A kernel's pointer argument.
    Argument(usize),
    /// A variable of this many bytes.
    Variable(u64),
}

#[derive(Clone)]
pub struct PointerOrigin {
    pub roots: Vec<(Value, Root)>,
    /// Where the roots lie, if any is not null.
    pub space: Option<u32>,
    /// The offset is a multiple of two to this power.
    pub shift: u32,
}

pub fn space_of(pointer: Value) -> u32 {
    if let Shape::Pointer(space) = pointer.ty().shape() { space } else { space::GENERIC }
}

/// A `getelementptr` as a constant and a sum of indexes times strides.
fn steps(module: &Module, gep: Value) -> (u64, Vec<(Value, u64)>) {
    let layout = module.layout();
    let mut ty = gep.indexed_type();
    let mut constant = 0u64;
    let mut terms = Vec::new();
    for (position, mut index) in gep.operands().skip(1).enumerate() {
        if let (1.., Shape::Struct(_), Some(field)) = (position, ty.shape(), index.as_signed()) {
            constant = constant.wrapping_add(layout.offset(ty, field as u64));
            ty = ty.member(field as u64);
            continue;
        }
        ty = if position == 0 { ty } else { ty.member(0) };
        let mut stride = layout.size(ty);
        // The library is optimized, and scales its indexes itself.
        while let Some(opcode @ (Opcode::LLVMShl | Opcode::LLVMMul)) = index.opcode()
            && index.ty().shape() == Shape::Int(64)
            && let Some(factor @ 1..32) = index.operand(1).as_signed()
        {
            stride = stride.wrapping_mul(if opcode == Opcode::LLVMShl { 1 << factor } else { factor as u64 });
            index = index.operand(0);
        }
        match index.as_signed() {
            Some(count) => constant = constant.wrapping_add(stride.wrapping_mul(count as u64)),
            None => terms.push((index, stride)),
        }
    }
    (constant, terms)
}

/// The pointers that one is made from.
pub fn sources(pointer: Value) -> Vec<Value> {
    match pointer.opcode() {
        Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast | Opcode::LLVMFreeze) => vec![pointer.operand(0)],
        Some(Opcode::LLVMSelect | Opcode::LLVMPHI) => pointer.operands().filter(|it| it.ty() == pointer.ty()).collect(),
        _ => Vec::new(),
    }
}

fn root(module: &Module, function: Value, pointer: Value) -> Option<Root> {
    let variable = |ty| Root::Variable(module.layout().size(ty));
    match pointer.kind() {
        _ if pointer.is_blank() || is_marker(pointer) => Some(Root::Null),
        ValueKind::LLVMGlobalVariableValueKind if !pointer.is_declaration() => Some(variable(pointer.contents_type())),
        ValueKind::LLVMArgumentValueKind => {
            let index = function.params().position(|param| param == pointer)?;
            let copy = function.by_value(index).map(|(ty, _)| variable(ty));
            // A block's literal is the driver's own copy.
            let is_literal = index == 0 && crate::kernels::is_block(function);
            copy.or((function.is_kernel() && !is_literal).then_some(Root::Argument(index)))
        }
        _ if pointer.is(Opcode::LLVMAlloca) && pointer.operand(0).as_signed() == Some(1) => {
            Some(variable(pointer.allocated_type()))
        }
        _ => None,
    }
}

impl PointerOrigin {
    /// Gives nothing if the pointer may come from memory, from an integer or from a caller, or from several address spaces.
    pub fn of(module: &Module, function: Value, pointer: Value) -> Option<Self> {
        let mut origin = Self { roots: Vec::new(), space: None, shift: MAX_SHIFT };
        let mut seen = FxHashSet::from_iter([pointer]);
        let mut pending = vec![pointer];
        while let Some(pointer) = pending.pop() {
            let sources = sources(pointer);
            if sources.is_empty() {
                let root = root(module, function, pointer)?;
                origin.roots.push((pointer, root));
                if root != Root::Null && *origin.space.get_or_insert(space_of(pointer)) != space_of(pointer) {
                    return None;
                }
            } else if pointer.is(Opcode::LLVMGetElementPtr) {
                let (constant, terms) = steps(module, pointer);
                let bits = terms.iter().fold(constant, |bits, (_, stride)| bits | stride);
                origin.shift = origin.shift.min(bits.trailing_zeros());
            }
            pending.extend(sources.into_iter().filter(|&source| seen.insert(source)));
        }
        Some(origin)
    }
}

/// What can be computed beside a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Companion {
    /// The offset from the root, in units of two to this power.
    Index(u32),
    /// The root's object.
    Object,
    /// The variable that holds the marks of a private root.
    Marks,
}

pub struct Companions<'a> {
    module: &'a Module<'a>,
    /// An instruction near the function's start.
    start: Value,
    made: FxHashMap<(Value, Companion), Value>,
}

impl<'a> Companions<'a> {
    pub fn new(module: &'a Module<'a>, start: Value) -> Self {
        Self { module, start, made: FxHashMap::default() }
    }

    /// `at_root` gives the companion's value for a root.
    pub fn get(&mut self, pointer: Value, which: Companion, at_root: &mut dyn FnMut(Value) -> Value) -> Value {
        if let Some(&made) = self.made.get(&(pointer, which)) {
            return made;
        }
        let is_instruction = pointer.kind() == ValueKind::LLVMInstructionValueKind;
        let builder = Builder::before(self.module, if is_instruction { pointer } else { self.start });
        let ty = match which {
            Companion::Index(_) => self.module.context.int(64),
            Companion::Object => self.module.context.int(32),
            Companion::Marks => pointer.ty().pointer_beside(space::PRIVATE),
        };
        let made = match (pointer.opcode(), &sources(pointer)[..], which) {
            (_, [], _) => at_root(pointer),
            (Some(Opcode::LLVMPHI), ..) => {
                let phi = builder.phi(ty);
                self.made.insert((pointer, which), phi);
                pointer
                    .incoming()
                    .for_each(|(block, source)| phi.add_incoming(block, self.get(source, which, at_root)));
                phi
            }
            (Some(Opcode::LLVMSelect), &[yes, no], _) => {
                let yes = self.get(yes, which, at_root);
                let no = self.get(no, which, at_root);
                builder.select(pointer.operand(0), yes, no)
            }
            (Some(Opcode::LLVMGetElementPtr), &[base], Companion::Index(shift)) => {
                let units = |bytes: u64| ty.int((bytes as i64 >> shift) as u64);
                let add = |sum: Value, term: Value| match (sum.as_signed(), term.as_signed()) {
                    (Some(0), _) => term,
                    (_, Some(0)) => sum,
                    _ => builder.binary(Opcode::LLVMAdd, sum, term),
                };
                let (constant, terms) = steps(self.module, pointer);
                let start = add(self.get(base, which, at_root), units(constant));
                terms.into_iter().fold(start, |sum, (index, stride)| {
                    let index = builder.resize(index, ty, true);
                    let is_unit = stride == 1 << shift;
                    add(sum, if is_unit { index } else { builder.binary(Opcode::LLVMMul, index, units(stride)) })
                })
            }
            (_, sources, _) => self.get(sources[0], which, at_root),
        };
        self.made.insert((pointer, which), made);
        made
    }
}

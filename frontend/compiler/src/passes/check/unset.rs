//! Marks where each private variable starts with no value, before promotion would let LLVM pick one.
//!
//! The variable is given the result of a [marker](super::marker) that names it. Markers are the sources of undefined values, and
//! become junk in the end, so that a test which depends on one fails.

use rustc_hash::FxHashSet;

use super::catalog::source_name;
use super::checker::call_library;
use super::marker::MARKER_PREFIX;
use crate::llvm::{Builder, Module, Opcode, Shape, Type, Value};
use crate::passes::junk;

pub struct UnsetVariable {
    /// It is empty if the source gave none.
    pub name: String,
    /// The marker stands at the variable's declaration.
    pub is_at_declaration: bool,
}

/// The variables that markers name, by their numbers.
#[derive(Default)]
pub struct UnsetVariables(Vec<UnsetVariable>);

fn can_be_marked(ty: Type) -> bool {
    match ty.shape() {
        Shape::Void | Shape::Opaque | Shape::Other => false,
        Shape::Array(element, _) => can_be_marked(element),
        Shape::Struct(count) => (0..count).all(|index| can_be_marked(ty.member(index.into()))),
        _ => true,
    }
}

/// The variable, if this is one of the writes with which clang fills a variable at its declaration when it is asked to.
/// Writes of zeros are what the program asked for.
fn filled_variable(instruction: Value) -> Option<Value> {
    instruction.attached("annotation").iter().find(|note| note.as_text().as_deref() == Some("auto-init"))?;
    let (pointer, value) = if instruction.is(Opcode::LLVMStore) { (1, 0) } else { (0, 1) };
    let mut pointer = instruction.operand(pointer);
    while matches!(pointer.opcode(), Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast)) {
        pointer = pointer.operand(0);
    }
    (pointer.is(Opcode::LLVMAlloca) && !instruction.operand(value).is_blank()).then_some(pointer)
}

impl UnsetVariables {
    pub fn mark(module: &Module) -> Self {
        let mut all = Self::default();
        for function in module.definitions() {
            // A variable in a loop loses its value in each round, so the declaration is the best place.
            let mut marked = FxHashSet::default();
            let fills: Vec<_> = function.instructions().filter_map(|it| Some((it, filled_variable(it)?))).collect();
            for (fill, variable) in fills {
                if marked.insert(variable) {
                    all.mark_variable(module, variable, fill, true);
                }
                fill.erase();
            }
            let mut waiting = Vec::new();
            for instruction in function.entry().instructions().collect::<Vec<_>>() {
                if !instruction.is(Opcode::LLVMAlloca) {
                    waiting.drain(..).for_each(|variable| all.mark_variable(module, variable, instruction, false));
                } else if !marked.contains(&instruction) {
                    waiting.push(instruction);
                }
            }
        }
        all
    }

    fn mark_variable(&mut self, module: &Module, variable: Value, before: Value, is_at_declaration: bool) {
        let ty = variable.allocated_type();
        let is_parameter = variable.name().ends_with(".addr");
        if !can_be_marked(ty) || is_parameter || variable.operand(0).as_signed() != Some(1) {
            return;
        }
        let number = module.context.int(32).int(self.0.len() as u64);
        self.0.push(UnsetVariable { name: source_name(variable), is_at_declaration });
        let marker = |ty: Type| call_library(module, before, &format!("{MARKER_PREFIX}{ty}"), ty, &[number]);
        let builder = Builder::before(module, before);
        if matches!(ty.shape(), Shape::Array(..) | Shape::Struct(_)) {
            let size = module.context.int(64).int(module.layout().size(ty));
            builder.fill(variable, marker(module.context.int(8)), size, variable.alignment());
        } else {
            builder.store_aligned(marker(ty), variable, variable.alignment());
        }
    }

    /// The variable that a marker names.
    pub fn of(&self, marker: Value) -> Option<&UnsetVariable> {
        self.0.get(marker.operand(0).as_signed()? as usize)
    }
}

/// Replaces every marker. Bytes become all ones, which make NaN of a float, and pointers become null.
pub fn give_junk(module: &Module) {
    for function in module.functions().filter(|function| function.name().starts_with(MARKER_PREFIX)) {
        for marker in function.users().collect::<Vec<_>>() {
            let ty = marker.ty();
            marker.replace_uses(match ty.shape() {
                Shape::Pointer(_) => ty.zero(),
                Shape::Int(8) => ty.ones(),
                _ => junk::junk(module, &Builder::before(module, marker), ty),
            });
            marker.erase();
        }
    }
}

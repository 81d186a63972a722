//! For a debugger: marks where each line's code starts, and says which scope it is in and where its variables lie.

use clift_ir::debug::{DebugInfo, ScopeData, SourceFunction, Storage, Variable};
use clift_ir::{self as ir, Op, Scope, Slot, SlotData, Space, Type};
use gimli::DW_TAG_subprogram;
use rustc_hash::FxHashMap;

use super::Translation;
use super::body::Body;
use super::source_types::{SourceTypes, size_of_type};
use crate::error::Result;
use crate::llvm::{self, DebugNode, DebugRecord, Opcode, ValueKind};
use crate::passes::debugging::WRAPS_BODY;

/// The alignment of a variable's copy, which suits every scalar.
const COPY_ALIGN: u32 = 8;

/// What is gathered for the whole program.
#[derive(Default)]
pub struct ProgramScopes {
    info: DebugInfo,
    types: SourceTypes,
    /// Each function or block of the source, with the scopes that stand for its copies.
    copies: FxHashMap<DebugNode, Vec<Scope>>,
}

/// A function, block or variable of the source, with the call that this copy of it was inlined for.
type Inlined = (DebugNode, Option<DebugNode>);

/// A line, in one copy of one function.
#[derive(Clone, Copy, PartialEq)]
struct Line {
    file: ir::File,
    number: u32,
    inlined_at: Option<DebugNode>,
}

/// What is gathered for one function.
#[derive(Default)]
pub struct FunctionScopes {
    /// The function is a kernel of clang's making, and only the body that is inlined in it is the user's.
    wraps_body: bool,
    scopes: FxHashMap<Inlined, Scope>,
    outermost: Option<Scope>,
    /// Each variable's slot, and the slot's size if it is a copy that assignments update.
    variables: FxHashMap<Inlined, Option<(Slot, u64)>>,
    /// The line that the code has reached, and the scope of the open block's latest statement.
    line: Option<Line>,
    scope: Option<Scope>,
    /// The line on which each block is entered, if the predecessors so far agree.
    entered_on: FxHashMap<llvm::Block, Option<Line>>,
}

impl FunctionScopes {
    pub fn new(function: llvm::Value) -> Self {
        Self { wraps_body: function.has_flag(WRAPS_BODY), ..Self::default() }
    }

    pub fn enter_block(&mut self, block: llvm::Block) {
        self.line = self.entered_on.get(&block).copied().flatten();
        self.scope = None;
    }

    pub fn leave_block(&mut self, block: llvm::Block) {
        for next in block.successors() {
            let entered_on = self.entered_on.entry(next).or_insert(self.line);
            *entered_on = entered_on.filter(|&line| Some(line) == self.line);
        }
    }
}

impl ProgramScopes {
    fn variable(&mut self, node: DebugNode, storage: Storage) -> Variable {
        let fields = node.fields();
        let parameter = (fields.number as u32).checked_sub(1);
        Variable { name: fields.name(), ty: self.types.translate(fields.ty), parameter, storage }
    }

    /// Adds the variables that are not private.
    pub fn finish(mut self, globals: &FxHashMap<llvm::Value, ir::Global>) -> DebugInfo {
        let mut described: Vec<_> =
            globals.iter().filter_map(|(source, &global)| Some((global, source.debug_variable()?))).collect();
        described.sort_by_key(|&(global, _)| global);
        for (global, node) in described {
            let variable = self.variable(node, Storage::Global(global));
            match node.fields().scope {
                // A string literal has no name.
                _ if variable.name.is_empty() => {}
                None => self.info.variables.push(variable),
                Some(scope) => {
                    for &copy in self.copies.get(&scope).into_iter().flatten() {
                        self.info.scopes[copy].variables.push(variable.clone());
                    }
                }
            }
        }
        DebugInfo { types: self.types.table, ..self.info }
    }
}

impl Translation {
    fn location_of(&mut self, node: DebugNode) -> ir::Location {
        let fields = node.fields();
        match fields.line {
            0 => ir::Location::default(),
            line => self.location_in(fields.file(), line, fields.column),
        }
    }

    fn program_scopes(&mut self) -> &mut ProgramScopes {
        self.scopes.get_or_insert_default()
    }

    /// The scope for a copy of a function or block. The wrapper of a kernel's body has none.
    fn scope(&mut self, function: &mut FunctionScopes, (node, inlined_at): Inlined) -> Option<Scope> {
        if function.wraps_body && inlined_at.is_none() {
            return None;
        }
        if let Some(&scope) = function.scopes.get(&(node, inlined_at)) {
            return Some(scope);
        }
        let fields = node.fields();
        let data = if fields.tag() == DW_TAG_subprogram {
            let parent = inlined_at.and_then(|call| self.scope_of_location(function, call));
            let call = inlined_at.map(|call| self.location_of(call)).unwrap_or_default();
            let source = SourceFunction { name: fields.name(), declaration: self.location_of(node), call };
            ScopeData { parent: parent.or(function.outermost), function: Some(source), variables: Vec::new() }
        } else {
            let parent = self.scope(function, (fields.scope?, inlined_at));
            ScopeData { parent, function: None, variables: Vec::new() }
        };
        let program = self.program_scopes();
        let scope = program.info.scopes.push(data);
        program.copies.entry(node).or_default().push(scope);
        function.scopes.insert((node, inlined_at), scope);
        function.outermost.get_or_insert(scope);
        Some(scope)
    }

    fn scope_of_location(&mut self, function: &mut FunctionScopes, location: DebugNode) -> Option<Scope> {
        let fields = location.fields();
        self.scope(function, (fields.scope?, fields.inlined_at))
    }
}

impl Body<'_> {
    /// Writes what a debugger needs before an instruction's own code.
    pub fn describe(&mut self, scopes: &mut FunctionScopes, instruction: llvm::Value) -> Result<()> {
        if instruction.is(Opcode::LLVMPHI) {
            return Ok(());
        }
        for record in instruction.debug_records() {
            self.follow_record(scopes, record)?;
        }
        if let Some(location) = instruction.debug_location().filter(|_| !instruction.is(Opcode::LLVMAlloca)) {
            self.mark_statement(scopes, location);
        }
        Ok(())
    }

    /// Adds a statement, unless the latest one of this block has the same line and scope.
    fn mark_statement(&mut self, scopes: &mut FunctionScopes, node: DebugNode) {
        let location = self.translation.location_of(node);
        if location.line == 0 {
            return;
        }
        let Some(scope) = self.translation.scope_of_location(scopes, node) else { return };
        let line = Line { file: location.file, number: location.line, inlined_at: node.fields().inlined_at };
        let starts_line = scopes.line.replace(line) != Some(line);
        if scopes.scope.replace(scope) != Some(scope) || starts_line {
            self.build.location = location;
            self.build.push(Op::Statement { scope, starts_line }, Type::Void);
        }
    }

    fn follow_record(&mut self, scopes: &mut FunctionScopes, record: DebugRecord) -> Result<()> {
        let operand = record.operand();
        let is_translated = operand.kind() != ValueKind::LLVMInstructionValueKind || self.values.contains_key(&operand);
        // A value that kernels cannot have, and that only the record uses, is no reason to fail the build.
        let Some(parts) = is_translated.then(|| self.parts(operand).ok()).flatten() else { return Ok(()) };
        let inlined_at = record.location.fields().inlined_at;
        let fields = record.variable.fields();
        let Some(scope) = fields.scope.and_then(|scope| self.translation.scope(scopes, (scope, inlined_at))) else {
            return Ok(());
        };

        let own_slot = match parts.first().map(|&address| self.build.function.op(address)) {
            Some(&Op::SlotAddress(slot)) if record.is_address => Some(slot),
            _ => None,
        };
        let copy = *scopes.variables.entry((record.variable, inlined_at)).or_insert_with(|| {
            let size = if record.is_address { Type::Ptr.bytes().into() } else { size_of_type(fields.ty) };
            let slot = own_slot.unwrap_or_else(|| self.build.function.slots.push(SlotData { size, align: COPY_ALIGN }));
            let holds_address = record.is_address && own_slot.is_none();
            let storage = if holds_address { Storage::BehindSlot(slot) } else { Storage::Slot(slot) };
            let program = self.translation.program_scopes();
            let variable = program.variable(record.variable, storage);
            program.info.scopes[scope].variables.push(variable);
            own_slot.is_none().then_some((slot, size))
        });

        if !record.is_address {
            self.mark_statement(scopes, record.location);
        }
        let start = record.bit_offset / 8;
        let end = start + self.translation.layout.size(operand.ty());
        if let Some((slot, _)) = copy.filter(|&(_, size)| end <= size) {
            let variable = self.build.push(Op::SlotAddress(slot), Type::Ptr);
            let place = self.build.offset_by(variable, start as i64);
            self.write(operand.ty(), &parts, place, Space::Private.into())?;
        }
        Ok(())
    }
}

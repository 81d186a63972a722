//! Source locations from `OpLine` and `DebugLine`, so that faults in a module name the lines that it was compiled from.

use clift_frontend::place::Origin;
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use super::{Id, Instruction, Result, Translator};
use crate::llvm::Module;
use crate::llvm::text::quoted;
use crate::source_files;

// Instructions of `NonSemantic.Shader.DebugInfo`.
const DEBUG_SOURCE: u32 = 35;
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;

#[derive(Default)]
pub struct Debug {
    /// What follows each instruction.
    pub location: String,
    unit: Option<String>,
    function: Option<String>,
    /// The string that names the file of each `DebugSource`.
    files: FxHashMap<Id, Id>,
    /// The function's scope in each file.
    scopes: FxHashMap<Id, String>,
}

fn file(name: &str) -> String {
    format!("!DIFile(filename: {}, directory: \"\")", quoted(name))
}

fn location(line: u32, column: u32, scope: &str) -> String {
    format!(", !dbg !DILocation(line: {line}, column: {}, scope: {scope})", column as u16)
}

impl Translator<'_> {
    /// Gives a module the text of each file that an `OpSource` holds.
    pub fn keep_texts(&self, module: &Module) {
        let bytes = |words: &[u32]| -> Vec<u8> {
            words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect()
        };
        let mut texts: Vec<(Option<&String>, Vec<u8>)> = Vec::new();
        for frame in self.source.frames() {
            if frame.opcode == Op::Source as u32 {
                let name = frame.operands.get(2).and_then(|name| self.declared.strings.get(name));
                texts.push((name, bytes(frame.operands.get(3..).unwrap_or_default())));
            } else if let Some((_, text)) = texts.last_mut().filter(|_| frame.opcode == Op::SourceContinued as u32) {
                text.extend(bytes(frame.operands));
            }
        }
        for (name, text) in texts {
            if let Some(name) = name.filter(|_| !text.is_empty()) {
                source_files::add(module, name.as_bytes(), Origin::Named, 1, &text);
            }
        }
    }

    /// Takes any instruction of debugging information that stands outside functions.
    pub fn debug_source(&mut self, inst: &Instruction) -> Result<()> {
        if self.declared.debug_opcode(inst) == Some(DEBUG_SOURCE) {
            self.debug.files.insert(inst.result, inst.word(2)?);
        }
        Ok(())
    }

    /// Whether an instruction says where the next ones came from.
    pub fn is_location(&self, inst: &Instruction) -> bool {
        matches!(inst.op, Op::Line | Op::NoLine)
            || matches!(self.declared.debug_opcode(inst), Some(DEBUG_LINE | DEBUG_NO_LINE))
    }

    /// The string that names the file, the line and the column.
    fn position(&self, inst: &Instruction) -> Option<[u32; 3]> {
        let number = |id| self.number(id).ok().map(|number| number as u32);
        match (inst.op, inst.operands) {
            (Op::Line, &[name, line, column]) => Some([name, line, column]),
            (Op::ExtInst, &[_, DEBUG_LINE, source, line, _, column, ..]) => {
                Some([*self.debug.files.get(&source)?, number(line)?, number(column)?])
            }
            _ => None,
        }
    }

    /// Gives what the function's definition says of it.
    pub fn begin_scope(&mut self, symbol: &str, function: &[Instruction]) -> String {
        let Debug { unit, files, .. } = std::mem::take(&mut self.debug);
        self.debug = Debug { unit, files, ..Debug::default() };
        if !function.iter().any(|inst| self.is_location(inst)) {
            return String::new();
        }
        let unit = self.debug.unit.take().unwrap_or_else(|| {
            let fields = format!("language: DW_LANG_OpenCL, file: {}, emissionKind: LineTablesOnly", file("<il>"));
            self.metadata(&format!("distinct !DICompileUnit({fields})"))
        });
        let name = &symbol[1..];
        let ty = "!DISubroutineType(types: !{})";
        let fields = format!("name: {name}, type: {ty}, spFlags: DISPFlagDefinition, unit: {unit}");
        let scope = self.metadata(&format!("distinct !DISubprogram({fields})"));
        self.debug.location = location(0, 0, &scope);
        (self.debug.unit, self.debug.function) = (Some(unit), Some(scope.clone()));
        format!("!dbg {scope}")
    }

    /// Takes an instruction for which `is_location` holds.
    pub fn locate(&mut self, inst: &Instruction) -> Result<()> {
        let Some(function) = self.debug.function.clone() else { return Ok(()) };
        let Some([name, line, column]) = self.position(inst) else {
            self.debug.location = location(0, 0, &function);
            return Ok(());
        };
        if !self.debug.scopes.contains_key(&name) {
            let file = file(self.declared.strings.get(&name).ok_or_else(|| format!("%{name} is no string"))?);
            let scope =
                self.metadata(&format!("!DILexicalBlockFile(scope: {function}, file: {file}, discriminator: 0)"));
            self.debug.scopes.insert(name, scope);
        }
        self.debug.location = location(line, column, &self.debug.scopes[&name]);
        Ok(())
    }

    pub fn finish_debug(&mut self) {
        if let Some(unit) = self.debug.unit.take() {
            let version = self.metadata("!{i32 2, !\"Debug Info Version\", i32 3}");
            self.write(format!("!llvm.dbg.cu = !{{{unit}}}"));
            self.write(format!("!llvm.module.flags = !{{{version}}}"));
        }
    }
}

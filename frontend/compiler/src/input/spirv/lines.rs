//! Source locations from `OpLine`, so that faults in a module name the lines that it was compiled from.

use clift_frontend::place::Origin;
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use super::{Id, Instruction, Result, Translator};
use crate::llvm::Module;
use crate::llvm::text::quoted;
use crate::source_files;

#[derive(Default)]
pub struct Debug {
    /// What follows each instruction.
    pub location: String,
    unit: Option<String>,
    function: Option<String>,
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

    /// Gives what the function's definition says of it.
    pub fn begin_scope(&mut self, symbol: &str, function: &[Instruction]) -> String {
        self.debug = Debug { unit: self.debug.unit.take(), ..Debug::default() };
        if function.iter().all(|inst| inst.op != Op::Line) {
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

    /// Takes `OpLine` or `OpNoLine`.
    pub fn locate(&mut self, inst: &Instruction) -> Result<()> {
        let Some(function) = self.debug.function.clone() else { return Ok(()) };
        let &[name, line, column] = inst.operands else {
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

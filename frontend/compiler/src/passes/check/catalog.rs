//! Numbers the sites and variables that checks refer to.

use clift_abi::check::{FIRST_ARGUMENT, NOWHERE};
use clift_frontend::checks::{Action, CheckedVariable, Site, Tables};
use clift_ir::Space;
use rustc_hash::FxHashMap;

use super::origin::{Root, space_of};
use crate::llvm::{Module, Value, ValueKind, space};

/// The characters of a source line that a report quotes.
const LONGEST_TEXT: usize = 240;

pub struct Catalog {
    pub tables: Tables,
    sites: FxHashMap<Site, u32>,
    variables: FxHashMap<Value, u32>,
    /// The lines of each embedded file, by its address.
    files: FxHashMap<*const u8, Vec<&'static [u8]>>,
}

impl Catalog {
    pub fn new(module: &Module) -> Self {
        let most_arguments = module.definitions().map(|function| function.params().count()).max().unwrap_or(0);
        let tables = Tables { first_variable: FIRST_ARGUMENT + most_arguments as u32, ..Tables::default() };
        Self { tables, sites: FxHashMap::default(), variables: FxHashMap::default(), files: FxHashMap::default() }
    }

    fn text(&mut self, instruction: Value) -> String {
        let source = instruction.embedded_source();
        let lines = self.files.entry(source.as_ptr()).or_insert_with(|| {
            let lines: Vec<_> = source.split(|&byte| byte == b'\n').collect();
            // After such a directive, a line's number no longer says where its text is.
            let is_renumbered = lines.iter().any(|line| line.trim_ascii_start().starts_with(b"#line"));
            if is_renumbered { Vec::new() } else { lines }
        });
        let line = lines.get((instruction.line() as usize).wrapping_sub(1)).copied().unwrap_or_default();
        let line = String::from_utf8_lossy(line);
        line.trim_start_matches('\u{feff}').trim().chars().take(LONGEST_TEXT).collect()
    }

    pub fn site(&mut self, instruction: Value, action: Action, alignment: u32) -> u32 {
        let file = String::from_utf8_lossy(instruction.file()).into_owned();
        let text = self.text(instruction);
        let site = Site { file, line: instruction.line(), column: instruction.column(), text, action, alignment };
        *self.sites.entry(site).or_insert_with_key(|site| {
            self.tables.sites.push(site.clone());
            self.tables.sites.len() as u32 - 1
        })
    }

    pub fn object(&mut self, pointer: Value, root: Root) -> u32 {
        match root {
            Root::Null => NOWHERE,
            Root::Argument(index) => FIRST_ARGUMENT + index as u32,
            Root::Variable(size) => *self.variables.entry(pointer).or_insert_with(|| {
                let space = match space_of(pointer) {
                    space::GLOBAL => Space::Global,
                    space::CONSTANT => Space::Constant,
                    space::LOCAL => Space::Local,
                    _ => Space::Private,
                };
                self.tables.variables.push(CheckedVariable { name: source_name(pointer), space, size });
                self.tables.first_variable + self.tables.variables.len() as u32 - 1
            }),
        }
    }

    /// A pass may delete variables and give their addresses to others.
    pub fn forget_private_variables(&mut self) {
        let first = self.tables.first_variable;
        self.variables.retain(|_, id| self.tables.variables[(*id - first) as usize].space != Space::Private);
    }
}

/// Clang calls a function's static variable `function.name`, and inlining makes `name.i7` of a private one.
fn source_name(variable: Value) -> String {
    let name = variable.name();
    let mut words = name.split('.');
    let word = match variable.kind() {
        ValueKind::LLVMGlobalVariableValueKind => words.rfind(|word| word.parse::<u32>().is_err()),
        _ => words.next(),
    };
    word.unwrap_or_default().to_owned()
}

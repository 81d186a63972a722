//! Numbers the sites and variables that checks refer to.

use clift_abi::check::{FIRST_ARGUMENT, NOWHERE};
use clift_frontend::checks::{Action, CheckedVariable, Site, Tables};
use clift_ir::Space;
use rustc_hash::FxHashMap;

use super::origin::{Root, space_of};
use crate::llvm::{Module, Value, ValueKind, space};
use crate::places::Places;

pub struct Catalog {
    pub tables: Tables,
    sites: FxHashMap<Site, u32>,
    variables: FxHashMap<Value, u32>,
    places: Places,
}

impl Catalog {
    pub fn new(module: &Module) -> Self {
        let most_arguments = module.definitions().map(|function| function.params().count()).max().unwrap_or(0);
        let tables = Tables { first_variable: FIRST_ARGUMENT + most_arguments as u32, ..Tables::default() };
        Self { tables, sites: FxHashMap::default(), variables: FxHashMap::default(), places: Places::default() }
    }

    pub fn site(&mut self, instruction: Value, action: Action, alignment: u32) -> u32 {
        let site = Site { place: self.places.of(instruction), action, alignment };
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

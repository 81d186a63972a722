//! Numbers the sites and variables that checks refer to.

use clift_abi::check::{FIRST_ARGUMENT, NOWHERE};
use clift_frontend::checks::{Action, CheckedVariable, Site, Tables};
use clift_ir::Space;
use rustc_hash::FxHashMap;

use super::access::CheckedAccess;
use super::intent::Intent;
use super::origin::{Root, space_of};
use crate::llvm::{Module, Value, ValueKind, space};
use crate::places::place_of;

pub struct Catalog {
    pub tables: Tables,
    sites: FxHashMap<Site, u32>,
    variables: FxHashMap<Value, u32>,
}

impl Catalog {
    /// `functions` are all that the kernels reach.
    pub fn new(module: &Module, functions: &[Value]) -> Self {
        let most_arguments = module.definitions().map(|function| function.params().count()).max().unwrap_or(0);
        let calls = |prefix: &str| functions.iter().any(|function| function.name().starts_with(prefix));
        let may_enqueue = calls("__clift_host_device_queue");
        let versions = module.metadata("opencl.ocl.version");
        let tables = Tables {
            first_variable: FIRST_ARGUMENT + most_arguments as u32,
            // SPIR-V names no version. The library's own is the last, so only the first tells.
            knows_svm: versions.first().and_then(|version| version.node_operands().first()?.as_signed()) != Some(1),
            reaches_driver_memory: may_enqueue || calls("__clift_host_pipe"),
            may_enqueue,
            ..Tables::default()
        };
        Self { tables, sites: FxHashMap::default(), variables: FxHashMap::default() }
    }

    fn number(&mut self, site: Site) -> u32 {
        *self.sites.entry(site).or_insert_with_key(|site| {
            self.tables.sites.push(site.clone());
            self.tables.sites.len() as u32 - 1
        })
    }

    pub fn site(&mut self, instruction: Value, action: Action) -> u32 {
        let place = place_of(instruction);
        self.number(Site { place, action, bytes: None, alignment: 1, is_copy: false })
    }

    pub fn access_site(&mut self, access: &CheckedAccess) -> u32 {
        let place = place_of(access.instruction);
        let is_copy = Intent::of(access.instruction).contains(Intent::COPY);
        self.number(Site { place, action: access.action, bytes: access.size(), alignment: access.alignment, is_copy })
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

    pub fn forget_private_variables(&mut self) {
        let first = self.tables.first_variable;
        self.variables.retain(|_, id| self.tables.variables[(*id - first) as usize].space != Space::Private);
    }
}

/// Clang calls a function's static variable `function.name`, and inlining makes `name.i7` of a private one.
pub fn source_name(variable: Value) -> String {
    let name = variable.name();
    let mut words = name.split('.');
    let word = match variable.kind() {
        ValueKind::LLVMGlobalVariableValueKind => words.rfind(|word| word.parse::<u32>().is_err()),
        _ => words.next(),
    };
    word.unwrap_or_default().to_owned()
}

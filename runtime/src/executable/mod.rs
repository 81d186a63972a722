//! A linked program, loaded for code generation.

mod entry;
mod explain;
mod limits;
mod pace;

use std::sync::{Arc, OnceLock};

use clift_abi::HostFunction;
use clift_codegen::{CodegenSettings, WinnerStore};
use clift_device::{CoreFeature, Limits};
use clift_frontend::{LinkedProgram, Signature};
pub use entry::Entry;

use crate::compiler::compiler;
use crate::threads::fitness;
use crate::tools::check::{KernelChecks, ProgramChecks};
use crate::tools::code_listener;
use crate::tools::coverage::ProgramCoverage;
use crate::tools::sources::Sources;
use crate::{Context, Destructors, Result, device, settings};

pub struct Executable {
    code: Arc<clift_codegen::JitProgram>,
    kernels: Vec<(Signature, OnceLock<Arc<Entry>>)>,
    global_variables_size: u64,
    uses_device_queues: bool,
    detailed_errors: bool,
    checks: Option<Arc<ProgramChecks>>,
    coverage: Option<Arc<ProgramCoverage>>,
    sources: Arc<Sources>,
    limits: Limits,
    /// What to run once nothing can use the program's variables. The executable and its entry points all hold it.
    pub(crate) at_end: Arc<Destructors>,
}

impl Executable {
    pub(crate) fn new(
        mut linked: LinkedProgram,
        context: &Context,
        host_function: fn(&str) -> Option<HostFunction>,
    ) -> Result<Self> {
        let limits = context.limits().clone();
        limits::check_variables(&linked.module, &limits)?;
        if !context.features().has(CoreFeature::NonUniformGroups) {
            linked.kernels.iter_mut().for_each(|signature| signature.uniform_groups = true);
        }
        let mut liberties = context.description().liberties;
        liberties.junk &= !context.options().zero_memory;
        let settings = CodegenSettings {
            groups: limits.groups,
            liberties,
            lanes: settings::get().lanes,
            cpu_level: device::cpu_level(),
            like_neon: settings::get().like_neon,
            tier: settings::get().tier,
            winner_store: Some(WinnerStore {
                read: |kernel| compiler().note(kernel),
                write: |kernel, bytes| compiler().keep_note(kernel, bytes),
            }),
            host_function,
            dump_passes: settings::get().dump_passes.clone(),
            debugged_item: settings::get().debug_item,
        };
        let sources = Sources::new(linked.sources, linked.module.files.values());
        let listener = code_listener::listener_for(&sources);
        Ok(Self {
            code: fitness::run_code_generator(|| {
                Ok(clift_codegen::JitProgram::load(linked.module, settings, listener)?)
            })?,
            kernels: linked.kernels.into_iter().map(|signature| (signature, OnceLock::new())).collect(),
            global_variables_size: linked.global_variables_size,
            uses_device_queues: linked.uses_device_queues,
            detailed_errors: linked.detailed_errors,
            checks: linked.checks.map(|tables| ProgramChecks::new(tables, sources.clone())),
            coverage: linked.coverage.map(|map| ProgramCoverage::new(map, &sources)),
            sources,
            limits,
            at_end: Arc::default(),
        })
    }

    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        let shown = self.kernels.iter().filter(|(signature, _)| !signature.is_hidden());
        shown.map(|(signature, _)| signature.name.as_str())
    }

    pub fn global_variables_size(&self) -> u64 {
        self.global_variables_size
    }

    pub fn has_constructors(&self) -> bool {
        self.index_of_hidden(Signature::CONSTRUCTORS).is_some()
    }

    pub fn has_destructors(&self) -> bool {
        self.index_of_hidden(Signature::DESTRUCTORS).is_some()
    }

    /// Whether a kernel that cannot enqueue another is told why.
    pub(crate) fn detailed_errors(&self) -> bool {
        self.detailed_errors
    }

    pub(crate) fn entry(&self, name: &str) -> Result<Option<Arc<Entry>>> {
        let index = self.kernels.iter().position(|(signature, _)| signature.name == name && !signature.is_hidden());
        index.map(|index| self.shared_entry(index)).transpose()
    }

    /// The kernel that runs the program's constructors or destructors. It does not hold `at_end`, which may hold it.
    pub(crate) fn hidden_entry(&self, name: &str) -> Result<Option<Arc<Entry>>> {
        let make = |index| fitness::run_code_generator(|| Ok(self.make_entry(index, None)));
        self.index_of_hidden(name).map(make).transpose()
    }

    fn index_of_hidden(&self, name: &str) -> Option<usize> {
        self.kernels.iter().position(|(signature, _)| signature.name == name && signature.parameters.is_empty())
    }

    /// The kernels of the blocks that the program may enqueue, in the order of their numbers.
    pub(crate) fn blocks(&self) -> Result<Vec<Arc<Entry>>> {
        let indices = (0..self.kernels.len()).filter(|&index| self.kernels[index].0.is_block);
        indices.map(|index| self.shared_entry(index)).collect()
    }

    fn shared_entry(&self, index: usize) -> Result<Arc<Entry>> {
        let (_, slot) = &self.kernels[index];
        if let Some(entry) = slot.get() {
            return Ok(entry.clone());
        }
        let make = || self.make_entry(index, Some(self.at_end.clone()));
        fitness::run_code_generator(|| Ok(slot.get_or_init(make).clone()))
    }

    fn make_entry(&self, index: usize, at_end: Option<Arc<Destructors>>) -> Arc<Entry> {
        let (signature, _) = &self.kernels[index];
        let code = self.code.kernel(signature.function, signature.required_sub_group_size);
        let info = code.info();
        let within_limits = limits::check_parameters(signature, &self.limits)
            .and_then(|()| limits::check_private_memory(&signature.name, info.private_size, &self.limits));
        Arc::new(Entry {
            signature: signature.clone(),
            info,
            sources: self.sources.clone(),
            code,
            pace: Default::default(),
            may_enqueue: self.uses_device_queues,
            checks: self.checks.as_ref().map(|program| KernelChecks::new(program, index)),
            coverage: self.coverage.clone(),
            within_limits,
            _at_end: at_end,
        })
    }
}

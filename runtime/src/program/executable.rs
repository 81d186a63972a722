//! A linked program, loaded for code generation.

use std::sync::{Arc, OnceLock};

use clift_codegen::{Facts, Settings};
use clift_frontend::Kernel as Signature;

use super::Lifetime;
use crate::device::machine;
use crate::kernel::Pace;
use crate::schedule::fitness;
use crate::{Context, Result, check, kernel, pipe, settings};

pub struct Executable {
    code: Arc<clift_codegen::Program>,
    kernels: Vec<(Signature, OnceLock<Arc<Entry>>)>,
    global_variables_size: u64,
    pub lifetime: Arc<Lifetime>,
    uses_device_queues: bool,
    detailed_errors: bool,
    checks: Option<Arc<check::Program>>,
}

/// One kernel of an executable. Every kernel object of that name shares it, and so shares its machine code.
pub struct Entry {
    pub signature: Signature,
    pub facts: Facts,
    pub(crate) code: clift_codegen::Kernel,
    pub(crate) pace: Pace,
    pub(crate) may_enqueue: bool,
    pub(crate) checks: Option<check::Kernel>,
    _lifetime: Arc<Lifetime>,
}

impl Executable {
    pub(super) fn load(linked: clift_frontend::Executable, context: &Arc<Context>) -> Result<Arc<Self>> {
        let settings = Settings {
            lanes: settings::get().lanes,
            cpu_level: machine::cpu_level(),
            widen: settings::get().tier != Some(settings::Tier::Cranelift),
            host_function: |name| {
                check::host_function(name).or_else(|| pipe::host_function(name)).or_else(|| kernel::host_function(name))
            },
        };
        let code = fitness::run_code_generator(|| Ok(clift_codegen::Program::new(linked.module, settings)?))?;
        let kernels = linked.kernels.into_iter().map(|signature| (signature, OnceLock::new())).collect();
        let checks = linked.checks.map(check::Program::new);
        let clift_frontend::Executable { global_variables_size, uses_device_queues, detailed_errors, .. } = linked;
        let lifetime = Arc::default();
        let mut executable =
            Self { code, kernels, global_variables_size, lifetime, uses_device_queues, detailed_errors, checks };
        let hidden = |name| executable.find(|signature| signature.name == name && signature.arguments.is_empty());
        let lifetime = Lifetime::begin(context, hidden(Signature::CONSTRUCTORS)?, hidden(Signature::DESTRUCTORS)?)?;
        executable.lifetime = Arc::new(lifetime);
        Ok(Arc::new(executable))
    }

    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.kernels
            .iter()
            .filter(|(signature, _)| !signature.is_hidden())
            .map(|(signature, _)| signature.name.as_str())
    }

    pub fn global_variables_size(&self) -> u64 {
        self.global_variables_size
    }

    pub(crate) fn detailed_errors(&self) -> bool {
        self.detailed_errors
    }

    pub(crate) fn entry(&self, name: &str) -> Result<Option<Arc<Entry>>> {
        self.find(|signature| signature.name == name && !signature.is_hidden())
    }

    fn find(&self, is_wanted: impl Fn(&Signature) -> bool) -> Result<Option<Arc<Entry>>> {
        let index = self.kernels.iter().position(|(signature, _)| is_wanted(signature));
        index.map(|index| self.entry_at(index)).transpose()
    }

    /// The kernels of the blocks that the program may enqueue, in the order of their numbers.
    pub(crate) fn blocks(&self) -> Result<Vec<Arc<Entry>>> {
        let indices = (0..self.kernels.len()).filter(|&index| self.kernels[index].0.is_block);
        indices.map(|index| self.entry_at(index)).collect()
    }

    fn entry_at(&self, index: usize) -> Result<Arc<Entry>> {
        let (signature, entry) = &self.kernels[index];
        let make = || {
            let checks = self.checks.as_ref().map(|program| check::Kernel::new(program, index));
            let code = self.code.kernel(signature.function, signature.required_sub_group_size);
            let (signature, may_enqueue) = (signature.clone(), self.uses_device_queues);
            Arc::new(Entry {
                signature,
                facts: code.facts(),
                code,
                pace: Pace::default(),
                may_enqueue,
                checks,
                _lifetime: self.lifetime.clone(),
            })
        };
        fitness::run_code_generator(|| Ok(entry.get_or_init(make).clone()))
    }
}

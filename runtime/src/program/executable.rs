//! A linked program, loaded for code generation.

use std::sync::{Arc, OnceLock};

use clift_codegen::{Facts, Settings};
use clift_frontend::Kernel as Signature;

use crate::device::machine;
use crate::kernel::Pace;
use crate::{Result, check, guest, settings};

pub struct Executable {
    code: Arc<clift_codegen::Program>,
    kernels: Vec<(Signature, OnceLock<Arc<Entry>>)>,
    global_variables_size: u64,
    checks: Option<Arc<check::Program>>,
}

/// One kernel of an executable. Every kernel object of that name shares it, and so shares its machine code.
pub struct Entry {
    pub signature: Signature,
    pub facts: Facts,
    pub(crate) code: clift_codegen::Kernel,
    pub(crate) pace: Pace,
    pub(crate) checks: Option<check::Kernel>,
}

impl Executable {
    pub(super) fn load(linked: clift_frontend::Executable) -> Result<Arc<Self>> {
        let settings = Settings {
            lanes: settings::get().lanes,
            cpu_level: machine::cpu_level(),
            widen: settings::get().tier != Some(settings::Tier::Cranelift),
            host_function: check::host_function,
        };
        let code = guest::on_own_stack(|| Ok(clift_codegen::Program::new(linked.module, settings)?))?;
        let kernels = linked.kernels.into_iter().map(|signature| (signature, OnceLock::new())).collect();
        let checks = linked.checks.map(check::Program::new);
        Ok(Arc::new(Self { code, kernels, global_variables_size: linked.global_variables_size, checks }))
    }

    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.kernels.iter().map(|(signature, _)| signature.name.as_str())
    }

    pub fn global_variables_size(&self) -> u64 {
        self.global_variables_size
    }

    pub(crate) fn entry(&self, name: &str) -> Result<Option<Arc<Entry>>> {
        let Some(index) = self.kernels.iter().position(|(signature, _)| signature.name == name) else {
            return Ok(None);
        };
        let (signature, entry) = &self.kernels[index];
        let make = || {
            let checks = self.checks.as_ref().map(|program| check::Kernel::new(program, index));
            let code = self.code.kernel(signature.function, signature.required_sub_group_size);
            Arc::new(Entry { signature: signature.clone(), facts: code.facts(), code, pace: Pace::default(), checks })
        };
        guest::on_own_stack(|| Ok(Some(entry.get_or_init(make).clone())))
    }
}

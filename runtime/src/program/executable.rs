//! A linked program, loaded for code generation.

use std::sync::{Arc, OnceLock};

use clift_codegen::{Facts, Settings};
use clift_frontend::Kernel as Signature;

use crate::device::machine;
use crate::kernel::Pace;
use crate::{Result, guest, settings};

pub struct Executable {
    code: Arc<clift_codegen::Program>,
    kernels: Vec<(Signature, OnceLock<Arc<Entry>>)>,
    global_variables_size: u64,
}

/// One kernel of an executable. Every kernel object of that name shares it, and so shares its machine code.
pub struct Entry {
    pub signature: Signature,
    pub facts: Facts,
    pub(crate) code: clift_codegen::Kernel,
    pub(crate) pace: Pace,
}

impl Executable {
    pub(super) fn load(linked: clift_frontend::Executable) -> Result<Arc<Self>> {
        let settings = Settings {
            lanes: settings::get().lanes,
            cpu_level: machine::cpu_level(),
            widen: settings::get().tier != Some(settings::Tier::Cranelift),
            host_function: clift_builtins::host_function,
        };
        let code = guest::on_own_stack(|| Ok(clift_codegen::Program::new(linked.module, settings)?))?;
        let kernels = linked.kernels.into_iter().map(|signature| (signature, OnceLock::new())).collect();
        Ok(Arc::new(Self { code, kernels, global_variables_size: linked.global_variables_size }))
    }

    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.kernels.iter().map(|(signature, _)| signature.name.as_str())
    }

    pub fn global_variables_size(&self) -> u64 {
        self.global_variables_size
    }

    pub(crate) fn entry(&self, name: &str) -> Result<Option<Arc<Entry>>> {
        let Some((signature, entry)) = self.kernels.iter().find(|(signature, _)| signature.name == name) else {
            return Ok(None);
        };
        let make = || {
            let code = self.code.kernel(signature.function, signature.required_sub_group_size);
            Arc::new(Entry { signature: signature.clone(), facts: code.facts(), code, pace: Pace::default() })
        };
        guest::on_own_stack(|| Ok(Some(entry.get_or_init(make).clone())))
    }
}

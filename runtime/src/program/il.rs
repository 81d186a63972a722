//! Programs made from SPIR-V.

use std::sync::Arc;

use clift_device::Extension;
use clift_frontend::spirv;
use clift_system::sync::Lock;
use opencl_sys::*;

use super::{Origin, Program};
use crate::{Context, Result, bail, ensure, error};

pub struct Il {
    /// As the host gave them.
    pub bytes: Vec<u8>,
    module: Lock<spirv::Module>,
}

impl Il {
    /// With the specialization constants as they are now.
    pub(super) fn module(&self) -> spirv::Module {
        self.module.lock().clone()
    }
}

impl Program {
    pub fn from_il(context: &Arc<Context>, bytes: &[u8]) -> Result<Arc<Self>> {
        context.require_extension(Extension::IlProgram, CL_INVALID_OPERATION)?;
        let module =
            spirv::Module::parse(bytes).map_err(|reason| error!(CL_INVALID_VALUE, "il is invalid: {reason}"))?;
        Self::unbuilt(context, Origin::Il(Il { bytes: bytes.into(), module: Lock::new(module) }), context.devices())
    }

    /// Sets a specialization constant for later builds. The value is read only if its size is right.
    pub fn specialize<'a>(&self, id: u32, size: usize, value: impl FnOnce() -> Result<&'a [u8]>) -> Result<()> {
        self.context.require_extension(Extension::IlProgram, CL_INVALID_OPERATION)?;
        let Origin::Il(il) = &self.origin else { bail!(CL_INVALID_PROGRAM, "program is not from SPIR-V") };
        let mut module = il.module.lock();
        let Some(&wanted) = module.constant_sizes().get(&id) else {
            bail!(CL_INVALID_SPEC_ID, "the module has no specialization constant {id}")
        };
        ensure!(size == wanted, CL_INVALID_VALUE, "spec_size is {size}, and constant {id} has {wanted} bytes");
        module.specialized.insert(id, value()?.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte)));
        Ok(())
    }
}

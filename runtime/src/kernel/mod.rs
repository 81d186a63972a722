//! Kernel objects: an entry point, and the arguments set so far.

mod arguments;
mod family;
mod launch;
mod range;
mod scratch;
mod tier;

use std::sync::Arc;

pub use arguments::Binding;
pub use clift_codegen::Argument as Value;
pub use clift_frontend::{AccessQualifier, Argument as Parameter, ArgumentKind, Kernel as Signature};
use clift_system::sync::Lock;
pub(crate) use family::host_function;
pub(crate) use launch::{Pace, run_one_item};
use opencl_sys::*;
pub use range::Range;

use crate::program::{Attachment, Entry};
use crate::{Context, Device, Identity, Object, Program, Result, ensure, error};

pub struct Kernel {
    identity: Identity,
    program: Attachment,
    /// The entry point for each of the program's devices, where it was built.
    entries: Vec<Option<Arc<Entry>>>,
    /// Any of those. They agree on their parameters.
    first: Arc<Entry>,
    bindings: Lock<Vec<Option<Binding>>>,
}

impl Object for Kernel {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn owner(&self) -> Option<&Context> {
        Some(self.context())
    }
}

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &str) -> Result<Arc<Self>> {
        let attachment = Attachment::new(program);
        program.executable()?;
        let executables = attachment.executables();
        let entry_of = |executable: &Option<Arc<crate::program::Executable>>| match executable {
            Some(executable) => executable.entry(name),
            None => Ok(None),
        };
        let entries: Vec<_> = executables.iter().map(entry_of).collect::<Result<_>>()?;
        let first = entries.iter().flatten().next().cloned();
        let first = first.ok_or_else(|| error!(CL_INVALID_KERNEL_NAME, "program has no kernel `{name}`"))?;
        let shape = |entry: &Entry| entry.signature.arguments.iter().map(|it| (it.kind, it.size)).collect::<Vec<_>>();
        let alike = entries.iter().flatten().filter(|entry| shape(entry) == shape(&first)).count();
        let agree = alike == executables.iter().flatten().count();
        ensure!(agree, CL_INVALID_KERNEL_DEFINITION, "kernel `{name}` differs between the program's devices");
        let bindings = Lock::new(vec![None; first.signature.arguments.len()]);
        Ok(Arc::new(Self { identity: Identity::default(), program: attachment, entries, first, bindings }))
    }

    /// A new kernel object with the same arguments.
    pub fn duplicate(&self) -> Arc<Self> {
        Arc::new(Self {
            identity: Identity::default(),
            program: Attachment::new(self.program()),
            entries: self.entries.clone(),
            first: self.first.clone(),
            bindings: Lock::new(self.bindings.lock().clone()),
        })
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program.0
    }

    pub fn context(&self) -> &Arc<Context> {
        self.program().context()
    }

    pub fn signature(&self) -> &Signature {
        &self.first.signature
    }

    /// The entry point that a query means. It may leave out the device if there is only one.
    pub fn entry_for_query(&self, device: Option<&Device>) -> Result<&Arc<Entry>> {
        let Some(device) = device else {
            ensure!(self.entries.len() == 1, CL_INVALID_DEVICE, "device is null, but the program has several");
            return Ok(&self.first);
        };
        self.program().index_of(device)?;
        Ok(self.entry_on(device).unwrap_or(&self.first))
    }

    fn entry_on(&self, device: &Device) -> Result<&Arc<Entry>> {
        let entry = device.places_in(self.program().devices()).find_map(|index| self.entries[index].as_ref());
        entry.ok_or_else(|| error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program was not built for the queue's device"))
    }
}

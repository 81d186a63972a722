//! Kernel objects: an entry point, and the arguments set so far.

mod arguments;

use std::sync::Arc;

use arguments::Binding;
pub use clift_frontend::{AccessQualifier, Parameter, ParameterKind, Signature};
use clift_system::sync::Lock;
use opencl_sys::*;

use crate::command::Command;
use crate::device_enqueue::RootLaunch;
use crate::executable::{Entry, Executable};
use crate::launch::{KernelLaunch, Range};
use crate::program::Attachment;
use crate::tools::capture::Candidate;
use crate::{Context, Device, Identity, Object, Program, Queue, Result, ensure, error};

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
        let entry_of = |executable: &Option<Arc<Executable>>| match executable {
            Some(executable) => executable.entry(name),
            None => Ok(None),
        };
        let entries: Vec<_> = executables.iter().map(entry_of).collect::<Result<_>>()?;
        let first = entries.iter().flatten().next().cloned();
        let first = first.ok_or_else(|| error!(CL_INVALID_KERNEL_NAME, "program has no kernel `{name}`"))?;
        let shape = |entry: &Entry| entry.signature.parameters.iter().map(|it| (it.kind, it.size)).collect::<Vec<_>>();
        let alike = entries.iter().flatten().filter(|entry| shape(entry) == shape(&first)).count();
        let agree = alike == executables.iter().flatten().count();
        ensure!(agree, CL_INVALID_KERNEL_DEFINITION, "kernel `{name}` differs between the program's devices");
        let bindings = Lock::new(vec![None; first.signature.parameters.len()]);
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

    /// The command that launches the kernel with its arguments as they are now.
    pub fn launch(&self, kind: cl_command_type, queue: &Queue, range: Range) -> Result<Command> {
        self.launch_with_default_queue(kind, queue, range, || queue.context().default_queues.word(queue.device()))
    }

    /// `default_queue` gives what `get_default_queue` returns. It is asked only for a kernel that may enqueue others.
    pub(crate) fn launch_with_default_queue(
        &self,
        kind: cl_command_type,
        queue: &Queue,
        range: Range,
        default_queue: impl FnOnce() -> Option<u64>,
    ) -> Result<Command> {
        queue.context().check_owns("kernel", self)?;
        let entry = self.entry_on(queue.device())?;
        let arguments = self.arguments()?;
        let gives_local_size = range.local.is_some();
        let range = range.resolve(entry, queue.device())?;
        let mut launch = KernelLaunch::new(entry.clone(), range, arguments, &queue.device().description().limits)?;
        launch.candidate =
            self.program().recipe_for(queue.device()).map(|recipe| Candidate { recipe, gives_local_size });
        if launch.is_empty() {
            return Ok(Command::empty(kind));
        }
        if !entry.may_enqueue {
            return Ok(Command::new(kind, launch));
        }
        let executable = self.program().build_for(queue.device())?.executable;
        let executable = executable.map_or_else(|| self.program().executable(), Ok)?;
        Ok(Command::new(kind, RootLaunch::new(launch, &executable, default_queue())?))
    }

    pub(crate) fn check_range(&self, device: &Device, range: Range) -> Result<()> {
        range.resolve(self.entry_on(device)?, device).map(drop)
    }

    /// The local size that a launch over this range would get.
    pub fn suggested_local_size(&self, device: &Device, range: Range) -> Result<[u64; 3]> {
        let entry = self.entry_on(device)?;
        ensure!(!range.global.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size is null or has a zero");
        self.arguments()?;
        Ok(range.resolve(entry, device)?.local)
    }

    fn entry_on(&self, device: &Device) -> Result<&Arc<Entry>> {
        let entry = device.places_in(self.program().devices()).find_map(|index| self.entries[index].as_ref());
        entry.ok_or_else(|| error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program was not built for the queue's device"))
    }
}

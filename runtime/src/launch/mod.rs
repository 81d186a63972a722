//! The command that runs a kernel over a range.

mod arguments;
mod described;
mod kernel_argument;
mod range;
#[allow(unsafe_code)]
mod run;
#[allow(unsafe_code)]
mod scratch;
mod shuffle;
mod stop;
mod tiering;

use std::sync::Arc;

pub(crate) use arguments::{Arguments, Value};
use clift_codegen::{LaunchArgument, NdRange};
use clift_device::Limits;
use clift_frontend::{AccessQualifier, ParameterKind};
use opencl_sys::CL_OUT_OF_RESOURCES;
pub use range::Range;

use crate::command::{Access, Activity, Effect, Execution, Target, Thread, Work};
use crate::executable::Entry;
use crate::host_functions::EnqueuerHandle;
use crate::storage::{Layout, MemFlags};
use crate::tools::capture::Candidate;
use crate::{Context, Result, ensure};

pub(crate) struct KernelLaunch {
    pub entry: Arc<Entry>,
    range: NdRange,
    arguments: Arguments,
    /// Present if the host enqueued the launch while one is to be captured.
    pub candidate: Option<Candidate>,
}

impl KernelLaunch {
    /// Fails if the kernel, with these arguments, passes a limit of the device.
    pub fn new(entry: Arc<Entry>, range: NdRange, arguments: Arguments, limits: &Limits) -> Result<Self> {
        entry.within_limits.clone()?;
        let launch = Self { entry, range, arguments, candidate: None };
        let signature = &launch.entry.signature;
        let name = &signature.name;

        let (local, most) = (launch.local_size(), limits.local_memory);
        ensure!(local <= most, CL_OUT_OF_RESOURCES, "`{name}` needs {local} of {most} bytes of local memory");
        for (index, memory) in launch.arguments.memories() {
            let parameter = &signature.parameters[index];
            ensure!(
                parameter.kind != ParameterKind::Constant || memory.size() as u64 <= limits.constant_buffer,
                CL_OUT_OF_RESOURCES,
                "`{}` of `{name}` has {} bytes, and CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE is {}",
                parameter.name,
                memory.size(),
                limits.constant_buffer
            );
        }
        Ok(launch)
    }

    /// A launch with no work-items needs no command of its own.
    pub fn is_empty(&self) -> bool {
        self.range.global.contains(&0)
    }

    /// The local memory of the kernel's variables and its arguments.
    fn local_size(&self) -> u64 {
        self.entry.info.local_size.saturating_add(self.arguments.local_size())
    }

    /// What the kernel may do through an argument, as far as its declaration tells.
    fn access_through(&self, index: usize) -> Access {
        let parameter = &self.entry.signature.parameters[index];
        let memory = if let Value::Object(memory) = &self.arguments.values()[index] { Some(&**memory) } else { None };
        let notes_writes = self.entry.checks.as_ref().is_some_and(|checks| checks.notes_writes(index, memory));
        match (parameter.kind, parameter.access) {
            (ParameterKind::Constant, _) => Access::Read,
            (ParameterKind::Image, AccessQualifier::ReadOnly | AccessQualifier::None) => Access::Read,
            _ if notes_writes => Access::ModifyWithChecks,
            _ => Access::Modify,
        }
    }
}

impl Work for KernelLaunch {
    fn effects(&self, context: &Context, visit: &mut dyn FnMut(Effect)) {
        for (index, value) in self.arguments.values().iter().enumerate() {
            let kind = self.entry.signature.parameters[index].kind;
            let mut visit = |effect: Effect| visit(Effect { argument: Some(self.argument(index)), ..effect });
            match *value {
                Value::Object(ref memory) if memory.flags().intersects(MemFlags::CONSTANT) => {
                    visit(Effect::on_whole(memory, Access::Read));
                }
                Value::Object(ref memory) => visit(Effect::on_whole(memory, self.access_through(index))),
                Value::Plain(LaunchArgument::Word(address @ 1..))
                    if matches!(kind, ParameterKind::Global | ParameterKind::Constant) =>
                {
                    // A pointer reaches all of its allocation. The size of the host's own memory is unknown.
                    let address = address as usize;
                    let extent = context.svm.extent_at(address).unwrap_or(address..address);
                    let layout = Layout::linear(0, extent.len());
                    let access = self.access_through(index);
                    visit(Effect { target: Target::Address(extent.start), layout, access, argument: None });
                }
                Value::Plain(_) => {}
            }
        }
    }

    fn thread(&self) -> Thread {
        Thread::FitForKernels
    }

    fn activity(&self) -> Activity<'_> {
        Activity::Kernel { name: &self.entry.signature.name, range: &self.range }
    }

    fn arguments(&self) -> Vec<(&str, String)> {
        self.describe_arguments()
    }

    fn run(&self, execution: &Execution) -> Result<()> {
        self.capturing(execution, || self.run_with_enqueuer(EnqueuerHandle::none(), execution))
    }
}

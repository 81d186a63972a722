//! Programs: where each came from, and what has been built of it for each device.

mod build;
mod built_in;
mod il;
mod load;
mod recipe;
mod recovered_source;

use std::sync::Arc;

pub use build::BuildJob;
pub use built_in::BUILT_IN_KERNELS;
use clift_device::Extension;
pub use clift_frontend::{Binary, BinaryKind, Header, spirv};
use clift_system::sync::Lock;
pub use il::Il;
use opencl_sys::*;

use crate::compiler::compiler;
use crate::executable::Executable;
use crate::tools::capture::Recipe;
use crate::{Context, Device, Identity, Result, ensure, error, object_in_context};

pub enum Origin {
    Source(Vec<u8>),
    Il(Il),
    Binary,
    /// Whether an input was compiled with `-cl-kernel-arg-info`.
    Link {
        shows_arguments: bool,
    },
    BuiltIn,
}

/// The outcome of the last build, compilation or link for one device.
#[derive(Clone)]
pub struct Build {
    pub status: cl_build_status,
    pub options: Vec<u8>,
    /// The options had `-cl-kernel-arg-info`.
    kernel_arg_info: bool,
    pub log: String,
    pub binary: Option<Binary>,
    pub executable: Option<Arc<Executable>>,
    /// Present while a launch is to be captured.
    recipe: Option<Arc<Recipe>>,
}

impl Build {
    fn none(binary: Option<Binary>) -> Self {
        Self {
            status: CL_BUILD_NONE,
            options: Vec::new(),
            kernel_arg_info: false,
            log: String::new(),
            binary,
            executable: None,
            recipe: None,
        }
    }
}

pub struct Program {
    identity: Identity,
    context: Arc<Context>,
    devices: Vec<Arc<Device>>,
    origin: Origin,
    state: Lock<State>,
}

struct State {
    /// In the order of `devices`.
    builds: Vec<Build>,
    /// Kernel objects, which forbid another build.
    kernels: usize,
}

object_in_context!(Program);

impl Program {
    fn new(context: Arc<Context>, origin: Origin, builds: Vec<(Arc<Device>, Build)>) -> Result<Arc<Self>> {
        let (devices, builds): (Vec<_>, _) = builds.into_iter().unzip();
        devices.iter().try_for_each(|device| context.check_device(device))?;
        let state = Lock::new(State { builds, kernels: 0 });
        Ok(Arc::new(Self { identity: Identity::default(), context, devices, origin, state }))
    }

    fn unbuilt(context: &Arc<Context>, origin: Origin, devices: &[Arc<Device>]) -> Result<Arc<Self>> {
        Self::new(context.clone(), origin, devices.iter().map(|device| (device.clone(), Build::none(None))).collect())
    }

    pub fn from_source(context: &Arc<Context>, source: Vec<u8>) -> Result<Arc<Self>> {
        Self::unbuilt(context, Origin::Source(source), context.devices())
    }

    pub fn parse_binary(bytes: &[u8]) -> Result<Binary> {
        let binary = Binary::parse(bytes).map_err(|reason| error!(CL_INVALID_BINARY, "{reason}"))?;
        let takes_spir = crate::device::description().features.has_extension(Extension::Spir);
        let is_spir = binary.kind() == BinaryKind::Intermediate;
        ensure!(takes_spir || !is_spir, CL_INVALID_BINARY, "the binary is SPIR, and the device lacks cl_khr_spir");
        Ok(binary)
    }

    pub fn from_binaries(context: Arc<Context>, binaries: Vec<(Arc<Device>, Binary)>) -> Result<Arc<Self>> {
        let builds = binaries.into_iter().map(|(device, binary)| (device, Build::none(Some(binary)))).collect();
        Self::new(context, Origin::Binary, builds)
    }

    pub fn devices(&self) -> &[Arc<Device>] {
        &self.devices
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// A sub-device with no build of its own has its parent's.
    pub fn build_for(&self, device: &Device) -> Result<Build> {
        let (own, builds) = (self.index_of(device)?, &self.state.lock().builds);
        let built = device.places_in(&self.devices).find(|&index| builds[index].status != CL_BUILD_NONE);
        Ok(builds[built.unwrap_or(own)].clone())
    }

    /// The binary for each device, where there is one.
    pub fn binaries(&self) -> Vec<Option<Binary>> {
        let shown = !matches!(self.origin, Origin::BuiltIn);
        self.state.lock().builds.iter().map(|build| build.binary.clone().filter(|_| shown)).collect()
    }

    /// The binaries as the host may store them, with the functions that compiling left for later.
    pub fn complete_binaries(&self) -> Result<Vec<Option<Binary>>> {
        let complete = |binary| compiler().complete(&binary).map_err(|reason| error!(CL_OUT_OF_RESOURCES, "{reason}"));
        self.binaries().into_iter().map(|binary| binary.map(complete).transpose()).collect()
    }

    /// Whether the host may ask about kernels' arguments. We always know them, but other drivers do not, and a program
    /// that is tested here should work there.
    pub fn shows_arguments(&self) -> bool {
        matches!(self.origin, Origin::BuiltIn | Origin::Link { shows_arguments: true })
            || self.state.lock().builds.iter().any(|build| build.kernel_arg_info)
    }

    /// The executable of the first device that has one.
    pub fn executable(&self) -> Result<Arc<Executable>> {
        let executable = self.state.lock().builds.iter().find_map(|build| build.executable.clone());
        executable.ok_or_else(|| error!(CL_INVALID_PROGRAM_EXECUTABLE, "program has not been built"))
    }

    pub(crate) fn index_of(&self, device: &Device) -> Result<usize> {
        device
            .places_in(&self.devices)
            .next()
            .ok_or_else(|| error!(CL_INVALID_DEVICE, "device is not one of the program's"))
    }
}

/// A kernel object's hold on its program, which cannot be built again while there is one.
pub(crate) struct Attachment(pub Arc<Program>);

impl Attachment {
    pub fn new(program: &Arc<Program>) -> Self {
        program.state.lock().kernels += 1;
        Self(program.clone())
    }

    pub fn executables(&self) -> Vec<Option<Arc<Executable>>> {
        self.0.state.lock().builds.iter().map(|build| build.executable.clone()).collect()
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.0.state.lock().kernels -= 1;
    }
}

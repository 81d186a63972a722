//! Turns kernel IR into vectorized machine code. It knows no OpenCL object.
//!
//! A [`Program`] holds a module and its variables. A [`Kernel`] is one entry point, compiled when a launch first needs
//! it. A [`Launch`] is a number of tasks that any threads may run, in any order.

use std::ops::Range;
use std::sync::Arc;

pub use clift_ir as ir;

/// The most work-items in a group.
pub const MAX_GROUP_SIZE: u64 = 4096;
/// The sizes that a kernel may require of its sub-groups.
pub const SUB_GROUP_SIZES: [u32; 5] = [4, 8, 16, 32, 64];
/// The alignment of a launch's scratch memory.
pub const SCRATCH_ALIGN: usize = 4096;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot map memory for {0}: {1}")]
    Memory(&'static str, std::io::Error),
    #[error("the kernel calls `{0}`, which the driver does not have")]
    UnknownHostFunction(String),
    #[error("internal compiler error in kernel `{kernel}`: {reason}")]
    Internal { kernel: String, reason: String },
}

/// The instructions that code may use, as the levels of the x86-64 psABI. Other architectures ignore it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CpuLevel {
    V1,
    V2,
    V3,
    V4,
}

/// A function of the driver that kernels call. Its first argument is the launch's environment.
pub type HostFunction = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64) -> u64;

#[derive(Clone, Copy)]
pub struct Settings {
    /// Runs this many work-items to a batch (1, 4, 8, 16, 32 or 64), except in kernels that use sub-groups.
    pub lanes: Option<u32>,
    /// Uses no more than this, nor more than the CPU has.
    pub cpu_level: CpuLevel,
    /// Finds a host function by name.
    pub host_function: fn(&str) -> Option<HostFunction>,
}

/// A module, with the memory of its global and constant variables.
pub struct Program {}

impl Program {
    pub fn new(_module: ir::Module, _settings: Settings) -> Result<Arc<Self>, Error> {
        todo!()
    }

    /// Makes a kernel of a function. Keep it: it holds the code that its launches compiled.
    pub fn kernel(self: &Arc<Self>, _entry: ir::Func, _required_sub_group_size: Option<u32>) -> Kernel {
        todo!()
    }
}

/// What is known of a kernel before it is compiled.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    /// Bytes of local variables, arguments aside.
    pub local_size: u64,
    /// Bytes of private memory for each work-item.
    pub private_size: u64,
    pub max_group_size: u64,
    pub preferred_group_multiple: u32,
    /// Sub-groups take consecutive linear local ids, and only a group's last one may be smaller.
    pub sub_group_size: u32,
}

/// One argument of a launch.
#[derive(Clone, Debug)]
pub enum Argument {
    /// A scalar's bits, or an address.
    Word(u64),
    /// A vector or struct.
    Bytes(Arc<[u8]>),
    /// This many bytes of local memory.
    Local(u64),
    /// A word that the code is specialized on, such as a sampler.
    Fixed(u64),
    /// The address of a descriptor whose first word is `key`, on which the code is specialized.
    Described { address: u64, key: u64 },
}

/// The work-items of a launch. Unused dimensions have offset 0 and size 1; no size is zero. `local` need not divide
/// `global`.
#[derive(Clone, Copy, Debug)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: [u64; 3],
}

pub struct Kernel {}

impl Kernel {
    pub fn facts(&self) -> Facts {
        todo!()
    }

    /// Compiles what this launch needs, if no earlier one did. It takes milliseconds and up to a megabyte of stack
    /// then, and well under a microsecond otherwise.
    pub fn prepare(&self, _range: &NdRange, _arguments: &[Argument], _environment: u64) -> Result<Launch, Error> {
        todo!()
    }

    /// As `prepare`, but gives nothing if it would have to compile.
    pub fn prepare_compiled(&self, _range: &NdRange, _arguments: &[Argument], _environment: u64) -> Option<Launch> {
        todo!()
    }
}

/// A kernel with its range and arguments, cut into tasks: work-groups, or tiles where the kernel cannot tell.
pub struct Launch {}

impl Launch {
    pub fn tasks(&self) -> u64 {
        todo!()
    }

    /// The bytes of local and private memory that each thread needs.
    pub fn scratch_size(&self) -> usize {
        todo!()
    }

    /// The source line of the instruction at this address, if it is in this launch's code.
    pub fn locate(&self, _address: usize) -> Option<(&str, u32)> {
        todo!()
    }

    /// Runs tasks on this thread. It holds no lock and owns nothing, so a fault handler may abandon its frames.
    ///
    /// # Safety
    /// The kernel runs with the process's rights on the addresses that it was given. `scratch` is aligned to
    /// [`SCRATCH_ALIGN`], and `scratch_size` bytes there are for this call alone. The floating-point mode is the default.
    pub unsafe fn run(&self, _tasks: Range<u64>, _scratch: *mut u8) {
        todo!()
    }
}

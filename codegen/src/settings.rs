//! What the runtime tells the code generator, and the services that it lends it.

use std::path::PathBuf;

use clift_abi::{HostFunction, MachineCode};
use clift_device::{GroupLimits, Liberties};

use crate::target::{CpuLevel, VectorTarget};

/// Finds a host function by name.
pub type HostFunctionLookup = fn(&str) -> Option<HostFunction>;

/// Compiles LLVM assembly for this CPU after a pipeline of passes, which may be empty, or says why not. LLVM is in another
/// process, so the runtime supplies the way there.
pub type Assembler<'a> = &'a dyn Fn(&str, &str) -> Result<MachineCode, String>;

/// Keeps a few bytes for each kernel from one run of a program to the next. It may lose them at any time.
#[derive(Clone, Copy)]
pub struct WinnerStore {
    pub read: fn(u64) -> Option<Vec<u8>>,
    pub write: fn(u64, &[u8]),
}

/// What the lanes of a register hold.
#[derive(Clone, Copy)]
pub enum Lanes {
    /// 1, 4, 8, 16, 32 or 64 work-items. With one, all is scalar.
    WorkItems(u32),
    /// The components of one work-item's own vectors, as SLP vectorization finds them.
    Components,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tier {
    /// Cranelift's code.
    Baseline,
    /// LLVM's code, for any sizes and arguments.
    Optimized,
    /// LLVM's code for the sizes and arguments that a kernel's launches have in common.
    Tailored,
}

#[derive(Clone)]
pub struct CodegenSettings {
    pub groups: GroupLimits,
    /// The code generator takes two: junk in local and private memory, and a shuffled order of work-items.
    pub liberties: Liberties,
    /// Overrides the choice for each kernel, except for those that use sub-groups or wait.
    pub lanes: Option<Lanes>,
    /// Code uses no higher level than this, nor than the CPU has.
    pub cpu_level: CpuLevel,
    /// The optimizing tier shapes its code as it would for NEON, also on x86-64.
    pub like_neon: bool,
    /// The one tier whose code runs. Without it, a kernel moves up as it proves hot.
    pub tier: Option<Tier>,
    /// Where tiering notes which code has won.
    pub winner_store: Option<WinnerStore>,
    pub host_function: HostFunctionLookup,
    /// A file to which the IR is appended after each pass. The latest machine code goes beside it, as `.bin`.
    pub dump_passes: Option<PathBuf>,
    /// The global id of the only work-item in which breakpoints stop, in a program that is compiled for a debugger.
    pub debugged_item: Option<[u64; 3]>,
}

impl CodegenSettings {
    /// The vectors of the optimizing tier, if there is to be one.
    pub(crate) fn optimizing_target(&self) -> Option<VectorTarget> {
        VectorTarget::beyond_baseline(self.cpu_level, self.like_neon).filter(|_| self.tier != Some(Tier::Baseline))
    }
}

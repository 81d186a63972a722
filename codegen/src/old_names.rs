//! The names that callers still use, each forwarding to its new one.

use std::ops::Range;
use std::sync::Arc;

use clift_ir::Module;

use crate::abi::{Assembler, HostFunction};
use crate::error::Error;
use crate::jit::Launch;
pub use crate::jit::{
    JitKernel as Kernel, JitProgram as Program, LaunchArgument as Argument, TierUp as Widening, WidthReason as Reason,
};
pub use crate::plan::KernelInfo as Facts;
use crate::settings::{CodegenSettings, Lanes};
use crate::target::CpuLevel;

#[derive(Clone, Copy)]
pub struct Settings {
    pub lanes: Option<Lanes>,
    pub cpu_level: CpuLevel,
    pub widen: bool,
    pub host_function: fn(&str) -> Option<HostFunction>,
}

impl Program {
    pub fn new(module: Module, settings: Settings) -> Result<Arc<Self>, Error> {
        let Settings { lanes, cpu_level, widen, host_function } = settings;
        let dump_passes = std::env::var_os("CLIFT_DUMP_PASSES").filter(|_| cfg!(debug_assertions)).map(Into::into);
        Self::load(module, CodegenSettings { lanes, cpu_level, tiering: widen, host_function, dump_passes })
    }
}

impl Kernel {
    pub fn facts(&self) -> Facts {
        self.info()
    }

    pub fn widen(&self, widening: Widening, assemble: Assembler) -> Result<Range<usize>, Error> {
        self.tier_up(widening, assemble)
    }
}

impl Widening {
    pub fn is_rival(&self) -> bool {
        self.is_for_trial()
    }
}

impl Launch {
    pub fn can_widen(&self) -> bool {
        self.can_tier_up()
    }

    pub fn is_wide(&self) -> bool {
        self.is_optimized()
    }

    pub fn heat(&self, nanoseconds: u64) -> Option<Widening> {
        self.record_time(nanoseconds)
    }

    pub fn widened(&self) -> Option<Self> {
        self.with_faster_code()
    }

    pub fn race<E>(&self, tasks: Range<u64>, run: impl Fn(&Self, Range<u64>) -> Result<u64, E>) -> Result<bool, E> {
        self.run_trial(tasks, run)
    }
}

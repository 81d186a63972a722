//! What the device's description takes from the machine.

use clift_codegen::CpuLevel;
use clift_device::Machine;
use clift_system::memory;

use crate::settings;

/// The instructions that kernels may use: what the CPU has, capped by `CLIFT_CPU_LEVEL`.
pub(crate) fn cpu_level() -> CpuLevel {
    CpuLevel::of_host().min(settings::get().cpu_level)
}

pub(super) fn machine() -> Machine {
    let vector_bytes = match cpu_level() {
        CpuLevel::V1 | CpuLevel::V2 => 16,
        CpuLevel::V3 => 32,
        CpuLevel::V4 => 64,
    };
    let has_fma = cfg!(target_arch = "aarch64") || cpu_level() >= CpuLevel::V3;
    Machine { memory: memory::usable_bytes(), has_fma, vector_bytes }
}

//! What the device's description takes from the machine.

use clift_codegen::CpuLevel;
use clift_device::Machine;
use clift_system::memory;

use crate::settings;

/// The instructions that kernels may use: what the CPU has, capped by `CLIFT_CPU_LEVEL`.
#[cfg(target_arch = "x86_64")]
pub(crate) fn cpu_level() -> CpuLevel {
    macro_rules! has {
        ($($feature:tt)+) => { $(is_x86_feature_detected!($feature))&&+ };
    }
    let found = if !has!("sse4.2" "ssse3" "popcnt") {
        CpuLevel::V1
    } else if !has!("avx2" "fma" "bmi1" "bmi2" "f16c" "lzcnt") {
        CpuLevel::V2
    } else if !has!("avx512f" "avx512bw" "avx512dq" "avx512vl") {
        CpuLevel::V3
    } else {
        CpuLevel::V4
    };
    found.min(settings::get().cpu_level)
}

/// NEON is as wide as x86-64's second level.
#[cfg(target_arch = "aarch64")]
pub(crate) fn cpu_level() -> CpuLevel {
    CpuLevel::V2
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

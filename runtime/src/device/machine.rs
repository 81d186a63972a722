//! What the device takes from the machine.

use clift_codegen::CpuLevel;
pub use clift_system::cpu::description as cpu;
pub use clift_system::memory::{page_size, usable_bytes as memory};

/// The instructions that kernels may use: what the CPU has, capped by `CLIFT_CPU_LEVEL`.
#[cfg(target_arch = "x86_64")]
pub fn cpu_level() -> CpuLevel {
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
    found.min(crate::settings::get().cpu_level.unwrap_or(CpuLevel::V4))
}

/// NEON is as wide as x86-64's second level.
#[cfg(target_arch = "aarch64")]
pub fn cpu_level() -> CpuLevel {
    CpuLevel::V2
}

pub fn has_fma() -> bool {
    cfg!(target_arch = "aarch64") || cpu_level() >= CpuLevel::V3
}

/// The width of the CPU's vector registers.
pub fn vector_bytes() -> u32 {
    match cpu_level() {
        CpuLevel::V1 | CpuLevel::V2 => 16,
        CpuLevel::V3 => 32,
        CpuLevel::V4 => 64,
    }
}

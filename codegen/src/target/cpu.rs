//! The levels of the instruction set, and the one list of the features that each needs.

/// No register is larger than a cache line, so none that is aligned to one straddles two.
pub const CACHE_LINE: u64 = 64;
/// The smallest page of any supported system.
pub const PAGE_SIZE: u64 = 4096;

/// The instructions that code may use, as the levels of the x86-64 psABI. Other architectures ignore it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CpuLevel {
    V1,
    V2,
    V3,
    V4,
}

struct CpuFeature {
    /// As Rust and LLVM spell it.
    name: &'static str,
    is_present: fn() -> bool,
}

#[cfg(target_arch = "x86_64")]
macro_rules! features {
    ($($name:tt),*) => { &[$(CpuFeature { name: $name, is_present: || is_x86_feature_detected!($name) }),*] };
}

/// The features that each level adds to the one before.
#[cfg(target_arch = "x86_64")]
const LEVELS: &[(CpuLevel, &[CpuFeature])] = &[
    (CpuLevel::V2, features!["sse3", "ssse3", "sse4.1", "sse4.2", "popcnt", "cmpxchg16b"]),
    (CpuLevel::V3, features!["avx", "avx2", "fma", "bmi1", "bmi2", "lzcnt", "f16c", "movbe"]),
    (CpuLevel::V4, features!["avx512f", "avx512vl", "avx512dq", "avx512bw", "avx512cd"]),
];

/// NEON is as wide as x86-64's second level, and every AArch64 CPU has it.
#[cfg(not(target_arch = "x86_64"))]
const LEVELS: &[(CpuLevel, &[CpuFeature])] = &[(CpuLevel::V2, &[])];

impl CpuLevel {
    /// The highest level that this CPU has in full.
    pub fn of_host() -> Self {
        let present = LEVELS.iter().take_while(|(_, features)| features.iter().all(|feature| (feature.is_present)()));
        present.last().map_or(Self::V1, |&(level, _)| level)
    }

    /// The names of all features of this level and those below.
    pub(crate) fn features(self) -> impl Iterator<Item = &'static str> {
        let levels = LEVELS.iter().filter(move |&&(level, _)| level <= self);
        levels.flat_map(|&(_, features)| features).map(|feature| feature.name)
    }
}

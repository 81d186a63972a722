//! What the integration tests share.

use std::io::Write;

use clift_codegen::{CodegenSettings, CpuLevel};
use clift_device::GroupLimits;

/// Whether LLVM makes code for this CPU when it is asked for a level. AArch64 gets the same at each. If not, says
/// that the current test skips what needs it.
pub fn has_level_or_skip(level: CpuLevel) -> bool {
    let has_level = cfg!(target_arch = "aarch64") || CpuLevel::of_host() >= level;
    if !has_level {
        // The test harness hides what a passing test prints with `eprintln!`.
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        _ = writeln!(std::io::stderr(), "skipped in {test}: what needs x86-64 level {level:?}, which this CPU lacks");
    }
    has_level
}

/// The driver's defaults, with no host function and no disk cache.
pub fn settings() -> CodegenSettings {
    CodegenSettings {
        groups: GroupLimits::CPU,
        liberties: Default::default(),
        lanes: None,
        cpu_level: CpuLevel::V4,
        like_neon: false,
        tier: None,
        winner_store: None,
        host_function: |_| None,
        dump_passes: None,
        debugged_item: None,
    }
}

//! What this CPU offers, and Cranelift set up for it.

use std::sync::OnceLock;

use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};

use crate::CpuLevel;

/// Above this many instructions, a function gets the register allocator that is three times quicker and makes code
/// half as fast.
const HUGE: usize = 150_000;

/// The features that each level adds.
const FEATURES: [(CpuLevel, &[&str]); 3] = [
    (CpuLevel::V2, &["has_sse3", "has_ssse3", "has_sse41", "has_sse42", "has_popcnt", "has_cmpxchg16b"]),
    (CpuLevel::V3, &["has_avx", "has_avx2", "has_fma", "has_bmi1", "has_bmi2", "has_lzcnt", "has_avx_vnni"]),
    (
        CpuLevel::V4,
        &["has_avx512f", "has_avx512vl", "has_avx512dq", "has_avx512bitalg", "has_avx512vbmi", "has_avx512vnni"],
    ),
];

pub struct Target {
    pub has_fma: bool,
    /// One instruction selects by the top bit of each lane.
    pub has_blend: bool,
    careful: OwnedTargetIsa,
    quick: OwnedTargetIsa,
}

impl Target {
    pub fn new(level: CpuLevel) -> &'static Self {
        static TARGETS: [OnceLock<Target>; 4] = [const { OnceLock::new() }; 4];
        TARGETS[level as usize].get_or_init(|| {
            let (careful, quick) = (isa(level, "backtracking"), isa(level, "single_pass"));
            Self {
                has_fma: careful.has_native_fma(),
                has_blend: careful.has_blendv_lowering(cranelift_codegen::ir::types::I32X4),
                careful,
                quick,
            }
        })
    }

    pub fn isa_for(&self, instructions: usize) -> &dyn TargetIsa {
        if instructions > HUGE { &*self.quick } else { &*self.careful }
    }
}

fn isa(level: CpuLevel, register_allocator: &str) -> OwnedTargetIsa {
    let mut flags = settings::builder();
    let verify = crate::pipeline::dump_path().is_some();
    for (name, value) in [
        ("opt_level", "none"),
        ("enable_verifier", if verify { "true" } else { "false" }),
        ("regalloc_algorithm", register_allocator),
        ("unwind_info", "false"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    let mut isa = cranelift_native::builder().expect("Cranelift supports this architecture");
    if cfg!(target_arch = "x86_64") {
        for feature in FEATURES.iter().filter(|entry| entry.0 > level).flat_map(|entry| entry.1) {
            isa.set(feature, "false").expect("Cranelift knows this feature");
        }
    }
    isa.finish(settings::Flags::new(flags)).expect("the settings agree")
}

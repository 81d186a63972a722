//! Cranelift, set up for this CPU.

use std::sync::OnceLock;

use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable, SetError};

use crate::target::CpuLevel;

/// Above this many instructions, a function gets the single-pass register allocator. On a 2.0 GHz Skylake Xeon that
/// compiled rounds of a hash about three times sooner, and made a matrix tile 2.3 times slower. The limit itself is an
/// estimate of when the wait matters more.
const HUGE_FUNCTION: usize = 150_000;

pub struct CraneliftIsa {
    pub has_fma: bool,
    /// One instruction selects by the top bit of each lane.
    pub has_blend: bool,
    backtracking: OwnedTargetIsa,
    single_pass: OwnedTargetIsa,
}

impl CraneliftIsa {
    /// For this level, or the CPU's if that is lower.
    pub fn of(level: CpuLevel) -> &'static Self {
        static ISAS: [OnceLock<CraneliftIsa>; 4] = [const { OnceLock::new() }; 4];
        ISAS[level as usize].get_or_init(|| {
            let level = level.min(CpuLevel::of_host());
            let backtracking = configure(level, "backtracking");
            Self {
                has_fma: backtracking.has_native_fma(),
                has_blend: backtracking.has_blendv_lowering(cranelift_codegen::ir::types::I32X4),
                backtracking,
                single_pass: configure(level, "single_pass"),
            }
        })
    }

    pub fn isa_for(&self, instructions: usize) -> &dyn TargetIsa {
        if instructions > HUGE_FUNCTION { &*self.single_pass } else { &*self.backtracking }
    }
}

fn configure(level: CpuLevel, register_allocator: &str) -> OwnedTargetIsa {
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", "none"),
        ("enable_verifier", "false"),
        ("regalloc_algorithm", register_allocator),
        ("unwind_info", "true"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    // Only x86-64 has levels. Elsewhere Cranelift finds the CPU's features itself.
    let finds_features = !cfg!(target_arch = "x86_64");
    let mut isa = cranelift_native::builder_with_options(finds_features).expect("Cranelift supports this architecture");
    for feature in level.features() {
        match isa.enable(&format!("has_{}", feature.replace('.', ""))) {
            // Cranelift has no flag for a feature whose instructions it never uses.
            Ok(()) | Err(SetError::BadName(_)) => {}
            Err(error) => panic!("Cranelift refuses the feature {feature}: {error}"),
        }
    }
    isa.finish(settings::Flags::new(flags)).expect("the settings agree")
}

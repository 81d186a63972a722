//! The vector units that code is made for, described by what they can do.

use super::cpu::CpuLevel;

/// Targets cannot be compared: ask for a property, so that a new target gets the right code everywhere.
#[derive(Clone, Copy, Debug)]
pub struct VectorTarget {
    /// The lowest level that has it.
    pub level: CpuLevel,
    pub register_bytes: u32,
    pub registers: u32,
    /// Masks have registers of their own, and a masked move costs no more than a plain one. Without them a mask is a
    /// vector of 32-bit lanes.
    pub has_mask_registers: bool,
    /// The bytes of the smallest element that a masked load or store can move, if there are such instructions.
    pub smallest_masked_element: Option<u32>,
    /// A gather instruction beats a load for each lane even where no lane is masked off.
    pub has_fast_gather: bool,
    pub has_scatter: bool,
    /// A shuffle across whole registers costs no more than one within their 128-bit slots.
    pub has_full_width_shuffles: bool,
    pub converts_halves: bool,
    /// There are instructions that take a float's exponent apart from its mantissa, and that add to it.
    pub handles_exponents: bool,
    /// There are stores that bypass the caches. Arm's cores notice a stream of plain stores by themselves.
    pub has_non_temporal_stores: bool,
    pub estimates: Estimates,
}

/// How good the instructions are that estimate a reciprocal or its root.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Estimates {
    /// There are none, or they need several steps of refinement.
    Unusable,
    /// They have 11 bits.
    Coarse,
    /// They have 14 bits, and take denormals.
    Fine,
}

impl VectorTarget {
    /// SSE or NEON, as far as Cranelift has instructions for them.
    pub const BASELINE: Self = Self {
        level: CpuLevel::V1,
        register_bytes: 16,
        registers: 16,
        has_mask_registers: false,
        smallest_masked_element: None,
        has_fast_gather: false,
        has_scatter: false,
        has_full_width_shuffles: true,
        converts_halves: false,
        handles_exponents: false,
        has_non_temporal_stores: false,
        estimates: Estimates::Unusable,
    };

    /// No wider than the baseline, but LLVM has the instructions that Cranelift lacks, and uses all registers well. An x86-64
    /// CPU of this level can run the same code, which is how it is tested without an emulator.
    pub const NEON: Self = Self { level: CpuLevel::V3, registers: 32, converts_halves: true, ..Self::BASELINE };

    pub const AVX2: Self = Self {
        level: CpuLevel::V3,
        register_bytes: 32,
        registers: 16,
        has_mask_registers: false,
        smallest_masked_element: Some(4),
        has_fast_gather: false,
        has_scatter: false,
        has_full_width_shuffles: false,
        converts_halves: true,
        handles_exponents: false,
        has_non_temporal_stores: true,
        estimates: Estimates::Coarse,
    };

    pub const AVX512: Self = Self {
        level: CpuLevel::V4,
        register_bytes: 64,
        registers: 32,
        has_mask_registers: true,
        smallest_masked_element: Some(1),
        has_fast_gather: true,
        has_scatter: true,
        has_full_width_shuffles: true,
        converts_halves: true,
        handles_exponents: true,
        has_non_temporal_stores: true,
        estimates: Estimates::Fine,
    };

    /// The best target that both this level and this CPU allow, if that is better than the baseline.
    pub fn beyond_baseline(level: CpuLevel, like_neon: bool) -> Option<Self> {
        if cfg!(target_arch = "aarch64") {
            return Some(Self::NEON);
        }
        let level = level.min(CpuLevel::of_host());
        let targets = if like_neon { &[Self::NEON][..] } else { &[Self::AVX512, Self::AVX2] };
        targets.iter().copied().find(|target| target.level <= level)
    }

    /// The 32-bit lanes of a register.
    pub fn lanes(self) -> u32 {
        self.register_bytes / 4
    }

    pub fn has_masked_moves(self) -> bool {
        self.smallest_masked_element.is_some()
    }

    /// Whether a masked load or store can move elements of this many bytes.
    pub fn has_masked_moves_of(self, bytes: u32) -> bool {
        self.smallest_masked_element.is_some_and(|smallest| bytes >= smallest)
    }
}

#[derive(Clone, Copy)]
pub enum BackEnd {
    /// The baseline tier, which compiles in milliseconds while the user waits.
    Cranelift,
    /// The optimizing tier, which compiles hot kernels in the background.
    Llvm(VectorTarget),
}

impl BackEnd {
    pub fn vectors(self) -> VectorTarget {
        match self {
            Self::Cranelift => VectorTarget::BASELINE,
            Self::Llvm(vectors) => vectors,
        }
    }

    /// Whether passes may spend compile time and code size for speed.
    pub fn is_optimizing(self) -> bool {
        match self {
            Self::Cranelift => false,
            Self::Llvm(_) => true,
        }
    }
}

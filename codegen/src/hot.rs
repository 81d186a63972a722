//! Counts how long a kernel has run on Cranelift's code, and holds the full-width code that takes over.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use crate::kernel::{Compiled, Specialization};
use crate::plan::Variant;

/// What LLVM takes for any kernel, and for each instruction of it. A kernel that has run as long is likely to repay it.
const FIXED_NANOSECONDS: u64 = 15_000_000;
const NANOSECONDS_PER_INSTRUCTION: u64 = 50_000;

pub struct Heat {
    /// The running time that is still to pass; zero once the code has been asked for.
    patience: AtomicU64,
    pub wide: OnceLock<Arc<Compiled>>,
}

impl Heat {
    pub fn new(instructions: usize) -> Self {
        let patience = FIXED_NANOSECONDS + NANOSECONDS_PER_INSTRUCTION * instructions as u64;
        Self { patience: patience.into(), wide: OnceLock::new() }
    }

    /// True for the one call that makes the kernel hot.
    pub fn add(&self, nanoseconds: u64) -> bool {
        let spend = |left: u64| (left > 0).then(|| left.saturating_sub(nanoseconds));
        self.patience.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend).is_ok_and(|left| left <= nanoseconds)
    }
}

/// The right to make one variant's full-width code, with [`crate::Kernel::widen`].
#[derive(Clone)]
pub struct Widening {
    pub(crate) specialization: Arc<Specialization>,
    pub(crate) variant: Variant,
    pub(crate) heat: Arc<Heat>,
}

//! Whether a kernel's next launch is worth waking other cores for.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::threads::Start;

/// The nanoseconds that a kernel's work-items have lately taken, as an `f32`. Zero is unknown.
#[derive(Default)]
pub(crate) struct Pace(AtomicU32);

impl Pace {
    fn per_item(&self) -> f32 {
        f32::from_bits(self.0.load(Ordering::Relaxed))
    }

    pub fn start_for(&self, items: f32) -> Start {
        if self.per_item() == 0.0 { Start::Together } else { Start::for_work_of(self.per_item() * items) }
    }

    /// A slow launch is remembered for a while, since leaving cores idle costs more than waking them in vain.
    pub fn record(&self, items: f32, nanoseconds: u64) {
        let per_item = (nanoseconds as f32 / items).max(self.per_item() / 2.0);
        self.0.store(per_item.to_bits(), Ordering::Relaxed);
    }
}

//! The counter behind `cl_khr_kernel_clock`.

use std::sync::LazyLock;
use std::time::Instant;

/// Nanoseconds since the first reading. All threads share the clock, so it serves every scope.
pub extern "C" fn read(_environment: u64, _: u64, _: u64, _: u64, _: u64, _: u64) -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

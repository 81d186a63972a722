//! What the CPU offers, and what each back end makes of it.

mod cpu;
mod vectors;

pub use cpu::{CACHE_LINE, CpuLevel, PAGE_SIZE};
pub use vectors::{BackEnd, Estimates, VectorTarget};

//! Linux, with glibc.

pub mod ancestors;
pub mod clock;
pub mod cpu;
pub mod faults;
pub mod files;
pub mod fork;
pub mod format;
pub mod memory;
pub mod pages;
mod signal_mask;
pub mod socket;
pub mod stack;
pub mod threads;

//! Prepares the driver for life in a process that is not its own.

use std::panic;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::settings;

/// Only the first call does anything.
pub fn initialize() {
    static DONE: AtomicBool = AtomicBool::new(false);
    if !DONE.swap(true, Ordering::Relaxed) {
        // The driver has its own copy of Rust's standard library, so a Rust host keeps its hook.
        panic::set_hook(Box::new(|panic| settings::log(panic)));
        clift_system::fork::watch_for_forks();
    }
}

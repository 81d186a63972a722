//! The one function that is no part of OpenCL. Clift's plugin for pytest finds it by name; programs have no use for it.

use std::time::Duration;

use clift_runtime::catch_panic;
use clift_runtime::queue::settle::{self, Settled};

pub(super) fn look_up(name: &str) -> Option<usize> {
    (name == "cliftSettle").then_some(settle_commands as *const () as usize)
}

/// Gives the number of a [`Settled`].
extern "C" fn settle_commands(milliseconds: u64) -> u32 {
    catch_panic(|| Ok(settle::settle(Duration::from_millis(milliseconds)))).unwrap_or(Settled::TimedOut) as u32
}

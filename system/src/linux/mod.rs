//! Linux, with glibc.

pub mod ancestors;
pub mod call_stack;
pub mod children;
pub mod clock;
pub mod cpu;
pub mod elf;
pub mod faults;
pub mod files;
pub mod fork;
pub mod format;
pub mod keeper;
pub mod library;
pub mod listener;
pub mod memory;
pub mod pages;
pub mod permissions;
pub mod processes;
pub mod python;
pub mod resource_limits;
pub mod server;
pub mod server_limits;
mod signal_mask;
pub mod signals;
pub mod socket;
pub mod stack;
pub mod threads;
pub mod watchpoint;

//! `cl_khr_command_buffer`, and the two extensions that build on it.

pub mod buffer;
pub mod multi_device;
pub mod mutable;
pub mod record;

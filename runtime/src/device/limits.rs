//! The limits that the device reports and the runtime enforces.

use super::machine;

pub const MAX_GROUP_SIZE: usize = clift_codegen::MAX_GROUP_SIZE as usize;
pub const SUB_GROUP_SIZES: [u32; 5] = clift_codegen::SUB_GROUP_SIZES;
pub const MAX_SUB_GROUPS: u32 = MAX_GROUP_SIZE as u32 / SUB_GROUP_SIZES[0];
pub const PREFERRED_GROUP_MULTIPLE: usize = 16;

/// The size of `long16`, the largest built-in type. Buffers and sub-buffers are aligned to it.
pub const BASE_ALIGNMENT: usize = 128;
pub const LOCAL_MEMORY: u64 = 256 << 10;
pub const CONSTANT_BUFFER: u64 = 16 << 20;
pub const CONSTANT_ARGUMENTS: u32 = 256;
pub const PARAMETER_BYTES: usize = 4096;
pub const GLOBAL_VARIABLE: usize = 64 << 20;
pub const PRINTF_BUFFER: usize = clift_builtins::PRINTF_BUFFER_SIZE;

pub const PIPE_PACKET: u32 = 4096;
pub const PIPE_ARGUMENTS: u32 = 32;
pub const PIPE_RESERVATIONS: u32 = 32;

pub const DEVICE_QUEUES: u32 = 64;
/// The bytes of waiting commands, and the events, under one launch from the host.
pub const DEVICE_QUEUE: u32 = 64 << 20;
pub const DEVICE_EVENTS: u32 = 1 << 16;

/// Pixels along each axis of a 1D or 2D image, and of a 3D one.
pub const IMAGE_2D: usize = 32768;
pub const IMAGE_3D: usize = 4096;
pub const IMAGE_LAYERS: usize = 4096;
/// For each of samplers and the three kinds of access to images.
pub const IMAGE_ARGUMENTS: u32 = 128;

/// The most pixels in an image of a buffer. So many of the largest format fit in one.
pub fn image_buffer() -> usize {
    1 << (max_allocation() / 16).ilog2().min(28)
}

/// The largest buffer. The host needs room for what it copies there.
pub fn max_allocation() -> u64 {
    machine::memory() / 2
}

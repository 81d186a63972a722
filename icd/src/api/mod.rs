//! The entry points of the core API, and the arguments that extensions add to them.

pub mod buffer;
pub mod context;
pub mod device;
pub mod device_info;
pub mod device_queue;
pub mod enqueue;
pub mod event;
pub mod gl_properties;
pub mod il;
pub mod image;
pub mod image_transfer;
pub mod kernel;
pub mod kernel_info;
pub mod launch;
pub mod memory;
pub mod memory_properties;
pub mod partition;
pub mod pipe;
pub mod platform;
pub mod program;
pub mod program_info;
pub mod queue;
pub mod sampler;
pub mod svm;
pub mod transfer;

//! The entry points and queries that belong to extensions. `docs/adding-an-extension.md` says how to add one.

pub mod acquire;
pub mod command_buffer;
pub mod device_address;
pub mod device_fission;
pub mod device_uuid;
pub mod direct3d;
pub mod egl;
pub mod external_memory;
pub mod gl;
pub mod image_requirements;
pub mod languages;
pub mod semaphore;
pub mod terminate_context;
pub mod usm;

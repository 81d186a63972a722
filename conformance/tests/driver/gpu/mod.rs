//! The device under a profile, standing in for a GPU.

mod arithmetic;
mod memory;
mod order;
mod profiles;

//! `clift launch` and `clift replay`, which run one kernel with no host program of the user's.
//!
//! Both describe their launch as a capture does, and give that to the one small host in `host`. Each first runs its own
//! command line again as the program of `clift run`, and so has all of that command's options.

mod again;
mod array;
#[allow(unsafe_code)]
mod host;
pub mod launch;
mod npy;
mod outputs;
mod pixels;
pub mod replay;
mod view;

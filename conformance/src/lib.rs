//! A small wrapper over OpenCL, through the system's ICD loader, for tests and benchmarks.
//!
//! ```text
//! let cl = Cl::new();
//! let numbers = cl.buffer(&[1, 2, 3]);
//! let scale = cl.kernel("kernel void k(global int *p, int by) { p[get_global_id(0)] *= by; }");
//! scale.run(3, &[&numbers, &10]);
//! assert_eq!(numbers.read(), [10, 20, 30]);
//! ```
//!
//! Methods panic on an error, and their `try_` forms return its code. Every object has a `raw` handle for the calls in
//! [`sys`], whose results go through [`check`], [`create`] and the [`info!`] macros. [`Child`] reruns a test in a
//! process with other settings.

mod buffer;
mod child;
mod context;
mod driver;
mod handle;
mod kernel;
mod lcov;
mod query;
mod rng;
pub mod sys;

pub use buffer::Buffer;
pub use child::{Child, Outcome, in_child, slowdown};
pub use context::Cl;
pub use driver::{artifact, device, is_clift, platform};
pub use handle::{Object, Owned, check, create, try_create};
pub use kernel::{Arg, Kernel, Local, Program, Range};
pub use lcov::Lcov;
pub use query::{query, text};
pub use rng::Rng;

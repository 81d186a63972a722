//! `libclift.so`: the C boundary of the driver.
//!
//! Each entry point turns handles and pointers into Rust values, calls `clift-runtime`, and turns the result back. The
//! modules stand in layers, the lowest first, and each imports only from those before it.

// Outside `boundary` and `dispatch`, each function that needs `unsafe` is marked.
#![deny(unsafe_code)]
// The specification fixes the entry points' parameters.
#![allow(clippy::too_many_arguments)]

#[allow(unsafe_code)]
mod boundary;

mod prelude;

mod api;

mod extensions;

#[allow(unsafe_code)]
mod dispatch;

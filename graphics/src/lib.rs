//! Reads and writes a program's OpenGL objects and EGL images.
//!
//! A [`Link`] is an OpenGL context of our own in the program's share group. It is current on a thread of its own for all
//! of its life, so the program's contexts and their state are never touched. The libraries of GLX, EGL and Xlib are
//! loaded when the first link needs them.
//!
//! The modules stand in layers, the lowest first. All of them call C.

mod bindings;
mod error;

mod window_system;

mod objects;

mod fence;
mod thread;

mod link;

pub use error::{Error, Result};
pub use fence::Fence;
pub use link::{Link, SharedObject};
pub use objects::{Description, Pixels, Source};
pub use window_system::HostContext;

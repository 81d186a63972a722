//! What our context does with the program's objects: it describes, reads and writes them.
//!
//! Nothing of the program's stays bound after an operation, so an object that the program deletes is freed.

mod buffer;
mod describe;
mod description;
mod format;
mod framebuffer;
mod multisample;
mod session;
mod transfer;

pub use description::{Description, Pixels, Source};
pub use session::Session;

//! All that Clift asks of the operating system and the CPU. A port to another system replaces `linux`, and a port to
//! another CPU adds a file to `arch`.
//!
//! The driver runs in a process that is not its own. So nothing that it calls here trusts a descriptor to stay open,
//! leaves a signal mask or the floating-point mode changed, or holds a lock that a forked child would need.
//!
//! `children`, `resource_limits`, `server`, `server_limits` and `signals` change the whole process. They are for Clift's
//! own programs, the command and the compiler.

mod arch;
mod linux;
pub mod sync;

pub use arch::with_default_float_mode;
pub use linux::*;

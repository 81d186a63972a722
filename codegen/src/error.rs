//! Why a program cannot be loaded, or a kernel compiled.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot map memory for {0}: {1}")]
    Memory(&'static str, std::io::Error),
    #[error("the kernel calls `{0}`, which the driver does not have")]
    UnknownHostFunction(String),
    #[error("kernel `{kernel}` is too large: {reason}")]
    TooLarge { kernel: String, reason: String },
    #[error("internal compiler error in kernel `{kernel}`: {reason}")]
    Internal { kernel: String, reason: String },
}

//! An error is an OpenCL code and a sentence for the person who has to fix the call.

use std::panic::{self, AssertUnwindSafe};

use opencl_sys::{CL_OUT_OF_RESOURCES, cl_int};

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: cl_int,
    pub message: String,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Makes an [`Error`] from a code and a format string.
#[macro_export]
macro_rules! error {
    ($code:expr, $($sentence:tt)+) => {
        $crate::Error { code: $code, message: format!($($sentence)+) }
    };
}

/// Returns an [`Error`].
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => {
        return Err($crate::error!($($error)+))
    };
}

/// Returns an [`Error`] unless a condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            $crate::bail!($($error)+)
        }
    };
}

impl From<clift_codegen::Error> for Error {
    fn from(error: clift_codegen::Error) -> Self {
        error!(CL_OUT_OF_RESOURCES, "{error}")
    }
}

impl From<clift_graphics::Error> for Error {
    fn from(error: clift_graphics::Error) -> Self {
        Self { code: error.code, message: error.message }
    }
}

/// Turns a panic, which is a bug of ours, into an error that the host can survive.
pub fn catch_panic<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        bail!(CL_OUT_OF_RESOURCES, "internal error: {}", text.unwrap_or("a panic"))
    })
}

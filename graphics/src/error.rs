//! An error has the code that OpenCL's specification gives it, and a sentence.

use opencl_sys::cl_int;

#[derive(Clone, Debug)]
pub struct Error {
    pub code: cl_int,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(code: cl_int, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

/// Returns an [`Error`] unless a condition holds.
macro_rules! require {
    ($condition:expr, $code:expr, $($sentence:tt)+) => {
        if !$condition {
            return Err($crate::error::Error::new($code, format!($($sentence)+)));
        }
    };
}

pub(crate) use require;

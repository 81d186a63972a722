//! Why a program was not built.

#[derive(Clone, Debug, thiserror::Error)]
pub enum BuildError {
    /// `CL_INVALID_BUILD_OPTIONS`, `CL_INVALID_COMPILER_OPTIONS` or `CL_INVALID_LINKER_OPTIONS`.
    #[error("invalid options: {0}")]
    Options(String),
    /// `CL_INVALID_BINARY`.
    #[error("invalid program binary: {0}")]
    Binary(String),
    /// The build, compilation or link failed. The text is the build log.
    #[error("{0}")]
    Failed(String),
}

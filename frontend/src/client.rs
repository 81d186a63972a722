//! The calls that the runtime makes.

use crate::{Binary, Config, Error, Header, Output};

/// A pool of compiler processes behind a cache. Any number of threads may use it at once; each call blocks until its
/// result is there.
///
/// It starts no process and no thread until a build needs one. A forked child makes a new one, and may forget or drop
/// its parent's.
pub struct Compiler {}

impl Compiler {
    pub fn new(_config: Config) -> Self {
        Self {}
    }

    /// Starts a compiler process, if there is none, without waiting for it. Call it when a build is likely to follow.
    pub fn warm_up(&self) {}

    /// Ends the idle processes, as `clUnloadPlatformCompiler` asks.
    pub fn unload(&self) {}

    /// `clBuildProgram` on source. The result is an executable.
    pub fn build(&self, _source: &[u8], _options: &[u8]) -> Result<Output, Error> {
        todo!()
    }

    /// `clBuildProgram` on a binary of any kind. The result is an executable.
    pub fn build_binary(&self, _binary: &Binary, _options: &[u8]) -> Result<Output, Error> {
        todo!()
    }

    /// `clCompileProgram`. The result is an object.
    pub fn compile(&self, _source: &[u8], _options: &[u8], _headers: &[Header]) -> Result<Output, Error> {
        todo!()
    }

    /// `clLinkProgram` on objects and libraries. The result is a library with `-create-library`, else an executable.
    pub fn link(&self, _inputs: &[Binary], _options: &[u8]) -> Result<Output, Error> {
        todo!()
    }

    /// Gives the error that `build` or `compile` would give for these options, for a build that will run later.
    pub fn check_options(_options: &[u8]) -> Result<(), Error> {
        todo!()
    }

    /// Gives the error that `link` would give for these options.
    pub fn check_link_options(_options: &[u8]) -> Result<(), Error> {
        todo!()
    }
}

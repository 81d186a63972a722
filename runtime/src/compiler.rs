//! This process's client of the compiler processes and the disk cache.

use std::path::PathBuf;
use std::sync::LazyLock;

use clift_frontend::{CacheConfig, CompileTarget, Compiler, CompilerConfig, Debugging};
use clift_system::debugger::Debugger;
use clift_system::fork::PerProcess;

use crate::{Device, settings};

pub(crate) fn compiler() -> &'static Compiler {
    static COMPILER: PerProcess<Compiler> = PerProcess::new();
    let compiler = COMPILER.get(|| {
        let settings = settings::get();
        let cache = cache().filter(|_| settings.cache);
        let mut target = CompileTarget::new(Device::root().description(), settings.check);
        target.coverage = settings.coverage_dir.is_some();
        target.debugging = debugging();
        Compiler::new(CompilerConfig { target, cache, dump: settings.dump_dir.clone() })
    });
    compiler.unload_at_exit();
    compiler
}

/// Which programs are compiled for a debugger. `-g` alone is not enough, since some programs always pass it. The first build
/// in a process settles this.
pub(crate) fn debugging() -> Debugging {
    static DEBUGGING: LazyLock<Debugging> = LazyLock::new(|| match settings::get().debug {
        Some(true) => Debugging::All,
        None if Debugger::attached().is_some() => Debugging::OnRequest,
        None | Some(false) => Debugging::Off,
    });
    *DEBUGGING
}

/// Ends the idle compiler processes. The next build starts one again.
pub fn unload() {
    compiler().unload();
}

/// The disk cache, whether or not it is turned on.
pub fn cache() -> Option<CacheConfig> {
    Some(CacheConfig { folder: cache_folder()?, max_bytes: settings::get().cache_size })
}

fn cache_folder() -> Option<PathBuf> {
    let default = || Some(dirs::cache_dir().filter(|folder| folder.is_absolute())?.join("clift"));
    settings::get().cache_dir.clone().or_else(default)
}

//! This process's client of the compiler processes and the disk cache.

use std::path::PathBuf;

use clift_frontend::{CacheConfig, CompileTarget, Compiler, CompilerConfig};
use clift_system::fork::PerProcess;

use crate::{Device, settings};

pub(crate) fn compiler() -> &'static Compiler {
    static COMPILER: PerProcess<Compiler> = PerProcess::new();
    let compiler = COMPILER.get(|| {
        let settings = settings::get();
        let cache = cache().filter(|_| settings.cache);
        let mut target = CompileTarget::new(Device::root().description(), settings.check);
        target.coverage = settings.coverage_dir.is_some();
        Compiler::new(CompilerConfig { target, cache, dump: settings.dump_dir.clone() })
    });
    compiler.unload_at_exit();
    compiler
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

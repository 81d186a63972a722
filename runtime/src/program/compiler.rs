//! This process's client of the compiler processes and the disk cache.

use std::env;
use std::path::PathBuf;

use clift_frontend::{CacheConfig, Compiler, Config};

use crate::device::features;
use crate::process::PerProcess;
use crate::settings;

const DEFAULT_CACHE_SIZE: u64 = 512 << 20;

pub(crate) fn compiler() -> &'static Compiler {
    static COMPILER: PerProcess<Compiler> = PerProcess::new();
    COMPILER.get(|| {
        let settings = settings::get();
        let max_bytes = settings.cache_size.unwrap_or(DEFAULT_CACHE_SIZE);
        let folder = cache_folder().filter(|_| settings.cache != Some(false));
        let cache = folder.map(|folder| CacheConfig { folder, max_bytes });
        Compiler::new(Config { target: features::compiler_target(), cache, dump: settings.dump_dir.clone() })
    })
}

/// Ends the idle compiler processes. The next build starts one again.
pub fn unload_compiler() {
    compiler().unload();
}

fn cache_folder() -> Option<PathBuf> {
    let absolute = |variable| env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let xdg = || absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    settings::get().cache_dir.clone().or_else(|| Some(xdg()?.join("clift")))
}

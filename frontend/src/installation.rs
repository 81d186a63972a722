//! Where the compiler's executable is, and which build of it belongs to this driver.
//!
//! Both are settled when the driver is loaded. Later the host may change its folder, or the package may be upgraded.

use std::path::PathBuf;
use std::sync::LazyLock;

use clift_system::library;

use crate::protocol::{CompilerId, compiler_id};

const PROGRAM: &str = "clift-compiler";

pub(crate) struct Installation {
    pub program: PathBuf,
    pub compiler_id: CompilerId,
}

// A relative path to the library still holds while the library is being loaded.
clift_system::call_on_load!(get);

pub(crate) fn get() -> &'static Installation {
    static INSTALLATION: LazyLock<Installation> = LazyLock::new(|| {
        let library = library::own_path().unwrap_or_default();
        let program = library.canonicalize().unwrap_or(library).with_file_name(PROGRAM);
        Installation { compiler_id: compiler_id(&program), program }
    });
    &INSTALLATION
}

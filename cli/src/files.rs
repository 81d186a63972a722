//! Where Clift's own files are.

use std::path::PathBuf;

use anyhow::{Context, Result};

pub const LIBRARY: &str = "libclift.so";
/// It always lies beside the library.
pub const COMPILER: &str = "clift-compiler";
/// The library's folder in an installed tree.
pub const LIBRARY_FOLDER: &str = "lib/clift";
pub const VENDORS: &str = "/etc/OpenCL/vendors";

/// The driver that belongs to this command: beside it in a build folder, or in the same installed tree.
pub fn library() -> Result<PathBuf> {
    let command = std::env::current_exe().context("cannot find this command's own file")?;
    let beside = command.with_file_name(LIBRARY);
    let installed = command.with_file_name("..").join(LIBRARY_FOLDER).join(LIBRARY);
    beside.canonicalize().or_else(|_| installed.canonicalize()).ok().with_context(|| {
        format!(
            "the driver is neither at {} nor at {}; build or install Clift again",
            beside.display(),
            installed.display()
        )
    })
}

/// Given a library, this makes it ocl-icd's only platform. `OCL_ICD_FILENAMES` beside it would list it a second time.
pub const SELECTOR: &str = "OCL_ICD_VENDORS";

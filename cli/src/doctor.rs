//! `clift doctor`: walks the path that a program takes to a result, and stops at the first thing wrong.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};

use crate::files::{self, COMPILER, LIBRARY};
use crate::opencl::{LOADER, Library, Session};

pub const NO_LOADER: &str = "there is no OpenCL loader; install the package ocl-icd-libopencl1";
const REINSTALL: &str = "run `sudo clift install`, or start the program with `clift run`";
const KERNEL: &str = "kernel void twice(global int *p) { p[get_global_id(0)] *= 2; }";

/// The first line of an `.icd` file.
fn named_library(registration: &Path) -> Result<PathBuf> {
    let text =
        fs::read(registration).with_context(|| format!("cannot read {}; {REINSTALL}", registration.display()))?;
    Ok(OsStr::from_bytes(text.split(|&byte| byte == b'\n').next().unwrap_or_default()).into())
}

/// The library of Clift that ocl-icd would load. Its variable may name a folder, an `.icd` file or a library.
fn registered_library() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(|value| (name, PathBuf::from(value)));
    let chosen = variable("OCL_ICD_VENDORS").or_else(|| variable("OPENCL_VENDOR_PATH"));
    let place = chosen.as_ref().map_or(Path::new(files::VENDORS), |(_, place)| place);
    let is_registration = |path: &Path| path.extension().is_some_and(|extension| extension == "icd");
    let entries = || fs::read_dir(place).into_iter().flatten().flatten().map(|entry| entry.path());
    let libraries: Vec<_> = match () {
        () if place.is_dir() => entries().filter(|path| is_registration(path)).map(|it| named_library(&it)).collect(),
        () if is_registration(place) => vec![named_library(&Path::new(files::VENDORS).join(place))],
        () => vec![Ok(place.to_owned())],
    };
    let (found, unreadable): (Vec<_>, Vec<_>) = libraries.into_iter().partition(Result::is_ok);
    let ours = found.into_iter().flatten().find(|library| library.ends_with(LIBRARY));
    ours.map(Ok).or(unreadable.into_iter().next()).unwrap_or_else(|| match &chosen {
        Some((name, _)) => {
            Err(anyhow!("{name} is {}, which does not lead to Clift; unset it, or {REINSTALL}", place.display()))
        }
        None => Err(anyhow!("no .icd file in {} names Clift; {REINSTALL}", place.display())),
    })
}

pub fn run() -> Result<()> {
    let loader = Library::open(LOADER).context(NO_LOADER)?;
    println!("loader:   {}", LOADER.to_string_lossy());

    let library = registered_library()?;
    let opened = Library::open(&CString::new(library.as_os_str().as_bytes())?);
    opened.map_err(|error| anyhow!("the registered driver does not load: {error}; {REINSTALL}"))?;
    println!("driver:   {}", library.display());

    // A bare name is found by the dynamic linker, and only a build can tell then.
    if let Ok(library) = library.canonicalize() {
        let compiler = library.with_file_name(COMPILER);
        let missing =
            || format!("{} is missing, so no kernel can be built; build or install Clift again", compiler.display());
        let can_run = compiler.metadata().ok().with_context(missing)?.permissions().mode() & 0o111 != 0;
        ensure!(can_run, "{0} may not be run; try `chmod a+x {0}`", compiler.display());
        println!("compiler: {}", compiler.display());
    }

    // SAFETY: no thread has started yet. A cached result would hide a compiler that is broken.
    unsafe { env::set_var("CLIFT_CACHE", "0") };
    let session = Session::open(loader)?;
    println!("device:   {}", session.device_name()?);
    let build = session.build(KERNEL.as_bytes(), c"")?;
    let cure = "the compiler may be damaged or from another release; install Clift again";
    ensure!(build.status == 0, "a kernel does not build: {}\n{cure}", build.log.trim_end());
    let mut numbers = [1, 2, 3];
    session.run(&build, c"twice", &mut numbers)?;
    ensure!(numbers == [2, 4, 6], "a kernel that doubles [1, 2, 3] gave {numbers:?}");
    println!("kernel:   built and ran");
    Ok(())
}

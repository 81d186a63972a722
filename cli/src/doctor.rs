//! `clift doctor`: walks the path that a program takes to a result, and stops at the first thing wrong.
//!
//! Loaders differ in where they look, so the doctor asks them. It reads registrations itself only to say why none of them
//! lists Clift.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clift_system::files::as_path;
use clift_system::permissions;

use crate::files::{self, COMPILER, LIBRARY, SYSTEM_VENDORS, WHEEL_LIBRARY_FOLDER};
use crate::opencl::{self, LOADER, Library, OpenDevice, Platform};
use crate::vendors::{self, FILENAMES, VENDOR_PATH, VENDORS};

const NO_LOADER: &str = "there is no OpenCL loader; install the package ocl-icd-libopencl1";
const REINSTALL: &str = "run `sudo clift install`, or start the program with `clift run`";
const KERNEL: &str = "kernel void twice(global int *p) { p[get_global_id(0)] *= 2; }";

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The driver, if this command came from the wheel, and no variable keeps the wheel from registering it in Python.
fn library_of_wheel() -> Option<PathBuf> {
    let is_left_to_wheel = variable(VENDORS).or(variable(VENDOR_PATH)).is_none();
    let is_in_wheel = |library: &PathBuf| library.ends_with(Path::new(WHEEL_LIBRARY_FOLDER).join(LIBRARY));
    files::library().ok().filter(|library| is_left_to_wheel && is_in_wheel(library))
}

/// The first line of an `.icd` file.
fn named_library(registration: &Path) -> Result<PathBuf> {
    let text =
        fs::read(registration).with_context(|| format!("cannot read {}; {REINSTALL}", registration.display()))?;
    Ok(as_path(text.split(|&byte| byte == b'\n').next().unwrap_or_default()).to_owned())
}

/// The library of Clift that ocl-icd would try. Its variable may name a folder, an `.icd` file or a library.
fn registered_library() -> Result<PathBuf> {
    let default_folder = variable(VENDOR_PATH).unwrap_or(SYSTEM_VENDORS.into());
    let place = variable(VENDORS).unwrap_or(default_folder.clone());
    let registrations = if place.is_dir() {
        vendors::registrations_in(&place)
    } else if vendors::is_registration(&place) {
        let in_default_folder = default_folder.join(&place);
        vec![if in_default_folder.exists() { in_default_folder } else { place.clone() }]
    } else if place.ends_with(LIBRARY) {
        return Ok(place);
    } else {
        Vec::new()
    };
    let mut unreadable = None;
    for registration in registrations {
        match named_library(&registration) {
            Ok(library) if library.to_string_lossy().contains(LIBRARY) => return Ok(library),
            Ok(_) => {}
            Err(error) => unreadable = Some(error),
        }
    }
    let setting = [VENDORS, VENDOR_PATH].into_iter().find(|name| variable(name).is_some());
    Err(unreadable.unwrap_or_else(|| match setting {
        Some(name) => anyhow!("{name} is {}, which does not lead to Clift; unset it, or {REINSTALL}", place.display()),
        None => anyhow!("no .icd file in {} names Clift; {REINSTALL}", place.display()),
    }))
}

fn load_driver(library: &Path) -> Result<Platform> {
    let name = library.to_string_lossy();
    let is_clean = name.trim().trim_start_matches('\u{feff}') == name;
    ensure!(is_clean, "the driver is registered as {name:?}; save the .icd file with no BOM, spaces or CRLF");
    let platform = Library::open(library).and_then(|driver| driver.platform_of_driver());
    platform.map_err(|error| anyhow!("the registered driver does not load: {error:#}; {REINSTALL}"))
}

/// Finds Clift by one of the ways that a program may, and prints which.
fn find_platform() -> Result<Platform> {
    let loader = Library::open(Path::new(LOADER));
    if let Ok(loader) = &loader
        && let Some(platform) = loader.platform_of_loader()?
    {
        println!("loader:   {LOADER}");
        return Ok(platform);
    }
    if let Some(library) = library_of_wheel() {
        let platform = load_driver(&library)?;
        println!("loader:   any in a Python program of this environment; start other programs with `clift run`");
        return Ok(platform);
    }
    let filenames = variable(FILENAMES).unwrap_or_default();
    if let Some(library) = env::split_paths(&filenames).find(|library| library.ends_with(LIBRARY)) {
        let platform = load_driver(&library)?;
        println!(
            "loader:   one that reads {FILENAMES}, such as Khronos' or pyopencl's; start programs that use the system's \
             {LOADER} with `clift run`"
        );
        return Ok(platform);
    }

    loader.context(NO_LOADER)?;
    println!("loader:   {LOADER}");
    let library = registered_library()?;
    load_driver(&library)?;
    bail!(
        "{} loads, but the loader does not list it. Khronos' loader takes only a folder in {VENDORS}, and ignores \
         {VENDOR_PATH}; set {VENDORS} to a folder of .icd files, or {REINSTALL}",
        library.display()
    )
}

pub fn run() -> Result<()> {
    // A cached result would hide a compiler that is broken.
    opencl::set_variable("CLIFT_CACHE", "0");
    let platform = find_platform()?;
    let library = platform.library().context("the driver has no file")?.canonicalize()?;
    println!("driver:   {}", library.display());

    let compiler = library.with_file_name(COMPILER);
    let Ok(metadata) = compiler.metadata() else {
        bail!("{} is missing, so no kernel can be built; build or install Clift again", compiler.display())
    };
    ensure!(permissions::is_executable(&metadata), "{0} may not be run; try `chmod a+x {0}`", compiler.display());
    println!("compiler: {}", compiler.display());

    let device = OpenDevice::open(platform)?;
    println!("device:   {}", device.name()?);
    let build = device.build(KERNEL.as_bytes(), c"")?;
    let cure = "the compiler may be damaged or from another release; install Clift again";
    ensure!(build.status == 0, "a kernel does not build: {}\n{cure}", build.log.trim_end());
    let mut numbers = [1, 2, 3];
    device.run(&build, c"twice", &mut numbers)?;
    ensure!(numbers == [2, 4, 6], "a kernel that doubles [1, 2, 3] gave {numbers:?}");
    println!("kernel:   built and ran");
    Ok(())
}

//! Chooses the driver that the loader sees.
//!
//! It is the `libclift.so` of this build's profile, with an empty cache, unless `CLIFT_TEST_DRIVER` names a library.

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::null_mut;
use std::sync::{Mutex, Once};

use crate::sys::*;
use tempfile::TempDir;

use crate::{check, info_text};

/// Set once the environment is ready, so that child processes keep it.
const PREPARED: &str = "CLIFT_TEST_PREPARED";

static CACHE: Mutex<Option<TempDir>> = Mutex::new(None);

/// The folder of this build's profile, such as `target/debug`.
fn profile_folder() -> PathBuf {
    let program = env::current_exe().expect("the path of this program");
    let folder = program.parent().expect("a program is in a folder");
    let nested = folder.ends_with("deps") || folder.ends_with("examples");
    folder.parent().filter(|_| nested).unwrap_or(folder).to_owned()
}

/// A product of the build, such as `libclift.so` or `clift`.
pub fn artifact(name: &str) -> PathBuf {
    prepare();
    profile_folder().join(name)
}

/// Cargo builds neither a `cdylib` nor another package's programs for a test, which would then run a stale driver.
fn build_driver(folder: &Path) {
    let Some(cargo) = env::var_os("CARGO") else { return };
    let mut build = Command::new(cargo);
    build.args(["build", "--workspace", "--quiet"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    if !folder.ends_with("debug") {
        build.arg("--profile").arg(folder.file_name().expect("a profile's name"));
    }
    // Build scripts rerun when they see these change.
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            build.env_remove(name);
        }
    }
    let output = build.output().expect("cargo runs");
    if !output.status.success() {
        // A panic would fail every test, and bury the reason among them.
        let _ = std::io::stderr().write_all(&output.stderr);
        std::process::exit(1);
    }
}

extern "C" fn remove_cache() {
    if let Ok(mut cache) = CACHE.lock() {
        cache.take();
    }
}

pub(crate) fn prepare() {
    static ONCE: Once = Once::new();
    if env::var_os(PREPARED).is_some() {
        return;
    }
    ONCE.call_once(|| {
        let driver = env::var_os("CLIFT_TEST_DRIVER").map(PathBuf::from).unwrap_or_else(|| {
            build_driver(&profile_folder());
            profile_folder().join("libclift.so")
        });
        let cache = tempfile::Builder::new().prefix("clift-test-").tempdir().expect("a folder for the cache");
        // SAFETY: no driver is loaded before this returns, and Rust's own readers of the environment take its lock.
        // `remove_cache` does not unwind.
        unsafe {
            env::set_var("OCL_ICD_VENDORS", driver);
            env::remove_var("OCL_ICD_FILENAMES");
            env::remove_var("OCL_ICD_DEFAULT_PLATFORM");
            env::set_var("XDG_CACHE_HOME", cache.path());
            env::set_var("CLIFT_CACHE_DIR", cache.path().join("clift"));
            env::set_var(PREPARED, "1");
            libc::atexit(remove_cache);
        }
        *CACHE.lock().expect("nothing panics under this lock") = Some(cache);
    });
}

/// The only platform. Call this, or anything else in this crate, before the first call in `sys`.
pub fn platform() -> cl_platform_id {
    // The loader shows no platform to a thread that asks while another is still loading the driver.
    static LOADING: Mutex<()> = Mutex::new(());
    prepare();
    let mut platform = null_mut();
    let guard = LOADING.lock();
    // SAFETY: there is room for one platform.
    let status = unsafe { clGetPlatformIDs(1, &mut platform, null_mut()) };
    drop(guard);
    assert_eq!(status, CL_SUCCESS, "the loader finds no platform in {:?}", env::var("OCL_ICD_VENDORS"));
    platform
}

/// The platform's first device.
pub fn device() -> cl_device_id {
    let mut device = null_mut();
    // SAFETY: there is room for one device.
    check(unsafe { clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 1, &mut device, null_mut()) });
    device
}

/// False when `CLIFT_TEST_DRIVER` names another driver.
pub fn is_clift() -> bool {
    info_text!(clGetPlatformInfo(platform(), CL_PLATFORM_NAME)) == "Clift"
}

//! Debian's OpenCV as a client. `clients/test_opencv.py` has the operations.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use clift_conformance::{Outcome, platform};

#[test]
fn operations_launch_kernels_and_match_the_cpu_path() {
    // This chooses the driver for child processes too.
    platform();
    let (clients, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("clients"), tempfile::tempdir().unwrap());
    let run =
        |command: &mut Command| Outcome::of(command, Duration::from_secs(300)).expect("it hangs").assert_success();
    let counter = folder.path().join("count_launches.so");
    run(Command::new("cc")
        .args(["-shared", "-fPIC", "-o"])
        .args([&counter, &clients.join("count_launches.c")])
        .args(["-Wl,--no-as-needed", "-lOpenCL"]));
    run(Command::new("/usr/bin/python3")
        .arg(clients.join("test_opencv.py"))
        .env("OPENCV_OPENCL_RUNTIME", &counter)
        .env("OPENCV_OPENCL_CACHE_DIR", folder.path())
        .env("OPENCV_OPENCL_DEVICE", ":CPU:")
        .env("OPENCV_OPENCL_RAISE_ERROR", "1"));
}

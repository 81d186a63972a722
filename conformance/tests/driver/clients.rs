//! Packaged programs as clients, and other languages' runtimes as hosts. Their sources are in `clients`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::null_mut;
use std::time::Duration;

use clift_conformance::sys::clGetDeviceInfo;
use clift_conformance::{Outcome, artifact, device, platform};

pub fn client(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("clients").join(name)
}

#[track_caller]
fn run(command: &mut Command) -> String {
    // This chooses the driver for child processes too.
    platform();
    let outcome = Outcome::of(command, Duration::from_secs(300)).expect("it hangs");
    outcome.assert_success();
    outcome.stdout
}

#[test]
fn opencv_launches_kernels_and_matches_its_cpu_path() {
    let folder = tempfile::tempdir().unwrap();
    let counter = folder.path().join("count_launches.so");
    run(Command::new("cc")
        .args(["-shared", "-fPIC", "-o"])
        .args([&counter, &client("count_launches.c")])
        .args(["-Wl,--no-as-needed", "-lOpenCL"]));
    run(Command::new("/usr/bin/python3")
        .arg(client("test_opencv.py"))
        .env("OPENCV_OPENCL_RUNTIME", &counter)
        .env("OPENCV_OPENCL_CACHE_DIR", folder.path())
        .env("OPENCV_OPENCL_DEVICE", ":CPU:")
        .env("OPENCV_OPENCL_RAISE_ERROR", "1"));
}

#[test]
fn ffmpegs_filters_match_their_cpu_forms() {
    const SIDE: usize = 96;
    let folder = tempfile::tempdir().unwrap();
    let brightness = |filters: &str| {
        let frame = folder.path().join("frame.yuv");
        run(Command::new("ffmpeg")
            .args("-v error -y -init_hw_device opencl=d:0.0 -filter_hw_device d -f lavfi -i".split(' '))
            .args([format!("testsrc2=s={SIDE}x{SIDE}"), "-vf".into(), format!("format=yuv420p,{filters}")])
            .args(["-frames:v", "1", "-f", "rawvideo"])
            .arg(&frame));
        std::fs::read(frame).unwrap()
    };
    for (name, options) in [("transpose", "1"), ("avgblur", "3"), ("convolution", "0 -1 0 -1 5 -1 0 -1 0")] {
        let wanted = brightness(&format!("{name}={options}"));
        let got = brightness(&format!("hwupload,{name}_opencl={options},hwdownload,format=yuv420p"));
        // The two forms treat borders differently.
        let inside = (3..SIDE - 3).flat_map(|y| (3..SIDE - 3).map(move |x| y * SIDE + x));
        assert!(inside.map(|at| got[at].abs_diff(wanted[at])).max() <= Some(1), "{name}");
    }
}

#[test]
fn a_slice_of_the_tests_of_clblast_and_clfft_passes() {
    let folder = tempfile::tempdir().unwrap();
    for (arguments, total) in [
        (["clblast", "/usr/bin", "--only", "CLBlast/xswap,CLBlast/xdotu,CLBlast/xnrm2"], "| Total | 3 | 0 | 0 | 0 |"),
        (["clfft", "/usr/bin/clFFT-client", "--only", "clFFT/-x 1024,clFFT/-x 96"], "| Total | 2 | 0 | 0 | 0 |"),
    ] {
        let table = run(Command::new(artifact("conformance")).arg("client").args(arguments).current_dir(&folder));
        assert!(table.contains(total), "{table}");
    }
}

/// Each program asks for every device property, runs kernels on its own threads, survives a kernel's fault, and then
/// shows that its runtime still catches its own.
#[track_caller]
fn assert_hosts(command: &mut Command) {
    // SAFETY: the call writes only the size.
    let is_known = |name: &u32| unsafe { clGetDeviceInfo(device(), *name, 0, null_mut(), &mut 0) } == 0;
    let known = (0x1000..0x1080).filter(is_known).count();
    assert_eq!(
        run(command),
        format!("{known} properties\nsums are right\nthe fault gave -5\nour own fault was caught\n")
    );
}

#[test]
fn java_hosts_the_driver_and_divides_the_device() {
    assert_hosts(Command::new("java").args(["-cp", "/usr/share/java/jna.jar"]).arg(client("Host.java")));
}

#[test]
fn go_hosts_the_driver() {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("go");
    assert_hosts(Command::new("go").arg("run").arg(client("host.go")).env("GOCACHE", &cache).env("GOPATH", &cache));
}

#[test]
fn perl_hosts_the_driver() {
    assert_hosts(Command::new("/usr/bin/perl").arg(client("host.pl")));
}

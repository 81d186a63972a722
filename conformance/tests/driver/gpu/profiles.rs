//! Profiles choose what the device is, and all that it then reports is true.

mod commands;
mod features;
mod files;
mod limits;

use std::fs;
use std::ptr::null_mut;

use clift_conformance::sys::*;
use clift_conformance::{Child, Cl, device, in_child, info, info_text, platform};
use tempfile::TempDir;

const SHIPPED: [&str; 4] = ["gpu", "amd", "intel", "minimum"];

fn under(profile: &str, body: impl FnOnce()) {
    in_child(&[("CLIFT_PROFILE", profile)], body);
}

/// Runs `body` under a profile with this text.
fn under_file(text: &str, body: impl FnOnce()) {
    // The child makes the folder again, and never returns to remove it.
    let folder = std::env::var_os("CLIFT_PROFILE").is_none().then(|| folder_with(&[("mine.toml", text.as_bytes())]));
    let path = folder.as_ref().map(|folder| folder.path().join("mine.toml")).unwrap_or_default();
    under(path.to_str().unwrap(), body);
}

fn folder_with(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    folder
}

fn find_device(device_type: cl_device_type) -> cl_int {
    // SAFETY: only the count is asked for.
    unsafe { clGetDeviceIDs(platform(), device_type, 0, null_mut(), &mut 0) }
}

#[test]
fn each_shipped_profile_is_a_gpu_of_no_vendor_that_runs_kernels() {
    for profile in SHIPPED {
        under(profile, || {
            assert_eq!(find_device(CL_DEVICE_TYPE_GPU), CL_SUCCESS);
            assert_eq!(find_device(CL_DEVICE_TYPE_DEFAULT), CL_SUCCESS);
            assert_eq!(find_device(CL_DEVICE_TYPE_CPU), CL_DEVICE_NOT_FOUND);
            assert_eq!(info!(cl_device_type, clGetDeviceInfo(device(), CL_DEVICE_TYPE)), CL_DEVICE_TYPE_GPU);
            let name = info_text!(clGetDeviceInfo(device(), CL_DEVICE_NAME));
            assert!(name.starts_with("Clift GPU stand-in") && !name.contains(profile), "{name}");
            assert_eq!(info_text!(clGetDeviceInfo(device(), CL_DEVICE_VENDOR)), "Clift");
            assert_eq!(info!(cl_uint, clGetDeviceInfo(device(), CL_DEVICE_VENDOR_ID)), 0);

            let cl = Cl::new();
            let numbers = cl.buffer(&[3; 1000]);
            cl.kernel("kernel void k(global int *p) { p[get_global_id(0)] *= 2; }").run(1000, &[&numbers]);
            assert_eq!(numbers.read(), [6; 1000]);
        });
    }
}

#[test]
fn profiles_that_compile_differently_have_different_names() {
    let print_name = || println!("{}", info_text!(clGetDeviceInfo(device(), CL_DEVICE_NAME)));
    let outcomes = SHIPPED.map(|profile| Child::new().env("CLIFT_PROFILE", profile).run(print_name));
    assert_eq!(std::collections::BTreeSet::from(outcomes.map(|outcome| outcome.stdout)).len(), SHIPPED.len());
}

#[test]
fn the_profile_cpu_is_the_plain_device() {
    under("cpu", || {
        assert_eq!(find_device(CL_DEVICE_TYPE_GPU), CL_DEVICE_NOT_FOUND);
        assert!(info_text!(clGetDeviceInfo(device(), CL_DEVICE_NAME)).starts_with("Clift CPU ("));
    });
}

#[test]
fn an_unusable_profile_leaves_no_device_and_says_why_once() {
    let outcome = Child::new().env("CLIFT_PROFILE", "gpuu").run(|| {
        for device_type in [CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_DEFAULT, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU] {
            assert_eq!(find_device(device_type), CL_DEVICE_NOT_FOUND);
        }
    });
    outcome.assert_success();
    assert_eq!(outcome.stderr.matches("`gpuu` is no profile's name (gpu, ").count(), 1, "{outcome:?}");
}

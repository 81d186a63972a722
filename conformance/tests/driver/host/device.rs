//! The platform, the device and sub-devices.

use std::ffi::c_void;
use std::process::Command;
use std::ptr::{null, null_mut};

use clift_conformance::sys::*;
use clift_conformance::{
    Child, Cl, Object, Owned, artifact, check, device, in_child, info, info_list, info_text, platform, try_info,
};

use super::{COUNT_UP, PATIENCE, mailbox, post};

fn compute_units(device: cl_device_id) -> cl_uint {
    info!(cl_uint, clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS))
}

fn allowed_cpus() -> Vec<usize> {
    // SAFETY: all zeros is an empty set, and its size is given.
    unsafe {
        let mut set = std::mem::zeroed();
        assert_eq!(libc::sched_getaffinity(0, size_of_val(&set), &mut set), 0);
        (0..libc::CPU_SETSIZE as usize).filter(|&cpu| libc::CPU_ISSET(cpu, &set)).collect()
    }
}

fn split(parent: cl_device_id, properties: &[isize]) -> Result<Vec<cl_device_id>, cl_int> {
    let (mut parts, mut count) = (vec![null_mut(); 1024], 0);
    match call!(clCreateSubDevices(parent, properties.as_ptr(), 1024, parts.as_mut_ptr(), &mut count)) {
        CL_SUCCESS => Ok(parts[..count as usize].into()),
        error => Err(error),
    }
}

#[test]
fn the_dispatch_table_has_no_null_slot() {
    let slots = size_of::<cl_icd::_cl_icd_dispatch>() / size_of::<usize>();
    // SAFETY: a platform begins with a pointer to the table.
    let table = unsafe { std::slice::from_raw_parts(*platform().cast::<*const usize>(), slots) };
    assert_eq!(table.iter().position(|&slot| slot == 0), None);
}

#[test]
fn the_library_exports_and_links_only_what_it_must() {
    let run = |tool: &str, options: &[&str]| {
        let output = Command::new(tool).args(options).arg(artifact("libclift.so")).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    let exports = run("nm", &["--dynamic", "--defined-only", "--format=just-symbols"]);
    let for_debuggers = "__jit_debug_descriptor\n__jit_debug_register_code\n";
    let for_loaders = "clGetExtensionFunctionAddress\nclGetPlatformInfo\nclIcdGetPlatformIDsKHR\n";
    assert_eq!(exports, format!("{for_debuggers}{for_loaders}"));
    let dynamic = run("readelf", &["--dynamic"]);
    assert!(dynamic.contains("NODELETE"), "{dynamic}");
    assert!(["LLVM", "clang", "stdc++", "OpenCL"].iter().all(|name| !dynamic.contains(name)), "{dynamic}");
}

#[test]
fn every_core_query_has_an_answer_and_others_have_none() {
    let unassigned = [0x105f, 0x106a, 0x106b, 0x106c, 0x106d, 0x106e];
    for name in (CL_DEVICE_TYPE..=CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED).filter(|it| !unassigned.contains(it)) {
        assert!(try_info!(u8, clGetDeviceInfo(device(), name)).is_ok(), "{name:#x}");
    }
    let nvidia_warp_size = 0x4003;
    assert_eq!(try_info!(u8, clGetDeviceInfo(device(), nvidia_warp_size)), Err(CL_INVALID_VALUE));
}

#[test]
fn strings_have_the_forms_that_clients_parse() {
    assert!(info_text!(clGetPlatformInfo(platform(), CL_PLATFORM_VERSION)).starts_with("OpenCL 3.1 "));
    assert!(info_text!(clGetDeviceInfo(device(), CL_DEVICE_VERSION)).starts_with("OpenCL 3.1 "));
    assert!(info_text!(clGetDeviceInfo(device(), CL_DEVICE_OPENCL_C_VERSION)).starts_with("OpenCL C 2.0 "));
    let numeric = info!(cl_version, clGetDeviceInfo(device(), CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR));
    assert_eq!(numeric, make_version(2, 0, 0));
    // OpenCV reads the extensions into a buffer of this size.
    assert!(info_text!(clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS)).len() < 4080);
    let name = info_text!(clGetDeviceInfo(device(), CL_DEVICE_NAME));
    let cpu = name.strip_prefix("Clift CPU (").and_then(|rest| rest.strip_suffix(')')).expect(&name);
    assert!(std::fs::read_to_string("/proc/cpuinfo").unwrap().contains(&format!(": {cpu}")), "{name}");
}

#[test]
fn the_platform_lists_every_extension_of_its_device() {
    let listed = info_text!(clGetPlatformInfo(platform(), CL_PLATFORM_EXTENSIONS));
    assert_eq!(listed, info_text!(clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS)));
    let with_versions = info_list!(u8, clGetPlatformInfo(platform(), CL_PLATFORM_EXTENSIONS_WITH_VERSION));
    assert_eq!(with_versions, info_list!(u8, clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS_WITH_VERSION)));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn fused_multiply_add_is_claimed_only_where_the_cpu_does_it() {
    let claims = |name| info!(cl_device_fp_config, clGetDeviceInfo(device(), name)) & CL_FP_FMA != 0;
    in_child(&[("CLIFT_CPU_LEVEL", "2")], || {
        assert!(!claims(CL_DEVICE_SINGLE_FP_CONFIG) && !claims(CL_DEVICE_HALF_FP_CONFIG));
    });
    assert_eq!(claims(CL_DEVICE_SINGLE_FP_CONFIG), is_x86_feature_detected!("fma") && is_x86_feature_detected!("avx2"));
}

#[test]
fn compute_units_follow_affinity_and_the_setting() {
    in_child(&[], || {
        // SAFETY: all zeros is an empty set, and its size is given.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::CPU_SET(allowed_cpus()[0], &mut set);
            assert_eq!(libc::sched_setaffinity(0, size_of_val(&set), &set), 0);
        }
        assert_eq!(compute_units(device()), 1);
    });
    in_child(&[("CLIFT_THREADS", "5")], || assert_eq!(compute_units(device()), 5));
}

#[test]
fn a_bad_setting_is_named_and_ignored() {
    let outcome = Child::new().env("CLIFT_THREADS", "many").run(|| assert!(compute_units(device()) > 0));
    outcome.assert_success();
    assert_eq!(outcome.stderr, "clift: ignoring CLIFT_THREADS=many: expected a number from 1 to 1024\n");
}

#[test]
fn partitions_have_the_sizes_asked_for_and_remember_how_they_were_made() {
    in_child(&[("CLIFT_THREADS", "5")], || {
        let by_names = CL_DEVICE_PARTITION_BY_NAMES_INTEL as isize;
        for (properties, sizes) in [
            (&[CL_DEVICE_PARTITION_EQUALLY, 2, 0][..], &[2, 2][..]),
            (&[CL_DEVICE_PARTITION_BY_COUNTS, 1, 3, 0, 0], &[1, 3]),
            (&[by_names, 4, 0, 2, -1, 0], &[3]),
        ] {
            let parts = split(device(), properties).unwrap();
            assert_eq!(parts.iter().map(|&part| compute_units(part)).collect::<Vec<_>>(), sizes);
            assert_eq!(info_list!(isize, clGetDeviceInfo(parts[0], CL_DEVICE_PARTITION_TYPE)), properties);
            assert_eq!(info!(usize, clGetDeviceInfo(parts[0], CL_DEVICE_PARENT_DEVICE)), device() as usize);
            check(call!(clReleaseDevice(parts[0])));
            assert_eq!(call!(clRetainDevice(parts[0])), CL_INVALID_DEVICE);
        }
        assert_eq!(
            split(device(), &[CL_DEVICE_PARTITION_BY_COUNTS, 3, 3, 0, 0]),
            Err(CL_INVALID_DEVICE_PARTITION_COUNT)
        );
        assert_eq!(split(device(), &[by_names, 1, 1, -1, 0]), Err(CL_INVALID_VALUE));

        let fission = extension!(
            clCreateSubDevicesEXT(cl_device_id, *const u64, cl_uint, *mut cl_device_id, *mut cl_uint) -> cl_int
        );
        let mut count = 0;
        check(call!(fission(device(), [CL_DEVICE_PARTITION_EQUALLY_EXT, 1, 0].as_ptr(), 0, null_mut(), &mut count)));
        assert_eq!(count, 5);
        let too_many = [CL_DEVICE_PARTITION_BY_COUNTS_EXT, 6, 0, 0];
        assert_eq!(
            call!(fission(device(), too_many.as_ptr(), 0, null_mut(), &mut count)),
            CL_INVALID_PARTITION_COUNT_EXT
        );
    });
}

#[test]
fn a_sub_device_runs_on_its_own_cpu() {
    extern "C" fn tell_cpus(arguments: *mut c_void) {
        // SAFETY: the arguments are one mailbox.
        post(unsafe { *arguments.cast() }, allowed_cpus());
    }
    in_child(&[("CLIFT_THREADS", "2")], || {
        let parts = split(device(), &[CL_DEVICE_PARTITION_EQUALLY, 1, 0]).unwrap();
        let context = make!(clCreateContext(null(), 2, parts.as_ptr(), None, null_mut())).unwrap();
        let (mut data, told) = mailbox::<Vec<usize>>();
        for (&part, cpu) in parts.iter().zip(allowed_cpus().into_iter().cycle()) {
            let queue = make!(clCreateCommandQueue(context, part, 0)).unwrap();
            check(enqueue!(clEnqueueNativeKernel(
                queue,
                Some(tell_cpus),
                (&raw mut data).cast(),
                8,
                0,
                null(),
                null()
            )));
            assert_eq!(told.recv_timeout(PATIENCE), Ok(vec![cpu]));
        }
    });
}

#[test]
fn a_sub_device_runs_what_was_built_for_its_parent() {
    in_child(&[("CLIFT_THREADS", "4")], || {
        let parts = split(device(), &[CL_DEVICE_PARTITION_EQUALLY, 2, 0]).unwrap();
        let context = make!(clCreateContext(null(), 2, [parts[0], device()].as_ptr(), None, null_mut())).unwrap();
        let cl = Cl::in_context(Owned::new(Object::Context, context), 0);
        let program = cl.program(COUNT_UP);
        check(call!(clBuildProgram(program.raw(), 1, &device(), null(), None, null_mut())));
        let (kernel, counts) = (program.only_kernel(), cl.zeroed::<u32>(1000));
        kernel.set_args(&[&counts]);
        for part in parts {
            let status = info!(cl_build_status, clGetProgramBuildInfo(program.raw(), part, CL_PROGRAM_BUILD_STATUS));
            assert_eq!(status, CL_BUILD_SUCCESS);
            let queue = make!(clCreateCommandQueue(context, part, 0)).unwrap();
            check(enqueue!(clEnqueueNDRangeKernel(queue, kernel.raw(), 1, null(), &1000, null())));
            check(call!(clFinish(queue)));
        }
        assert_eq!(counts.read(), (1..=1000).map(|n| 2 * n).collect::<Vec<_>>());
    });
}

#[test]
fn doubles_have_all_that_the_first_version_of_opencl_required() {
    let rounding = CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
    let config = info!(cl_device_fp_config, clGetDeviceInfo(device(), CL_DEVICE_DOUBLE_FP_CONFIG));
    assert_eq!(config, rounding | CL_FP_FMA | CL_FP_INF_NAN | CL_FP_DENORM);
}

#[test]
fn each_listed_affinity_domain_divides_the_device_and_no_other_does() {
    let listed = info!(cl_bitfield, clGetDeviceInfo(device(), CL_DEVICE_PARTITION_AFFINITY_DOMAIN));
    for domain in (0..6).map(|bit| 1 << bit) {
        let parts = split(device(), &[CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, domain as isize, 0]);
        assert_eq!(parts.is_ok(), listed & domain != 0, "{domain:#x}");
        if let Ok(parts) = parts {
            assert!(parts.len() > 1);
            assert_eq!(parts.into_iter().map(compute_units).sum::<cl_uint>(), compute_units(device()));
        }
    }
}

//! What a profile lacks is absent, from the language and from the API.

use std::ffi::c_void;
use std::fs;
use std::ptr::{null, null_mut};

use clift_conformance::sys::*;
use clift_conformance::{Child, Cl, Range, check, device, info_text, platform, try_create};

use super::{SHIPPED, folder_with, under, under_file};
use crate::command::{clift, outcome};

#[track_caller]
fn assert_refused(cl: &Cl, body: &str, options: &str, words: &str) {
    let program = cl.program(format!("kernel void k(global int *p) {{ {body}; }}"));
    assert_eq!(program.try_build(options), Err(CL_BUILD_PROGRAM_FAILURE), "{body}");
    let log = program.log();
    assert!(log.contains(words) && log.contains("the device follows the profile"), "{log}");
}

#[test]
fn an_extension_has_its_macro_exactly_if_the_device_reports_it() {
    let all = Child::new().run(|| print!("{}", info_text!(clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS)))).stdout;
    for profile in SHIPPED {
        Child::new()
            .env("CLIFT_PROFILE", profile)
            .env("ALL_EXTENSIONS", &all)
            .run(|| {
                let reported = info_text!(clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS));
                let mut source = String::new();
                for name in std::env::var("ALL_EXTENSIONS").unwrap().split(' ') {
                    let wrong = if reported.split(' ').any(|found| found == name) { "ifndef" } else { "ifdef" };
                    source += &format!("#{wrong} {name}\n#error {name}\n#endif\n");
                }
                assert!(source.contains("#ifdef") && source.contains("#ifndef"));
                Cl::new().build(source, if profile == "amd" { "-cl-std=CL2.0" } else { "-cl-std=CL3.0" });
            })
            .assert_success();
    }
}

#[test]
fn a_source_cannot_use_what_the_gpu_lacks() {
    under("gpu", || {
        let cl = Cl::new();
        for options in ["", "-cl-std=CL3.0"] {
            cl.build("kernel void k(global int *p) { *p = 1; }", options);
            assert_refused(&cl, "*p = work_group_reduce_add(1)", options, "work_group_reduce_add");
            assert_refused(&cl, "*p = sub_group_reduce_add(1)", options, "sub_group_reduce_add");
            assert_refused(&cl, "*p = get_sub_group_size()", options, "get_sub_group_size");
            assert_refused(&cl, "half h = *p; *p = h", options, "half");
            assert_refused(&cl, "int *generic_pointer = p", options, "address space");
        }
        assert_refused(&cl, "atomic_store((global atomic_int *)p, 1)", "-cl-std=CL3.0", "atomic_store");
        for language in ["-cl-std=CL2.0", "-cl-std=CL3.1", "-cl-std=CLC++"] {
            assert_refused(&cl, "", language, "none of this device's versions: CL1.0, CL1.1, CL1.2, CL3.0\n");
        }
        // A program's own functions may have those names.
        cl.kernel("int sub_group_sum(int x) { return x; } kernel void k(global int *p) { *p = sub_group_sum(1); }");

        let source = "kernel void k(global double *p) { work_group_barrier(CLK_LOCAL_MEM_FENCE); }";
        let kernel = cl.build(source, "-cl-std=CL3.0").only_kernel();
        assert_eq!(kernel.try_run(Range::groups(100, 64), &[&cl.zeroed::<f64>(1)]), Err(CL_INVALID_WORK_GROUP_SIZE));
    });
}

#[test]
fn a_device_without_doubles_keeps_its_other_builtins() {
    under("intel", || {
        let cl = Cl::new();
        assert_refused(&cl, "double d = *p; *p = d", "", "double");
        cl.build("#ifdef __opencl_c_ext_fp64_global_atomic_add\n#error\n#endif", "-cl-std=CL3.0");
        let out = cl.zeroed::<f32>(8);
        let source = "kernel void k(global float *p) {
            p[get_global_id(0)] = intel_sub_group_shuffle((float)get_global_id(0), 3) + work_group_reduce_add(1.0f);
        }";
        cl.kernel(source).run(Range::groups(8, 8), &[&out]);
        assert_eq!(out.read(), [11.0; 8]);
    });
}

#[test]
fn sub_groups_have_the_sizes_of_the_profile() {
    under("amd", || {
        let cl = Cl::new();
        let out = cl.zeroed::<i32>(64);
        let source = "kernel void k(global int *p) { p[get_global_id(0)] = sub_group_reduce_add(1); }";
        cl.build(source, "-cl-std=CL2.0").only_kernel().run(Range::groups(64, 64), &[&out]);
        assert_eq!(out.read(), [32; 64]);
    });
}

#[test]
fn only_a_gpu_takes_tuning_options() {
    const TUNING: &str = "-cl-nv-verbose -cl-nv-maxrregcount 32 -cl-nv-opt-level=3 -DN=1 -cl-intel-no-prera-scheduling";
    const SOURCE: &str = "kernel void k(global int *p) { *p = N; }";
    under("gpu", || {
        let program = Cl::new().program(SOURCE);
        assert_eq!(program.try_build(TUNING), Ok(()));
        assert_eq!(program.try_build("-cl-no-such-option"), Err(CL_INVALID_BUILD_OPTIONS));
    });
    assert_eq!(Cl::new().program(SOURCE).try_build(TUNING), Err(CL_INVALID_BUILD_OPTIONS));
}

#[test]
fn a_binary_of_the_cpu_is_held_to_the_profile() {
    const BODIES: [(&str, Option<&str>); 6] = [
        ("p[get_global_id(0)] = 7", None),
        ("*p = sub_group_reduce_add(1)", Some("`sub_group_reduce_add` needs cl_khr_subgroups")),
        ("double d = *p; *p = sqrt(d)", Some("`double` needs cl_khr_fp64")),
        ("\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nhalf h = *p; *p = h * h", Some("`half` needs cl_khr_fp16")),
        ("int *any = p; *any = 7", Some("a generic pointer needs generic_address_space")),
        (
            "float whole; vstore_half(7.0f, 0, (global half *)&p[get_global_id(0)]); p[get_global_id(0)] = \
          vload_half(0, (global half *)&p[get_global_id(0)]) + fract(1.0f, &whole)",
            None,
        ),
    ];
    for (body, refusal) in BODIES {
        let is_parent = std::env::var_os("BINARY").is_none();
        let folder = is_parent.then(|| {
            let folder = folder_with(&[("k.cl", format!("kernel void k(global int *p) {{ {body}; }}").as_bytes())]);
            let arguments = ["build", "k.cl", "-o", "k.bin", "--", "-cl-std=CL3.0"];
            outcome(clift().args(arguments).current_dir(&folder)).assert_success();
            folder
        });
        let path = folder.as_ref().map(|folder| folder.path().join("k.bin")).unwrap_or_default();
        let child = Child::new().env("CLIFT_PROFILE", "minimum").env("BINARY", path);
        let ended = child.run(|| {
            let cl = Cl::new();
            let program = cl.try_program_from_binary(&fs::read(std::env::var("BINARY").unwrap()).unwrap()).unwrap();
            if let Some(words) = refusal {
                assert_eq!(program.try_build(""), Err(CL_BUILD_PROGRAM_FAILURE));
                return assert!(program.log().contains(words), "{}", program.log());
            }
            program.try_build("").unwrap();
            let out = cl.zeroed::<i32>(2);
            program.only_kernel().run(2, &[&out]);
            assert_eq!(out.read(), [7; 2]);
            assert_eq!(program.only_kernel().try_run(Range::groups(2, 2), &[&out]), Err(CL_INVALID_WORK_ITEM_SIZE));
        });
        ended.assert_success();
    }
}

#[test]
fn calls_of_a_later_version_are_refused() {
    let try_calls = |expected: [bool; 3]| {
        let cl = Cl::new();
        let kernel = cl.kernel("kernel void k() {}");
        let outcomes = [
            queue_with(&cl, CL_QUEUE_PROPERTIES.into(), 0),
            make!(clCloneKernel(kernel.raw())).map(drop),
            make!(clCreateBufferWithProperties(cl.context(), null(), 0, 4, null_mut())).map(drop),
        ];
        assert_eq!(outcomes, expected.map(|works| if works { Ok(()) } else { Err(CL_INVALID_OPERATION) }));
    };
    under_file("version = '1.2'\nc_versions = ['1.2']", || try_calls([false; 3]));
    under("amd", || try_calls([true, false, false]));
    under("gpu", || try_calls([true; 3]));
}

fn queue_with(cl: &Cl, name: cl_queue_properties, value: cl_queue_properties) -> Result<(), cl_int> {
    let properties = [name, value, 0];
    // SAFETY: the list ends with a zero.
    try_create(|status| unsafe {
        clCreateCommandQueueWithProperties(cl.context(), device(), properties.as_ptr(), status)
    })
    .map(drop)
}

#[test]
fn calls_of_missing_features_get_the_specified_errors() {
    unsafe extern "C" fn nothing(_: *mut c_void) {}
    const OUT_OF_ORDER: cl_queue_properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    under("gpu", || {
        let cl = Cl::new();
        let context = cl.context();
        assert_eq!(queue_with(&cl, CL_QUEUE_PROPERTIES.into(), OUT_OF_ORDER), Ok(()));
        let on_device = queue_with(&cl, CL_QUEUE_PROPERTIES.into(), OUT_OF_ORDER | CL_QUEUE_ON_DEVICE);
        assert_eq!(on_device, Err(CL_INVALID_QUEUE_PROPERTIES));
        assert_eq!(queue_with(&cl, CL_QUEUE_PRIORITY_KHR, CL_QUEUE_PRIORITY_LOW_KHR.into()), Err(CL_INVALID_VALUE));
        let il = [0x0723_0203u32, 0x1_0000, 0, 1, 0];
        let equally = [CL_DEVICE_PARTITION_EQUALLY, 1, 0];
        let terminable = [CL_CONTEXT_TERMINATE_KHR as cl_context_properties, 1, 0];
        // SAFETY: each list ends with a zero or has its size beside it, and the other pointers may be null.
        unsafe {
            assert_eq!(try_create(|status| clCreatePipe(context, 0, 4, 4, null(), status)), Err(CL_INVALID_OPERATION));
            let from_il = try_create(|status| clCreateProgramWithIL(context, il.as_ptr().cast(), 20, status));
            assert_eq!(from_il, Err(CL_INVALID_OPERATION));
            let native = clEnqueueNativeKernel(
                cl.queue(),
                Some(nothing),
                null_mut(),
                0,
                0,
                null(),
                null(),
                0,
                null(),
                null_mut(),
            );
            assert_eq!(native, CL_INVALID_OPERATION);
            assert_eq!(clCreateSubDevices(device(), equally.as_ptr(), 0, null_mut(), &mut 0), CL_INVALID_VALUE);
            let other =
                try_create(|status| clCreateContext(terminable.as_ptr(), 1, &device(), None, null_mut(), status));
            assert_eq!(other, Err(CL_INVALID_PROPERTY));
            assert!(!clSVMAlloc(context, 0, 64, 0).is_null());
            assert!(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 64, 0).is_null());
            assert!(clGetExtensionFunctionAddressForPlatform(platform(), c"clHostMemAllocINTEL".as_ptr()).is_null());
        }
    });
    under("minimum", || {
        let cl = Cl::new();
        assert_eq!(queue_with(&cl, CL_QUEUE_PROPERTIES.into(), OUT_OF_ORDER), Err(CL_INVALID_QUEUE_PROPERTIES));
        assert_eq!(image(&cl, CL_RGBA, CL_FLOAT, |_| {}), Err(CL_INVALID_OPERATION));
        let kernel = cl.kernel("kernel void k(global int *p) {}");
        // SAFETY: no pointer is passed but a null one.
        unsafe {
            assert!(clSVMAlloc(cl.context(), 0, 64, 0).is_null());
            assert_eq!(clSetKernelArgSVMPointer(kernel.raw(), 0, null()), CL_INVALID_OPERATION);
            let sampler =
                try_create(|status| clCreateSampler(cl.context(), 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, status));
            assert_eq!(sampler, Err(CL_INVALID_OPERATION));
        }
    });
}

/// Makes a 2D image of 4 by 4 pixels, or what `change` makes of that.
fn image(cl: &Cl, order: u32, data_type: u32, change: impl FnOnce(&mut cl_image_desc)) -> Result<(), cl_int> {
    let format = cl_image_format { image_channel_order: order, image_channel_data_type: data_type };
    // SAFETY: the fields are numbers and a pointer.
    let zeros: cl_image_desc = unsafe { std::mem::zeroed() };
    let mut desc = cl_image_desc { image_type: CL_MEM_OBJECT_IMAGE2D, image_width: 4, image_height: 4, ..zeros };
    change(&mut desc);
    // SAFETY: there is no host pointer.
    try_create(|status| unsafe { clCreateImage(cl.context(), 0, &format, &desc, null_mut(), status) }).map(drop)
}

#[test]
fn images_have_the_formats_and_sizes_of_the_profile() {
    under_file("base = 'minimum'\nadd = ['images']", || {
        let cl = Cl::new();
        let mut count = 0;
        // SAFETY: only the count is asked for.
        check(unsafe { clGetSupportedImageFormats(cl.context(), 0, CL_MEM_OBJECT_IMAGE2D, 0, null_mut(), &mut count) });
        assert_eq!(count, 11);
        assert_eq!(image(&cl, CL_BGRA, CL_UNORM_INT8, |desc| desc.image_width = 16384), Ok(()));
        assert_eq!(image(&cl, CL_BGRA, CL_UNORM_INT8, |desc| desc.image_width = 16385), Err(CL_INVALID_IMAGE_SIZE));
        assert_eq!(image(&cl, CL_R, CL_FLOAT, |_| {}), Err(CL_IMAGE_FORMAT_NOT_SUPPORTED));
        assert_eq!(image(&cl, CL_RGBA, CL_FLOAT, |desc| desc.num_mip_levels = 2), Err(CL_INVALID_IMAGE_DESCRIPTOR));
        let buffer = cl.zeroed::<f32>(64);
        assert_eq!(image(&cl, CL_RGBA, CL_FLOAT, |desc| desc.buffer = buffer.raw()), Err(CL_INVALID_OPERATION));
    });
}

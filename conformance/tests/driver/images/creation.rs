//! Making images and samplers, their limits, and what they say of themselves.

use clift_conformance::{Arg, info, info_list};

use super::*;
use crate::il;

fn limit(cl: &Cl, name: cl_device_info) -> usize {
    info!(usize, clGetDeviceInfo(cl.device(), name))
}

#[test]
fn bad_descriptions_get_the_specified_errors() {
    let cl = Cl::new();
    let (flat, solid, buffer) =
        (FLAT.desc([4, 4, 1]), SOLID.desc([4, 4, 2]), cl.buffer_with(CL_MEM_READ_ONLY, &[0u32; 15]));
    let mut pixels = [0u32; 64];
    let host = pixels.as_mut_ptr().cast();
    let refusal = |flags, format, desc, host| try_image(&cl, flags, &format, &desc, host).err();
    for (format, code) in [
        (format(0, CL_FLOAT), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
        (format(CL_RGBA, CL_UNORM_SHORT_565), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
        (format(CL_BGRA, CL_FLOAT), CL_IMAGE_FORMAT_NOT_SUPPORTED),
        (format(CL_DEPTH, CL_FLOAT), CL_IMAGE_FORMAT_NOT_SUPPORTED),
    ] {
        assert_eq!(refusal(0, format, solid, null_mut()), Some(code), "{format:x?}");
    }
    for (desc, code) in [
        (cl_image_desc { image_type: CL_MEM_OBJECT_BUFFER, ..flat }, CL_INVALID_IMAGE_DESCRIPTOR),
        (cl_image_desc { image_height: 0, ..flat }, CL_INVALID_IMAGE_SIZE),
        (cl_image_desc { image_row_pitch: 16, ..flat }, CL_INVALID_IMAGE_DESCRIPTOR),
        (cl_image_desc { num_mip_levels: 17, ..flat }, CL_INVALID_IMAGE_DESCRIPTOR),
        (cl_image_desc { num_samples: 1, ..flat }, CL_INVALID_IMAGE_DESCRIPTOR),
        (cl_image_desc { buffer: buffer.raw(), ..flat }, CL_INVALID_IMAGE_SIZE),
        (cl_image_desc { buffer: buffer.raw(), ..solid }, CL_INVALID_IMAGE_SIZE),
        (cl_image_desc { buffer: buffer.raw(), image_row_pitch: 18, ..flat }, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
        (OF_BUFFER.desc([4, 1, 1]), CL_INVALID_IMAGE_DESCRIPTOR),
    ] {
        assert_eq!(refusal(0, RGBA8, desc, null_mut()), Some(code), "{desc:?}");
    }
    for (image_row_pitch, image_slice_pitch) in [(12, 0), (18, 0), (16, 48), (16, 72), (1 << 63, 0), (0, 1 << 63)] {
        let desc = cl_image_desc { image_row_pitch, image_slice_pitch, ..solid };
        assert_eq!(refusal(CL_MEM_USE_HOST_PTR, RGBA8, desc, host), Some(CL_INVALID_IMAGE_DESCRIPTOR), "{desc:?}");
    }
    assert_eq!(refusal(0, RGBA8, flat, host), Some(CL_INVALID_HOST_PTR));
    let row = cl_image_desc { buffer: buffer.raw(), ..OF_BUFFER.desc([4, 1, 1]) };
    assert_eq!(refusal(CL_MEM_READ_WRITE, RGBA8, row, null_mut()), Some(CL_INVALID_VALUE));
}

#[test]
fn every_axis_reaches_its_limit_and_no_further() {
    let cl = Cl::new();
    let [width, height, layers] =
        [CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE]
            .map(|n| limit(&cl, n));
    let solid = [CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH];
    let (solid, pixels) = (solid.map(|name| limit(&cl, name)), limit(&cl, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE));
    assert!(width.min(height) >= 16384 && solid.iter().all(|&size| size >= 2048) && layers >= 2048 && pixels >= 65536);
    let source = "kernel void k(read_write IMAGE image, int4 at) {
        write_imageui(image, at.AT, read_imageui(image, at.AT) + 1);
    }";
    let limits =
        [[width, 1, 1], [width, layers, 1], [width, height, 1], [width, height, layers], solid, [pixels, 1, 1]];
    let buffer = cl.uninitialized::<u8>(pixels + 1);
    for (ty, limits) in TYPES.into_iter().chain([OF_BUFFER]).zip(limits) {
        let (kernel, bytes) = (ty.build(&cl, source).only_kernel(), format(CL_R, CL_UNSIGNED_INT8));
        let buffer = if ty.code == OF_BUFFER.code { buffer.raw() } else { null_mut() };
        for axis in 0..ty.axes {
            let mut size = ty.fit([2; 3]);
            size[axis] = limits[axis];
            let (image, last) = (blank(&cl, &bytes, &cl_image_desc { buffer, ..ty.desc(size) }), size.map(|n| n - 1));
            check(try_fill(&cl, &image, [41; 4], &last, [1; 3]));
            kernel.run(1, &[&image, &[last[0], last[1], last[2], 0].map(|n| n as i32)]);
            assert_eq!(read::<u8>(&cl, &image, &last, [1; 3]), [42], "{} of {size:?}", ty.name);
            size[axis] += 1;
            let refusal = try_image(&cl, 0, &bytes, &cl_image_desc { buffer, ..ty.desc(size) }, null_mut());
            assert_eq!(refusal.err(), Some(CL_INVALID_IMAGE_SIZE));
        }
    }
}

#[test]
fn a_kernel_takes_hundreds_of_images_and_samplers_at_once() {
    let cl = Cl::new();
    // All four limits at once would pass the limit on the size of the parameters.
    let count = 256;
    for name in [
        CL_DEVICE_MAX_READ_IMAGE_ARGS,
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS,
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS,
        CL_DEVICE_MAX_SAMPLERS,
    ] {
        assert!(info!(u32, clGetDeviceInfo(cl.device(), name)) >= count);
    }
    let each = |text: &str, joint| Vec::from_iter((0..count).map(|i| text.replace('#', &i.to_string()))).join(joint);
    let parameters = each("read_only IMAGE r#, sampler_t s#, write_only IMAGE w#, read_write IMAGE m#", ", ");
    let body = each("write_imageui(w#, 0, read_imageui(r#, s#, 0) + read_imageui(m#, 0));", "\n");
    let (ty, nearest) = (TYPES[0], sampler(&cl, false, CL_ADDRESS_NONE, CL_FILTER_NEAREST));
    let pixel = |value: u32| image_of(&cl, &R_UINT, &ty.desc([1; 3]), &[value]);
    let objects: Vec<_> = (0..count).map(|i| [pixel(i), nearest.clone(), pixel(0), pixel(1000 * i)]).collect();
    let arguments: Vec<_> = objects.iter().flatten().map(|object| object as &dyn Arg).collect();
    ty.build(&cl, &format!("kernel void k({parameters}) {{ {body} }}")).only_kernel().run(1, &arguments);
    for (i, [_, _, written, _]) in (0..).zip(&objects) {
        assert_eq!(read::<u32>(&cl, written, &[0; 3], [1; 3]), [1001 * i]);
    }
}

#[test]
fn kernels_reach_pixels_beyond_32_bit_indexes() {
    const PITCH: usize = 1 << 20;
    const ROWS: usize = 4100;
    let cl = Cl::new();
    let (rights, private) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: this asks for new pages, of which two are ever touched.
    let host = unsafe { libc::mmap(null_mut(), PITCH * ROWS, rights, private | libc::MAP_NORESERVE, -1, 0) };
    assert_ne!(host, libc::MAP_FAILED);
    let desc = cl_image_desc { image_row_pitch: PITCH, ..FLAT.desc([20, ROWS, 1]) };
    let image = try_image(&cl, CL_MEM_USE_HOST_PTR, &format(CL_R, CL_UNSIGNED_INT8), &desc, host).unwrap();
    let source = "kernel void k(read_write image2d_t image) {
        int2 at = (int2)(get_global_id(0), get_image_height(image) - 1);
        write_imageui(image, at, read_imageui(image, at - (int2)(0, 1)) + at.x);
    }";
    check(try_fill(&cl, &image, [100; 4], &[0, ROWS - 2, 0], [20, 1, 1]));
    FLAT.build(&cl, source).only_kernel().run(20, &[&image]);
    assert_eq!(read::<u8>(&cl, &image, &[0, ROWS - 1, 0], [20, 1, 1]), Vec::from_iter(100..120));
    drop(image);
    // SAFETY: nothing uses the pages any more.
    assert_eq!(unsafe { libc::munmap(host, PITCH * ROWS) }, 0);
}

#[test]
fn host_and_kernel_queries_describe_the_image() {
    let cl = Cl::new();
    let expected = [[4, 20, 0, 5, 0, 0, 0], [4, 20, 20, 5, 0, 0, 3], [4, 20, 0, 5, 3, 0, 0]];
    let expected = expected.into_iter().chain([[4, 20, 60, 5, 3, 0, 2], [4, 20, 60, 5, 3, 2, 0]]);
    let sizes = ["", "get_image_array_size(i)", "get_image_dim(i).y", "get_image_height(i), get_image_array_size(i)"];
    let sizes = sizes.into_iter().chain(["get_image_dim(i).y, get_image_depth(i)"]);
    for ((ty, expected), sizes) in TYPES.into_iter().zip(expected).zip(sizes) {
        let image = blank(&cl, &RGBA8, &ty.desc([5, 3, 2]));
        let found = (CL_IMAGE_ELEMENT_SIZE..=CL_IMAGE_ARRAY_SIZE).map(|n| info!(usize, clGetImageInfo(image.raw(), n)));
        assert_eq!(found.collect::<Vec<_>>(), expected, "{}", ty.name);
        assert_eq!(info!([u32; 2], clGetImageInfo(image.raw(), CL_IMAGE_FORMAT)), [CL_RGBA, CL_UNORM_INT8]);
        assert_eq!(info!(u32, clGetMemObjectInfo(image.raw(), CL_MEM_TYPE)), ty.code);
        let source = format!(
            "kernel void k(write_only IMAGE i, global uint *out) {{
                uint order = get_image_channel_order(i), type = get_image_channel_data_type(i);
                uint facts[5] = {{order, type, get_image_width(i), {sizes}}};
                out[get_global_id(0)] = facts[get_global_id(0)];
            }}"
        );
        let out = cl.zeroed::<u32>(2 + ty.axes);
        ty.build(&cl, &source).only_kernel().run(2 + ty.axes, &[&image, &out]);
        assert_eq!(out.read(), [CL_RGBA, CL_UNORM_INT8, 5, 3, 2][..2 + ty.axes]);
    }
}

#[test]
fn images_share_the_pixels_of_buffers_and_of_other_images() {
    let cl = Cl::new();
    let buffer = cl.buffer(&[[7u8; 4]; 6]);
    let desc = FLAT.desc([2, 2, 1]);
    let linear = blank(&cl, &RGBA8, &cl_image_desc { buffer: buffer.raw(), image_row_pitch: 12, ..desc });
    assert_eq!(info!(usize, clGetImageInfo(linear.raw(), CL_IMAGE_BUFFER)), buffer.raw() as usize);
    let view = cl_image_desc { buffer: linear.raw(), ..desc };
    let srgb = blank(&cl, &format(CL_sRGBA, CL_UNORM_INT8), &view);
    for (format, desc) in [(R_FLOAT, view), (RGBA8, cl_image_desc { image_width: 1, ..view })] {
        assert_eq!(try_image(&cl, 0, &format, &desc, null_mut()).err(), Some(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
    }
    drop(linear);
    cl.kernel("kernel void k(write_only image2d_t i) { write_imagef(i, (int2)(get_global_id(0), 1), (float4)0.5f); }")
        .run(3, &[&srgb]);
    let gray = [188, 188, 188, 128];
    assert_eq!(buffer.read(), [[7; 4], [7; 4], [7; 4], gray, gray, [7; 4]]);
}

#[test]
fn the_calls_of_opencl_1_1_make_images() {
    let cl = Cl::new();
    let (mut format, mut pixels) = (R_UINT, [1u32, 0, 2, 0, 3, 0, 4, 0]);
    let (context, format, host) = (cl.context(), &raw mut format, pixels.as_mut_ptr().cast());
    let own = |raw| Owned::new(Object::Memory, raw);
    // SAFETY: `pixels` holds four rows of eight bytes.
    let flat =
        |row| try_create(|s| unsafe { clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, format, 1, 4, row, host, s) });
    let solid = |depth| {
        // SAFETY: `pixels` holds two slices of two such rows.
        try_create(|s| unsafe { clCreateImage3D(context, CL_MEM_COPY_HOST_PTR, format, 1, 2, depth, 8, 16, host, s) })
    };
    assert_eq!(read::<u32>(&cl, &own(flat(8).unwrap()), &[0; 3], [1, 4, 1]), [1, 2, 3, 4]);
    assert_eq!(read::<u32>(&cl, &own(solid(2).unwrap()), &[0; 3], [1, 2, 2]), [1, 2, 3, 4]);
    assert_eq!([flat(7), solid(1)], [Err(CL_INVALID_IMAGE_SIZE); 2]);
}

#[test]
fn samplers_keep_their_properties_and_refuse_bad_ones() {
    let cl = Cl::new();
    let linear = (CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR);
    let sampler = try_sampler(&cl, &[linear]).unwrap();
    let names = [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
    let found = names.map(|name| info!(u32, clGetSamplerInfo(sampler.raw(), name)));
    assert_eq!(found, [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR]);
    let properties = info_list!(u64, clGetSamplerInfo(sampler.raw(), CL_SAMPLER_PROPERTIES));
    assert_eq!(properties, [linear.0.into(), linear.1.into(), 0]);
    for bad in [&[linear, linear][..], &[(CL_SAMPLER_ADDRESSING_MODE, CL_FILTER_LINEAR)], &[(CL_SAMPLER_CONTEXT, 0)]] {
        assert_eq!(try_sampler(&cl, bad).err(), Some(CL_INVALID_VALUE), "{bad:x?}");
    }
}

#[test]
fn arguments_must_suit_their_parameters() {
    let cl = Cl::new();
    let kernel = cl.kernel("kernel void k(write_only image2d_t image, sampler_t sampler, global int *p) {}");
    let (desc, buffer) = (FLAT.desc([2, 2, 1]), cl.zeroed::<u32>(1));
    let (image, read_only) = (blank(&cl, &RGBA8, &desc), try_image(&cl, CL_MEM_READ_ONLY, &RGBA8, &desc, null_mut()));
    assert_eq!(kernel.try_set_arg(0, &read_only.unwrap()), Err(CL_INVALID_ARG_VALUE));
    assert_eq!(kernel.try_set_arg(0, &blank(&cl, &RGBA8, &SOLID.desc([2; 3]))), Err(CL_INVALID_MEM_OBJECT));
    assert_eq!(kernel.try_set_arg(0, &buffer), Err(CL_INVALID_MEM_OBJECT));
    assert_eq!(kernel.try_set_arg(0, &0usize), Err(CL_INVALID_MEM_OBJECT));
    assert_eq!(kernel.try_set_arg(1, &image), Err(CL_INVALID_SAMPLER));
    assert_eq!(kernel.try_set_arg(2, &image), Err(CL_INVALID_MEM_OBJECT));
}

/// A program for each way to declare `k(read_only TYPE image)`.
fn programs_that_take(cl: &Cl, ty: Type, is_depth: bool) -> [(&'static str, clift_conformance::Program); 4] {
    let name = if is_depth { ty.name.replace("_t", "_depth_t") } else { ty.name.into() };
    let source = format!("kernel void k({name} image) {{}}");
    let with_typedef = format!("typedef {name} picture; kernel void k(picture image) {{}}");

    let (dim, dim_number) = match ty.code {
        CL_MEM_OBJECT_IMAGE1D_BUFFER => ("Buffer".into(), 5),
        _ => (format!("{}D", ty.dimensions), ty.dimensions - 1),
    };
    let depth = u8::from(is_depth);
    let arrayed = ty.axes - ty.dimensions;
    let spirv = format!(
        r#"OpCapability Addresses OpCapability Kernel OpCapability ImageBasic
        OpCapability Sampled1D OpCapability SampledBuffer OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %k "k"
        %void = OpTypeVoid %type = OpTypeImage %void {dim} {depth} {arrayed} 0 0 Unknown ReadOnly
        %signature = OpTypeFunction %void %type
        %k = OpFunction %void None %signature %image = OpFunctionParameter %type %entry = OpLabel OpReturn OpFunctionEnd"#
    );
    let spir_without_names = format!(
        r#"target triple = "spir64-unknown-unknown"
        define spir_kernel void @k(target("spirv.Image", void, {dim_number}, {depth}, {arrayed}, 0, 0, 0, 0) %image) {{
            ret void
        }}"#
    );
    [
        ("source", cl.build(&source, "-cl-std=CL3.0")),
        ("a typedef", cl.build(&with_typedef, "-cl-std=CL3.0")),
        ("SPIR-V", il::build(cl, &il::assemble(&spirv))),
        ("SPIR", il::build_spir(cl, &spir_without_names)),
    ]
}

#[test]
fn a_parameter_takes_only_images_of_its_type_whatever_it_is_called() {
    let cl = Cl::new();
    let buffer = cl.zeroed::<f32>(2);
    let colored = TYPES.into_iter().chain([OF_BUFFER]).map(|ty| (ty, false));
    let with_depth = TYPES.into_iter().filter(|ty| ty.dimensions == 2).map(|ty| (ty, true));
    let types: Vec<_> = colored.chain(with_depth).collect();
    let make_image = |&(ty, is_depth): &(Type, bool)| {
        let buffer = if ty.code == OF_BUFFER.code { buffer.raw() } else { null_mut() };
        let order = if is_depth { CL_DEPTH } else { CL_R };
        blank(&cl, &format(order, CL_FLOAT), &cl_image_desc { buffer, ..ty.desc([2; 3]) })
    };
    let images: Vec<_> = types.iter().map(make_image).collect();

    for &(parameter, needs_depth) in &types {
        for (language, program) in programs_that_take(&cl, parameter, needs_depth) {
            let kernel = program.kernel("k");
            for (&(ty, is_depth), image) in types.iter().zip(&images) {
                // A depth image also serves as a plain one.
                let suits = ty.code == parameter.code && (is_depth || !needs_depth);
                let wanted = if suits { Ok(()) } else { Err(CL_INVALID_MEM_OBJECT) };
                let pair = format!("{} (depth: {is_depth}) for {} (depth: {needs_depth})", ty.name, parameter.name);
                assert_eq!(kernel.try_set_arg(0, image), wanted, "{pair} in {language}");
            }
        }
    }
}

//! `cl_ext_immutable_memory_objects`.

use std::ptr::null;

use clift_conformance::in_child;

use super::*;

const IMMUTABLE: cl_mem_flags = CL_MEM_IMMUTABLE_EXT;
const FORMAT: cl_image_format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_SIGNED_INT32 };

fn line_of(cl: &Cl, flags: cl_mem_flags, buffer: cl_mem) -> Result<Owned, cl_int> {
    // SAFETY: all of its fields are numbers and pointers.
    let blank: cl_image_desc = unsafe { std::mem::zeroed() };
    let desc = cl_image_desc { image_type: CL_MEM_OBJECT_IMAGE1D, image_width: 4, buffer, ..blank };
    make!(clCreateImage(cl.context(), flags, &FORMAT, &desc, null_mut())).map(|raw| Owned::new(Object::Memory, raw))
}

#[test]
fn an_immutable_object_needs_first_contents_and_no_flag_for_writing() {
    let cl = Cl::new();
    let mut numbers = [0; 4];
    let host = numbers.as_mut_ptr().cast();
    for flag in [CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY, CL_MEM_HOST_WRITE_ONLY] {
        let made = make!(clCreateBuffer(cl.context(), IMMUTABLE | CL_MEM_COPY_HOST_PTR | flag, 16, host));
        assert_eq!(made, Err(CL_INVALID_VALUE));
    }
    assert_eq!(make!(clCreateBuffer(cl.context(), IMMUTABLE, 16, null_mut())), Err(CL_INVALID_VALUE));
    assert_eq!(line_of(&cl, IMMUTABLE, null_mut()).unwrap_err(), CL_INVALID_VALUE);
    assert_eq!(line_of(&cl, 0, cl.buffer_with(IMMUTABLE, &numbers).raw()).unwrap_err(), CL_INVALID_VALUE);
    assert!(call!(clSVMAlloc(cl.context(), IMMUTABLE, 16, 0)).is_null());
}

#[test]
fn commands_read_an_immutable_object_and_none_writes_it() {
    let cl = Cl::new();
    let (whole, other) = (cl.buffer_with(IMMUTABLE, &[1, 2, 3, 4]), cl.zeroed::<i32>(4));
    let image = line_of(&cl, IMMUTABLE, whole.raw()).unwrap();
    let (queue, zeros, region) = (cl.queue(), [0usize; 4], [4, 1, 1]);
    let (data, origin, region) = (zeros.as_ptr().cast(), zeros.as_ptr(), region.as_ptr());
    let plain_image = line_of(&cl, 0, null_mut()).unwrap();
    for buffer in [&whole, &whole.slice(0..4)].map(|buffer| buffer.raw()) {
        let refused = [
            enqueue!(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 16, data)),
            enqueue!(clEnqueueFillBuffer(queue, buffer, data, 4, 0, 16)),
            enqueue!(clEnqueueCopyBuffer(queue, other.raw(), buffer, 0, 0, 16)),
            enqueue!(clEnqueueCopyImageToBuffer(queue, plain_image.raw(), buffer, origin, region, 0)),
            make!(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 16, 0, null(), null_mut())).unwrap_err(),
            enqueue!(clEnqueueFillImage(queue, image.raw(), data, origin, region)),
            enqueue!(clEnqueueCopyBufferToImage(queue, other.raw(), image.raw(), 0, origin, region)),
        ];
        assert_eq!(refused, [CL_INVALID_OPERATION; 7]);
    }
    let writer = cl.kernel("kernel void k(write_only image1d_t image, global int *p) {}");
    assert_eq!([writer.try_set_arg(0, &image), writer.try_set_arg(1, &whole)], [Err(CL_INVALID_ARG_VALUE); 2]);

    let add = "kernel void k(global int *out, const global int *in, read_only image1d_t image) {
        int i = get_global_id(0);
        out[i] = 10 * in[i] + read_imagei(image, i).x;
    }";
    cl.kernel(add).run(4, &[&other, &whole, &image]);
    assert_eq!((other.read(), whole.read()), (vec![11, 22, 33, 44], vec![1, 2, 3, 4]));
}

#[test]
fn a_device_with_memory_of_its_own_maps_constant_data_without_writing_it() {
    static NUMBERS: [i32; 4] = [1, 2, 3, 4];
    let profile = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/driver/sharing/discrete.toml");
    in_child(&[("CLIFT_PROFILE", profile)], || {
        let (cl, host) = (Cl::new(), NUMBERS.as_ptr().cast_mut().cast());
        let buffer = make!(clCreateBuffer(cl.context(), IMMUTABLE | CL_MEM_USE_HOST_PTR, 16, host)).unwrap();
        let mapped = make!(clEnqueueMapBuffer(cl.queue(), buffer, CL_TRUE, CL_MAP_READ, 0, 16, 0, null(), null_mut()));
        assert_eq!(mapped, Ok(host));
    });
}

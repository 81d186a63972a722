//! Checks of images, SVM, write-only buffers, and pointers that kernels load from memory.

use std::ptr::{null, null_mut};

use clift_conformance::sys::*;
use clift_conformance::{Cl, Object, Owned, Range, check, create};
use serde_json::{Value, json};

use super::{assert_one_report, checked, reports};

const FOLLOW: &str = "kernel void k(global int *out, global ulong *table) { *out = *(global int *)*table; }";

#[track_caller]
fn assert_no_report() {
    assert_eq!(reports(), [] as [Value; 0]);
}

/// A new image of 4 by 3 pixels, with `float` components.
fn new_image(cl: &Cl, order: cl_channel_order) -> Owned {
    let mut format = cl_image_format { image_channel_order: order, image_channel_data_type: CL_FLOAT };
    // SAFETY: there is no host pointer.
    let image = create(|status| unsafe { clCreateImage2D(cl.context(), 0, &mut format, 4, 3, 0, null_mut(), status) });
    Owned::new(Object::Memory, image)
}

fn image_kernel(access: &str, body: &str) -> String {
    let start = "int2 at = (int2)(get_global_id(0), get_global_id(1)); out += at.y * 4 + at.x;";
    format!("kernel void k({access} image2d_t picture, global float *out) {{ {start}\n{body}; }}")
}

#[test]
fn a_pixel_has_a_value_once_a_kernel_has_written_it() {
    checked(&[], || {
        let cl = Cl::new();
        let (image, out) = (new_image(&cl, CL_RGBA), cl.zeroed::<f32>(12));
        let write = cl.kernel(image_kernel("write_only", "write_imagef(picture, at, 1)"));
        let sample =
            "const sampler_t s = CLK_ADDRESS_CLAMP; *out = read_imagef(picture, s, convert_float2(at) + 0.5f).y";
        let read = cl.kernel(image_kernel("read_only", sample));
        write.run([4, 2], &[&image, &out]);
        read.run([4, 3], &[&image, &out]);
        assert_one_report(json!({"kind": "uninitialized", "object": "picture", "work_item": [0, 2], "count": 4}));
        write.run([4, 3], &[&image, &out]);
        read.run([4, 3], &[&image, &out]);
        assert_no_report();
    });
}

#[test]
fn only_the_components_that_an_image_stores_need_a_value() {
    checked(&[], || {
        let cl = Cl::new();
        let out = cl.zeroed::<f32>(12);
        let kernel =
            cl.kernel(image_kernel("write_only", "float4 color; color.x = 1; write_imagef(picture, at, color)"));
        kernel.run([4, 3], &[&new_image(&cl, CL_R), &out]);
        assert_no_report();
        kernel.run([4, 3], &[&new_image(&cl, CL_RG), &out]);
        assert_one_report(json!({"kind": "uninitialized", "object": "color"}));
    });
}

#[test]
fn work_items_race_on_a_pixel_unless_they_write_one_colour() {
    checked(&[], || {
        let cl = Cl::new();
        let (image, out) = (new_image(&cl, CL_RGBA), cl.zeroed::<f32>(12));
        cl.kernel(image_kernel("write_only", "write_imagef(picture, (int2)(at.x, 1), at.x)"))
            .run([4, 3], &[&image, &out]);
        assert_no_report();
        cl.kernel(image_kernel("write_only", "write_imagef(picture, (int2)(at.x, 1), at.y)"))
            .run([4, 3], &[&image, &out]);
        let found = reports();
        assert!(
            found.len() == 1 && found[0]["detail"].as_str().unwrap().ends_with("pixel (0, 1) of argument `picture`"),
            "{found:?}"
        );
    });
}

#[test]
fn a_read_of_a_write_only_buffer_is_reported_and_still_happens() {
    checked(&[("CLIFT_CHECK", "bounds")], || {
        let cl = Cl::new();
        let out = cl.buffer_with(CL_MEM_WRITE_ONLY, &[5; 4]);
        cl.kernel("kernel void k(global int4 *p) { p->y = 1; p->wzyx = (int4)(4, 3, 2, 1); }").run(1, &[&out]);
        assert_no_report();
        cl.kernel("kernel void k(global int *p) { p[get_global_id(0)] += 1; }").run(4, &[&out]);
        assert_one_report(json!({"kind": "write-only", "object": "p"}));
        assert_eq!(out.read(), [2, 3, 4, 5]);
    });
}

#[test]
fn coarse_grained_svm_has_a_value_where_a_map_or_a_kernel_gave_one() {
    checked(&[], || {
        let cl = Cl::new();
        let (out, queue) = (cl.zeroed::<i32>(1), cl.queue());
        let follow = cl.build(FOLLOW, "-cl-std=CL3.0").only_kernel();
        let set = cl.kernel("kernel void k(global int *p) { *p = 7; }");
        // SAFETY: the pointers are within the allocation, which outlives the commands.
        unsafe {
            let memory = clSVMAlloc(cl.context(), CL_MEM_READ_WRITE, 12, 0).cast::<i32>();
            check(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, memory.cast(), 4, 0, null(), null_mut()));
            memory.write(6);
            check(clEnqueueSVMUnmap(queue, memory.cast(), 0, null(), null_mut()));
            check(clSetKernelArgSVMPointer(set.raw(), 0, memory.add(1).cast()));
            set.run(1, &[]);
            for index in 0..2 {
                follow.run(1, &[&out, &cl.buffer(&[memory.add(index) as u64])]);
                assert_eq!((out.read(), reports()), (vec![6 + index as i32], vec![]));
            }
            follow.run(1, &[&out, &cl.buffer(&[memory.add(2) as u64])]);
            assert_one_report(json!({"kind": "uninitialized"}));
            clSVMFree(cl.context(), memory.cast());
            follow.run(1, &[&out, &cl.buffer(&[memory as u64])]);
            assert_one_report(json!({"kind": "foreign-pointer", "title": "read of freed memory"}));
        }
    });
}

#[test]
fn only_a_program_that_uses_svm_may_follow_a_pointer_to_the_host() {
    checked(&[], || {
        let (cl, number) = (Cl::new(), 42i32);
        let (out, table) = (cl.zeroed::<i32>(1), cl.buffer(&[&raw const number as u64]));
        cl.build(FOLLOW, "-cl-std=CL3.0").only_kernel().run(1, &[&out, &table]);
        assert_no_report();
        cl.kernel(FOLLOW).run(1, &[&out, &table]);
        assert_one_report(json!({"kind": "foreign-pointer"}));
        assert_eq!(out.read(), [42]);
    });
}

#[test]
fn a_device_with_no_system_svm_never_follows_a_pointer_to_the_host() {
    checked(&[("CLIFT_PROFILE", "gpu")], || {
        let (cl, number) = (Cl::new(), 42i32);
        let out = cl.buffer(&[1]);
        cl.build(FOLLOW, "-cl-std=CL3.0").only_kernel().run(1, &[&out, &cl.buffer(&[&raw const number as u64])]);
        assert_one_report(json!({"kind": "foreign-pointer"}));
        assert_eq!(out.read(), [0]);
    });
}

#[test]
fn two_views_of_one_buffer_race_only_where_they_are_shifted() {
    checked(&[], || {
        let cl = Cl::new();
        let whole = cl.zeroed::<i32>(256);
        let kernel = cl.kernel(
            "kernel void k(global int *to, global int *from) { to[get_global_id(0)] = from[get_global_id(0)] + 1; }",
        );
        kernel.run(Range::groups(128, 32), &[&whole, &whole]);
        kernel.run(Range::groups(128, 32), &[&whole, &whole.slice(128..256)]);
        assert_no_report();
        kernel.run(Range::groups(128, 32), &[&whole, &whole.slice(32..160)]);
        assert_one_report(json!({"kind": "race"}));
    });
}

#[test]
fn rows_race_if_the_range_is_wider_than_their_pitch() {
    checked(&[], || {
        let cl = Cl::new();
        let out = cl.zeroed::<i32>(256);
        let kernel = cl.kernel("kernel void k(global int *p, int pitch) { p[mad24((int)get_global_id(1), pitch, (int)get_global_id(0))] += 1; }");
        let range = Range::new([16, 8]).local([8, 4]);
        kernel.run(range.clone(), &[&out, &16]);
        assert_no_report();
        kernel.run(range, &[&out, &15]);
        assert_one_report(json!({"kind": "race"}));
    });
}

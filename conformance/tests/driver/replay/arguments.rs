//! Each kind of argument survives a capture.

use std::ptr::{null, null_mut};

use clift_conformance::sys::*;
use clift_conformance::{Cl, Local, Object, Owned, Range, check, create};

use super::{Folder, expect};

#[test]
fn values_local_memory_null_and_an_offset() {
    let folder = Folder::new();
    folder.capture(|| {
        let cl = Cl::new();
        let kernel = cl.kernel(
            "typedef struct { int a; float b; } Pair;
            kernel void k(global int *out, char c, int4 v, Pair p, local int *tile, global int *nothing) {
                tile[get_local_id(0)] = get_global_id(0);
                barrier(CLK_LOCAL_MEM_FENCE);
                out[get_global_id(0)] += c + v.w + p.a + (int)p.b + tile[1 - get_local_id(0)] + (nothing ? 0 : 10000);
            }",
        );
        let (out, pair) = (cl.buffer(&[7, 7, 0, 0, 0, 0]), [200u32, 3000f32.to_bits()]);
        kernel.run(Range::groups(4, 2).offset([2]), &[&out, &-10i8, &[1, 2, 3, 50], &pair, &Local(8), &0usize]);
    });
    assert_eq!(folder.replay("--print out"), "out = 7 7 13243 13242 13245 13244\n");
}

#[test]
fn shared_bytes_stay_shared() {
    let folder = Folder::new();
    folder.capture(|| {
        let cl = Cl::new();
        let whole = cl.buffer(&[1; 768]);
        let (low, high) = (whole.slice(0..512), whole.slice(256..768));
        let kernel = cl.kernel(
            "kernel void k(global int *low, global int *high, global int *again, global int *out) {
                low[256] = 5;
                out[0] = high[0];
                high[1] = 6;
                out[1] = again[1];
            }",
        );
        kernel.run(1, &[&low, &high, &high, &cl.zeroed::<i32>(2)]);
    });
    assert_eq!(folder.replay("--print out"), "out = 5 6\n");

    folder.edit("capture/program/source.cl", "high[1] = 6;", "high[1] = 6; high[300] = 4;");
    let differing = folder.clift("replay capture");
    let listed = "  high: 1 of 512 elements of type int differ, by at most 3\n    high[300]: captured 1, replayed 4\n";
    expect(&differing, 5, &["program/source.cl has been edited", listed]);
    assert!(differing.stdout.ends_with(listed), "{differing:?}");
}

#[test]
fn a_local_size_that_the_driver_picked_is_repeated_on_other_cores() {
    let folder = Folder::new();
    let host = || {
        let cl = Cl::new();
        cl.kernel("kernel void k(global int *out) { if (!get_global_id(0)) *out = get_local_size(0); }")
            .run(1024, &[&cl.zeroed::<i32>(1)]);
    };
    folder.capture_with(&[("CLIFT_THREADS", "1")], host).assert_success();
    let mut replay = super::clift();
    replay.args(["replay", "capture", "--print", "out"]).env("CLIFT_THREADS", "8").current_dir(&folder.path);
    expect(&super::outcome(&mut replay), 0, &["out = 256\n"]);
}

/// An image of `float` pixels. It copies `pixels` if there are any.
fn image(cl: &Cl, pixels: &[f32], describe: impl FnOnce(&mut cl_image_desc)) -> Owned {
    let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_FLOAT };
    // SAFETY: zeros are a valid descriptor.
    let mut descriptor: cl_image_desc = unsafe { std::mem::zeroed() };
    (descriptor.image_type, descriptor.image_width, descriptor.image_height) = (CL_MEM_OBJECT_IMAGE2D, 2, 2);
    describe(&mut descriptor);
    let (flags, host) = if pixels.is_empty() { (0, null()) } else { (CL_MEM_COPY_HOST_PTR, pixels.as_ptr()) };
    // SAFETY: the callers' pixels fill their images.
    let raw = create(|status| unsafe { clCreateImage(cl.context(), flags, &format, &descriptor, host as _, status) });
    Owned::new(Object::Memory, raw)
}

#[test]
fn images_with_pitches_parents_and_mipmaps_and_samplers() {
    let folder = Folder::new();
    folder.capture(|| {
        let cl = Cl::new();
        let padded = image(&cl, &[1., 2., -1., 3., 4., -1.], |it| it.image_row_pitch = 12);
        let buffer = cl.buffer(&[0f32, 0., 0., 0., 0., 100., 0., 0.]);
        let of_buffer = image(&cl, &[], |it| (it.buffer, it.image_row_pitch) = (buffer.raw(), 16));
        let mipmapped = image(&cl, &[], |it| it.num_mip_levels = 2);
        let (origin, region, pixel) = ([0, 0, 1usize], [1usize; 3], [1000f32]);
        // SAFETY: the write blocks, and is of one pixel.
        let sampler = unsafe {
            let (origin, region, pixel) = (origin.as_ptr(), region.as_ptr(), pixel.as_ptr().cast_mut().cast());
            check(clEnqueueWriteImage(
                cl.queue(),
                mipmapped.raw(),
                1,
                origin,
                region,
                0,
                0,
                pixel,
                0,
                null(),
                null_mut(),
            ));
            create(|status| clCreateSampler(cl.context(), CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, status))
        };
        let source = "#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable
            kernel void k(image2d_t a, sampler_t s, image2d_t b, image2d_t mip, write_only image2d_t out) {
                float sum = read_imagef(a, s, (float2)(1.5f)).x + read_imagef(b, (int2)(1)).x;
                int2 at = (int2)(get_global_id(0), get_global_id(1));
                write_imagef(out, at, sum + read_imagef(mip, s, (float2)(0.5f), 1.0f).x + at.x + 10 * at.y);
            }";
        let (sampler, out) = (Owned::new(Object::Sampler, sampler), image(&cl, &[], |_| {}));
        cl.build(source, "-cl-std=CL2.0").only_kernel().run([2, 2], &[&padded, &sampler, &of_buffer, &mipmapped, &out]);
    });
    assert_eq!(
        folder.replay("--print a --print out"),
        "a =\n  1.0 2.0\n  3.0 4.0\nout =\n  1102.5 1103.5\n  1112.5 1113.5\n"
    );
}

#[test]
fn a_3d_image_of_a_buffer_keeps_both_pitches() {
    let folder = Folder::new();
    folder.capture(|| {
        let cl = Cl::new();
        let buffer = cl.buffer(&Vec::from_iter((0..24u8).map(f32::from)));
        let solid = image(&cl, &[], |it| {
            (it.image_type, it.image_depth, it.buffer) = (CL_MEM_OBJECT_IMAGE3D, 2, buffer.raw());
            (it.image_row_pitch, it.image_slice_pitch) = (12, 48);
        });
        cl.kernel("kernel void k(image3d_t in, global int *out) { *out = read_imagef(in, (int4)1).x; }")
            .run(1, &[&solid, &cl.zeroed::<i32>(1)]);
    });
    assert_eq!(folder.replay("--print out"), "out = 16\n");
}

#[test]
fn svm_is_followed_through_pointers_which_move() {
    let folder = Folder::new();
    folder.capture(|| {
        let cl = Cl::new();
        let source = "typedef struct Node { global struct Node *next; long value; } Node;
            kernel void k(global Node *first, global long *sum) {
                global Node *last = first;
                for (; last->next; last = last->next) *sum += last->next->value;
                last->next = first;
            }";
        let (kernel, sum) = (cl.build(source, "-cl-std=CL2.0").only_kernel(), cl.zeroed::<i64>(1));
        // SAFETY: each allocation has room for four words, and is fine-grained.
        unsafe {
            let nodes =
                [(); 3].map(|()| clSVMAlloc(cl.context(), CL_MEM_SVM_FINE_GRAIN_BUFFER, 32, 0).cast::<[usize; 4]>());
            *nodes[0] = [0, 0, nodes[1].addr(), 1];
            *nodes[1] = [nodes[2].addr(), 20, 0, 0];
            *nodes[2] = [0, 300, 0, 0];
            check(clSetKernelArgSVMPointer(kernel.raw(), 0, nodes[0].byte_add(16).cast()));
        }
        kernel.try_set_arg(1, &sum).unwrap();
        kernel.try_enqueue(&1.into()).unwrap();
        cl.finish();
    });
    assert_eq!(folder.replay("--print sum"), "sum = 320\n");
}

#[test]
fn a_kernel_that_enqueues_gets_a_queue() {
    let folder = Folder::new();
    let source = "kernel void k(global int *out, queue_t queue) {
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(2), ^{ out[get_global_id(0)] = 4; });
    }";
    folder.write("k.cl", source);
    let line = "launch k.cl --global 1 out=zeros:3 --capture k --capture-to capture -- -cl-std=CL2.0";
    expect(&folder.clift(line), 0, &["out = 4 4 0\n"]);
    assert_eq!(folder.replay("--print out"), "out = 4 4 0\n");
}

#[test]
fn flags_alignment_and_unwritten_bytes_repeat_their_reports() {
    let folder = Folder::new();
    folder.capture(|| {
        let cl = Cl::new();
        let (fixed, partial) = (cl.buffer_with(CL_MEM_READ_ONLY, &[1]), cl.uninitialized::<i32>(4));
        partial.write(&[5, 6]);
        let mut room = [0u64; 2];
        // SAFETY: the buffer lies within `room`, which outlives it.
        let odd = create(|status| unsafe {
            clCreateBuffer(cl.context(), CL_MEM_USE_HOST_PTR, 8, room.as_mut_ptr().byte_add(1).cast(), status)
        });
        let source = "kernel void k(global int *fixed, global int *partial, global int *odd, global int *out) {
            *fixed = 1;
            if (partial[1] == 6) out[0] = *odd;
            if (partial[2] == 12345) out[1] = 1;
        }";
        cl.kernel(source).run(1, &[&fixed, &partial, &cl.adopt::<i32>(odd, 2), &cl.zeroed::<i32>(2)]);
    });
    assert_eq!(folder.replay(""), "");
    let checked = folder.clift("replay capture --check --json reports.json");
    expect(&checked, 3, &["capture/program/source.cl:2:"]);
    let reports = folder.json("reports.json");
    let found =
        reports.as_array().unwrap().iter().map(|it| (it["line"].as_u64().unwrap(), it["kind"].as_str().unwrap()));
    let mut found = Vec::from_iter(found);
    found.sort_unstable();
    assert_eq!(found, [(2, "read-only"), (3, "misaligned"), (4, "uninitialized")]);
}

#[test]
fn unwritten_pixels_and_svm_repeat_their_reports() {
    let folder = Folder::new();
    folder.capture(|| {
        let cl = Cl::new();
        let source = "kernel void k(image2d_t image, global int *shared, global int *out) {
            if (read_imagef(image, (int2)(1, 0)).x + read_imagef(image, (int2)(1, 1)).x == 3) out[0] = 1;
            if (read_imagef(image, (int2)(0, 1)).x == 12345) out[1] = 1;
            if (shared[1] == 7) out[2] = 1;
            if (shared[0] == 12345) out[3] = 1;
        }";
        let (kernel, partial, out) = (cl.kernel(source), image(&cl, &[], |_| {}), cl.zeroed::<i32>(4));
        let (origin, column, mut pixels, number) = ([1, 0, 0usize], [1, 2, 1usize], [1f32, 2.], 7);
        // SAFETY: both writes block, and stay within what they copy from and to.
        unsafe {
            let (origin, column, pixels) = (origin.as_ptr(), column.as_ptr(), pixels.as_mut_ptr().cast());
            check(clEnqueueWriteImage(
                cl.queue(),
                partial.raw(),
                1,
                origin,
                column,
                0,
                0,
                pixels,
                0,
                null(),
                null_mut(),
            ));
            let shared = clSVMAlloc(cl.context(), 0, 8, 0);
            let from = (&raw const number).cast();
            check(clEnqueueSVMMemcpy(cl.queue(), 1, shared.byte_add(4), from, 4, 0, null(), null_mut()));
            check(clSetKernelArgSVMPointer(kernel.raw(), 1, shared));
        }
        kernel.try_set_arg(0, &partial).and(kernel.try_set_arg(2, &out)).unwrap();
        kernel.try_enqueue(&1.into()).unwrap();
        cl.finish();
    });
    let texts = ["out = 1 0 1 0\n", "source.cl:3:", "source.cl:5:", "2 reports in 1 launch"];
    expect(&folder.clift("replay capture --check --print out"), 3, &texts);
}

#[test]
fn a_pipe_or_the_hosts_own_memory_gets_a_sentence() {
    let (with_pipe, with_pointer) = (Folder::new(), Folder::new());
    with_pipe.capture(|| {
        let cl = Cl::new();
        // SAFETY: there are no properties.
        let pipe = create(|status| unsafe { clCreatePipe(cl.context(), 0, 4, 4, null(), status) });
        let program =
            cl.build("kernel void k(write_only pipe int p) { int x = 1; write_pipe(p, &x); }", "-cl-std=CL2.0");
        program.only_kernel().run(1, &[&Owned::new(Object::Memory, pipe)]);
    });
    with_pointer.capture(|| {
        let (cl, mut number) = (Cl::new(), 0);
        let kernel = cl.kernel("kernel void k(global int *p) { *p = 1; }");
        // SAFETY: the number outlives the launch.
        check(unsafe { clSetKernelArgSVMPointer(kernel.raw(), 0, (&raw mut number).cast()) });
        kernel.run(1, &[]);
        assert_eq!(number, 1);
    });
    expect(&with_pipe.clift("replay capture"), 1, &["kernel `k` cannot be captured: its argument `p` is a pipe"]);
    expect(&with_pointer.clift("replay capture"), 1, &["its argument `p` points outside all SVM allocations"]);
}

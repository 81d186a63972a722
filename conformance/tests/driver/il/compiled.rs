//! What clang compiles to SPIR-V gives the results of its source.

use clift_conformance::sys::*;
use clift_conformance::{Arg, Child, Cl, Object, Owned, Program, Range, Rng, create};

use super::{build, compile};

const ITEMS: usize = 64;
const RESULTS: usize = 48;

/// Each statement may read `i`, `n`, `x` and `in`, and `put` a result.
fn agree(declarations: &str, statements: &str) {
    let cl = Cl::new();
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        #define put(value) *next++ = (value)
        {declarations}
        kernel void k(global int *out, global const int *in, read_only image2d_array_t picture) {{
            int i = get_global_id(0), n = in[i];
            float x = n % 4096 / 64.0f;
            global int *next = out + i * {RESULTS};
            {statements}
        }}"
    );
    let (input, picture) = (cl.buffer(&Rng::new(1).values::<i32>(4 * ITEMS)), picture(&cl));
    let run = |program: Program| {
        let out = cl.zeroed::<i32>(ITEMS * RESULTS);
        program.kernel("k").run(Range::groups(ITEMS, 32), &[&out, &input, &picture as &dyn Arg]);
        out.read()
    };
    let wanted = run(cl.build(&source, "-cl-std=CL3.0"));
    assert!(wanted.iter().any(|&word| word != 0));
    for level in ["-O0", "-O2"] {
        let found = run(build(&cl, &compile(&source, level)));
        let wrong = (0..wanted.len()).find(|&at| found[at] != wanted[at]);
        assert_eq!(wrong.map(|at| (at / RESULTS, at % RESULTS, found[at], wanted[at])), None, "at {level}");
    }
}

fn picture(cl: &Cl) -> Owned {
    let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
    // SAFETY: zero is valid for each field.
    let blank = unsafe { std::mem::zeroed() };
    let (image_type, mut pixels) = (CL_MEM_OBJECT_IMAGE2D_ARRAY, Rng::new(2).values::<u32>(8 * 4 * 2));
    let shape = cl_image_desc { image_type, image_width: 8, image_height: 4, image_array_size: 2, ..blank };
    // SAFETY: the pixels fill the image.
    let raw = create(|status| unsafe {
        clCreateImage(cl.context(), CL_MEM_COPY_HOST_PTR, &format, &shape, pixels.as_mut_ptr().cast(), status)
    });
    Owned::new(Object::Memory, raw)
}

#[test]
fn integers_and_control_flow() {
    agree(
        "int steps(uint n) { int count = 0; for (; n > 1 && count < 40; count++) n = n & 1 ? 3 * n + 1 : n / 2; return count; }",
        "put(steps(n & 255)); put(n / 7 + n % 7); put((uint)n % (i + 1)); put(n >> i); put((long)n * n >> 20);
        switch (n & 7) { case 0: case 3: put(1); break; case 5: put(n); default: put(2); }
        put(abs(n)); put(mul_hi(n, n)); put(mul_hi((uint)n, 77u)); put(add_sat(n, n)); put(clz(n)); put(popcount(n));
        put(rotate(n, i)); put(upsample((short)n, (ushort)i)); put(mad24(i, i, i)); put(clamp(n, -5, 5));
        put(min((uint)n, 1u << 31)); put(convert_uchar_sat(n >> 22)); put(any((int2)(n, i))); put(select(1, 2, n & 1));",
    );
}

#[test]
fn floating_point() {
    agree(
        "#define bits(value) put(as_int((float)(value)))",
        "bits(sin(x)); bits(pow(fabs(x), 0.3f)); bits(fmod(x, 3.0f)); bits(ldexp(x, i & 3)); bits(exp((double)x));
        int e; float part; bits(frexp(x, &e)); put(e); bits(fract(x, &part)); bits(part); bits(remquo(x, 2.0f, &e)); put(e);
        float4 v = (float4)(x, 1, -x, i); bits(dot(v, v.wzyx)); bits(length(v)); bits(cross(v, v.yzxw).y);
        bits(clamp(x, -1.0f, 1.0f)); bits(mix(x, 2.0f, 0.25f)); bits(native_sqrt(fabs(x))); bits((half)x * (half)3);
        put(isnan(x / x)); put(signbit(x)); put(isless(v, 0).z); put(convert_int_rtp(x)); bits(convert_float_rtz(n));",
    );
}

#[test]
fn memory_of_each_kind() {
    agree(
        "typedef struct { char tag; float3 at; short small[3]; } Item;
        constant int table[] = {3, 1, 4, 1}; global int counter = 9; global int *global where = &counter;
        int total(Item item) { item.tag++; return item.tag + item.at.z + item.small[item.tag & 1]; }
        int through(int *pointer) { return *pointer; }",
        "Item item = {n, (float3)(x), {1, 2, 3}}; put(total(item)); put(item.tag); put(table[i & 3]); put(*where);
        local int shared[32], copied[32]; shared[i & 31] = n; barrier(CLK_LOCAL_MEM_FENCE); put(shared[~i & 31]);
        event_t copy = async_work_group_copy(copied, in, 32, 0); wait_group_events(1, &copy); put(copied[i & 31]);
        int own[8] = {0}; own[n & 7] = 5; put(own[i & 7]); put(through(&shared[3]) ^ through(&own[1]));
        put(vload3(i, in).z); vstore_half_rtz(x, 0, (global half *)next); next++; put(shuffle(vload4(i, in), (uint2)(n, i)).x);",
    );
}

#[test]
fn atomics_and_groups() {
    agree(
        "",
        "local int sum; if (get_local_id(0) == 0) sum = 0; barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(&sum, n); barrier(CLK_LOCAL_MEM_FENCE); put(sum);
        put(work_group_reduce_max(n)); put(work_group_scan_exclusive_add(n)); put(work_group_broadcast(n, 3));
        put(work_group_any(n == in[5])); put(sub_group_reduce_min((uint)n)); put(sub_group_broadcast(n, 1));
        put(get_sub_group_local_id()); put(get_num_groups(0)); put(get_local_size(i & 3)); put(get_work_dim());",
    );
}

#[test]
fn images() {
    agree(
        "constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;",
        "put(as_int(read_imagef(picture, smooth, (float4)(x, -x, i & 1, 0)).y));
        put(as_int(read_imagef(picture, (int4)(i & 7, n & 3, 1, 0)).w));
        put(get_image_width(picture)); put(get_image_height(picture)); put(get_image_array_size(picture));",
    );
}

#[test]
fn printf() {
    let outcome = Child::new().run(|| {
        let source = r#"kernel void k(int n) { printf("<%d %s %v2hld %.1f>\n", n, "text", (int2)(n, 1), 0.5f); }"#;
        build(&Cl::new(), &compile(source, "-O2")).kernel("k").run(1, &[&7]);
    });
    assert!(outcome.stdout.contains("<7 text 7,1 0.5>"), "{}", outcome.stdout);
}

//! Corners of OpenCL C. Each case runs with and without the optimizer, which hand translation very different code.

use bytemuck::Pod;
use clift_conformance::{Cl, Range, Rng};

const MODES: [&str; 2] = ["-cl-std=CL3.0", "-cl-std=CL3.0 -cl-opt-disable"];
const ITEMS: usize = 203;

/// Runs statements that set `r` from `a` and `b`, all `ulong`, on numbers of every size.
#[track_caller]
fn compare(declarations: &str, statements: &str, model: impl Fn(u64, u64) -> u64) {
    let (cl, mut rng) = (Cl::new(), Rng::new(1));
    let mut number = |_| match rng.below(6) {
        0 => rng.pick(&[0, 1, u64::MAX, 1 << 63, 1 << 31, u32::MAX.into()]),
        1 => rng.bits() >> rng.below(64),
        _ => rng.bits(),
    };
    let inputs: Vec<u64> = (0..2 * ITEMS).map(&mut number).collect();
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{declarations}
        kernel void k(global const ulong *in, global ulong *out) {{
            ulong a = in[2 * get_global_id(0)], b = in[2 * get_global_id(0) + 1], r = 0;
            {statements};
            out[get_global_id(0)] = r;
        }}"
    );
    for options in MODES {
        let out = cl.zeroed::<u64>(ITEMS);
        cl.build(&source, options).kernel("k").run(ITEMS, &[&cl.buffer(&inputs), &out]);
        for (pair, found) in inputs.chunks(2).zip(out.read()) {
            assert_eq!(found, model(pair[0], pair[1]), "`{statements}` of {pair:x?} with {options}");
        }
    }
}

/// What the kernel `k` leaves in a zeroed buffer.
#[track_caller]
fn assert_output<T: Pod + PartialEq + std::fmt::Debug>(source: &str, range: impl Into<Range>, wanted: &[T]) {
    let (cl, range) = (Cl::new(), range.into());
    for options in MODES {
        let out = cl.zeroed::<T>(wanted.len());
        cl.build(source, options).kernel("k").run(range.clone(), &[&out]);
        assert_eq!(out.read(), wanted, "with {options}");
    }
}

#[test]
fn long_long_has_128_bits() {
    let wide = |statements: &str, model: fn(u128, u128, u32) -> u128| {
        let statements = format!(
            "typedef unsigned long long U; typedef long long S;
            U x = (U)a << 64 | b, y = ((U)b << 64 | a) >> (a & 127) | 1, z = {statements}; r = z + (z >> 64) * 3"
        );
        compare("", &statements, |a, b| {
            let (x, y) = (u128::from(a) << 64 | u128::from(b), (u128::from(b) << 64 | u128::from(a)) >> (a & 127) | 1);
            let z = model(x, y, b as u32 & 127);
            (z as u64).wrapping_add(((z >> 64) as u64).wrapping_mul(3))
        });
    };
    wide("(x + y) * x - y", |x, y, _| x.wrapping_add(y).wrapping_mul(x).wrapping_sub(y));
    wide("x << (b & 127) ^ (S)x >> (b & 127)", |x, _, count| x << count ^ (x as i128 >> count) as u128);
    wide("x / y ^ (S)x % (S)y", |x, y, _| (x / y) ^ (x as i128).wrapping_rem(y as i128) as u128);
    wide("(x < y) + 2 * ((S)x <= (S)y)", |x, y, _| u128::from(x < y) + 2 * u128::from(x as i128 <= y as i128));
    wide("(U)((double)y * 0.75) ^ (S)((float)(S)x / 4)", |x, y, _| {
        (y as f64 * 0.75) as u128 ^ (x as i128 as f32 / 4.0) as i128 as u128
    });
}

#[test]
fn integers_of_odd_widths_wrap_at_their_width() {
    let signed = |x: u64| (x << 31) as i64 >> 31;
    compare("", "_BitInt(33) x = a, y = b; r = (long)(x >> 3) + (x < y) + (long)(x / 7)", |a, b| {
        ((signed(a) >> 3) + i64::from(signed(a) < signed(b)) + signed(a) / 7) as u64
    });
    compare("", "unsigned _BitInt(24) x[2] = {a, b}; x[a & 1] *= x[b & 1]; r = x[0] ^ x[1]", |a, b| {
        let mut x = [a, b];
        x[a as usize & 1] = x[a as usize & 1].wrapping_mul(x[b as usize & 1]);
        (x[0] ^ x[1]) & 0xff_ffff
    });
}

#[test]
fn the_idioms_that_llvm_turns_into_intrinsics() {
    compare("", "r = __builtin_bswap64(a) ^ __builtin_bitreverse32(b)", |a, b| {
        a.swap_bytes() ^ u64::from((b as u32).reverse_bits())
    });
    compare("", "uint n = b & 63; r = (n ? a << n | b >> (64 - n) : a) ^ (a >> 9 | b << 55)", |a, b| {
        ((u128::from(a) << 64 | u128::from(b)) << (b & 63) >> 64) as u64 ^ (a >> 9 | b << 55)
    });
    compare("", "r = ((long)a > (long)b) - ((long)a < (long)b)", |a, b| (a as i64).cmp(&(b as i64)) as i64 as u64);
    compare(
        "",
        "long s; int t; r = __builtin_add_overflow((long)a, (long)b, &s) + 2 * __builtin_sub_overflow((int)a, (int)b, &t)
            + 4 * __builtin_mul_overflow((long)a, (long)b, &s) + 8 * __builtin_mul_overflow(a, b, &a)",
        |a, b| {
            let (x, y) = (a as i64, b as i64);
            let flags = [x.overflowing_add(y).1, (a as i32).overflowing_sub(b as i32).1, x.overflowing_mul(y).1, a.overflowing_mul(b).1];
            (0..).zip(flags).map(|(bit, flag)| u64::from(flag) << bit).sum()
        },
    );
    compare("", "float x = as_float((uint)a); r = __builtin_isnormal(x) + 2 * __builtin_isfpclass(x, 0x23)", |a, _| {
        let x = f32::from_bits(a as u32);
        u64::from(x.is_normal()) + 2 * u64::from(x.is_nan() || x.to_bits() == 1 << 31)
    });
    compare("", "r = (long)__builtin_roundf((short)a / 8.0f)", |a, _| {
        (f32::from(a as i16) / 8.0).round() as i64 as u64
    });
}

#[test]
fn vectors_are_reinterpreted_and_indexed_at_run_time() {
    compare("", "uchar8 v = as_uchar8(a); v[b & 7] = v[b >> 3 & 7] + 1; r = as_ulong(as_short4(v).wzyx)", |a, b| {
        let mut v = a.to_le_bytes();
        v[b as usize & 7] = v[b as usize >> 3 & 7].wrapping_add(1);
        u64::from_le_bytes([6, 7, 4, 5, 2, 3, 0, 1].map(|index| v[index]))
    });
    compare("", "r = any(as_char8(a) == as_char8(b)) + 2 * all(as_short4(a).xyz < (short)0)", |a, b| {
        u64::from((a ^ b).to_le_bytes().contains(&0)) + 2 * u64::from(!a & 0x8000_8000_8000 == 0)
    });
}

#[test]
fn half_arithmetic_rounds_at_each_step() {
    compare(
        "",
        "half x = (half)(int)(a & 255) / 7.0h, y = (char)b; y *= x; r = as_ushort((half)(y - x)) + (x < y)",
        |a, b| {
            let x = half::f16::from(a as u8) / half::f16::from(7u8);
            let y = half::f16::from(b as i8) * x;
            u64::from((y - x).to_bits()) + u64::from(x < y)
        },
    );
}

#[test]
fn a_loop_entered_in_the_middle_and_a_switch_that_falls_through() {
    let statements = "uint n = b & 15;
        switch (a % 5) { case 0: r = 100; case 1: r += 10; goto middle; case 3: goto done; }
        while (n) { r *= 3; middle: r += n; n >>= 1; }
        done: r++";
    compare("", statements, |a, b| {
        let (mut r, mut n) = (0, b & 15);
        if a % 5 < 2 {
            (r, n) = (110 - 100 * (a % 5) + n, n >> 1);
        }
        while n != 0 && a % 5 != 3 {
            (r, n) = (r * 3 + n, n >> 1);
        }
        r + 1
    });
}

#[test]
fn structs_are_copied_into_and_out_of_calls_that_stay_calls() {
    let declarations =
        "typedef struct __attribute__((packed)) { char tag; union { uint words[70]; uchar bytes[280]; }; } big;
        __attribute__((noinline)) big bump(big copy, uint at) { copy.bytes[at] += copy.tag; return copy; }";
    let statements = "big x = {5}; x.words[a % 70] = b; big y = bump(x, a % 70 * 4);
        __builtin_memmove(y.bytes + 1, y.bytes, 279); r = (ulong)x.words[a % 70] << 8 | y.bytes[a % 70 * 4 + 1]";
    compare(declarations, statements, |_, b| (b & 0xffff_ffff) << 8 | b.wrapping_add(5) & 0xff);
}

#[test]
fn a_call_tree_too_large_to_inline_stays_small() {
    let level = |n: u32| {
        format!("ulong f{n}(ulong x) {{ return x >> {n} & 1 ? f{0}(x + {n}) * 3 : f{0}(x ^ 5) + 1; }}\n", n - 1)
    };
    let declarations: String =
        ["ulong f0(ulong x) { return x; }".into()].into_iter().chain((1..=40).map(level)).collect();
    let source = format!("{declarations} kernel void k(global ulong *p) {{ *p = f40(*p + 0x5a5a5a5a5a); }}");
    fn model(n: u64, x: u64) -> u64 {
        match (n, x >> n & 1) {
            (0, _) => x,
            (_, 1) => model(n - 1, x + n).wrapping_mul(3),
            _ => model(n - 1, x ^ 5).wrapping_add(1),
        }
    }
    let cl = Cl::new();
    let out = cl.zeroed::<u64>(1);
    cl.kernel(source).run(1, &[&out]);
    assert_eq!(out.read(), [model(40, 0x5a_5a5a_5a5a)]);
}

#[test]
fn a_generic_pointer_knows_its_space() {
    let source = "global int shared = 30;
        __attribute__((noinline)) int look(int *p) { return *p + (to_private(p) ? 1 : to_local(p) ? 2 : to_global(p) ? 3 : 0); }
        kernel void k(global int *out) {
            local int group;
            int own = 10, id = get_local_id(0), *all[] = {&own, &group, &shared};
            group = 20;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[id] = look(all[id]);
        }";
    assert_output(source, Range::groups(3, 3), &[11, 22, 33]);
}

#[test]
fn program_scope_variables_last_from_launch_to_launch() {
    let cl = Cl::new();
    let source = "int counts[3] = {1, 2}; int *global cursor = counts + 1;
        kernel void k(global int *out) { static int calls; *out = ++calls * 100 + *cursor; *cursor += counts[0]; }";
    let program = cl.build(source, MODES[0]);
    assert_eq!([(); 3].map(|()| super::result(&cl, &program)), [102, 203, 304]);
    assert_eq!(super::result(&cl, &cl.build(source, MODES[0])), 102);
}

#[test]
fn restrict_hides_no_write_of_another_item_across_a_barrier() {
    let source = "int swap(local int *restrict tile, int id) {
            tile[id] = id;
            barrier(CLK_LOCAL_MEM_FENCE);
            tile[id ^ 1] += 10;
            int first = tile[id ^ 1];
            barrier(CLK_LOCAL_MEM_FENCE);
            tile[id] += 100;
            barrier(CLK_LOCAL_MEM_FENCE);
            return tile[id ^ 1] - first;
        }
        kernel void k(global int *restrict out) { local int tile[4]; out[get_local_id(0)] = swap(tile, get_local_id(0)); }";
    assert_output(source, Range::groups(4, 4), &[100; 4]);
}

#[test]
fn items_may_write_different_components_of_one_vector() {
    let source =
        "kernel void k(global int2 *out) { int id = get_global_id(0); out[id].x = id + 1; out[id ^ 1].y = id; }";
    assert_output(source, 4, &[[1, 1], [2, 0], [3, 3], [4, 2]]);
}

#[test]
fn a_kernel_calls_a_kernel_that_takes_a_vector_and_a_struct() {
    let source = "typedef struct { int scale[2]; } factors;
        kernel void inner(global int *out, int3 v, factors f) { f.scale[v.x]++; out[0] = v.z * f.scale[1]; }
        kernel void k(global int *out) { factors f = {{2, 3}}; inner(out, (int3)(1, 0, 5), f); out[1] = f.scale[1]; }";
    assert_output(source, 1, &[20, 3]);
}

#[test]
fn a_programs_own_overloads_join_the_builtins_of_their_name() {
    let source = "#define OVERLOAD __attribute__((overloadable))
        typedef struct { int x, y; } point;
        int OVERLOAD abs(point p) { return abs(p.x) + abs(p.y); }
        int max(point p) OVERLOAD;
        int max(point p) OVERLOAD { return max(p.x, p.y); }
        kernel void k(global int *out) { point p = {-3, 2}; out[0] = abs(p); out[1] = max(max(p), 1); }";
    assert_output(source, 1, &[5, 2]);
}

#[test]
fn a_function_is_found_however_a_kernel_reaches_it() {
    let calls = [
        "int f(int); int g(int x) { return f(x); } int f(int x) { return x + 1; }",
        "int f(int x) { return x + 1; } int f(int); static int g(int x) { return f(x); }",
        "int f(int x) { return x + 1; } int g(int x) { int (^block)(void) = ^{ return f(x); }; return block(); }",
        "int f(int x) { static global int one = 1; return x + one; } int g(int) __asm__(\"f\");",
        "__attribute__((weak)) int g(int x) { return x + 1; }",
        "inline int g(int x) { return x + 1; } extern int g(int);",
        "inline __attribute__((noinline)) int g(int x) { return x + 1; }",
        "inline __attribute__((noinline, overloadable)) int g(int x) { return x + 1; }",
    ];
    for functions in calls {
        let source = format!("{functions} kernel void k(global int *p) {{ *p = g(41); }}");
        assert_eq!(super::run(source, "-cl-std=CL2.0"), 42, "{functions}");
    }
}

#[test]
fn a_queue_compares_with_zero() {
    let source = "kernel void k(global int *out) {
        queue_t none = CLK_NULL_QUEUE;
        out[0] = 1 + (none == 0);
        out[1] = 1 + ^{ return 0 != get_default_queue(); }();
    }";
    assert_output(source, 1, &[2, 1]);
}

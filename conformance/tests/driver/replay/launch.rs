//! `clift launch`.

use std::process::Command;

use super::{Folder, expect};

fn with_source(source: &str) -> Folder {
    let folder = Folder::new();
    folder.write("k.cl", source);
    folder
}

#[test]
fn numbers_vectors_structs_and_generated_buffers() {
    let folder = with_source(
        "typedef struct { char c; float2 v; } S; typedef short real;
        kernel void other(void) {}
        kernel void k(global float *out, constant int *a, const global real *b, global uchar3 *c, float4 v, S s, long n,
                      local int *tile, global int *nothing, global float *same) {
            int i = get_global_id(0) - get_global_offset(0);
            tile[i] = a[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] += tile[2 - i] + b[i] + v.w + s.c + s.v.y + n + !nothing + (same == out) + MORE;
        }",
    );
    let values = "out=ramp:3:0.5:0.25 a=1,0x10,-3 b:short=fill:3:100 c=ramp:2:254 v=1,2,3,1000 s=char:-1,float2:0,20000 \
                  n=-300000 tile=local:3 nothing=null same=@out";
    let launched = folder.clift(&format!("launch k.cl -k k --global 3 --local 3 --offset 5 {values} -- -DMORE=1~+~1"));
    let out = "-278899.5 -278880.25 -278895.0";
    assert_eq!(launched.stdout, format!("out = {out}\nc = (254, 255, 0) (1, 2, 3)\nsame = {out}\n"), "{launched:?}");
}

#[test]
fn numpy_files_go_in_and_out() {
    let folder = with_source(
        "typedef struct { int a; float b; } S;
        kernel void k(global float2 *z, global int *big, S s, global half *h, image2d_t in, sampler_t how,
                      write_only image2d_t out) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            int i = at.y * 3 + at.x;
            z[i] = z[i].yx * s.b;
            big[i] += s.a;
            vstore_half((float)i, i, h);
            write_imagef(out, at, read_imagef(in, how, at + (int2)(1, 0)) * 255);
        }",
    );
    let python = |script: &str| {
        let script = format!("from numpy import *; ramp = arange(6).reshape(2, 3)\n{script}");
        super::outcome(Command::new("/usr/bin/python3").args(["-c", &script]).current_dir(&folder.path))
            .assert_success();
    };
    python(
        "save('z', (ramp + 1j).astype('c8')); save('big', ramp.astype('>i4')); save('in', ramp.astype('u1'))
save('s', array((7, 2), 'i4,f4')); save('f', ramp.astype('i4').T); save('text', ['a'])",
    );
    let launch = |big: &str, more: &str| {
        let values = "z=z.npy s=s.npy h=empty:6 in:norm_uchar=in.npy how=clamp,nearest out:float=zeros:2x3";
        folder.clift(&format!("launch k.cl --global 3,2 big={big} {values} {more}"))
    };
    expect(&launch("in.npy", ""), 1, &["argument `int* big`", "has uint8, not int32"]);
    expect(&launch("f.npy", ""), 1, &["Fortran's order"]);
    expect(&launch("text.npy", ""), 1, &["no type for its elements, `<U1`"]);
    folder.write("cut.npy", &std::fs::read(folder.path.join("big.npy")).unwrap()[..130]);
    expect(&launch("cut.npy", ""), 1, &["its shape needs 24"]);
    expect(&launch("big.npy", "--save z=z.npy"), 1, &["z.npy exists"]);

    let saved = launch("big.npy", "--save z=z.npy --save h=h.npy --save out=out.npy --save big=big.bin --overwrite");
    assert!(saved.status.success() && saved.stdout.is_empty(), "{saved:?}");
    python(
        "assert array_equal(load('z.npy'), stack([ramp * 0 + 2, ramp * 2], -1)) and load('z.npy').dtype == 'f4'
assert array_equal(load('h.npy'), arange(6)) and load('h.npy').dtype == 'f2'
assert allclose(load('out.npy'), [[1, 2, 0], [4, 5, 0]]) and array_equal(fromfile('big.bin', 'i4'), arange(7, 13))",
    );
}

#[test]
fn it_takes_the_options_of_run_and_names_the_file() {
    let folder = Folder::new();
    folder.write("my kernels/k.h", "#define AT get_global_id(0)");
    folder.write("my kernels/k.cl", "\u{feff}#include \"k.h\"\r\nkernel void k(global int *p) { p[AT] += 1; }");
    let launch = |more: &str| folder.clift(&format!("launch my~kernels/k.cl {more}"));
    expect(&launch("--global 4 p=ramp:4 --check=strict"), 0, &["p = 1 2 3 4\n", "0 reports in 1 launch"]);
    expect(&launch("--global 5 p=ramp:4 --check"), 3, &["my kernels/k.cl:2:", "out-of-bounds"]);
    expect(&launch("--global 1 p=empty:1 --as gpu"), 0, &["p = 2147319806\n"]);
    expect(&launch("--global 1 p=zeros:300"), 0, &["p = 1 0 0 0 0 0 0 0 ... 0 0 0 0 0 0 0 0 (300 elements)\n"]);
    let failed = launch("--global 1 p=1 -- -Dp=");
    expect(&failed, 1, &["my kernels/k.cl:2:", "error"]);
    assert!(!failed.stderr.contains("<source>"), "{failed:?}");
}

#[test]
fn mistakes_are_named() {
    let folder = with_source("typedef int T; kernel void k(global T *p, uchar n) {} kernel void other(void) {}");
    let cases = [
        ("", "has the kernels `k`, `other`; choose one"),
        ("-k j", "has no kernel `j`"),
        ("-k k p=null", "`n` has no value; give each argument of `k(T* p, uchar n)`"),
        ("-k k q=1", "has no argument `q`"),
        ("-k k n=1 n=2", "`n` has two values"),
        ("-k k p=null n=256", "256 does not fit in `uchar`"),
        ("-k k p=null n=1.5", "`1.5` is not an integer"),
        ("-k k p=zeros:4 n=1", "give one as in NAME:float=VALUE"),
        ("-k k p:int=zeros:0 n=1", "`0` is no positive number of elements"),
        ("-k k p:int=zeros:9999999999999999999 n=1", "do not fit in memory"),
        ("-k k p=null n:int=1", "arg_size is 4"),
        ("-k k p:int=1 n=1 --print n", "no buffer or image `n`; it has `p`"),
        ("-k other --local 2,2", "must have as many sizes"),
        ("-k other --local 3", "CL_INVALID_WORK_GROUP_SIZE: clEnqueueNDRangeKernel: local size"),
    ];
    for (words, sentence) in cases {
        expect(&folder.clift(&format!("launch k.cl --global 4 {words}")), 1, &[sentence]);
    }
    expect(&folder.clift("launch none.cl --global 1"), 1, &["cannot read none.cl"]);
}

#[test]
fn coverage_counts_the_files_lines() {
    let folder = with_source(
        "kernel void k(global int *p) {\n    if (get_global_id(0) < 3)\n        p[get_global_id(0)] = 1;\n}",
    );
    expect(&folder.clift("launch k.cl --global 4 p=zeros:4 --coverage lcov.info"), 0, &["p = 1 1 1 0\n"]);
    let lcov = std::fs::read_to_string(folder.path.join("lcov.info")).unwrap();
    assert!(
        lcov.contains("/k.cl\n") && lcov.contains("DA:2,4\nDA:3,3\n") && lcov.matches("SF:").count() == 1,
        "{lcov}"
    );
}

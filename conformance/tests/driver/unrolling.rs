//! Which loops are unrolled, as the dumped LLVM IR shows.

use clift_conformance::{Child, Cl};

fn optimized(source: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    Child::new().env("CLIFT_DUMP_DIR", folder.path()).run(|| drop(Cl::new().kernel(source))).assert_success();
    let mut files = std::fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path());
    std::fs::read_to_string(files.find(|file| file.to_string_lossy().contains("optimized")).unwrap()).unwrap()
}

#[test]
fn a_loop_over_wide_vectors_stays_rolled_amid_scalar_work() {
    let scalar_work: String = (0..40).map(|step| format!("n = n * n + {step};")).collect();
    let source = format!(
        "kernel void k(global uint16 *v, uint n) {{
            {scalar_work}
            uint16 a = v[0], b = n;
            for (int i = 0; i < 4; i++) {{ {} }}
            v[0] = a;
        }}",
        "a ^= b * b; b -= a;".repeat(8)
    );
    assert_eq!(optimized(&source).matches("mul <16 x i32>").count(), 8);
}

#[test]
fn a_loop_that_mostly_loads_wide_vectors_is_unrolled() {
    let source = "kernel void k(global float8 *v, int stride) {
        float8 sum = 0;
        for (int i = 0; i < 16; i++) sum += v[i * stride];
        v[0] = sum;
    }";
    assert_eq!(optimized(source).matches("load <8 x float>").count(), 16);
}

#[test]
fn an_unrolled_loop_keeps_its_rounds_together() {
    let source = "kernel void rounds(global uint *out) {
        uint w[2] = {out[0], out[1]}, b = out[2];
        #pragma unroll
        for (int i = 0; i < 8; i++) {
            if (i >= 2) w[i & 1] += rotate(w[~i & 1], 3u);
            b = rotate(b, 5u) ^ w[i & 1];
        }
        out[0] = b;
    }";
    let text = optimized(source);
    let rotations = text.lines().filter(|line| line.contains("call i32 @llvm.fshl"));
    let counts: String = rotations.map(|line| if line.contains("i32 3)") { '3' } else { '5' }).collect();
    assert_eq!(counts, "55353535353535");
}

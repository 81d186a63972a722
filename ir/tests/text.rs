//! The text form reads back as it prints, and the verifier refuses what its list forbids.

use clift_ir::{Module, verify};

const EVERYTHING: &str = "\
global0 table constant 16 4
; fn0
fn kernel(%0: ptr, %1: bool) {
    slot0 8 4
b0:
    %2 = query global_id 0 @ 3 14
    %3 = trunc i32 %2
    %4 = load volatile global f32 2 [%0 + sext %3 * 8 + -4] if %1
    %5 = part f32 %4, 1
    %6 = muladd %5, 1.5_f32, -0.0_f32
    %7 = address slot0
    %8 = address global0
    %9 = atomic umax local %7, %3
    %10 = cmpxchg generic %8, %9, -1_i32
    %11 = host printf(%0, %2)
    jump b1
b1:
    %12 = phi i32 b0 %10, b1 %14
    barrier
    %13 = call fn1(%12)
    %14 = part i32 %13, 0
    store private [%7], %6, %5
    branch %1, b1, b2
b2:
    return
}
; fn1
fn helper(%0: i32) -> i32 {
b0:
    %1 = shuffle %0, 3_i32
    return %1
}
";

#[test]
fn text_reads_back() {
    let module: Module = EVERYTHING.parse().unwrap();
    verify(&module).unwrap();
    assert_eq!(module.to_string(), EVERYTHING);
}

#[test]
fn the_verifier_names_each_fault() {
    for (old, new, fault) in [
        ("muladd %5, 1.5_f32", "muladd %5, 1.5_f64", "has a wrong type"),
        ("call fn1(%12)", "call fn1(%2)", "has a wrong type"),
        ("%3 = trunc i32 %2", "%3 = trunc i32 %2 if %1", "has a wrong type"),
        ("%9 = atomic umax local %7, %3", "%9 = atomic umax local %7, %3 if %99", "does not dominate"),
        ("b0 %10, b1 %14", "b0 %14, b1 %14", "does not dominate"),
        ("b0 %10, b1 %14", "b0 %10", "does not match the predecessors"),
        ("branch %1, b1, b2", "branch %3, b1, b2", "cannot end in"),
        ("branch %1, b1, b2", "branch %1, b0, b2", "a bad jump target"),
        ("return %1", "return", "cannot end in"),
    ] {
        let module: Module = EVERYTHING.replace(old, new).parse().unwrap();
        let error = verify(&module).expect_err(new).to_string();
        assert!(error.contains(fault), "{new}: {error}");
    }
}

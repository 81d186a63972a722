//! `-cl-denorms-are-zero`, which flushes with or without a profile.

use super::arithmetic::{evaluate, on_each_back_end};
use crate::back_ends::under_both_back_ends;

const FLUSH: &str = "-cl-denorms-are-zero";
const DENORMAL: f32 = 1e-40;

#[track_caller]
fn expect(expression: &str, pair: [f32; 2], wanted: f32) {
    for found in evaluate("float", expression, FLUSH, &[pair; 32]) {
        assert_eq!(found.to_bits(), wanted.to_bits(), "{expression} gives {found:e}");
    }
}

fn check_flushing() {
    expect("x * y", [1e-30, -1e-10], -0.0);
    expect("((float4)x * y).z", [1e-30, 1e-10], 0.0);
    expect("(x = 1e-30f, y = 1e-10f, x * y)", [0.0, 0.0], 0.0);
    expect("x * y", [DENORMAL, 1e30], 0.0);
    expect("x * 1", [DENORMAL, 0.0], 0.0);
    expect("x + as_float(64)", [0.0, 0.0], 0.0);
    expect("x / y", [1e-30, 1e10], 0.0);
    expect("x > y", [DENORMAL, 0.0], 0.0);
    expect("(y > 0 ? x : y + y) * 1e30f", [DENORMAL, 1.0], 0.0);
    expect("exp(x)", [-100.0, 0.0], 0.0);
    expect("log(x)", [DENORMAL, 0.0], f32::NEG_INFINITY);
    expect("x * y", [f32::MIN_POSITIVE, 1.0], f32::MIN_POSITIVE);
}

under_both_back_ends! {
    fn arithmetic_takes_and_gives_zeros_for_denormals() {
        check_flushing();
    }
}

#[test]
fn a_profile_flushes_alike() {
    on_each_back_end(check_flushing);
}

#[test]
fn moves_and_doubles_and_other_programs_keep_denormals() {
    expect("x", [DENORMAL, 0.0], DENORMAL);
    expect("select(y, x, 1)", [DENORMAL, 0.0], DENORMAL);
    expect("as_float(as_int(x) + 1)", [0.0, 0.0], f32::from_bits(1));
    assert_eq!(evaluate("double", "x * y", FLUSH, &[[1e-300f64, 1e-10]]), [1e-300 * 1e-10]);
    assert_eq!(evaluate("float", "x * y", "", &[[1e-30f32, 1e-10]]), [1e-30 * 1e-10]);
}

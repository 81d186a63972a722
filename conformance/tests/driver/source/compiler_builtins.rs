//! Clang's own builtins, such as `__builtin_fmodf`. Each either works or is refused with its line.

use clift_conformance::Cl;

use super::{assert_mentions, failure, run};

const INPUTS: [[f32; 2]; 4] = [[0.75, 0.5], [-2.5, 2.0], [142.5, -100.0], [1.5, 3.0]];

/// Asserts that each pair of expressions gives one value, for `x` and `y` of a type. `n` is a small `int`.
#[track_caller]
fn assert_alike(ty: &str, pairs: &[(String, String)]) {
    let store = |(index, (builtin, standard)): (usize, &(String, String))| {
        format!("out[{index}] = (double2)({builtin}, {standard});\n")
    };
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        typedef {ty} T; typedef {ty}3 V;
        kernel void k(global float2 *in, global double2 *out) {{
            T x = in[get_global_id(0)].x, y = in[get_global_id(0)].y, a, b;
            V v = (V)(y, y, x), w = (V)(x, x, y);
            int n = get_global_id(0) - 1, m;
            out += get_global_id(0) * {};
            {}
        }}",
        pairs.len(),
        pairs.iter().enumerate().map(store).collect::<String>()
    );
    let cl = Cl::new();
    for options in ["", "-cl-opt-disable -cl-std=CL3.0"] {
        let out = cl.zeroed::<[f64; 2]>(INPUTS.len() * pairs.len());
        cl.build(&source, options).kernel("k").run(INPUTS.len(), &[&cl.buffer(&INPUTS), &out]);
        for ([found, wanted], (builtin, _)) in out.read().into_iter().zip(pairs.iter().cycle()) {
            assert!(found == wanted || found.is_nan() && wanted.is_nan(), "{builtin} gives {found}, not {wanted}");
        }
    }
}

/// For each name, a call to clang's builtin and one to OpenCL's function.
fn namesakes(names: &str, builtin: impl Fn(&str) -> String, arguments: &str) -> Vec<(String, String)> {
    let pair = |name| (format!("__builtin_{}{arguments}", builtin(name)), format!("{name}{arguments}"));
    names.split_whitespace().map(pair).collect()
}

#[test]
fn the_functions_of_cs_math_library_are_opencls() {
    let unary = "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor ilogb \
        lgamma log log10 log1p log2 logb rint round sin sinh sqrt tan tanh tgamma trunc";
    let binary = "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder";
    let others = [
        ("ldexp#(x, n)", "ldexp(x, n)"),
        ("scalbn#(x, n)", "ldexp(x, n)"),
        ("scalbln#(x, (long)n << 32)", "ldexp(x, n * 10000)"),
        ("powi#(x, n)", "pown(x, n)"),
        ("lround#(x)", "round(x)"),
        ("llround#(x)", "round(x)"),
        ("lrint#(x)", "rint(x)"),
        ("llrint#(x)", "rint(x)"),
        ("nearbyint#(x)", "rint(x)"),
        ("frexp#(x, &m)", "frexp(x, &m)"),
        ("frexp#(x, &m) * 0 + m", "ilogb(x) + 1"),
        ("modf#(x, &a)", "x - trunc(x)"),
        ("modf#(x, &a) * 0 + a", "trunc(x)"),
        ("remquo#(x, y, &m) + m", "remquo(x, y, &m) + m"),
        ("constant_p(0) * (__builtin_sincos#(x, &a, &b), a - b)", "sin(x) - cos(x)"),
        ("constant_p(0) * (__builtin_sincospi#(x, &a, &b), a - b)", "sinpi(x) - cospi(x)"),
    ];
    for (ty, suffix) in [("float", "f"), ("double", "")] {
        let suffixed = |name: &str| format!("{name}{suffix}");
        let mut pairs = [namesakes(unary, suffixed, "(x)"), namesakes(binary, suffixed, "(x, y)")].concat();
        pairs
            .extend(others.map(|(own, standard)| (format!("__builtin_{}", own.replace('#', suffix)), standard.into())));
        assert_alike(ty, &pairs);
    }
}

#[test]
fn elementwise_math_takes_vectors_and_halves() {
    let unary = "acos asin atan cos cosh exp exp10 exp2 log log10 log2 sin sinh tan tanh";
    let elementwise = |name: &str| format!("elementwise_{name}");
    let mut pairs =
        [namesakes(unary, elementwise, "(v).z"), namesakes("atan2 fmod pow", elementwise, "(v, w).z")].concat();
    pairs.push(("__builtin_elementwise_ldexp(v, (int3)(0, 0, n)).z".into(), "ldexp(x, n)".into()));
    for extreme in ["max", "maximum", "min", "minimum"] {
        pairs.push((format!("__builtin_reduce_{extreme}(v)"), format!("f{}(x, y)", &extreme[..3])));
    }
    for ty in ["half", "float", "double"] {
        assert_alike(ty, &pairs);
    }
}

#[test]
fn an_atomic_nand_gives_the_old_value() {
    let source =
        "kernel void k(global int *p) { *p = 6; int old = __atomic_fetch_nand(p, 3, 0); *p = ~*p + 10 * old; }";
    assert_eq!(run(source, ""), 62);
}

#[test]
fn what_cannot_work_is_refused_in_words_and_with_its_line() {
    let cases = [
        ("*p = __builtin_readcyclecounter() == 7", "the compiler builtin `readcyclecounter`"),
        ("*p = __builtin_readsteadycounter()", "the compiler builtin `readsteadycounter`"),
        ("*p = (long)__builtin_return_address(0)", "the compiler builtin `returnaddress`"),
        ("*p = __builtin_sinl(*p)", "`long double`"),
        ("*p = __atomic_fetch_uinc(p, 3, 0)", "this atomic operation"),
        ("*p = (long)&&end; end:", "the address of a label"),
        ("__asm__ goto(\"jmp %l0\" :::: end); *p = 1; end:", "inline assembly"),
        ("*p = __builtin_strlen((char *)*p)", "undefined function `strlen`"),
    ];
    for (statement, reason) in cases {
        for options in ["", "-cl-opt-disable"] {
            let log = failure(&format!("kernel void k(global long *p) {{\n{statement};\n}}"), options);
            assert_mentions(&log, reason);
            assert!(log.starts_with("<source>:2:") && !log.contains("llvm.") && !log.contains(" = "), "{log}");
        }
    }
}

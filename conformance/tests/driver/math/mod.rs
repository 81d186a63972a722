//! The math functions, against MPFR.

mod exact;
mod format;
mod functions;
mod measure;

use std::f64::consts::{FRAC_PI_2, PI};

use clift_conformance::{Child, Cl, Rng, in_child};

use format::{DOUBLE, FLOAT, Format, HALF};
use functions::{Call, approximate, correctly_rounded, fast, relaxed};
use measure::{arguments, check, evaluate, preamble};

const SAMPLES: usize = 1500;
const RELAXED: &str = "-cl-fast-relaxed-math";

fn check_standard(format: Format) {
    check(&[approximate(), correctly_rounded()].concat(), format, "-cl-fp32-correctly-rounded-divide-sqrt", SAMPLES);
}

fn check_fast() {
    check(&fast(), FLOAT, "", SAMPLES);
    check(&relaxed(), FLOAT, RELAXED, SAMPLES);
}

#[test]
fn half_functions_are_within_bounds() {
    check_standard(HALF);
}

#[test]
fn float_functions_are_within_bounds() {
    check_standard(FLOAT);
}

#[test]
fn double_functions_are_within_bounds() {
    check_standard(DOUBLE);
}

#[test]
fn fast_functions_are_within_bounds() {
    check_fast();
}

/// Only the optimizing tier uses the CPU's estimates, and each size of register has instructions of its own.
#[test]
fn estimates_are_within_bounds() {
    for (level, lanes) in [("3", "4"), ("3", "16"), ("4", "4"), ("4", "8"), ("4", "32")] {
        in_child(&[("CLIFT_TIER", "wide"), ("CLIFT_CPU_LEVEL", level), ("CLIFT_LANES", lanes)], || {
            for (mut functions, options) in [(fast(), ""), (relaxed(), RELAXED)] {
                functions.retain(|it| ["sqrt", "recip", "divide", "/"].iter().any(|word| it.call.contains(word)));
                check(&functions, FLOAT, options, SAMPLES);
            }
        });
    }
}

/// Programs truncate these results, or take the root of one less their square.
#[test]
fn estimates_keep_whole_quotients_and_roots() {
    in_child(&[("CLIFT_TIER", "wide")], || {
        let cl = Cl::new();
        let roots = Vec::from_iter((1..4096).map(f64::from));
        let squares = calls(roots.iter().map(|&root| (root * root, root)));
        for (expression, options) in
            [("native_sqrt(x)", ""), ("native_divide(x, y)", ""), ("sqrt(x)", RELAXED), ("x / y", RELAXED)]
        {
            assert_eq!(evaluate(&cl, expression, FLOAT, options, &squares), roots, "{expression}");
        }
    });
}

#[test]
fn correct_rounding_overrides_relaxed_math() {
    in_child(&[("CLIFT_TIER", "wide")], || {
        let options = format!("{RELAXED} -cl-fp32-correctly-rounded-divide-sqrt");
        let pairs = calls((1..20_000).map(|number| (f64::from(number), f64::from(number % 97 + 3))));
        let roots = Vec::from_iter(pairs.iter().map(|call| FLOAT.round(call.x.sqrt())));
        let quotients = Vec::from_iter(pairs.iter().map(|call| FLOAT.round(call.x / call.y)));
        let cl = Cl::new();
        assert!(evaluate(&cl, "sqrt(x)", FLOAT, &options, &pairs) == roots);
        assert!(evaluate(&cl, "x / y", FLOAT, &options, &pairs) == quotients);
    });
}

#[test]
fn a_profile_takes_no_estimates() {
    let print_roots = || {
        let numbers = calls((1..20_000).map(|number| (f64::from(number), 0.0)));
        println!("{:?}", evaluate(&Cl::new(), "native_rsqrt(x)", FLOAT, "", &numbers));
    };
    let [narrow, wide] = ["cranelift", "wide"]
        .map(|tier| Child::new().env("CLIFT_PROFILE", "gpu").env("CLIFT_TIER", tier).run(print_roots));
    narrow.assert_success();
    assert!(narrow.stdout == wide.stdout);
}

#[test]
fn a_cpu_without_fma_is_within_bounds() {
    in_child(&[("CLIFT_CPU_LEVEL", "1")], || {
        check_standard(FLOAT);
        check_standard(DOUBLE);
        check_fast();
        round_numbers_come_out_exactly();
    });
}

/// The functions with the bounds that hold under a profile, where no option asks for correct rounding.
fn loosened(mut functions: Vec<functions::Function>) -> Vec<functions::Function> {
    for function in &mut functions {
        function.bound = match function.call {
            "x / y" => 2.5,
            "sqrt(x)" => 3.0,
            call if call.starts_with("half_") => 8192.0,
            call if call.starts_with("native_") => function.bound + 4.0,
            _ => function.bound,
        };
    }
    functions
}

#[test]
fn a_gpu_is_within_bounds() {
    for level in ["1", "4"] {
        in_child(&[("CLIFT_PROFILE", "gpu"), ("CLIFT_CPU_LEVEL", level)], || {
            check(&loosened([approximate(), correctly_rounded(), fast()].concat()), FLOAT, "", SAMPLES);
            check(&relaxed(), FLOAT, RELAXED, SAMPLES);
        });
    }
}

/// Level 3 is AVX2, and level 4 is AVX-512 where the CPU has it.
#[test]
fn the_emitters_give_the_same_bits() {
    let print_digests = || {
        let cl = Cl::new();
        for format in [HALF, FLOAT, DOUBLE] {
            for function in [approximate(), correctly_rounded()].concat() {
                let results = evaluate(&cl, function.call, format, "", &arguments(&function, format, SAMPLES));
                let without_payloads: Vec<_> =
                    results.iter().map(|&it| if it.is_nan() { f64::NAN } else { it }).collect();
                println!("{} {} {}", format.name, function.call, blake3::hash(bytemuck::cast_slice(&without_payloads)));
            }
        }
    };
    let targets = [("CLIFT_CPU_LEVEL", "4"), ("CLIFT_CPU_LEVEL", "3"), ("CLIFT_LIKE_NEON", "1")];
    let targets = if cfg!(target_arch = "x86_64") { &targets[..] } else { &targets[..1] };
    let narrow = Child::new().env("CLIFT_TIER", "cranelift").run(print_digests);
    let run_wide = |&(name, value)| Child::new().env("CLIFT_TIER", "wide").env(name, value).run(print_digests);
    let wide: Vec<_> = targets.iter().map(run_wide).collect();
    narrow.assert_success();
    for outcome in wide {
        outcome.assert_success();
        narrow.stdout.lines().zip(outcome.stdout.lines()).for_each(|(wanted, found)| assert_eq!(found, wanted));
    }
}

fn calls(arguments: impl IntoIterator<Item = (f64, f64)>) -> Vec<Call> {
    arguments.into_iter().map(|(x, y)| Call { x, y, z: 0.0 }).collect()
}

/// The specification would allow an error here, but programs truncate and compare these results.
#[test]
fn round_numbers_come_out_exactly() {
    let cl = Cl::new();
    let counts = || (0..=10).map(f64::from);
    for format in [FLOAT, DOUBLE] {
        let expect = |expression: &str, cases: Vec<((f64, f64), f64)>| {
            let (arguments, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
            let found = evaluate(&cl, expression, format, "", &calls(arguments));
            assert_eq!(found, expected, "{expression} for {}", format.name);
        };
        let powers = |base: f64| counts().map(move |k| ((base, k), base.powi(k as i32)));
        expect("pow(x, y)", [1.0, -1.0, 2.0, -2.0, 3.0, 10.0].into_iter().flat_map(powers).collect());
        expect("rsqrt(x)", counts().map(|k| ((k.exp2() * k.exp2(), 0.0), (-k).exp2())).collect());
        expect("exp2(y)", powers(2.0).collect());
        expect("log2(x)", powers(2.0).map(|((_, k), power)| ((power, 0.0), k)).collect());
        expect("log10(x)", powers(10.0).map(|((_, k), power)| ((power, 0.0), k)).collect());
        expect("cbrt(x)", counts().map(|k| ((k * k * k, 0.0), k)).collect());
        expect("tgamma(x)", counts().map(|k| ((k + 1.0, 0.0), (1..=k as u32).map(f64::from).product())).collect());
        expect("4 * atan(x)", vec![((1.0, 0.0), format.round(PI))]);
        expect("acos(x)", vec![((-1.0, 0.0), format.round(PI))]);
        expect("sin(x)", vec![((FRAC_PI_2, 0.0), 1.0)]);
        expect("cos(x)", vec![((PI, 0.0), -1.0)]);
    }
}

#[test]
fn sines_never_exceed_one() {
    let (cl, mut rng) = (Cl::new(), Rng::new(1));
    for format in [FLOAT, DOUBLE] {
        let width = libm::ldexp(1.0, -format.mantissa_bits / 2);
        let peaks = calls((0..20_000).map(|i| (FRAC_PI_2 * f64::from(i % 8) + (rng.unit() - 0.5) * width, 0.0)));
        for expression in ["sin(x)", "cos(x)"] {
            assert!(evaluate(&cl, expression, format, "", &peaks).iter().all(|value| value.abs() <= 1.0));
        }
    }
}

#[test]
fn fast_sines_stay_bounded_beyond_their_domain() {
    let (cl, mut rng) = (Cl::new(), Rng::new(2));
    let huge = calls((0..2000).map(|_| ((16.0 + 111.0 * rng.unit()).exp2(), 0.0)));
    for expression in ["half_sin(x)", "half_cos(x)", "native_sin(x)", "native_cos(x)"] {
        assert!(evaluate(&cl, expression, FLOAT, "", &huge).iter().all(|value| value.abs() < 1.0004), "{expression}");
    }
}

/// One function of each signature.
#[test]
fn vectors_and_address_spaces_agree_with_scalars() {
    let cl = Cl::new();
    for (format, width, space) in
        [(HALF, 2, "global"), (FLOAT, 3, "local"), (DOUBLE, 4, "generic"), (FLOAT, 8, "private")]
    {
        let (name, home) = (format.name, if space == "generic" { "global" } else { space });
        let source = format!(
            "{}typedef {name}{width} V;
            typedef int{width} I;
            kernel void k(global V *global_v, global I *global_i, global int *wrong) {{
                local V local_v[1];
                local I local_i[1];
                V private_v[1], x, y;
                I private_i[1], n;
                {space} V *v = {home}_v;
                {space} I *i = {home}_i;
                for (int k = 0; k < {width}; k++) {{
                    x[k] = 7.25f * k - 9.5f + *wrong, y[k] = k + 1.5f, n[k] = k - 2;
                }}
                T t = 0;
                int c = 0;
                #define SAME(vector, scalar) {{ \\
                    V all = vector; \\
                    _Pragma(\"nounroll\") for (int k = 0; k < {width}; k++) *wrong += !(all[k] == scalar); }}
                SAME(atan(x), atan(x[k]))
                SAME(fdim(x, y), fdim(x[k], y[k]))
                SAME(fma(x, y, x), fma(x[k], y[k], x[k]))
                SAME(fmax(x, y[1]), fmax(x[k], y[1]))
                SAME(ldexp(x, n), ldexp(x[k], n[k]))
                SAME(ldexp(x, 3), ldexp(x[k], 3))
                SAME(fract(x, v), fract(x[k], &t) && t == (*v)[k])
                SAME(frexp(x, i), frexp(x[k], &c) && c == (*i)[k])
                SAME(remquo(x, y, i), remquo(x[k], y[k], &c) && c == (*i)[k])
            }}",
            preamble(format)
        );
        let wrong = cl.zeroed::<i32>(1);
        let kernel = cl.build(source, "-cl-std=CL3.0").only_kernel();
        kernel.run(1, &[&cl.zeroed::<f64>(8), &cl.zeroed::<i32>(8), &wrong]);
        assert_eq!(wrong.read(), [0], "{name}{width} with {space} outputs");
    }
}

/// Prints the errors for the tables in docs/math.md.
#[test]
#[ignore = "takes minutes"]
fn survey() {
    let print = |functions: &[functions::Function], formats: &[Format], options| {
        let worst: Vec<_> = formats.iter().map(|&format| check(functions, format, options, 50_000)).collect();
        for (row, function) in functions.iter().enumerate().filter(|(_, function)| function.bound > 0.0) {
            let errors: Vec<_> = worst.iter().map(|column| format!("{:.2}", column[row])).collect();
            println!("| `{}` | {} | {} |", function.call, function.bound, errors.join(" | "));
        }
    };
    print(&approximate(), &[FLOAT, DOUBLE, HALF], "");
    print(&fast(), &[FLOAT], "");
    print(&relaxed(), &[FLOAT], RELAXED);
}

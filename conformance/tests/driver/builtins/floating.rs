//! Relational, common and geometric functions.

use clift_conformance::{Cl, Rng};

use super::scalars::*;

#[test]
fn relations_give_one_for_scalars_and_all_ones_for_components() {
    let cl = Cl::new();
    for (ty, least_normal) in [(HALF, 2f64.powi(-14)), (FLOAT, f32::MIN_POSITIVE.into()), (DOUBLE, f64::MIN_POSITIVE)] {
        let mut table = Table::of(ty);
        let mut relation = |call: &str, holds: fn(f64, f64, f64) -> bool| {
            let holds = move |[a, b, _]: [u64; 3]| holds(ty.float(a), ty.float(b), least_normal);
            table.expect(call, INT, move |operands| Some(holds(operands).into()));
            let on_vectors = call.replace("(a", &format!("(({}3)a", ty.name)) + ".z";
            let on_vectors = on_vectors.replace("b)", &format!("({}3)b)", ty.name));
            table.expect(&on_vectors, ty.unsigned(), move |operands| Some(ty.wrap(-i128::from(holds(operands)))));
        };
        relation("isequal(a, b)", |a, b, _| a == b);
        relation("isnotequal(a, b)", |a, b, _| a != b);
        relation("isgreater(a, b)", |a, b, _| a > b);
        relation("isgreaterequal(a, b)", |a, b, _| a >= b);
        relation("isless(a, b)", |a, b, _| a < b);
        relation("islessequal(a, b)", |a, b, _| a <= b);
        relation("islessgreater(a, b)", |a, b, _| a.partial_cmp(&b).is_some_and(|order| order.is_ne()));
        relation("isordered(a, b)", |a, b, _| a.partial_cmp(&b).is_some());
        relation("isunordered(a, b)", |a, b, _| a.partial_cmp(&b).is_none());
        relation("isnan(a)", |a, _, _| a.is_nan());
        relation("isinf(a)", |a, _, _| a.is_infinite());
        relation("isfinite(a)", |a, _, _| a.is_finite());
        relation("isnormal(a)", |a, _, least| a.is_finite() && a.abs() >= least);
        relation("signbit(a)", |a, _, _| a.is_sign_negative());
        table.check(&cl);
    }
}

#[test]
fn exact_common_functions_match_their_definitions() {
    let cl = Cl::new();
    for ty in FLOATS {
        let mut table = Table::of(ty);
        let mut function = |call: &str, model: fn([f64; 3]) -> Option<f64>| {
            table.expect(call, ty, move |operands| model(operands.map(|bits| ty.float(bits))).map(|x| ty.near(x)));
        };
        function("min(a, b)", |[a, b, _]| a.partial_cmp(&b).filter(|order| order.is_ne()).map(|_| a.min(b)));
        function("max(a, b)", |[a, b, _]| a.partial_cmp(&b).filter(|order| order.is_ne()).map(|_| a.max(b)));
        function("clamp(a, b, c)", |[a, b, c]| {
            (b < c && a != b && a != c).then(|| if a.is_nan() { b } else { a.clamp(b, c) })
        });
        function("step(a, b)", |[a, b, _]| Some(if b < a { 0.0 } else { 1.0 }));
        function("sign(a)", |[a, ..]| {
            Some(if a.is_nan() {
                0.0
            } else if a == 0.0 {
                a
            } else {
                a.signum()
            })
        });
        table.check(&cl);
    }
}

/// Evaluates a four-component expression of the vectors `a` and `b`, with `T` as the component's type.
fn evaluate(cl: &Cl, ty: Type, expression: &str, operands: &[[[f64; 4]; 2]]) -> Vec<[f64; 4]> {
    let source = format!(
        "{ENABLE_HALF} typedef {0} T;
        kernel void k(global double4 *in, global double4 *out) {{
            size_t i = get_global_id(0);
            {0}4 a = convert_{0}4(in[2 * i]), b = convert_{0}4(in[2 * i + 1]);
            out[i] = convert_double4(({0}4)({expression}));
        }}",
        ty.name
    );
    let results = cl.zeroed(operands.len());
    cl.kernel(source).run(operands.len(), &[&cl.buffer(operands), &results]);
    results.read()
}

#[test]
fn interpolations_and_products_are_exact_on_short_numbers() {
    let cl = Cl::new();
    for ty in FLOATS {
        let of = |expression| evaluate(&cl, ty, expression, &[[[1.0, 2.0, 3.0, 4.0], [5.0, -6.0, 7.0, 8.0]]])[0];
        assert_eq!(of("mix(a, b, (T)0.25)"), [2.0, 0.0, 4.0, 5.0]);
        assert_eq!(of("smoothstep((T)1.5, (T)3.5, a)"), [0.0, 0.15625, 0.84375, 1.0]);
        assert_eq!(of("dot(a.x, b.x), dot(a.xy, b.xy), dot(a.xyz, b.xyz), dot(a, b)"), [5.0, -7.0, 14.0, 46.0]);
        assert_eq!(of("cross(a, b)"), [32.0, 8.0, -16.0, 0.0]);
        assert_eq!(of("length(b.y), length(a.zw), distance(a.zw, b.zw * 0), length(a.xyy)"), [6.0, 5.0, 5.0, 3.0]);
        assert_eq!(of("rint(degrees(a))"), [57.0, 115.0, 172.0, 229.0]);
        assert_eq!(of("rint(radians(a * 100) * 10)"), [17.0, 35.0, 52.0, 70.0]);
    }
    let fast = "fast_length(a.zw), fast_distance(a.x, b.x), fast_normalize(a.y), fast_normalize(b.y)";
    assert_eq!(evaluate(&cl, FLOAT, fast, &[[[1.0, 2.0, 3.0, 4.0], [5.0, 0.0, 0.0, 0.0]]]), [[5.0, 4.0, 1.0, 0.0]]);
}

#[test]
fn length_and_normalize_neither_overflow_nor_underflow() {
    let (cl, mut rng) = (Cl::new(), Rng::new(1));
    for (ty, exponents, precision) in [(HALF, -24..7, 10), (FLOAT, -149..119, 23), (DOUBLE, -1074..1015, 52)] {
        let least = libm::scalbn(1.0, exponents.start);
        let close =
            |found: f64, exact: f64| (found - exact).abs() <= 3.0 * libm::scalbn(exact.abs(), -precision).max(least);
        let cases: Vec<_> = exponents.map(|power| ([(); 4].map(|()| rng.below(256) as f64 - 127.0), power)).collect();
        let operands: Vec<_> = cases.iter().map(|&(v, power)| [v.map(|x| libm::scalbn(x, power)); 2]).collect();
        let results =
            evaluate(&cl, ty, "length(a)", &operands).into_iter().zip(evaluate(&cl, ty, "normalize(a)", &operands));
        for ((vector, power), ([length, ..], unit)) in cases.into_iter().zip(results) {
            let exact = vector.iter().map(|x| x * x).sum::<f64>().sqrt();
            assert!(close(length, libm::scalbn(exact, power)), "length of {ty:?} {vector:?} * 2^{power}");
            assert!((0..4).all(|i| close(unit[i], vector[i] / exact)), "normalize of {ty:?} {vector:?} * 2^{power}");
        }

        let specials =
            [[0.0, -0.0, 0.0, 0.0], [1.0, f64::NEG_INFINITY, -2.0, 0.0], [1.0, f64::NAN, f64::INFINITY, 0.0]];
        let units = evaluate(&cl, ty, "normalize(a)", &specials.map(|vector| [vector; 2]));
        assert_eq!(format!("{units:?}"), "[[0.0, -0.0, 0.0, 0.0], [0.0, -1.0, -0.0, 0.0], [NaN, NaN, NaN, NaN]]");
    }
}

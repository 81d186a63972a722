//! Runs a function on special and random arguments, and finds its worst error.

use clift_conformance::{Cl, Rng};

use super::exact::{Exact, PRECISION};
use super::format::{Format, HALF};
use super::functions::{Call, Function};

/// The start of a program whose kernels use the types `T` and `Bits`.
pub fn preamble(format: Format) -> String {
    let bits = match format.name {
        "half" => "ushort",
        "float" => "uint",
        _ => "ulong",
    };
    format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\ntypedef {} T;\ntypedef {bits} Bits;\n", format.name)
}

/// Evaluates an expression of `x`, `y`, `z` and `n` for each call.
pub fn evaluate(cl: &Cl, expression: &str, format: Format, options: &str, calls: &[Call]) -> Vec<f64> {
    let source = format!(
        "{}kernel void k(global const double *xs, global const double *ys, global const double *zs,
                         global const int *ns, global double *results) {{
            size_t i = get_global_id(0);
            T x = xs[i], y = ys[i], z = zs[i], other;
            int n = ns[i], count;
            results[i] = {expression};
        }}",
        preamble(format)
    );
    let column = |pick: fn(&Call) -> f64| cl.buffer(&calls.iter().map(pick).collect::<Vec<_>>());
    let integers = cl.buffer(&calls.iter().map(|call| call.n() as i32).collect::<Vec<_>>());
    let results = cl.zeroed::<f64>(calls.len());
    let kernel = cl.build(source, options).only_kernel();
    kernel.run(calls.len(), &[&column(|c| c.x), &column(|c| c.y), &column(|c| c.z), &integers, &results]);
    results.read()
}

pub fn arguments(function: &Function, format: Format, samples: usize) -> Vec<Call> {
    let mut rng = Rng::new(0x6d61_7468);
    let special = format.special_values();
    let is_unary = !function.call.contains("x, y") && !function.call.contains(", n)") && !function.call.contains('/');
    let seconds = if is_unary { &special[..1] } else { &special };
    let mut calls = Vec::new();
    for &x in &special {
        calls.extend(seconds.iter().map(|&y| Call { x, y, z: rng.pick(&special) }));
    }
    calls.extend((0..samples).map(|_| {
        let [x, mut y, mut z] = [(); 3].map(|()| format.sample(&mut rng));
        if function.call.contains("pow") && rng.percent(50) {
            // Results all over the range, which magnify the error of the logarithm.
            y = (2.0 * rng.unit() - 1.0) * f64::from(format.max_exponent + format.mantissa_bits) / x.abs().log2();
        }
        if rng.percent(30) {
            z = format.round(-x * y);
        }
        // An integer argument has digits that a float would lose.
        Call { x, y: if function.call.contains(", n)") { y } else { format.round(y) }, z }
    }));
    calls
}

/// Infinite for a wrong special value.
fn error(function: &Function, format: Format, call: Call, found: f64) -> f64 {
    let exact = (function.exact)(call, format);
    if !(function.promises)(call, exact.to_f64()) {
        return 0.0;
    }
    let is_integer = function.call.ends_with("count)") && function.call.starts_with('(');
    let nearest = if is_integer { exact.to_f64() } else { format.round_exact(&exact) };
    let is_same = found.to_bits() == nearest.to_bits() || (found.is_nan() && nearest.is_nan());
    let at_special = |x: f64| x == 0.0 || x.is_infinite();
    let is_prescribed = exact.is_zero() || nearest.is_nan() || at_special(call.x);
    if function.bound == 0.0 || is_prescribed {
        if is_same { 0.0 } else { f64::INFINITY }
    } else if is_same && nearest.is_infinite() {
        0.0
    } else {
        Some(format.error(found, &exact, function.floor)).filter(|error| !error.is_nan()).unwrap_or(f64::INFINITY)
    }
}

/// Gives each function's worst error, and panics if any is out of bounds.
pub fn check(functions: &[Function], format: Format, options: &str, samples: usize) -> Vec<f64> {
    let cl = Cl::new();
    let mut failures = Vec::new();
    let mut worst_error = |function: &Function| {
        // Enough for any sum of products of doubles, where ties must be told apart.
        PRECISION.set(if function.call.starts_with("fma(") { 3300 } else { 128 });
        let calls = arguments(function, format, samples);
        let results = evaluate(&cl, function.call, format, options, &calls);
        let errors =
            calls.iter().zip(results).map(|(&call, found)| (error(function, format, call, found), call, found));
        let (error, call, found) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are calls");
        if error > if format == HALF { function.half_bound } else { function.bound } {
            let exact = Exact::to_f64(&(function.exact)(call, format));
            failures.push(format!("{} at {call:?} gives {found:e}, {error:.2} ULP from {exact:e}", function.call));
        }
        error
    };
    let worst = functions.iter().map(&mut worst_error).collect();
    assert!(failures.is_empty(), "{} is out of bounds:\n{}", format.name, failures.join("\n"));
    worst
}

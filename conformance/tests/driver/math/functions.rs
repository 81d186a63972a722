//! Each math function: how to call it, its exact value, and the error that the specification allows.

use super::exact::Exact;
use super::format::{FLOAT, Format};

/// The arguments of one call. `n` is `y` as an integer.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

impl Call {
    fn x(self) -> Exact {
        self.x.into()
    }

    fn y(self) -> Exact {
        self.y.into()
    }

    pub fn n(self) -> i64 {
        (self.y as i32).into()
    }
}

#[derive(Clone, Copy)]
pub struct Function {
    /// An expression of `x`, `y`, `z` and `n`. It may write to the variables `other` and `count`.
    pub call: &'static str,
    pub exact: fn(Call, Format) -> Exact,
    /// In ULP, for `float` and `double`. Zero asks for correct rounding.
    pub bound: f64,
    pub half_bound: f64,
    /// Errors are measured in the ULP of a number at least this large.
    pub floor: f64,
    /// Whether the call promises anything for these arguments and this result.
    pub promises: fn(Call, f64) -> bool,
}

impl Function {
    fn with_floor(self, floor: f64) -> Self {
        Self { floor, ..self }
    }

    fn only(self, promises: fn(Call, f64) -> bool) -> Self {
        Self { promises, ..self }
    }
}

fn bounded(call: &'static str, bound: u16, half_bound: u16, exact: fn(Call, Format) -> Exact) -> Function {
    Function { call, exact, bound: bound.into(), half_bound: half_bound.into(), floor: 0.0, promises: |_, _| true }
}

fn rounded(call: &'static str, exact: fn(Call, Format) -> Exact) -> Function {
    bounded(call, 0, 0, exact)
}

/// Functions that MPFR has under the same name.
macro_rules! alike {
    ($($name:ident $bound:literal $half:literal),*) => {
        [$(bounded(concat!(stringify!($name), "(x)"), $bound, $half, |c, _| c.x().$name())),*]
    };
}

pub fn approximate() -> Vec<Function> {
    let alike = alike!(
        acos 4 2, acosh 4 2, acospi 5 2, asin 4 2, asinh 4 2, asinpi 5 2, atan 5 2, atanh 5 2, atanpi 5 2, cbrt 2 2,
        cos 4 2, cosh 4 2, cospi 4 2, erf 16 4, erfc 16 4, exp 3 2, exp2 3 2, exp10 3 2, expm1 3 2, log 3 2, log2 3 2,
        log10 3 2, log1p 2 2, sin 4 2, sinh 4 2, sinpi 4 2, tan 5 2, tanh 5 2, tanpi 6 2
    );
    let others = [
        bounded("atan2(x, y)", 6, 2, |c, _| c.x().atan2(&c.y())),
        bounded("atan2pi(x, y)", 6, 2, |c, _| c.x().atan2pi(&c.y())),
        bounded("hypot(x, y)", 4, 2, |c, _| c.x().hypot(&c.y())),
        // The specification sets no bound for these two.
        bounded("lgamma(x)", 16, 2, |c, _| c.x().lgamma().0).with_floor(1.0),
        bounded("lgamma_r(x, &count)", 16, 2, |c, _| c.x().lgamma().0).with_floor(1.0),
        bounded("pow(x, y)", 16, 4, |c, _| c.x().pow(&c.y())),
        bounded("pown(x, n)", 16, 4, |c, _| c.x().pow_si(c.n())),
        bounded("powr(x, y)", 16, 4, powr),
        bounded("rootn(x, n)", 16, 4, |c, _| c.x().rootn_si(c.n())),
        bounded("rsqrt(x)", 2, 1, rsqrt),
        bounded("sincos(x, &other)", 4, 2, |c, _| c.x().sin()),
        bounded("(sincos(x, &other), other)", 4, 2, |c, _| c.x().cos()),
        bounded("tgamma(x)", 16, 4, |c, _| c.x().gamma()),
    ];
    [&alike[..], &others].concat()
}

pub fn correctly_rounded() -> Vec<Function> {
    let not_two_zeros = |c: Call, _| c.x != 0.0 || c.y != 0.0;
    vec![
        rounded("ceil(x)", |c, _| c.x.ceil().into()),
        rounded("copysign(x, y)", |c, _| c.x.copysign(c.y).into()).only(|c, _| !c.y.is_nan()),
        rounded("fabs(x)", |c, _| c.x.abs().into()),
        rounded("fdim(x, y)", |c, _| c.x().dim(&c.y())),
        rounded("floor(x)", |c, _| c.x.floor().into()),
        rounded("fma(x, y, z)", |c, _| c.x().mul(&c.y()).add(&c.z.into())),
        rounded("fmax(x, y)", |c, _| c.x.max(c.y).into()).only(not_two_zeros),
        rounded("fmin(x, y)", |c, _| c.x.min(c.y).into()).only(not_two_zeros),
        rounded("fmod(x, y)", |c, _| c.x().fmod(&c.y())),
        rounded("fract(x, &other)", fract),
        rounded("(fract(x, &other), other)", |c, _| c.x.floor().into()),
        rounded("frexp(x, &count)", |c, _| libm::frexp(c.x).0.into()),
        rounded("(frexp(x, &count), count)", |c, _| f64::from(libm::frexp(c.x).1).into()),
        rounded("ilogb(x) == (isnan(x) ? FP_ILOGBNAN : x == 0 ? FP_ILOGB0 : (int)logb(x))", |_, _| 1.0.into()),
        rounded("ldexp(x, n)", |c, _| c.x().mul_2si(c.n())),
        rounded("(lgamma_r(x, &count), count)", gamma_sign).only(|c, _| c.x.is_finite()),
        rounded("logb(x)", |c, _| if c.x.is_finite() && c.x != 0.0 { logb(c.x) } else { c.x.abs().ln() }.into()),
        // Where the product is exact, fused and unfused agree.
        rounded("mad(x, (T)1, z)", |c, _| c.x().add(&c.z.into())),
        rounded("maxmag(x, y)", |c, _| by_magnitude(c, c.x, c.y, c.x.max(c.y))).only(not_two_zeros),
        rounded("minmag(x, y)", |c, _| by_magnitude(c, c.y, c.x, c.x.min(c.y))).only(not_two_zeros),
        rounded("modf(x, &other)", |c, _| libm::modf(c.x).0.into()),
        rounded("(modf(x, &other), other)", |c, _| c.x.trunc().into()),
        rounded("nan((Bits)n)", |_, _| f64::NAN.into()),
        rounded("nextafter(x, y)", |c, format| format.next_after(c.x, c.y).into()),
        rounded("remainder(x, y)", |c, _| c.x().remainder(&c.y())),
        rounded("remquo(x, y, &count)", |c, _| c.x().remainder(&c.y())),
        rounded("(remquo(x, y, &count), count)", |c, _| ((c.x().quotient(&c.y()) % 128) as f64).into()),
        rounded("rint(x)", |c, _| c.x.round_ties_even().into()),
        rounded("round(x)", |c, _| c.x.round().into()),
        rounded("sqrt(x)", |c, _| c.x().sqrt()),
        rounded("trunc(x)", |c, _| c.x.trunc().into()),
        rounded("x / y", |c, _| c.x().div(&c.y())),
    ]
}

/// The functions that `half_` and `native_` share, with a bound for each kind.
macro_rules! fast_family {
    ($prefix:literal, exp $exp:literal, log $log:literal) => {
        [
            bounded(concat!($prefix, "exp(x)"), $exp, 0, |c, _| c.x().exp()).only(no_denormals),
            bounded(concat!($prefix, "exp2(x)"), $exp, 0, |c, _| c.x().exp2()).only(no_denormals),
            bounded(concat!($prefix, "exp10(x)"), $exp, 0, |c, _| c.x().exp10()).only(no_denormals),
            bounded(concat!($prefix, "log(x)"), $log, 0, |c, _| c.x().log()).only(no_denormals),
            bounded(concat!($prefix, "log2(x)"), $log, 0, |c, _| c.x().log2()).only(no_denormals),
            bounded(concat!($prefix, "log10(x)"), $log, 0, |c, _| c.x().log10()).only(no_denormals),
            bounded(concat!($prefix, "powr(x, y)"), 8192, 0, powr).only(no_denormals),
            bounded(concat!($prefix, "rsqrt(x)"), 2, 0, rsqrt).only(no_denormals),
            bounded(concat!($prefix, "divide(x, y)"), 2, 0, |c, _| c.x().div(&c.y())).only(no_denormal_operands),
            bounded(concat!($prefix, "recip(x)"), 2, 0, |c, _| Exact::from(1.0).div(&c.x())).only(no_denormals),
            bounded(concat!($prefix, "sqrt(x)"), 2, 0, |c, _| c.x().sqrt()).only(no_denormals),
        ]
    };
}

/// The bounds of the `native_` functions are our own.
pub fn fast() -> Vec<Function> {
    let in_domain = |c: Call, _| !c.x.is_finite() || c.x.abs() <= 65536.0;
    let trigonometric = [
        bounded("half_cos(x)", 8192, 0, |c, _| c.x().cos()).only(in_domain),
        bounded("half_sin(x)", 8192, 0, |c, _| c.x().sin()).only(in_domain),
        bounded("half_tan(x)", 8192, 0, |c, _| c.x().tan()).only(in_domain),
        bounded("native_cos(x)", 3, 0, |c, _| c.x().cos()).with_floor(1.0).only(in_first_turn),
        bounded("native_sin(x)", 3, 0, |c, _| c.x().sin()).with_floor(1.0).only(in_first_turn),
        bounded("native_tan(x)", 16, 0, |c, _| c.x().tan()).with_floor(1.0).only(|c, _| c.x != 0.0 && c.x.abs() <= 1.0),
    ];
    [&fast_family!("half_", exp 8192, log 8192)[..], &fast_family!("native_", exp 256, log 8), &trigonometric].concat()
}

/// What -cl-fast-relaxed-math replaces. The bounds are the specification's, or its tightest over the domain.
pub fn relaxed() -> Vec<Function> {
    let ordinary = |c: Call, result: f64| (c.x as f32).is_normal() && c.y.is_finite() && (result as f32).is_normal();
    let functions = [
        bounded("exp(x)", 179, 0, |c, _| c.x().exp()),
        bounded("exp2(x)", 3, 0, |c, _| c.x().exp2()),
        bounded("exp10(x)", 8192, 0, |c, _| c.x().exp10()),
        bounded("log(x)", 3, 0, |c, _| c.x().log()).with_floor(0.5),
        bounded("log2(x)", 3, 0, |c, _| c.x().log2()).with_floor(1.0),
        bounded("log10(x)", 3, 0, |c, _| c.x().log10()).with_floor(0.25),
        bounded("pow(x, y)", 8192, 0, |c, _| c.x().pow(&c.y())),
        bounded("powr(x, y)", 8192, 0, powr),
        bounded("rsqrt(x)", 2, 0, rsqrt),
        bounded("sqrt(x)", 2, 0, |c, _| c.x().sqrt()),
    ];
    let limited = [
        bounded("x / y", 2, 0, |c, _| c.x().div(&c.y())).only(|c, result| {
            [c.x, c.y, result].iter().all(|&number| (number as f32).is_normal()) && no_denormals(c, result)
        }),
        bounded("exp(x)", 3, 0, |c, _| c.x().exp()).only(|c, _| c.x.abs() < 0.5),
        bounded("cos(x)", 4096, 0, |c, _| c.x().cos()).with_floor(1.0).only(in_first_turn),
        bounded("sin(x)", 4096, 0, |c, _| c.x().sin()).with_floor(1.0).only(in_first_turn),
        bounded("sincos(x, &other)", 4096, 0, |c, _| c.x().sin()).with_floor(1.0).only(in_first_turn),
        bounded("(sincos(x, &other), other)", 4096, 0, |c, _| c.x().cos()).with_floor(1.0).only(in_first_turn),
        bounded("tan(x)", 8192, 0, |c, _| c.x().tan()).only(|c, _| (c.x as f32).is_normal() && c.x.abs() <= 1.5),
    ];
    [&functions.map(|function| function.only(ordinary))[..], &limited].concat()
}

fn in_first_turn(call: Call, _: f64) -> bool {
    call.x != 0.0 && call.x.abs() <= std::f64::consts::PI
}

/// A denormal may become zero, and a result at the very end of the range may overflow.
fn no_denormals(call: Call, result: f64) -> bool {
    let edges = [f64::MIN_POSITIVE..1.001 * FLOAT.least_normal(), 3.4e38..3.41e38];
    !(call.x as f32).is_subnormal() && !edges.iter().any(|edge| edge.contains(&result.abs()))
}

fn no_denormal_operands(call: Call, result: f64) -> bool {
    no_denormals(call, result) && !(call.y as f32).is_subnormal()
}

fn logb(x: f64) -> f64 {
    libm::ilogb(x).into()
}

fn rsqrt(call: Call, _: Format) -> Exact {
    Exact::from(1.0).div(&call.x().sqrt())
}

fn powr(call: Call, _: Format) -> Exact {
    if call.y.is_nan() { call.y() } else { call.x().powr(&call.y()) }
}

fn fract(Call { x, .. }: Call, format: Format) -> Exact {
    let fraction = format.round(x - x.floor());
    match fraction {
        _ if x == 0.0 || x.is_infinite() => 0f64.copysign(x).into(),
        1.0 => format.next_after(1.0, 0.0).into(),
        _ => fraction.into(),
    }
}

fn gamma_sign(call: Call, _: Format) -> Exact {
    let pole = call.x <= 0.0 && call.x.fract() == 0.0;
    f64::from(if pole { 0 } else { call.x().lgamma().1 }).into()
}

fn by_magnitude(Call { x, y, .. }: Call, if_larger: f64, if_smaller: f64, otherwise: f64) -> Exact {
    match x.abs().partial_cmp(&y.abs()) {
        Some(std::cmp::Ordering::Greater) => if_larger.into(),
        Some(std::cmp::Ordering::Less) => if_smaller.into(),
        _ => otherwise.into(),
    }
}

//! The three floating-point types. The tests hold values of each in an `f64`.

use std::f64::consts::{FRAC_PI_2, PI, SQRT_2};

use clift_conformance::Rng;

use super::exact::Exact;

#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub name: &'static str,
    pub mantissa_bits: i32,
    pub max_exponent: i32,
}

pub const HALF: Format = Format { name: "half", mantissa_bits: 10, max_exponent: 15 };
pub const FLOAT: Format = Format { name: "float", mantissa_bits: 23, max_exponent: 127 };
pub const DOUBLE: Format = Format { name: "double", mantissa_bits: 52, max_exponent: 1023 };

impl Format {
    pub fn least_normal(self) -> f64 {
        libm::ldexp(1.0, 1 - self.max_exponent)
    }

    /// The base-2 logarithm of the spacing of numbers at `x`.
    fn ulp_exponent(self, x: f64) -> i32 {
        libm::ilogb(x).clamp(1 - self.max_exponent, self.max_exponent) - self.mantissa_bits
    }

    pub fn round(self, x: f64) -> f64 {
        let unit = self.ulp_exponent(x);
        let rounded = libm::ldexp(libm::ldexp(x, -unit).round_ties_even(), unit);
        if libm::ilogb(rounded) > self.max_exponent { rounded * f64::INFINITY } else { rounded }
    }

    pub fn round_exact(self, x: &Exact) -> f64 {
        let near = x.to_f64();
        // Rounding to odd first keeps the second rounding from meeting a false tie.
        let excess = x.sub(&near.into()).to_f64();
        let inexact = self != DOUBLE && near.is_finite() && excess != 0.0 && near.to_bits().is_multiple_of(2);
        self.round(if inexact { libm::nextafter(near, excess * f64::INFINITY) } else { near })
    }

    pub fn next_after(self, x: f64, toward: f64) -> f64 {
        if x == toward || x.is_nan() || toward.is_nan() {
            return if x.is_nan() { x } else { toward };
        }
        let beside = libm::nextafter(x, toward);
        if self == DOUBLE {
            return beside;
        }
        let start = if x.is_infinite() { libm::ldexp(x.signum(), self.max_exponent + 1) } else { x };
        self.round(start + libm::ldexp((toward - x).signum(), self.ulp_exponent(beside))).copysign(beside)
    }

    /// The distance in units in the last place, taken at no less than `floor`. Infinity is the number after the last.
    pub fn error(self, found: f64, exact: &Exact, floor: f64) -> f64 {
        let beyond = |x: f64| Exact::from(x.signum()).mul_2si((self.max_exponent + 1).into());
        let found = if found.is_infinite() { beyond(found) } else { found.into() };
        let unit = self.ulp_exponent(exact.to_f64().abs().max(floor));
        found.sub(exact).mul_2si((-unit).into()).to_f64().abs()
    }

    /// Values at which the specification prescribes a result, or an algorithm changes course.
    pub fn special_values(self) -> Vec<f64> {
        let (least, greatest) = (self.next_after(0.0, 1.0), self.next_after(f64::INFINITY, 0.0));
        let last_fraction = libm::ldexp(1.0, self.mantissa_bits) - 0.5;
        let ends = [0.0, least, self.least_normal(), last_fraction, 2.0 * last_fraction, greatest, f64::INFINITY];
        let near_one = [self.next_after(0.5, 0.0), 0.5, self.next_after(1.0, 0.0), 1.0, self.next_after(1.0, 2.0)];
        let positive = [&ends[..], &near_one, &[1.5, 2.0, 2.5, 3.0, PI, 12.0, 13.5]].concat();
        positive.iter().flat_map(|&x| [self.round(x), -self.round(x)]).chain([f64::NAN]).collect()
    }

    /// A mixture of every exponent, everyday sizes, and the places where algorithms are weakest.
    pub fn sample(self, rng: &mut Rng) -> f64 {
        let (bits, range) = (f64::from(self.mantissa_bits), f64::from(self.max_exponent));
        let (u, sign) = (rng.unit(), rng.pick(&[1.0, 1.0, -1.0]));
        let size = match rng.below(11) {
            0 | 1 => libm::ldexp(1.0 + rng.unit(), (u * (2.0 * range + bits) - range - bits + 1.0).floor() as i32),
            2 => u * 1.1,
            3 => u * 4.0,
            4 => (u * 8.0).exp2(),
            5 => ((2.0 * u - 1.0) * (bits + 4.0)).exp2(),
            6 => rng.pick(&[1.0, SQRT_2, SQRT_2 / 2.0]) + (rng.unit() - 0.5) * (-u * bits).exp2(),
            7 => FRAC_PI_2 * (u * 26.0).exp2().round(),
            // Where the exponentials overflow, and where they pass through the denormals.
            8 => (range - 2.0 + u * (bits + 4.0)) * rng.pick(&[1.0, 2f64.ln(), 2f64.log10()]),
            9 => (u * 64.0).round() / 2.0,
            // The numbers that lie closest to a multiple of pi / 2.
            _ if u < 0.02 => rng.pick(&[libm::ldexp(16367173.0, 72), libm::ldexp(6381956970095103.0, 797)]),
            _ => u * 30.0,
        };
        self.round(sign * size)
    }
}

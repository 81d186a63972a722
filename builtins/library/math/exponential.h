// Exponentials. Each writes its result as 2^n * e^r, with n an integer and |r| <= ln(2) / 2.
#pragma once

#include "real.h"

// Beyond this, e^x is zero or infinite, even after multiplying by a moderate factor.
#define EXP_LIMIT BY_PRECISION(150.0f, 1000.0)

// Here e^x / 2 has overflowed, and e^x / 4 has not.
#define QUARTER_EXP_LIMIT BY_PRECISION(89.5f, 710.6)

// x * 2^n, where x is near 1, and n may lie somewhat outside the range of exponents.
HELPER real scale(real x, real n) { return BY_PRECISION(__clift_scale32(x, n), __clift_scale64(x, n)); }

// The integer nearest to x * factor, which is small.
HELPER real nearest_product(real x, real factor) { return (x * factor + ROUNDER) - ROUNDER; }

HELPER real minus_octaves(real x, real n) { return x - n * LN2_1 - n * LN2_2; }

HELPER real reduced_expm1(real r) { return POLYNOMIAL(r, EXPM1_TERMS) * (r * r) + r; }

// e^x in parts, so that a multiple of it overflows or underflows only if it must. `x.low` is ignored if `x.high` is huge.
HELPER Split split_exp(Wide x) {
    real high = within(x.high, EXP_LIMIT), low = pick(high == x.high, x.low, 0);
    real n = nearest_product(high, LOG2_E), r = (high - n * LN2_1) + (low - n * LN2_2);
    return (Split){BY_PRECISION(reduced_expm1(r) + 1, POLYNOMIAL(r, EXP_TERMS) * r + 1), n};
}

// factor * e^x, for a factor between 1/128 and 2.
HELPER real wide_exp(Wide x, real factor) {
    Split parts = split_exp(x);
    return scale(parts.mantissa * factor, parts.exponent);
}

// (e^x - 1) / 2^shift, where 2^(n - shift) is a normal number.
HELPER real shifted_expm1(real x, int shift) {
    real rounder = ROUNDER + (EXPONENT_BIAS - shift), rounded = x * LOG2_E + rounder;
    real power = from_bits(to_bits(rounded) << MANTISSA_BITS);
    return reduced_expm1(minus_octaves(x, rounded - rounder)) * power + (power - TWO_TO(-shift));
}

BUILTIN real exp(real x) {
    x = within(x, EXP_LIMIT);
    real n = nearest_product(x, LOG2_E), r = minus_octaves(x, n);
    return scale(POLYNOMIAL(r, EXP_TERMS) * r + 1, n);
}

BUILTIN real exp2(real x) {
    x = within(x, EXP_LIMIT * LOG2_E);
    real n = nearest_product(x, 1), r = x - n;
    return scale(POLYNOMIAL(r, EXP2_TERMS) * r + 1, n);
}

BUILTIN real exp10(real x) {
    x = within(x, EXP_LIMIT * LOG10_E);
    real n = nearest_product(x, LOG2_10);
    return scale(reduced_expm1((x - n * LOG10_2_1 - n * LOG10_2_2) * LN10) + 1, n);
}

BUILTIN real expm1(real x) {
    real quarter = shifted_expm1(at_least(at_most(x, QUARTER_EXP_LIMIT), -40), 2);
    return pick(magnitude(x) < NEGLIGIBLE, x, 4 * quarter);
}

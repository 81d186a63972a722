// Exponentials. Each writes its result as 2^n * e^r, with n an integer and |r| <= ln(2) / 2.
#pragma once

#include "real.h"

// Beyond this, e^x is zero or infinite, even after multiplying by a moderate factor.
#define EXP_LIMIT BY_PRECISION(150.0f, 1000.0)

// Here e^x / 2 has overflowed, and e^x / 4 has not.
#define QUARTER_EXP_LIMIT BY_PRECISION(89.5f, 710.6)

// Adding this rounds n and leaves it in the form that `scale` takes.
#define SCALE_ROUNDER (ROUNDER + 2 * EXPONENT_BIAS)

// x * 2^n, in two steps so that n may lie outside the range of exponents.
HELPER real scale(real x, real rounded_n) {
    word both = to_bits(rounded_n), first = both >> 1;
    return x * from_bits(first << MANTISSA_BITS) * from_bits((both - first) << MANTISSA_BITS);
}

HELPER real minus_octaves(real x, real n) { return x - n * LN2_1 - n * LN2_2; }

HELPER real reduced_expm1(real r) { return POLYNOMIAL(r, EXPM1_TERMS) * (r * r) + r; }

// factor * e^x, which overflows or underflows only if the product does. `x.low` is ignored if `x.high` is huge.
HELPER real wide_exp(Wide x, real factor) {
    real high = within(x.high, EXP_LIMIT), low = pick(magnitude(x.high) < EXP_LIMIT, x.low, 0);
    real rounded = high * LOG2_E + SCALE_ROUNDER, n = rounded - SCALE_ROUNDER;
    real r = (high - n * LN2_1) + (low - n * LN2_2);
    return scale((reduced_expm1(r) + 1) * factor, rounded);
}

// (e^x - 1) / 2^shift, where 2^(n - shift) is a normal number.
HELPER real shifted_expm1(real x, int shift) {
    real rounder = ROUNDER + (EXPONENT_BIAS - shift), rounded = x * LOG2_E + rounder;
    real power = from_bits(to_bits(rounded) << MANTISSA_BITS);
    return reduced_expm1(minus_octaves(x, rounded - rounder)) * power + (power - TWO_TO(-shift));
}

BUILTIN real exp(real x) {
    x = within(x, EXP_LIMIT);
    real rounded = x * LOG2_E + SCALE_ROUNDER, r = minus_octaves(x, rounded - SCALE_ROUNDER);
    return scale(POLYNOMIAL(r, EXP_TERMS) * r + 1, rounded);
}

BUILTIN real exp2(real x) {
    x = within(x, EXP_LIMIT * LOG2_E);
    real rounded = x + SCALE_ROUNDER, r = x - (rounded - SCALE_ROUNDER);
    return scale(POLYNOMIAL(r, EXP2_TERMS) * r + 1, rounded);
}

BUILTIN real exp10(real x) {
    x = within(x, EXP_LIMIT * LOG10_E);
    real rounded = x * LOG2_10 + SCALE_ROUNDER, n = rounded - SCALE_ROUNDER;
    return scale(reduced_expm1((x - n * LOG10_2_1 - n * LOG10_2_2) * LN10) + 1, rounded);
}

BUILTIN real expm1(real x) {
    real quarter = shifted_expm1(at_least(at_most(x, QUARTER_EXP_LIMIT), -40), 2);
    return pick(magnitude(x) < NEGLIGIBLE, x, 4 * quarter);
}

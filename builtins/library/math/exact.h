// The functions whose result is exact or rounded once.
#pragma once

#include "real.h"

BUILTIN real fabs(real x) { return magnitude(x); }
BUILTIN real copysign(real x, real y) { return with_sign(x, y); }
BUILTIN real ceil(real x) { return __builtin_elementwise_ceil(x); }
BUILTIN real floor(real x) { return __builtin_elementwise_floor(x); }
BUILTIN real trunc(real x) { return __builtin_elementwise_trunc(x); }
BUILTIN real rint(real x) { return nearest(x); }
BUILTIN real sqrt(real x) { return square_root(x); }
BUILTIN real fma(real a, real b, real c) { return __builtin_elementwise_fma(a, b, c); }
BUILTIN real mad(real a, real b, real c) { return a * b + c; }
BUILTIN real fmax(real x, real y) { return __builtin_elementwise_maxnum(x, y); }
BUILTIN real fmin(real x, real y) { return __builtin_elementwise_minnum(x, y); }
BUILTIN real fdim(real x, real y) { return pick(x <= y, 0, x - y); }
BUILTIN real nan(word code) { return from_bits(to_bits(REAL_NAN) | (code & MANTISSA_MASK)); }

// Adding a whole half would carry the number just below 1/2 up to 1.
BUILTIN real round(real x) { return trunc(x + with_sign(from_bits(to_bits(0.5f) - 1), x)); }

BUILTIN real maxmag(real x, real y) {
    return pick(magnitude(x) > magnitude(y), x, pick(magnitude(y) > magnitude(x), y, fmax(x, y)));
}

BUILTIN real minmag(real x, real y) {
    return pick(magnitude(x) < magnitude(y), x, pick(magnitude(y) < magnitude(x), y, fmin(x, y)));
}

BUILTIN real modf(real x, private real *whole) {
    *whole = trunc(x);
    return with_sign(pick(x == *whole, 0, x - *whole), x);
}

BUILTIN real fract(real x, private real *whole) {
    *whole = floor(x);
    real fraction = at_most(x - *whole, from_bits(to_bits(1) - 1));
    // Only zeros and infinities equal their doubles.
    return pick(x + x == x, with_sign(0, x), fraction);
}

BUILTIN real nextafter(real x, real y) {
    real neighbour = from_bits(to_bits(x) + ((x < y) == (x > 0) ? 1 : -1));
    neighbour = pick(x == 0, with_sign(from_bits(1), y), neighbour);
    return pick(is_nan(x) | is_nan(y), x + y, pick(x == y, y, neighbour));
}

BUILTIN real frexp(real x, private int *exponent) {
    bool tiny = magnitude(x) < LEAST_NORMAL, ordinary = is_finite(x) & x != 0;
    word bits = to_bits(x * pick(tiny, TWO_TO(MANTISSA_BITS), 1));
    int field = (bits & ~SIGN_BIT) >> MANTISSA_BITS;
    int unbiased = field - (EXPONENT_BIAS - 1) - (tiny ? MANTISSA_BITS : 0);
    *exponent = ordinary ? unbiased : 0;
    return pick(ordinary, from_bits((bits & (SIGN_BIT | MANTISSA_MASK)) | to_bits(0.5f)), x);
}

BUILTIN int ilogb(real x) {
    int exponent;
    frexp(x, &exponent);
    exponent--;
    _Static_assert(FP_ILOGBNAN == INT_MAX, "infinity and NaN share a result");
    return x == 0 ? FP_ILOGB0 : is_finite(x) ? exponent : INT_MAX;
}

BUILTIN real logb(real x) {
    Split parts = split(magnitude(x));
    return parts.exponent - pick(parts.mantissa < 1, 1, 0);
}

HELPER int normal_exponent(int n) {
    return __builtin_elementwise_min(__builtin_elementwise_max(n, 1 - EXPONENT_BIAS), EXPONENT_BIAS);
}

// Three steps span the format. The largest comes last, so an earlier one can round only if the result is zero.
BUILTIN real ldexp(real x, int n) {
    int third = normal_exponent(n), second = normal_exponent(n - third), first = normal_exponent(n - third - second);
    return x * TWO_TO(first) * TWO_TO(second) * TWO_TO(third);
}

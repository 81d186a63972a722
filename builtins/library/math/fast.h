// The `half_` and `native_` functions, and those that replace the exact ones under -cl-fast-relaxed-math. All are for
// `float` alone.
//
// `half_` keeps ten bits and every special value. `native_` is nearly as accurate as a float, but its sine and cosine
// have an absolute error. The relaxed functions are the native ones, less the care for what is not finite. All may take
// a denormal for zero.
#pragma once

#include "estimated.h"
#include "overloads.h"
#include "power.h"
#include "reduction.h"

// Multiplies 2^(t - n) by 2^n in its exponent field. Results too small to be normal become zero.
#define DEFINE_EXP2(name, TERMS) \
    HELPER float name(float t) { \
        float capped = at_most(t, 128), rounded = capped + ROUNDER, r = capped - (rounded - ROUNDER); \
        float power = from_bits(to_bits(POLYNOMIAL(r, TERMS) * r + 1) + (to_bits(rounded) << MANTISSA_BITS)); \
        return pick(t < -126, 0, power); \
    }

DEFINE_EXP2(fine_exp2, EXP2_TERMS)
DEFINE_EXP2(short_exp2, HALF_EXP2_TERMS)

// The lowest bits of a NaN, which are zero in any that arithmetic makes, would be taken for n.
HELPER float coarse_exp2(float t) { return pick(is_nan(t), REAL_NAN, short_exp2(t)); }

HELPER float fine_log2(Split parts) {
    float s = (parts.mantissa - 1) / (parts.mantissa + 1);
    return POLYNOMIAL(s * s, NATIVE_LOG2_TERMS) * s + parts.exponent;
}

HELPER float coarse_log2(Split parts) {
    float f = parts.mantissa - 1;
    return POLYNOMIAL(f, HALF_LOG2_TERMS) * f + parts.exponent;
}

// As `split`, but a denormal counts as zero.
HELPER Split split_flushed(float x) {
    float bias = pick(x < LEAST_NORMAL, REAL_INFINITY, pick(x > GREATEST, -REAL_INFINITY, ROUNDER + EXPONENT_BIAS));
    return split_biased(x, pick(x >= 0, bias, REAL_NAN));
}

// Beyond its domain the result means nothing, but the limit keeps it from growing.
HELPER float coarse_sine(float x, float offset) {
    float r = within(negate_if_odd(reduce_moderate(x, 1, offset)), PI / 2);
    return ODD_POLYNOMIAL(r, HALF_SIN_TERMS);
}

// The angle in half turns, between -1/2 and 1/2 for any finite x. Over whole turns the polynomials' terms would cancel,
// and lose bits that an FFT's twiddle factors need.
HELPER Reduced half_turns(float x) {
    float t = x * INVERSE_PI, n = nearest(t);
    return (Reduced){t - n, to_bits(n + ROUNDER)};
}

HELPER float fine_sine(Reduced r) { return POLYNOMIAL(r.angle * r.angle, NATIVE_SIN_TERMS) * negate_if_odd(r); }

HELPER float fine_cosine(Reduced r) {
    float z = r.angle * r.angle;
    return negate_if_odd((Reduced){POLYNOMIAL(z, NATIVE_COS_TERMS) * z + 1, r.count});
}

#define FAST_1(name, expression) \
    BUILTIN float name(float x) { return expression; } \
    UNARY_OVERLOADS(float, name)
#define FAST_2(name, expression) \
    BUILTIN float name(float x, float y) { return expression; } \
    BINARY_OVERLOADS(float, name)

#define FAST_FUNCTIONS(prefix, exp2_of, log2_of) \
    FAST_1(prefix##exp2, exp2_of(x)) \
    FAST_1(prefix##exp, prefix##exp2(x * LOG2_E)) \
    FAST_1(prefix##exp10, prefix##exp2(x * LOG2_10)) \
    FAST_1(prefix##log2, log2_of(split_flushed(x))) \
    FAST_1(prefix##log, prefix##log2(x) * LN2) \
    FAST_1(prefix##log10, prefix##log2(x) * LOG10_2) \
    FAST_2(prefix##powr, prefix##exp2(y * native_log2(x))) \
    FAST_1(prefix##tan, prefix##sin(x) / prefix##cos(x)) \
    FAST_1(prefix##sqrt, estimated_root(x)) \
    FAST_1(prefix##rsqrt, estimated_quotient(1, estimated_root(x))) \
    FAST_1(prefix##recip, estimated_quotient(1, x)) \
    FAST_2(prefix##divide, estimated_quotient(x, y))

FAST_1(native_sin, fine_sine(half_turns(x)))
FAST_1(native_cos, fine_cosine(half_turns(x)))
FAST_FUNCTIONS(native_, fine_exp2, fine_log2)

FAST_1(half_sin, coarse_sine(x, 0))
FAST_1(half_cos, pick(x == 0, 1, coarse_sine(x, -0.5f)))
FAST_FUNCTIONS(half_, coarse_exp2, coarse_log2)

// Zero and the denormals count as far below any float, so that their powers are zero.
HELPER float relaxed_log2(float x) { return pick(x < LEAST_NORMAL, -REAL_INFINITY, fine_log2(split_normal(x))); }

HELPER float relaxed_pow(float x, float y) {
    float power = pick(y == 0, 1, fine_exp2(y * relaxed_log2(magnitude(x))));
    return pick(y == 2, x * x, times_sign(power, pick(is_odd(y), x, 0)));
}

FAST_1(__clift_relaxed_exp, fine_exp2(x * LOG2_E))
FAST_1(__clift_relaxed_exp2, fine_exp2(x))
FAST_1(__clift_relaxed_exp10, fine_exp2(x * LOG2_10))
FAST_1(__clift_relaxed_log, relaxed_log2(x) * LN2)
FAST_1(__clift_relaxed_log2, relaxed_log2(x))
FAST_1(__clift_relaxed_log10, relaxed_log2(x) * LOG10_2)
FAST_1(__clift_relaxed_sin, native_sin(x))
FAST_1(__clift_relaxed_cos, native_cos(x))
FAST_1(__clift_relaxed_tan, native_tan(x))
FAST_1(__clift_relaxed_sqrt, native_sqrt(x))
FAST_1(__clift_relaxed_rsqrt, native_rsqrt(x))
FAST_2(__clift_relaxed_pow, relaxed_pow(x, y))
FAST_2(__clift_relaxed_powr, fine_exp2(y * relaxed_log2(x)))

BUILTIN float __clift_relaxed_sincos(float x, private float *cosine) {
    *cosine = native_cos(x);
    return native_sin(x);
}
VECTORIZE_OUT_1(float, __clift_relaxed_sincos, float, float)

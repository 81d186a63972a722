// Tools for code that is written once for `float` and `double`.
//
// The including file defines `real`, its format and its coefficients. Work-items run this code in SIMD lanes, so it
// prefers `pick` to a branch, keeps integers as wide as `real`, and converts between the two by adding `ROUNDER`.
#pragma once

#include "generic.h"

// Within one expression, `a * b + c` is fused where the CPU has FMA. Every bound holds either way.
#pragma OPENCL FP_CONTRACT ON

// Conditions are joined with `&` and `|`, since `&&` and `||` would branch.
#pragma clang diagnostic ignored "-Wparentheses"

#define UNSIGNED_OF(T) UNSIGNED(T)
typedef UNSIGNED_OF(real) word;

#define WORD_BITS (8 * (int)sizeof(word))
#define SIGN_BIT ((word)1 << (WORD_BITS - 1))
#define MANTISSA_MASK (((word)1 << MANTISSA_BITS) - 1)
#define TWO_TO(n) AS(real, (word)((n) + EXPONENT_BIAS) << MANTISSA_BITS)
#define LEAST_NORMAL TWO_TO(1 - EXPONENT_BIAS)
#define GREATEST BY_PRECISION(FLT_MAX, DBL_MAX)
#define REAL_INFINITY ((real)INFINITY)
#define REAL_NAN ((real)__builtin_nanf(""))

// Below this, f(x) = x + O(x^2) rounds to x.
#define NEGLIGIBLE TWO_TO(-MANTISSA_BITS - 2)

// Adding this rounds a small number to an integer, and leaves that integer in the low bits of the sum.
#define ROUNDER BY_PRECISION(0x1.8p23f, 0x1.8p52)

HELPER word to_bits(real x) { return AS(word, x); }
HELPER real from_bits(word bits) { return AS(real, bits); }

// Unlike `?:`, this evaluates both sides and so needs no branch.
HELPER real pick(bool condition, real yes, real no) { return condition ? yes : no; }

// These let a NaN in `x` through.
HELPER real at_most(real x, real limit) { return pick(limit < x, limit, x); }
HELPER real at_least(real x, real limit) { return pick(x < limit, limit, x); }
HELPER real within(real x, real limit) { return at_least(at_most(x, limit), -limit); }

HELPER real magnitude(real x) { return __builtin_elementwise_abs(x); }
HELPER real nearest(real x) { return __builtin_elementwise_roundeven(x); }
HELPER real square_root(real x) { return __builtin_elementwise_sqrt(x); }
HELPER real with_sign(real x, real sign) { return __builtin_elementwise_copysign(x, sign); }
HELPER real times_sign(real x, real sign) { return from_bits(to_bits(x) ^ (to_bits(sign) & SIGN_BIT)); }
HELPER bool is_nan(real x) { return x != x; }
HELPER bool is_integer(real x) { return nearest(x) == x; }
HELPER bool is_odd(real integer) { return !is_integer(integer * 0.5f); }
HELPER bool has_sign_bit(real x) { return with_sign(1, x) < 0; }

// LLVM merges comparisons with infinity, zero and the least normal number into a test of the bits, which is dearer.
HELPER bool is_finite(real x) { return magnitude(x) <= GREATEST; }

// Horner's rule. Long polynomials run their high terms as two chains in x^2, which halves the latency.
HELPER real polynomial(real x, constant real *terms, int count) {
    int next = count - 1;
    real sum = terms[next--];
    if (count > 7) {
        real square = x * x, other = terms[next--];
#pragma unroll
        for (; next > 1; next -= 2) {
            sum = sum * square + terms[next];
            other = other * square + terms[next - 1];
        }
        sum = sum * x + other;
    }
#pragma unroll
    for (; next >= 0; next--) {
        sum = sum * x + terms[next];
    }
    return sum;
}

#define POLYNOMIAL(x, ...) \
    ({ \
        static constant real terms[] = {__VA_ARGS__}; \
        polynomial(x, terms, sizeof(terms) / sizeof(real)); \
    })

// r + r^3 P(r^2). Adding zero makes a vanishing factor positive, so that -0 gives -0.
#define ODD_POLYNOMIAL(r, ...) ((POLYNOMIAL(r * r, __VA_ARGS__) * (r * r) + 0) * r + r)

// A number of about twice the precision: the sum of two.
typedef struct {
    real high, low;
} Wide;

// The leading half of the significand, so that its product with either half of another is exact.
HELPER real upper_half(real x) { return from_bits(to_bits(x) & ~(MANTISSA_MASK >> ((MANTISSA_BITS - 1) / 2))); }

// a * b + c, as if fused, where c is close to -a * b.
HELPER real residual(real a, real b, real c) {
    if (__clift_has_fma()) {
        return a * b + c;
    }
    real a_high = upper_half(a), a_low = a - a_high, b_high = upper_half(b), b_low = b - b_high;
    return a_high * b_high + c + a_high * b_low + a_low * b_high + a_low * b_low;
}

HELPER Wide wide_product(real a, real b) {
    real high = a * b;
    return (Wide){high, residual(a, b, -high)};
}

HELPER Wide wide_product(Wide a, real b) {
    Wide product = wide_product(a.high, b);
    return (Wide){product.high, a.low * b + product.low};
}

// Exact if `large` is zero or no smaller than `small`.
HELPER Wide wide_sum(real large, real small) {
    real high = large + small;
    return (Wide){high, (large - high) + small};
}

// A positive number as mantissa * 2^exponent, with the mantissa between sqrt(1/2) and sqrt(2).
typedef struct {
    real mantissa, exponent;
} Split;

// Takes `bias` off the exponent field. The mantissa is in range whatever the bits of `x` are.
HELPER Split split_biased(real x, real bias) {
    word moved = to_bits(x) + (to_bits(1) - to_bits(SQRT_HALF));
    real field = from_bits(moved >> MANTISSA_BITS | to_bits(ROUNDER));
    return (Split){from_bits((moved & MANTISSA_MASK) + to_bits(SQRT_HALF)), field - bias};
}

HELPER Split split_normal(real x) { return split_biased(x, ROUNDER + EXPONENT_BIAS); }

// For zero, infinity, NaN and negative numbers, the exponent is the logarithm: an infinity or NaN.
HELPER Split split(real x) {
    return (Split){BY_PRECISION(__clift_mantissa32(x), __clift_mantissa64(x)),
                   BY_PRECISION(__clift_exponent32(x), __clift_exponent64(x))};
}

// 2^n, for an integer n that is the exponent of a normal number.
HELPER real two_to(real n) { return from_bits(to_bits(n + (ROUNDER + EXPONENT_BIAS)) << MANTISSA_BITS); }

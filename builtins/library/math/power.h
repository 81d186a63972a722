// Powers and roots.
#pragma once

#include "exponential.h"
#include "logarithm.h"

// The special values of `powr` are exactly those of this formula.
HELPER real raise(real x, real y) { return wide_exp(wide_product(wide_log(x), y), 1); }

HELPER real raise(real x, Wide y) {
    Wide logarithm = wide_log(x), product = wide_product(logarithm, y.high);
    return wide_exp((Wide){product.high, logarithm.high * y.low + product.low}, 1);
}

BUILTIN real powr(real x, real y) { return raise(x, y); }

BUILTIN real pow(real x, real y) {
    // Programs often take small powers this way. With a constant exponent, only one side of the branch remains.
    if (y == 2 | y == 3 | y == 4) {
        real square = x * x;
        return pick(y == 2, square, square * pick(y == 3, x, square));
    }
    real result = raise(magnitude(x), y);
    if (UNLIKELY(!(x > 0) | is_nan(result))) {
        result = pick(y == 0 | x == 1 | (x == -1 & !is_nan(y)), 1, result);
        real negative_base = pick(x < 0 & is_finite(x), REAL_NAN, result);
        result = pick(is_integer(y), pick(is_odd(y), times_sign(result, x), result), negative_base);
        result = pick(is_nan(y) & x != 1, y + y, result);
    }
    return result;
}

HELPER real signed_if_odd(real result, real x, int n) { return times_sign(result, pick(n & 1, x, 0)); }

BUILTIN real pown(real x, int n) {
    // A float cannot hold every int.
    Wide y = BY_PRECISION(wide_sum((real)(n & ~0xff), (real)(n & 0xff)), ((Wide){n, 0}));
    return pick(n == 0, 1, signed_if_odd(raise(magnitude(x), y), x, n));
}

BUILTIN real rootn(real x, int n) {
    real inverse = 1 / (real)n;
    real root = raise(magnitude(x), (Wide){inverse, residual(-inverse, n, 1) * inverse});
    return pick(n == 0 | (x < 0 & !(n & 1)), REAL_NAN, signed_if_odd(root, x, n));
}

// The root keeps the divider busy, so other units take its reciprocal. Negating the bits of a number gives that within
// 5%, and each step cubes the error.
BUILTIN real rsqrt(real x) {
    real root = square_root(x);
    if (!__clift_has_fma()) {
        return 1 / root;
    }
    real inverse = from_bits(2 * to_bits(1) - MANTISSA_MASK / 10 - to_bits(root));
#pragma unroll
    for (int step = 0; step < BY_PRECISION(2, 3); step++) {
        real error = 1 - root * inverse;
        inverse = (error * error + error) * inverse + inverse;
    }
    // Only zeros and infinity equal their doubles, and each is the other's reciprocal.
    return pick(root + root == root, from_bits(to_bits(root) ^ to_bits(REAL_INFINITY)), inverse);
}

HELPER real improve_cube_root(real root, real x) { return (x / (root * root) - root) * (TWO_THIRDS / 2) + root; }

BUILTIN real cbrt(real x) {
    Split parts = split(magnitude(x));
    real third = nearest(parts.exponent * (TWO_THIRDS / 2)), left = parts.exponent - 3 * third;
    real reduced = parts.mantissa * two_to(left);
    real root = POLYNOMIAL(parts.mantissa, CBRT_TERMS) * pick(left == 0, 1, pick(left > 0, CBRT_2, 1 / CBRT_2));
    root = improve_cube_root(root, reduced);
    root = BY_PRECISION(root, improve_cube_root(root, reduced));
    return pick(is_finite(parts.exponent), with_sign(root * two_to(third), x), x + x);
}

BUILTIN real hypot(real x, real y) {
    real a = magnitude(x), b = magnitude(y), size = a + b;
    // A power of two that keeps the larger square from overflow and underflow.
    real extreme = TWO_TO(EXPONENT_BIAS / 3), shift = TWO_TO(3 * EXPONENT_BIAS / 4);
    real factor = pick(size > extreme, 1 / shift, pick(size < 1 / extreme, shift, 1));
    real inverse = from_bits(2 * to_bits(1) - to_bits(factor));
    real u = a * factor, v = b * factor;
    return pick(a == REAL_INFINITY | b == REAL_INFINITY, REAL_INFINITY, square_root(u * u + v * v) * inverse);
}

// The math functions by signature, and their overloads for vectors and address spaces.
#pragma once

#include "generic.h"

#define EACH_UNARY(M, T) \
    M(T, acos) M(T, acosh) M(T, acospi) M(T, asin) M(T, asinh) M(T, asinpi) M(T, atan) M(T, atanh) M(T, atanpi) \
    M(T, cbrt) M(T, ceil) M(T, cos) M(T, cosh) M(T, cospi) M(T, erf) M(T, erfc) M(T, exp) M(T, exp2) M(T, exp10) \
    M(T, expm1) M(T, fabs) M(T, floor) M(T, lgamma) M(T, log) M(T, log2) M(T, log10) M(T, log1p) M(T, logb) \
    M(T, rint) M(T, round) M(T, rsqrt) M(T, sin) M(T, sinh) M(T, sinpi) M(T, sqrt) M(T, tan) M(T, tanh) M(T, tanpi) \
    M(T, tgamma) M(T, trunc)

#define EACH_BINARY(M, T) \
    M(T, atan2) M(T, atan2pi) M(T, copysign) M(T, fdim) M(T, fmax) M(T, fmin) M(T, fmod) M(T, hypot) M(T, maxmag) \
    M(T, minmag) M(T, pow) M(T, powr) M(T, remainder)

#define EACH_WITH_INTEGER(M, T) M(T, ldexp) M(T, pown) M(T, rootn)

#define UNARY_OVERLOADS(T, f) VECTORIZE_1(T, f, T)
#define BINARY_OVERLOADS(T, f) VECTORIZE_2(T, f, T, T)
#define WITH_INTEGER_OVERLOADS(T, f) VECTORIZE_2(T, f, T, int)

#define MATH_OVERLOADS(T) \
    EACH_UNARY(UNARY_OVERLOADS, T) \
    EACH_BINARY(BINARY_OVERLOADS, T) \
    EACH_WITH_INTEGER(WITH_INTEGER_OVERLOADS, T) \
    BINARY_OVERLOADS(T, nextafter) \
    VECTORIZE_1(int, ilogb, T) \
    VECTORIZE_1(T, nan, UNSIGNED(T)) \
    VECTORIZE_3(T, fma, T, T, T) \
    VECTORIZE_3(T, mad, T, T, T) \
    VECTORIZE_SCALAR_LAST(T, fmax, T, T) \
    VECTORIZE_SCALAR_LAST(T, fmin, T, T) \
    VECTORIZE_SCALAR_LAST(T, ldexp, T, int) \
    VECTORIZE_OUT_1(T, fract, T, T) \
    VECTORIZE_OUT_1(T, modf, T, T) \
    VECTORIZE_OUT_1(T, sincos, T, T) \
    VECTORIZE_OUT_1(T, frexp, T, int) \
    VECTORIZE_OUT_1(T, lgamma_r, T, int) \
    VECTORIZE_OUT_2(T, remquo, T, T, int)

// Arithmetic with no more precision than the specification promises. The front end's `passes/inexact.rs` and
// `passes/denormals.rs` put these functions into the user's code. The rest of the library does its own arithmetic exactly.
#include "generic.h"

#define ALWAYS_INLINED __attribute__((always_inline))

#define SIGN_BIT 0x80000000u
#define EXPONENT_FIELD 0x7f800000u
#define MANTISSA_FIELD 0x007fffffu

HELPER int low_24_bits(int x) { return (int)((uint)x << 8) >> 8; }
HELPER uint low_24_bits(uint x) { return x & 0xffffff; }

#define PRODUCTS_OF_24_BITS(T)                                                                                 \
    BUILTIN T __clift_inexact_mul24(T a, T b) { return (uint)low_24_bits(a) * low_24_bits(b); }                \
    VECTORIZE_2(T, __clift_inexact_mul24, T, T)                                                                \
    BUILTIN T __clift_inexact_mad24(T a, T b, T c) { return (uint)low_24_bits(a) * low_24_bits(b) + (uint)c; } \
    VECTORIZE_3(T, __clift_inexact_mad24, T, T, T)
PRODUCTS_OF_24_BITS(int)
PRODUCTS_OF_24_BITS(uint)

// A NaN whose payload lies in those bits must not become an infinity.
HELPER float without_last_bits(float x, uint count) {
    float cut = AS(float, AS(uint, x) & ~0u << count);
    return x != x ? x : cut;
}

// Clears the last bits of a result. That keeps zeros, infinities and round numbers, and a function stays in its range.
// The specification prescribes pi, pi / 2 and pi / 4 for some arguments, so those are kept too.
ALWAYS_INLINED float __clift_drop_bits(float x, uint count) {
    float cut = without_last_bits(x, count);
    bool is_multiple_of_pi = (AS(uint, x) & MANTISSA_FIELD) == (AS(uint, M_PI_F) & MANTISSA_FIELD);
    return is_multiple_of_pi ? x : cut;
}

// Multiplies by the reciprocal, as GPUs do, which errs by up to 1.5 ULP. Both operands are first scaled so that the
// reciprocal is a normal number. A reciprocal by itself would be correctly rounded, so it loses its last bit.
ALWAYS_INLINED float __clift_inexact_divide(float a, float b) {
    float size = __builtin_elementwise_abs(b);
    float scale = size > 0x1p126f ? 0.25f : 1.0f;
    scale = size < 0x1p-126f ? 0x1p24f : scale;
    float quotient = (a * scale) * (1 / (b * scale));
    float cut = without_last_bits(quotient, 1);
    return a == 1 ? cut : quotient;
}

// A GPU's texture unit holds a weight in fixed point, with 8 bits after the point.
ALWAYS_INLINED float __clift_inexact_filter_weight(float weight) {
    return __builtin_elementwise_roundeven(weight * 256) * 0x1p-8f;
}

// Makes a denormal a zero of its sign.
ALWAYS_INLINED float __clift_flush_denormal(float x) {
    uint bits = AS(uint, x);
    return AS(float, bits & ((bits & EXPONENT_FIELD) == 0 ? SIGN_BIT : ~0u));
}

// Integer functions.
#include "limits.h"

// ---- The upper half of a product ----

#define NARROW_MUL_HI(T, Wide) \
    BUILTIN T mul_hi(T a, T b) { return (Wide)a * b >> BITS(T); }
NARROW_MUL_HI(char, int)
NARROW_MUL_HI(uchar, uint)
NARROW_MUL_HI(short, int)
NARROW_MUL_HI(ushort, uint)
NARROW_MUL_HI(int, long)
NARROW_MUL_HI(uint, ulong)
BUILTIN long mul_hi(long a, long b) { return __clift_smulhi(a, b); }
BUILTIN ulong mul_hi(ulong a, ulong b) { return __clift_umulhi(a, b); }

// ---- Saturating multiply and add ----

#define NARROW_MAD_SAT(T, Wide) \
    BUILTIN T mad_sat(T a, T b, T c) { return BOUNDED((Wide)a * b + c, (Wide)LOWEST(T), (Wide)HIGHEST(T)); }
NARROW_MAD_SAT(char, int)
NARROW_MAD_SAT(uchar, uint)
NARROW_MAD_SAT(short, int)
NARROW_MAD_SAT(ushort, uint)
NARROW_MAD_SAT(int, long)
NARROW_MAD_SAT(uint, ulong)

BUILTIN ulong mad_sat(ulong a, ulong b, ulong c) {
    ulong sum = a * b + c;
    return __clift_umulhi(a, b) != 0 || sum < c ? ULONG_MAX : sum;
}

BUILTIN long mad_sat(long a, long b, long c) {
    ulong low = (ulong)a * b + c;
    long high = __clift_smulhi(a, b) + (c >> 63) + (low < (ulong)c);
    return high == (long)low >> 63 ? low : LONG_MAX ^ high >> 63;
}

// ---- Functions of every integer type ----

// Arithmetic that may wrap is done in `U`, the unsigned type of the same size.
#define INTEGER_FUNCTIONS(T) INTEGER_FUNCTIONS_WITH(T, UNSIGNED(T))
#define INTEGER_FUNCTIONS_WITH(T, U)                                                         \
    BUILTIN U abs(T a) { return a < 0 ? -(U)a : a; }                                         \
    VECTORIZE_1(U, abs, T)                                                                   \
    BUILTIN U abs_diff(T a, T b) { return (U)(a < b ? b : a) - (U)(a < b ? a : b); }         \
    VECTORIZE_2(U, abs_diff, T, T)                                                           \
    BUILTIN T add_sat(T a, T b) { return __builtin_elementwise_add_sat(a, b); }              \
    VECTORIZE_2(T, add_sat, T, T)                                                            \
    BUILTIN T sub_sat(T a, T b) { return __builtin_elementwise_sub_sat(a, b); }              \
    VECTORIZE_2(T, sub_sat, T, T)                                                            \
    BUILTIN T hadd(T a, T b) { return (a & b) + ((a ^ b) >> 1); }                            \
    VECTORIZE_2(T, hadd, T, T)                                                               \
    BUILTIN T rhadd(T a, T b) { return (a | b) - ((a ^ b) >> 1); }                           \
    VECTORIZE_2(T, rhadd, T, T)                                                              \
    BUILTIN T clz(T a) { return __builtin_clzg((U)a, BITS(T)); }                             \
    VECTORIZE_1(T, clz, T)                                                                   \
    BUILTIN T ctz(T a) { return __builtin_ctzg((U)a, BITS(T)); }                             \
    VECTORIZE_1(T, ctz, T)                                                                   \
    BUILTIN T popcount(T a) { return __builtin_popcountg((U)a); }                            \
    VECTORIZE_1(T, popcount, T)                                                              \
    BUILTIN T rotate(T a, T count) { return JOIN(__builtin_rotateleft, BITS(T))(a, count); } \
    VECTORIZE_2(T, rotate, T, T)                                                             \
    VECTORIZE_2(T, mul_hi, T, T)                                                             \
    BUILTIN T mad_hi(T a, T b, T c) { return (U)mul_hi(a, b) + (U)c; }                       \
    VECTORIZE_3(T, mad_hi, T, T, T)                                                          \
    VECTORIZE_3(T, mad_sat, T, T, T)
EACH_INTEGER(INTEGER_FUNCTIONS)

#define UPSAMPLE(T, Wide)                                                                            \
    BUILTIN Wide upsample(T high, UNSIGNED(T) low) { return (UNSIGNED(Wide))high << BITS(T) | low; } \
    VECTORIZE_2(Wide, upsample, T, UNSIGNED(T))
UPSAMPLE(char, short)
UPSAMPLE(uchar, ushort)
UPSAMPLE(short, int)
UPSAMPLE(ushort, uint)
UPSAMPLE(int, long)
UPSAMPLE(uint, ulong)

// The result is ours to choose when an operand needs more than 24 bits.
#define PRODUCTS_OF_24_BITS(T)                                 \
    BUILTIN T mul24(T a, T b) { return (uint)a * b; }          \
    VECTORIZE_2(T, mul24, T, T)                                \
    BUILTIN T mad24(T a, T b, T c) { return (uint)a * b + c; } \
    VECTORIZE_3(T, mad24, T, T, T)
PRODUCTS_OF_24_BITS(int)
PRODUCTS_OF_24_BITS(uint)

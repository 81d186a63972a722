// Conversions from floating point to integers. All saturate, since the result is otherwise ours to choose.
#include "convert.h"

#define TOWARD_ZERO(TO, FROM)                                                                  \
    HELPER TO toward_zero_##TO(FROM x) {                                                       \
        return BITS(TO) < 32 ? (TO)BOUNDED((int)x, (int)LOWEST(TO), (int)HIGHEST(TO)) : (TO)x; \
    }

// Adding 2^23 rounds a small positive float and leaves the integer in its low bits. Pixels take this path.
#define NEAREST(TO, FROM)                                                    \
    HELPER TO nearest_##TO(FROM x) {                                         \
        if (BITS(FROM) > 32 || BITS(TO) > 16 || LOWEST(TO) < 0)              \
            return toward_zero_##TO(__builtin_elementwise_roundeven(x));     \
        float positive = x > 0 ? x : 0, highest = HIGHEST(TO);               \
        return as_uint((positive < highest ? positive : highest) + 0x1p23f); \
    }

// `Work` holds every value of `FROM`.
#define ROUNDINGS(TO, saturation, FROM, Work)                                                  \
    CONVERT(TO, saturation, FROM, toward_zero_##TO((Work)x))                                   \
    CONVERT(TO, saturation##_rte, FROM, nearest_##TO((Work)x))                                 \
    CONVERT(TO, saturation##_rtz, FROM, toward_zero_##TO((Work)x))                             \
    CONVERT(TO, saturation##_rtp, FROM, toward_zero_##TO(__builtin_elementwise_ceil((Work)x))) \
    CONVERT(TO, saturation##_rtn, FROM, toward_zero_##TO(__builtin_elementwise_floor((Work)x)))

#define TO_INTEGER(TO, FROM, Work) ROUNDINGS(TO, , FROM, Work) ROUNDINGS(TO, _sat, FROM, Work)

EACH_INTEGER(TOWARD_ZERO, float)
EACH_INTEGER(TOWARD_ZERO, double)
EACH_INTEGER(NEAREST, float)
EACH_INTEGER(NEAREST, double)
EACH_INTEGER(TO_INTEGER, float, float)
EACH_INTEGER(TO_INTEGER, double, double)
EACH_INTEGER(TO_INTEGER, half, float)

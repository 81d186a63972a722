// Conversions to floating point. A cast rounds to nearest; a directed mode steps back if that went the wrong way.
#include "convert.h"

enum rounding { TOWARD_ZERO, UPWARD, DOWNWARD };

// `above` and `below` compare `nearest` with the exact value. Neighbouring floats have neighbouring bits.
#define DIRECTED(T)                                                            \
    HELPER T directed(T nearest, bool above, bool below, enum rounding mode) { \
        SIGNED(T) bits = AS(SIGNED(T), nearest), up = bits < 0 ? -1 : 1;       \
        if (mode == TOWARD_ZERO)                                               \
            bits -= bits < 0 ? below : above;                                  \
        else if (mode == UPWARD)                                               \
            bits += below ? up : 0;                                            \
        else                                                                   \
            bits -= above ? up : 0;                                            \
        return AS(T, bits);                                                    \
    }
EACH_FLOAT(DIRECTED)

// `Work` is what a `FROM` is first cast to.
#define ROUNDINGS(TO, FROM, Work)                                \
    CONVERT(TO, , FROM, (Work)x)                                 \
    CONVERT(TO, _rte, FROM, (Work)x)                             \
    CONVERT(TO, _rtz, FROM, directed_##TO((Work)x, TOWARD_ZERO)) \
    CONVERT(TO, _rtp, FROM, directed_##TO((Work)x, UPWARD))      \
    CONVERT(TO, _rtn, FROM, directed_##TO((Work)x, DOWNWARD))

#define EXACT(TO, FROM) CONVERT_EXACT(TO, , FROM, x)

#define NARROWING(TO, FROM)                                       \
    HELPER TO directed_##TO(FROM x, enum rounding mode) {         \
        TO nearest = x;                                           \
        return directed(nearest, nearest > x, nearest < x, mode); \
    }                                                             \
    ROUNDINGS(TO, FROM, FROM)

// The cast back saturates, which would hide a value that was rounded up to just past the integer's range.
#define FROM_WIDE_INTEGER(TO, FROM)                                                            \
    HELPER TO directed_##TO(FROM x, enum rounding mode) {                                      \
        TO nearest = x;                                                                        \
        FROM back = nearest;                                                                   \
        return directed(nearest, (back > x) | (nearest == (TO)HIGHEST(FROM)), back < x, mode); \
    }                                                                                          \
    ROUNDINGS(TO, FROM, FROM)

// An integer that a float cannot hold is far beyond the range of `half`, so rounding it twice does no harm.
#define INTEGER_TO_HALF(FROM) ROUNDINGS(half, FROM, float)

EXACT(float, char)
EXACT(float, uchar)
EXACT(float, short)
EXACT(float, ushort)
FROM_WIDE_INTEGER(float, int)
FROM_WIDE_INTEGER(float, uint)
FROM_WIDE_INTEGER(float, long)
FROM_WIDE_INTEGER(float, ulong)
EXACT(float, half)
EXACT(float, float)
NARROWING(float, double)

EXACT(double, char)
EXACT(double, uchar)
EXACT(double, short)
EXACT(double, ushort)
EXACT(double, int)
EXACT(double, uint)
FROM_WIDE_INTEGER(double, long)
FROM_WIDE_INTEGER(double, ulong)
EXACT(double, half)
EXACT(double, float)
EXACT(double, double)

EXACT(half, half)
NARROWING(half, float)
NARROWING(half, double)
EACH_INTEGER(INTEGER_TO_HALF)

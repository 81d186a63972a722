// The math functions for `half`. Most are the `float` function, rounded.

#include "overloads.h"

#define UNARY(T, f) \
    BUILTIN float f(float); \
    BUILTIN T f(T x) { return f((float)x); }
#define BINARY(T, f) \
    BUILTIN float f(float, float); \
    BUILTIN T f(T x, T y) { return f((float)x, (float)y); }
#define WITH_INTEGER(T, f) \
    BUILTIN float f(float, int); \
    BUILTIN T f(T x, int n) { return f((float)x, n); }
#define WITH_OUTPUT(f, Output, FloatOutput) \
    BUILTIN float f(float, private FloatOutput *); \
    BUILTIN half f(half x, private Output *output) { \
        FloatOutput second; \
        float first = f((float)x, &second); \
        *output = second; \
        return first; \
    }

EACH_UNARY(UNARY, half)
EACH_BINARY(BINARY, half)
EACH_WITH_INTEGER(WITH_INTEGER, half)
WITH_OUTPUT(modf, half, float)
WITH_OUTPUT(sincos, half, float)
WITH_OUTPUT(frexp, int, int)
WITH_OUTPUT(lgamma_r, int, int)

BUILTIN int ilogb(float);
BUILTIN int ilogb(half x) { return ilogb((float)x); }

BUILTIN float remquo(float, float, private int *);
BUILTIN half remquo(half x, half y, private int *quotient) { return remquo((float)x, (float)y, quotient); }

BUILTIN float fract(float, private float *);
BUILTIN half fract(half x, private half *whole) {
    float floored, fraction = fract((float)x, &floored);
    *whole = floored;
    return fraction > 0x1.ffcp-1f ? 0x1.ffcp-1f : fraction;
}

// The product is exact, and a double holds every sum that lies close enough to a tie for two roundings to matter.
BUILTIN half fma(half a, half b, half c) { return (double)a * (double)b + (double)c; }
BUILTIN half mad(half a, half b, half c) { return (float)a * (float)b + (float)c; }

BUILTIN half nan(ushort code) { return AS(half, (ushort)(0x7e00 | (code & 0x3ff))); }

BUILTIN half nextafter(half x, half y) {
    ushort neighbour = AS(ushort, x) + ((x < y) == (x > 0) ? 1 : -1), least = (AS(ushort, y) & 0x8000) | 1;
    return x != x || y != y ? x + y : x == y ? y : AS(half, (ushort)(x == 0 ? least : neighbour));
}

MATH_OVERLOADS(half)

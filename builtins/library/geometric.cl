// Geometric functions.
#include "generic.h"

#define SQRT __builtin_elementwise_sqrt
#define FABS __builtin_elementwise_abs

#define UP_TO_FOUR(M, ...) M(, __VA_ARGS__) M(2, __VA_ARGS__) M(3, __VA_ARGS__) M(4, __VA_ARGS__)

// Without contraction, so that the product of parallel vectors is exactly zero.
#define CROSS(T)                                                                 \
    BUILTIN T##3 cross(T##3 a, T##3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; } \
    BUILTIN T##4 cross(T##4 a, T##4 b) { return (T##4)(cross(a.xyz, b.xyz), 0); }
CROSS(float)
CROSS(double)

#pragma OPENCL FP_CONTRACT ON

#define DOT(T)                                                                  \
    BUILTIN T dot(T a, T b) { return a * b; }                                   \
    BUILTIN T dot(T##2 a, T##2 b) { return a.x * b.x + a.y * b.y; }             \
    BUILTIN T dot(T##3 a, T##3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; } \
    BUILTIN T dot(T##4 a, T##4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

// A sum of squares below `tiny` has lost bits, and an infinite one may have overflowed. Then the vector is scaled by
// `up` or by `down`, which are exact, and summed again.
#define LENGTHS(N, T, tiny, up, down)                                                              \
    BUILTIN T length(T##N p) {                                                                     \
        T squares = dot(p, p), unscale = 1;                                                        \
        if (UNLIKELY((squares < tiny) | (squares == INFINITY))) {                                  \
            p *= squares < tiny ? up : down;                                                       \
            unscale = squares < tiny ? 1 / up : 1 / down;                                          \
            squares = dot(p, p);                                                                   \
        }                                                                                          \
        return SQRT(squares) * unscale;                                                            \
    }                                                                                              \
    BUILTIN T distance(T##N a, T##N b) { return length(a - b); }                                   \
    BUILTIN T##N normalize(T##N p) {                                                               \
        T squares = dot(p, p);                                                                     \
        if (UNLIKELY((squares < tiny) | (squares == INFINITY))) {                                  \
            /* `down` would cost small components their bits, so it comes last. */                 \
            T last = squares < tiny ? 1 : down;                                                    \
            p *= squares < tiny ? up : 1;                                                          \
            squares = dot(p * last, p * last);                                                     \
            if (squares == INFINITY) {                                                             \
                p = __builtin_elementwise_copysign(FABS(p) == (T)INFINITY ? (T##N)1 : (T##N)0, p); \
                squares = dot(p, p);                                                               \
                last = 1;                                                                          \
            }                                                                                      \
            return p * (squares == 0 ? 1 : 1 / SQRT(squares)) * last;                              \
        }                                                                                          \
        return p * (1 / SQRT(squares));                                                            \
    }

#define FAST_LENGTHS(N, T)                                                 \
    BUILTIN T fast_length(T##N p) { return SQRT(dot(p, p)); }              \
    BUILTIN T fast_distance(T##N a, T##N b) { return fast_length(a - b); } \
    BUILTIN T##N fast_normalize(T##N p) {                                  \
        T squares = dot(p, p), scale = 1 / SQRT(squares);                  \
        return p * (squares < FLT_MIN ? 1 : scale);                        \
    }

DOT(float)
UP_TO_FOUR(LENGTHS, float, 0x1p-100f, 0x1p100f, 0x1p-66f)
UP_TO_FOUR(FAST_LENGTHS, float)
DOT(double)
UP_TO_FOUR(LENGTHS, double, 0x1p-900, 0x1p700, 0x1p-514)

#define THROUGH_FLOAT(N, WIDE)                                                                    \
    BUILTIN half dot(half##N a, half##N b) { return dot(WIDE##N(a), WIDE##N(b)); }                \
    BUILTIN half length(half##N p) { return fast_length(WIDE##N(p)); }                            \
    BUILTIN half distance(half##N a, half##N b) { return fast_distance(WIDE##N(a), WIDE##N(b)); } \
    BUILTIN half##N normalize(half##N p) { return convert_half##N(normalize(WIDE##N(p))); }
UP_TO_FOUR(THROUGH_FLOAT, convert_float)

BUILTIN half3 cross(half3 a, half3 b) { return convert_half3(cross(convert_float3(a), convert_float3(b))); }
BUILTIN half4 cross(half4 a, half4 b) { return (half4)(cross(a.xyz, b.xyz), 0); }

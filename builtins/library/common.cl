// Common functions, and the integer forms of `min`, `max` and `clamp`.
#include "limits.h"

#pragma OPENCL FP_CONTRACT ON

#define BOUNDS_WITH_SCALARS(N, T)                             \
    BUILTIN T##N min(T##N a, T b) { return min(a, (T##N)b); } \
    BUILTIN T##N max(T##N a, T b) { return max(a, (T##N)b); } \
    BUILTIN T##N clamp(T##N x, T lowest, T highest) { return clamp(x, (T##N)lowest, (T##N)highest); }

#define INTEGER_BOUNDS(N, T)                                                     \
    BUILTIN T##N min(T##N a, T##N b) { return __builtin_elementwise_min(a, b); } \
    BUILTIN T##N max(T##N a, T##N b) { return __builtin_elementwise_max(a, b); } \
    BUILTIN T##N clamp(T##N x, T##N lowest, T##N highest) { return BOUNDED(x, lowest, highest); }

#define INTEGER_FUNCTIONS(T) SCALAR_AND_EACH_WIDTH(INTEGER_BOUNDS, T) EACH_WIDTH(BOUNDS_WITH_SCALARS, T)
EACH_INTEGER(INTEGER_FUNCTIONS)

#define FMIN __builtin_elementwise_minnum
#define FMAX __builtin_elementwise_maxnum

#define STEPS_WITH_SCALARS(N, T)                                         \
    BUILTIN T##N mix(T##N x, T##N y, T a) { return mix(x, y, (T##N)a); } \
    BUILTIN T##N step(T edge, T##N x) { return step((T##N)edge, x); }    \
    BUILTIN T##N smoothstep(T from, T to, T##N x) { return smoothstep((T##N)from, (T##N)to, x); }

// `Work` is the type that the arithmetic is done in.
#define FLOAT_FUNCTIONS(T, Work)                                                         \
    BUILTIN T min(T a, T b) { return b < a ? b : a; }                                    \
    VECTORIZE_2(T, min, T, T)                                                            \
    BUILTIN T max(T a, T b) { return a < b ? b : a; }                                    \
    VECTORIZE_2(T, max, T, T)                                                            \
    BUILTIN T clamp(T x, T lowest, T highest) { return FMIN(FMAX(x, lowest), highest); } \
    VECTORIZE_3(T, clamp, T, T, T)                                                       \
    EACH_WIDTH(BOUNDS_WITH_SCALARS, T)                                                   \
    BUILTIN T degrees(T angle) { return angle * (Work)(180 / M_PI); }                    \
    VECTORIZE_1(T, degrees, T)                                                           \
    BUILTIN T radians(T angle) { return angle * (Work)(M_PI / 180); }                    \
    VECTORIZE_1(T, radians, T)                                                           \
    BUILTIN T sign(T x) {                                                                \
        T nonzero = x == x ? __builtin_elementwise_copysign((T)1, x) : (T)0;             \
        return x == 0 ? x : nonzero;                                                     \
    }                                                                                    \
    VECTORIZE_1(T, sign, T)                                                              \
    BUILTIN T mix(T x, T y, T a) { return x + ((Work)y - x) * a; }                       \
    VECTORIZE_3(T, mix, T, T, T)                                                         \
    BUILTIN T step(T edge, T x) { return x < edge ? (T)0 : (T)1; }                       \
    VECTORIZE_2(T, step, T, T)                                                           \
    BUILTIN T smoothstep(T from, T to, T x) {                                            \
        Work t = ((Work)x - from) / ((Work)to - from);                                   \
        t = t > 0 ? t : 0;                                                               \
        t = t < 1 ? t : 1;                                                               \
        return t * t * (3 - 2 * t);                                                      \
    }                                                                                    \
    VECTORIZE_3(T, smoothstep, T, T, T)                                                  \
    EACH_WIDTH(STEPS_WITH_SCALARS, T)
FLOAT_FUNCTIONS(float, float)
FLOAT_FUNCTIONS(double, double)
FLOAT_FUNCTIONS(half, float)

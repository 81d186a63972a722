// Relational functions. Like the operators, they give 1 for a true scalar and -1 for a true component.
#include "generic.h"

#define FABS __builtin_elementwise_abs

// `R` is the result, and `S` the signed integers of the operands' size.
#define TESTS(R, T, S, least_normal)                                                        \
    BUILTIN R isequal(T a, T b) { return a == b; }                                          \
    BUILTIN R isnotequal(T a, T b) { return a != b; }                                       \
    BUILTIN R isgreater(T a, T b) { return a > b; }                                         \
    BUILTIN R isgreaterequal(T a, T b) { return a >= b; }                                   \
    BUILTIN R isless(T a, T b) { return a < b; }                                            \
    BUILTIN R islessequal(T a, T b) { return a <= b; }                                      \
    BUILTIN R islessgreater(T a, T b) { return (a < b) | (a > b); }                         \
    BUILTIN R isordered(T a, T b) { return (a == a) & (b == b); }                           \
    BUILTIN R isunordered(T a, T b) { return (a != a) | (b != b); }                         \
    BUILTIN R isnan(T a) { return a != a; }                                                 \
    BUILTIN R isinf(T a) { return FABS(a) == (T)INFINITY; }                                 \
    BUILTIN R isfinite(T a) { return FABS(a) < (T)INFINITY; }                               \
    BUILTIN R isnormal(T a) { return (FABS(a) >= least_normal) & (FABS(a) < (T)INFINITY); } \
    BUILTIN R signbit(T a) { return AS(S, a) < (S)0; }

#define VECTOR_TESTS(N, T, least_normal) TESTS(JOIN(SIGNED(T), N), T##N, JOIN(SIGNED(T), N), least_normal)
#define FLOAT_TESTS(T, least_normal) TESTS(int, T, SIGNED(T), least_normal) EACH_WIDTH(VECTOR_TESTS, T, least_normal)
FLOAT_TESTS(float, FLT_MIN)
FLOAT_TESTS(double, DBL_MIN)
FLOAT_TESTS(half, HALF_MIN)

#define FOLD_SIGNS(T, f, op)                                         \
    BUILTIN int f(T a) { return a < 0; }                             \
    BUILTIN int f(T##2 a) { return (a.x op a.y) < 0; }               \
    BUILTIN int f(T##3 a) { return (a.x op a.y op a.z) < 0; }        \
    BUILTIN int f(T##4 a) { return (a.x op a.y op a.z op a.w) < 0; } \
    BUILTIN int f(T##8 a) { return f(a.lo op a.hi); }                \
    BUILTIN int f(T##16 a) { return f(a.lo op a.hi); }
EACH_SIGNED(FOLD_SIGNS, any, |)
EACH_SIGNED(FOLD_SIGNS, all, &)

// `?:` tests a scalar against zero and a component by its sign, just as `select` does.
#define SELECTS_WITH(T, S, U)                                    \
    BUILTIN T select(T a, T b, S c) { return c ? b : a; }        \
    BUILTIN T select(T a, T b, U c) { return AS(S, c) ? b : a; } \
    BUILTIN T bitselect(T a, T b, T c) { return AS(T, (U)(AS(U, a) ^ ((AS(U, a) ^ AS(U, b)) & AS(U, c)))); }
#define SELECTS(N, T) SELECTS_WITH(T##N, JOIN(SIGNED(T), N), JOIN(UNSIGNED(T), N))
#define SELECTS_OF_EACH_WIDTH(T) SCALAR_AND_EACH_WIDTH(SELECTS, T)
EACH_TYPE(SELECTS_OF_EACH_WIDTH)

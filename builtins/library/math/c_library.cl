// The functions of C's math library that OpenCL C lacks or has in another form. Programs reach them through clang's
// own builtins, such as `__builtin_lroundf`, which the front end's `passes/math.rs` sends here.
#include "generic.h"

#define C_FUNCTIONS(T)                                                                                       \
    BUILTIN long __clift_lround(T x) { return (long)round(x); }                                              \
    BUILTIN long __clift_lrint(T x) { return (long)rint(x); }                                                \
    BUILTIN T __clift_scalbln(T x, long exponent) { return ldexp(x, convert_int_sat(exponent)); }            \
    BUILTIN T __clift_modf_fraction(T x) { T whole; return modf(x, (private T *)&whole); }                   \
    BUILTIN T __clift_frexp_fraction(T x) { int exponent; return frexp(x, (private int *)&exponent); }       \
    BUILTIN int __clift_frexp_exponent(T x) { int exponent; frexp(x, (private int *)&exponent); return exponent; }
EACH_FLOAT(C_FUNCTIONS)

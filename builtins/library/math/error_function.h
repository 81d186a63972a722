// The error function and its complement.
#pragma once

#include "exponential.h"

// erfc(a), for a >= 0. It has underflowed at the limit.
HELPER real gaussian_tail(real a) {
    a = at_most(a, BY_PRECISION(10.5f, 28.0));
    real inverse = 1 / (a + 3), t = (a - 3) * inverse;
    return wide_exp(wide_product(-a, a), POLYNOMIAL(t, ERFC_TERMS) * inverse);
}

BUILTIN real erf(real x) {
    if (magnitude(x) < 1) {
        return x * POLYNOMIAL(x * x, ERF_TERMS);
    }
    return times_sign(1 - gaussian_tail(magnitude(x)), x);
}

BUILTIN real erfc(real x) {
    real tail = pick(magnitude(x) < NEGLIGIBLE, 1, gaussian_tail(magnitude(x)));
    return pick(x < 0, 2 - tail, tail);
}

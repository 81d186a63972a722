// Hyperbolic functions and their inverses, by way of expm1 and log1p, which keep their accuracy near zero.
#pragma once

#include "exponential.h"
#include "logarithm.h"

// Above this, x^2 + 1 rounds to x^2.
#define SWAMPS_ONE TWO_TO(MANTISSA_BITS / 2 + 2)

// With q = e^x - 1, sinh(x) = (q + q / (q + 1)) / 2.
BUILTIN real sinh(real x) {
    real a = magnitude(x), quarter = shifted_expm1(at_most(a, QUARTER_EXP_LIMIT), 2);
    return pick(a < NEGLIGIBLE, x, times_sign(2 * (quarter + quarter / (4 * quarter + 1)), x));
}

BUILTIN real cosh(real x) {
    real rising = wide_exp((Wide){magnitude(x), 0}, 0.5f);
    return rising + 0.25f / rising;
}

// With q = e^2x - 1, tanh(x) = q / (q + 2). It rounds to 1 long before q overflows.
BUILTIN real tanh(real x) {
    real q = shifted_expm1(2 * at_most(magnitude(x), 20), 0);
    return times_sign(q / (q + 2), x);
}

BUILTIN real asinh(real x) {
    real a = magnitude(x), square = a * a;
    bool large = a > SWAMPS_ONE;
    real excess = pick(large, a - 1, a + square / (1 + square_root(1 + square)));
    return times_sign(shifted_log1p(excess, pick(large, 1, 0)), x);
}

BUILTIN real acosh(real x) {
    real t = pick(x < 1, REAL_NAN, x - 1);
    bool large = x > SWAMPS_ONE;
    return shifted_log1p(pick(large, t, t + square_root(t * t + 2 * t)), pick(large, 1, 0));
}

BUILTIN real atanh(real x) {
    real a = magnitude(x);
    return times_sign(0.5f * shifted_log1p(2 * a / (1 - a), 0), x);
}

// The gamma function and its logarithm: by recurrence from gamma(1 + r) near zero, and by Stirling's series elsewhere.
#pragma once

#include "exact.h"
#include "exponential.h"
#include "logarithm.h"
#include "trigonometric.h"

#define STIRLING_FROM 12

// gamma(x) = product / (1 + excess) if `rising`, and otherwise 1 / (product * (1 + excess)).
typedef struct {
    real product, excess;
    bool rising;
} Recurrence;

// Each factor is exact, so the factorials are too.
HELPER Recurrence recur(real x) {
    real n = nearest(x), r = x - n;
    bool rising = n > 0;
    real product = pick(rising, 1, x), factor = x;
    for (real count = pick(rising, n - 1, -n); count > 0; count--) {
        factor += pick(rising, -1, 1);
        product *= factor;
    }
    return (Recurrence){product, r * POLYNOMIAL(r, GAMMA_TERMS), rising};
}

HELPER real stirling_series(real a) {
    real inverse = 1 / a;
    return inverse * POLYNOMIAL(inverse * inverse, STIRLING_TERMS);
}

// gamma(x) * gamma(-x).
HELPER real reflection(real x) { return -PI / (x * sinpi(x)); }

BUILTIN real tgamma(real x) {
    real a = magnitude(x), result;
    if (a < STIRLING_FROM) {
        Recurrence steps = recur(x);
        real denominator = pick(steps.rising, 1, steps.product) * (1 + steps.excess);
        result = pick(steps.rising, steps.product, 1) / denominator;
    } else {
        // Far past overflow and underflow, yet a - 1/2 is exact.
        a = at_most(a, 256);
        Wide power = wide_product(wide_log(a), a - 0.5f), head = wide_sum(power.high, -a);
        Wide logarithm = wide_sum(head.high, head.low + power.low + stirling_series(a));
        Split growth = split_exp((Wide){times_sign(logarithm.high, x), times_sign(logarithm.low, x)});
        real factor = pick(x < 0, reflection(x) * (1 / SQRT_TWO_PI), SQRT_TWO_PI);
        result = ldexp(growth.mantissa * factor, (int)growth.exponent);
    }
    return pick(x < 0 & is_integer(x), REAL_NAN, result);
}

BUILTIN real lgamma_r(real x, private int *sign) {
    real a = magnitude(x), result;
    if (a < STIRLING_FROM) {
        Recurrence steps = recur(x);
        real log_product = log(magnitude(steps.product));
        result = pick(steps.rising, log_product, -log_product) - log1p(steps.excess);
    } else {
        real growth = (a - 0.5f) * (log(a) - 1) + (stirling_series(a) - 0.5f);
        real factor = pick(x < 0, magnitude(reflection(x)) * (1 / SQRT_TWO_PI), SQRT_TWO_PI);
        result = log(factor) + times_sign(growth, x);
    }
    bool pole = x <= 0 & is_integer(x), negative = x < 0 & is_odd(__builtin_elementwise_floor(x));
    *sign = pole | is_nan(x) ? 0 : negative ? -1 : 1;
    return pick(pole, REAL_INFINITY, result);
}

BUILTIN real lgamma(real x) {
    int sign;
    return lgamma_r(x, &sign);
}

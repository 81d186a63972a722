// Logarithms. With x = 2^exponent * (1 + f) and s = f / (2 + f), log(1 + f) = 2 s + 2/3 s^3 + ...
#pragma once

#include "real.h"

// f - log(1 + f). As 2 s = f - s f, the rounding of s touches only this smaller part.
HELPER real log_deficit(real f) {
    real s = f / (f + 2), z = s * s;
    return s * (f - z * POLYNOMIAL(z, LOG_TERMS));
}

// log(x), with about nine more bits than `real` has. `low` has no meaning unless `high` is finite.
HELPER Wide wide_log(real x) {
    Split parts = split(x);
    real f = parts.mantissa - 1, s = f / (parts.mantissa + 1);
    Wide square = wide_product(s, s);
    // A float's exponents are small enough for a power to bear the rounding of the cube.
    Wide cube = BY_PRECISION(((Wide){square.high * s, 0}), wide_product(square, s));
    // What s lacks, times the slope: the division's remainder over 1 + s.
    real remainder = residual(-s, f, f - 2 * s), damped = remainder - remainder * s;
    real low = damped * square.high + damped;
    low = BY_PRECISION(low, cube.low * TWO_THIRDS + low);

    real octaves = parts.exponent * LN2_1;
    real rounded = 2 * s + octaves;
    Wide head = {rounded, 2 * s + (octaves - rounded)};
    real factor = TWO_THIRDS + POLYNOMIAL(square.high, LOG_WIDE_TERMS);
    real high = cube.high * factor + head.high;
    real dropped = cube.high * factor + (head.high - high);
    return (Wide){high, dropped + (head.low + (parts.exponent * LN2_2 + low))};
}

// log(1 + x) + octaves * log(2).
HELPER real shifted_log1p(real x, real octaves) {
    real sum = 1 + x;
    Split parts = split(sum);
    bool near_one = parts.exponent == 0;
    real f = pick(near_one, x, parts.mantissa - 1);
    real lost = pick(near_one | !is_finite(parts.exponent), 0, (x - (sum - 1)) / sum);
    real exponent = parts.exponent + octaves;
    return exponent * LN2_1 + (f - (log_deficit(f) - (exponent * LN2_2 + lost)));
}

BUILTIN real log(real x) {
    Split parts = split(x);
    real f = parts.mantissa - 1;
    return parts.exponent * LN2 + (f - log_deficit(f));
}

BUILTIN real log2(real x) {
    Split parts = split(x);
    real f = parts.mantissa - 1;
    return (f - log_deficit(f)) * LOG2_E + parts.exponent;
}

// The exponent's share is added in two pieces, so that powers of ten give integers.
BUILTIN real log10(real x) {
    Split parts = split(x);
    real f = parts.mantissa - 1;
    return parts.exponent * LOG10_2_1 + (f * LOG10_E + (parts.exponent * LOG10_2_2 - log_deficit(f) * LOG10_E));
}

BUILTIN real log1p(real x) { return pick(x == 0, x, shifted_log1p(x, 0)); }

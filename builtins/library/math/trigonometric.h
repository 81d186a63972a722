// Sine, cosine and tangent, of radians and of half turns.
#pragma once

#include "reduction.h"

// For |r| <= pi / 2. Rounding could carry the peak past 1, where a caller's `acos` or `sqrt` would give NaN.
HELPER real sine(real r) { return within(ODD_POLYNOMIAL(r, SIN_TERMS), 1); }

// tan(r), or tan(r + pi / 2) if `shifted`, for |r| <= pi / 4.
HELPER real tangent(real r, bool shifted) {
    real z = r * r;
    real s = ODD_POLYNOMIAL(r, SIN_OCTANT_TERMS), c = POLYNOMIAL(z, COS_OCTANT_TERMS) * z + 1;
    return pick(shifted, -c, s) / pick(shifted, s, c);
}

BUILTIN real sin(real x) { return sine(fold(x, 0)); }
BUILTIN real cos(real x) { return sine(fold(x, -0.5f)); }

BUILTIN real sincos(real x, private real *cosine) {
    *cosine = cos(x);
    return sin(x);
}

BUILTIN real tan(real x) {
    Reduced reduced = reduce_moderate(x, 2, 0);
    if (UNLIKELY(magnitude(x) > MODERATE_ANGLE)) {
        reduced = reduce_huge(x, 2, 0);
    }
    return tangent(reduced.angle, reduced.odd != 0);
}

// Exactly x modulo 2, between -1 and 1.
HELPER real within_turn(real x) { return x - 2 * nearest(0.5f * x); }

BUILTIN real sinpi(real x) {
    real t = within_turn(x), a = magnitude(t), folded = at_most(a, 1 - a);
    return with_sign(sine(folded * PI), pick(folded == 0, x, t));
}

BUILTIN real cospi(real x) { return sine((0.5f - magnitude(within_turn(x))) * PI); }

BUILTIN real tanpi(real x) {
    real t = within_turn(magnitude(x)), quarters = nearest(2 * t), r = t - 0.5f * quarters;
    real result = tangent(r * PI, magnitude(quarters) == 1);
    // Zeros and poles are positive in the first half of a turn, and negative in the second.
    result = pick(r == 0, with_sign(result, pick(t == 0 | t == 0.5f, 1, -1)), result);
    return times_sign(result, x);
}

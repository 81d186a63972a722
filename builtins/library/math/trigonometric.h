// Sine, cosine and tangent, of radians and of half turns.
#pragma once

#include "reduction.h"

// For |r| <= pi / 2. Rounding could carry the peak past 1, where a caller's `acos` or `sqrt` would give NaN.
HELPER real sine(real r) { return within(ODD_POLYNOMIAL(r, SIN_TERMS), 1); }

// These are for |r| <= pi / 4.
HELPER real octant_sine(real r) { return ODD_POLYNOMIAL(r, SIN_OCTANT_TERMS); }
HELPER real octant_cosine(real r) { return POLYNOMIAL(r * r, COS_OCTANT_TERMS) * (r * r) + 1; }

// tan(r), or tan(r + pi / 2) if `shifted`, for |r| <= pi / 4. A quotient adds up errors, so its cosine has one more term.
HELPER real tangent(real r, bool shifted) {
    real s = octant_sine(r), c = POLYNOMIAL(r * r, FINE_COS_OCTANT_TERMS) * (r * r) + 1;
    return pick(shifted, -c, s) / pick(shifted, s, c);
}

HELPER real negate_in_second_half_turn(real x, word quarters) {
    return times_sign(x, from_bits(quarters << (WORD_BITS - 2)));
}

// Either result needs both polynomials, so the other comes nearly free. As this function is `const`, the front end merges
// the calls that `sin` and `cos` make for one angle.
BUILTIN __attribute__((const)) real2 __clift_sine_and_cosine(real x) {
    Reduced reduced = reduce(x);
    real s = octant_sine(reduced.angle), c = octant_cosine(reduced.angle);
    bool swapped = reduced.count & 1;
    return (real2)(negate_in_second_half_turn(pick(swapped, c, s), reduced.count),
                   negate_in_second_half_turn(pick(swapped, s, c), reduced.count + 1));
}

BUILTIN real sin(real x) { return __clift_sine_and_cosine(x).x; }
BUILTIN real cos(real x) { return __clift_sine_and_cosine(x).y; }

BUILTIN real sincos(real x, private real *cosine) {
    real2 both = __clift_sine_and_cosine(x);
    *cosine = both.y;
    return both.x;
}

BUILTIN real tan(real x) {
    Reduced reduced = reduce(x);
    return tangent(reduced.angle, reduced.count & 1);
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

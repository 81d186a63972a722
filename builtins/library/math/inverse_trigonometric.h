// Inverse trigonometric functions. Each is written once for angles in radians and in half turns.
#pragma once

#include "real.h"

typedef struct {
    real per_radian, half_turn;
} Unit;

#define RADIANS ((Unit){1, PI})
#define HALF_TURNS ((Unit){INVERSE_PI, 1})

// asin(a) up to a = 1/2. Beyond that, half of acos(a), which is asin(sqrt((1 - a) / 2)).
HELPER real small_arcsine(real a, Unit unit) {
    bool far = a > 0.5f;
    real z = pick(far, 0.5f - 0.5f * a, a * a), r = pick(far, square_root(z), a);
    return (POLYNOMIAL(z, ASIN_TERMS) * (z * r) + r) * unit.per_radian;
}

HELPER real arcsine(real x, Unit unit) {
    real a = magnitude(x), angle = small_arcsine(a, unit);
    return times_sign(pick(a > 0.5f, unit.half_turn / 2 - 2 * angle, angle), x);
}

HELPER real arccosine(real x, Unit unit) {
    real a = magnitude(x), angle = times_sign(small_arcsine(a, unit), x);
    return pick(a > 0.5f, 2 * angle + pick(x < 0, unit.half_turn, 0), unit.half_turn / 2 - angle);
}

// The angle of a point with no negative coordinate, off the diagonal.
HELPER real quadrant_angle(real y, real x, Unit unit) {
    bool steep = x < y;
    real t = pick(steep, x, y) / pick(steep, y, x);
    real angle = ODD_POLYNOMIAL(t, ATAN_TERMS) * unit.per_radian;
    return pick(steep, unit.half_turn / 2 - angle, angle);
}

// Programs get pi from atan(1), so that value is rounded correctly.
HELPER real arctangent(real x, Unit unit) {
    real a = magnitude(x);
    return times_sign(pick(a == 1, unit.half_turn / 4, quadrant_angle(a, 1, unit)), x);
}

HELPER real arctangent(real y, real x, Unit unit) {
    real a = magnitude(y), b = magnitude(x);
    // The diagonal includes two zeros and two infinities, which have no quotient.
    real angle = pick(a == b, pick(a == 0, 0, unit.half_turn / 4), quadrant_angle(a, b, unit));
    return times_sign(pick(has_sign_bit(x), unit.half_turn - angle, angle), y);
}

BUILTIN real asin(real x) { return arcsine(x, RADIANS); }
BUILTIN real asinpi(real x) { return arcsine(x, HALF_TURNS); }
BUILTIN real acos(real x) { return arccosine(x, RADIANS); }
BUILTIN real acospi(real x) { return arccosine(x, HALF_TURNS); }
BUILTIN real atan(real x) { return arctangent(x, RADIANS); }
BUILTIN real atanpi(real x) { return arctangent(x, HALF_TURNS); }
BUILTIN real atan2(real y, real x) { return arctangent(y, x, RADIANS); }
BUILTIN real atan2pi(real y, real x) { return arctangent(y, x, HALF_TURNS); }

// Argument reduction for the trigonometric functions: takes a multiple of pi, or of a part of it, off an angle.
#pragma once

#include "real.h"

// Up to here a few pieces of pi are enough, and the rounded quotient leaves the angle within the polynomials' range.
#define MODERATE_ANGLE BY_PRECISION(0x1p16f, 0x1p23)

typedef JOIN(real, 2) real2;

#define DIGIT 24
static constant int INVERSE_PI_TABLE[] = {INVERSE_PI_DIGITS};

// x = (n + offset) * pi / parts + angle, where n is the nearest integer and `parts` is 1 or 2.
typedef struct {
    real angle;
    // Its last two bits are those of n.
    word count;
} Reduced;

// Adds to a sum of quarter turns, of which only the remainder modulo 4 matters. The first step is exact, and `low` gathers
// what the second rounds away.
HELPER void add_turns(double term, private double *high, private double *low) {
    term -= 4 * __builtin_elementwise_roundeven(0.25 * term);
    double sum = *high + term, taken = sum - *high;
    *low += (*high - (sum - taken)) + (term - taken);
    *high = sum;
}

// Payne and Hanek's method: multiplies by only those digits of 2 / pi whose products are neither multiples of 4 nor
// negligible. Each product is exact in a double, and so is the sum for as long as its terms cancel.
//
// Gives the angle for two parts and no offset, and n + ROUNDER. All callers share one copy, which keeps kernels small.
BUILTIN __attribute__((noinline, cold)) real2 __clift_reduce_angle(real x) {
    int exponent = (int)((to_bits(x) & ~SIGN_BIT) >> MANTISSA_BITS) - (EXPONENT_BIAS + MANTISSA_BITS);
    // Divides by 24, exactly for these exponents.
    int first = __builtin_elementwise_max(exponent - 1, 0) * 2731 >> 16;
    double scaled = x * AS(double, (ulong)(uint)(1023 - DIGIT * first) << 52) * 2;
    double high = 0, low = 0, count = 0;
#pragma nounroll
    for (int i = 0; i < BY_PRECISION(5, 9); i++) {
        scaled *= 0x1p-24;
        double digit = INVERSE_PI_TABLE[first + i];
        double leading = BY_PRECISION(scaled, upper_half(scaled));
        add_turns(leading * digit, &high, &low);
        BY_PRECISION((void)0, add_turns((scaled - leading) * digit, &high, &low));
        double n = __builtin_elementwise_roundeven(high);
        high -= n;
        count += n;
    }
    real angle = BY_PRECISION((high + low) * M_PI, high * PI_1 + (low * PI_1 + high * PI_2));
    return (real2)(angle / 2, (real)count + ROUNDER);
}

// Cody and Waite's method. The pieces of pi are positive, which keeps the sign of a zero.
HELPER Reduced reduce_moderate(real x, int parts, real offset) {
    real inverse = parts * INVERSE_PI, share = 1.0f / parts;
    real rounded = offset == 0 ? x * inverse + ROUNDER : (x * inverse - offset) + ROUNDER;
    real n = offset == 0 ? rounded - ROUNDER : (rounded - ROUNDER) + offset;
    real angle;
    if (__clift_has_fma()) {
        angle = x - n * (share * PI_1) - n * (share * PI_2) - n * (share * PI_3);
    } else {
        double m = n * share;
        angle = BY_PRECISION(x - m * SHORT_PI_1 - m * (SHORT_PI_2 + SHORT_PI_3),
                             x - m * SHORT_PI_1 - m * SHORT_PI_2 - m * SHORT_PI_3 - m * SHORT_PI_4);
    }
    return (Reduced){angle, to_bits(rounded)};
}

// Takes quarter turns off any angle, which leaves at most pi / 4.
HELPER Reduced reduce(real x) {
    Reduced reduced = reduce_moderate(x, 2, 0);
    if (UNLIKELY(magnitude(x) > MODERATE_ANGLE)) {
        real2 result = __clift_reduce_angle(x);
        reduced = (Reduced){result.x, to_bits(result.y)};
    }
    return reduced;
}

HELPER real negate_if_odd(Reduced reduced) {
    return from_bits(to_bits(reduced.angle) ^ reduced.count << (WORD_BITS - 1));
}

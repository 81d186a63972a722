// Remainders, by long division in floating point.
#pragma once

#include "exact.h"

// A digit of the quotient times half a significand must be exact.
#define DIGIT_BITS (MANTISSA_BITS / 2 - 1)

typedef struct {
    // Of the magnitudes, with the quotient rounded down. It is NaN where the division has no meaning.
    real remainder;
    // A small integer that equals the quotient modulo 128.
    real quotient;
} Division;

HELPER Division divide_magnitudes(real x, real y) {
    real divisor = magnitude(y), rest = pick(is_finite(x) & divisor > 0, magnitude(x), REAL_NAN), quotient = 0;
    real normal = divisor * pick(divisor < LEAST_NORMAL, TWO_TO(MANTISSA_BITS), 1);
    real significand = from_bits((to_bits(normal) & MANTISSA_MASK) | to_bits(1));
    while (rest >= divisor) {
        // The divisor times a power of two, such that the digit has no more than DIGIT_BITS + 1 bits.
        real place = from_bits(to_bits(rest) & ~MANTISSA_MASK) * TWO_TO(-DIGIT_BITS);
        real step = at_least(significand * place, divisor), step_high = upper_half(step);
        real digit = floor(rest / step);
        rest = rest - digit * step_high - digit * (step - step_high);
        // The division may have rounded up to an integer.
        bool too_far = rest < 0;
        rest += pick(too_far, step, 0);
        real weighted = (digit - pick(too_far, 1, 0)) * at_most(step / divisor, 128);
        quotient += weighted - 128 * floor(weighted * 0x1p-7f);
    }
    return (Division){rest, quotient};
}

BUILTIN real fmod(real x, real y) { return with_sign(divide_magnitudes(x, y).remainder, x); }

BUILTIN real remquo(real x, real y, private int *quotient) {
    Division division = divide_magnitudes(x, y);
    int count = to_bits(division.quotient + ROUNDER);
    real below = division.remainder, above = magnitude(y) - below;
    bool round_up = above < below | (above == below & count);
    count = (count + round_up) & 127;
    *quotient = has_sign_bit(times_sign(x, y)) ? -count : count;
    return times_sign(pick(round_up, -above, below), x);
}

BUILTIN real remainder(real x, real y) {
    int quotient;
    return remquo(x, y, &quotient);
}

// The math functions for `float`.

#define real float
#define MANTISSA_BITS 23
#define EXPONENT_BIAS 127
#define BY_PRECISION(single, double) (single)

#include "coefficients_float.h"
#include "functions.h"
#include "fast.h"

// The math functions for `double`.

#define real double
#define MANTISSA_BITS 52
#define EXPONENT_BIAS 1023
#define BY_PRECISION(single, double) (double)

#include "coefficients_double.h"
#include "functions.h"

// Every math function for the type `real`.
#pragma once

#include "exact.h"
#include "exponential.h"
#include "gamma.h"
#include "hyperbolic.h"
#include "inverse_trigonometric.h"
#include "logarithm.h"
#include "overloads.h"
#include "power.h"
#include "remainder.h"
#include "trigonometric.h"
#include "error_function.h"

MATH_OVERLOADS(real)

// The `float` operations that a back end may compute from the CPU's estimates.
//
// The pragma gives an operation LLVM's flag `arcp`, from which the front end makes an approximate one.
#pragma once

#include "generic.h"

HELPER float estimated_quotient(float x, float y) {
#pragma clang fp reciprocal(on)
    return x / y;
}

HELPER float estimated_root(float x) {
#pragma clang fp reciprocal(on)
    return __builtin_elementwise_sqrt(x);
}

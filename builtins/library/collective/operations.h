// The operations that reductions and scans fold with. Each list calls `M(name, T, identity, combination)`.
#pragma once

#include "limits.h"

#define ADD(a, b) a + b
#define MULTIPLY(a, b) a * b
// A NaN in `b` loses, and `a` starts as the identity.
#define LEAST(a, b) b < a ? b : a
#define GREATEST(a, b) b > a ? b : a
#define AND(a, b) a & b
#define OR(a, b) a | b
#define XOR(a, b) a ^ b
#define BOTH(a, b) a & (b != 0)
#define EITHER(a, b) a | (b != 0)
#define JUST_ONE(a, b) a ^ (b != 0)

#define EACH_CORE_OPERATION(T, M) M(add, T, 0, ADD) M(min, T, HIGHEST(T), LEAST) M(max, T, LOWEST(T), GREATEST)
#define EACH_ARITHMETIC_OPERATION(T, M) EACH_CORE_OPERATION(T, M) M(mul, T, 1, MULTIPLY)
#define EACH_BITWISE_OPERATION(T, M) M(and, T, (T)-1, AND) M(or, T, 0, OR) M(xor, T, 0, XOR)
#define EACH_LOGICAL_OPERATION(M) \
    M(logical_and, int, 1, BOTH) M(logical_or, int, 0, EITHER) M(logical_xor, int, 0, JUST_ONE)

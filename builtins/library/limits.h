// The range of each scalar type.
#pragma once

#include "generic.h"

#define RANGE_char CHAR_MIN, CHAR_MAX
#define RANGE_uchar 0, UCHAR_MAX
#define RANGE_short SHRT_MIN, SHRT_MAX
#define RANGE_ushort 0, USHRT_MAX
#define RANGE_int INT_MIN, INT_MAX
#define RANGE_uint 0, UINT_MAX
#define RANGE_long LONG_MIN, LONG_MAX
#define RANGE_ulong 0, ULONG_MAX
#define RANGE_half -INFINITY, INFINITY
#define RANGE_float -INFINITY, INFINITY
#define RANGE_double -INFINITY, INFINITY

#define FACT_LOWEST(lowest, highest) lowest
#define FACT_HIGHEST(lowest, highest) highest

#define LOWEST(T) ((T)FACT(FACT_LOWEST, RANGE_##T))
#define HIGHEST(T) ((T)FACT(FACT_HIGHEST, RANGE_##T))

// For integers, and vectors of them, all of one type.
#define BOUNDED(x, lowest, highest) __builtin_elementwise_min(__builtin_elementwise_max(x, lowest), highest)

// Conversions between integers, which have nothing to round.
#include "convert.h"

// The ends of the range that both types have. Every lowest value is a `long`, and every highest a `ulong`.
#define SHARED_LOWEST(TO, FROM) (FROM)((long)LOWEST(TO) > (long)LOWEST(FROM) ? LOWEST(TO) : LOWEST(FROM))
#define SHARED_HIGHEST(TO, FROM) (FROM)((ulong)HIGHEST(TO) < (ulong)HIGHEST(FROM) ? HIGHEST(TO) : HIGHEST(FROM))

#define BETWEEN_INTEGERS(TO, FROM)                                                                             \
    HELPER TO saturated_##TO(FROM x) { return BOUNDED(x, SHARED_LOWEST(TO, FROM), SHARED_HIGHEST(TO, FROM)); } \
    CONVERT_EXACT(TO, , FROM, x)                                                                               \
    CONVERT_EXACT(TO, _sat, FROM, saturated_##TO(x))
EACH_INTEGER(FROM_EACH_INTEGER, BETWEEN_INTEGERS)

// Sub-group reductions and scans.
//
// They visit the active lanes in order. The visited lane is the same for the whole sub-group, so the loop and the
// running total stay scalar, and one loop serves uniform and divergent callers alike.
#include "lanes.h"
#include "operations.h"

#define FOLD(f, T, identity, combine, keep)                                  \
    BUILTIN T f(T x) {                                                       \
        T after = identity, result = identity;                               \
        for (ulong lanes = active_lanes(); lanes != 0; lanes &= lanes - 1) { \
            uint lane = first_of(lanes);                                     \
            T before = after, value = from_lane(x, lane);                    \
            after = combine(before, value);                                  \
            result = keep;                                                   \
        }                                                                    \
        return result;                                                       \
    }

#define FOLDS(prefix, name, T, identity, combine)                                                   \
    FOLD(prefix##_reduce_##name, T, identity, combine, after)                                       \
    FOLD(prefix##_scan_inclusive_##name, T, identity, combine, lane == own_lane() ? after : result) \
    FOLD(prefix##_scan_exclusive_##name, T, identity, combine, lane == own_lane() ? before : result)

#define UNIFORM(name, T, identity, combine) FOLDS(sub_group, name, T, identity, combine)

#define NON_UNIFORM(name, T, identity, combine)                              \
    FOLDS(sub_group_non_uniform, name, T, identity, combine)                 \
    BUILTIN T sub_group_clustered_reduce_##name(T x, uint cluster) {         \
        T total = identity;                                                  \
        for (ulong lanes = active_lanes(); lanes != 0; lanes &= lanes - 1) { \
            uint lane = first_of(lanes);                                     \
            T value = from_lane(x, lane), combined = combine(total, value);  \
            total = (lane ^ own_lane()) < cluster ? combined : total;        \
        }                                                                    \
        return total;                                                        \
    }

EACH_TYPE(EACH_CORE_OPERATION, UNIFORM)
EACH_TYPE(EACH_ARITHMETIC_OPERATION, NON_UNIFORM)
EACH_INTEGER(EACH_BITWISE_OPERATION, NON_UNIFORM)
EACH_LOGICAL_OPERATION(NON_UNIFORM)

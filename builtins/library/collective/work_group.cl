// Work-group collectives, with cl_khr_work_group_uniform_arithmetic.
//
// One thread runs the whole group, so a tree would gain nothing: between two barriers, the first work-item folds the
// values in order.
#include "operations.h"
#include "work_item.h"

// The group's scratch memory. Each work-item has an entry of 64 bits, and after all those one of 32 bits, so that a batch
// stores either size side by side. A fold needs no closing barrier: until the next one's first barrier, a work-item
// writes only its own entries.
struct scratch {
    ulong total, broadcast;
    ulong items[];
};

#define SCRATCH(T, field) (*(local T *)&((local struct scratch *)__clift_group_scratch())->field)

HELPER local uint *narrow_items(void) { return &SCRATCH(uint, items[items_in_group()]); }

#define ENTRY(T, item) (*(BITS(T) == 64 ? &SCRATCH(T, items[item]) : (local T *)(narrow_items() + (item))))

#define FOLD(T, identity, combine, entry)          \
    ENTRY(T, item_in_group()) = x;                 \
    __clift_barrier();                             \
    if (item_in_group() == 0) {                    \
        T after = identity;                        \
        ulong count = items_in_group();            \
        _Pragma("unroll 4")                        \
        for (ulong i = 0; i < count; i++) {        \
            T before = after, value = ENTRY(T, i); \
            after = combine(before, value);        \
            entry;                                 \
        }                                          \
        SCRATCH(T, total) = after;                 \
    }                                              \
    __clift_barrier()

#define COLLECTIVES(name, T, identity, combine)           \
    BUILTIN T work_group_reduce_##name(T x) {             \
        FOLD(T, identity, combine, );                     \
        return SCRATCH(T, total);                         \
    }                                                     \
    BUILTIN T work_group_scan_inclusive_##name(T x) {     \
        FOLD(T, identity, combine, ENTRY(T, i) = after);  \
        return ENTRY(T, item_in_group());                 \
    }                                                     \
    BUILTIN T work_group_scan_exclusive_##name(T x) {     \
        FOLD(T, identity, combine, ENTRY(T, i) = before); \
        return ENTRY(T, item_in_group());                 \
    }

#define BROADCASTS(T)                                                       \
    BUILTIN T work_group_broadcast(T value, size_t x) {                     \
        if (item_in_group() == (uint)x)                                     \
            SCRATCH(T, broadcast) = value;                                  \
        __clift_barrier();                                                  \
        value = SCRATCH(T, broadcast);                                      \
        __clift_barrier();                                                  \
        return value;                                                       \
    }                                                                       \
    BUILTIN T work_group_broadcast(T value, size_t x, size_t y) {           \
        return work_group_broadcast(value, (size_t)linear_id(x, y, 0));     \
    }                                                                       \
    BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) { \
        return work_group_broadcast(value, (size_t)linear_id(x, y, z));     \
    }

#define FLOAT_COLLECTIVES(T) BROADCASTS(T) EACH_ARITHMETIC_OPERATION(T, COLLECTIVES)
#define INTEGER_COLLECTIVES(T) FLOAT_COLLECTIVES(T) EACH_BITWISE_OPERATION(T, COLLECTIVES)
INTEGER_COLLECTIVES(int)
INTEGER_COLLECTIVES(uint)
INTEGER_COLLECTIVES(long)
INTEGER_COLLECTIVES(ulong)
EACH_FLOAT(FLOAT_COLLECTIVES)
EACH_LOGICAL_OPERATION(COLLECTIVES)

BUILTIN int work_group_all(int predicate) { return work_group_reduce_logical_and(predicate); }
BUILTIN int work_group_any(int predicate) { return work_group_reduce_logical_or(predicate); }

// Work-group collectives, with cl_khr_work_group_uniform_arithmetic.
//
// The group's values are laid out in rows of 16, and the first 16 work-items each fold a column, in SIMD lanes. Any 16
// neighbouring results of that hold every earlier value once, so a tree over them gives a scan's result, and a tree over
// the columns' totals a reduction's. The order depends on nothing but the size of the group.
#include "operations.h"
#include "work_item.h"

#define COLUMNS 16

// The group's scratch memory has a cache line for broadcasts, and then two arrays, `INPUTS` and `OUTPUTS`. Each has room
// for a row before its first entry. A collective needs no closing barrier: after its last one it reads only outputs, and
// before its first it writes only inputs.
#define WORDS ((local ulong *)__clift_group_scratch())
#define BROADCAST(T) (*(local T *)WORDS)
#define INPUTS(T) ((local T *)(WORDS + 8 + COLUMNS))
#define OUTPUTS(T) ((local T *)(WORDS + 8 + COLUMNS + items_in_group() + COLUMNS))

// Runs `after_row` for each entry but a column's first, with its index in `at` and the column's result so far in `x`. Then
// it runs `after_column` for each `column`, even of a group that is too small to have them all.
#define FOLD_COLUMNS(T, identity, combine, after_row, after_column) \
    int item = item_in_group(), count = items_in_group();           \
    INPUTS(T)[item] = x = combine((T)identity, x);                  \
    __clift_barrier();                                              \
    if (item < COLUMNS) {                                           \
        int column = item, row = COLUMNS, at;                       \
        for (; row + COLUMNS <= count; row += COLUMNS) {            \
            x = combine(x, INPUTS(T)[at = row + column]);           \
            after_row;                                              \
        }                                                           \
        if ((at = row + column) < count) {                          \
            x = combine(x, INPUTS(T)[at]);                          \
            after_row;                                              \
        }                                                           \
        after_column;                                               \
    }                                                               \
    x = identity;                                                   \
    for (int column = count; column < COLUMNS; column++) {          \
        if (item == 0) {                                            \
            after_column;                                           \
        }                                                           \
    }                                                               \
    __clift_barrier()

// `combine_` joins two values, and `four_` joins an entry with the three that lie `step` apart before it.
#define COLLECTIVES(name, T, identity, combine)                                                                     \
    HELPER T combine_##name(T a, T b) { return combine(a, b); }                                                     \
    HELPER T tree_##name(T a, T b, T c, T d) { return combine_##name(combine_##name(a, b), combine_##name(c, d)); } \
    HELPER T four_##name(local T *last, int step) {                                                                 \
        return tree_##name(last[-3 * step], last[-2 * step], last[-step], *last);                                   \
    }                                                                                                               \
    BUILTIN T work_group_reduce_##name(T x) {                                                                       \
        FOLD_COLUMNS(T, identity, combine_##name, , OUTPUTS(T)[column] = x);                                        \
        local T *totals = OUTPUTS(T);                                                                               \
        return tree_##name(four_##name(totals + 3, 1), four_##name(totals + 7, 1), four_##name(totals + 11, 1),     \
                           four_##name(totals + 15, 1));                                                            \
    }                                                                                                               \
    HELPER T scan_##name(T x, int lag) {                                                                            \
        FOLD_COLUMNS(T, identity, combine_##name, INPUTS(T)[at] = x,                                                \
                     INPUTS(T)[column - COLUMNS] = OUTPUTS(T)[column - COLUMNS] = identity);                        \
        OUTPUTS(T)[item] = four_##name(INPUTS(T) + item, 1);                                                        \
        __clift_barrier();                                                                                          \
        return four_##name(OUTPUTS(T) + item - lag, 4);                                                             \
    }                                                                                                               \
    BUILTIN T work_group_scan_inclusive_##name(T x) { return scan_##name(x, 0); }                                   \
    BUILTIN T work_group_scan_exclusive_##name(T x) { return scan_##name(x, 1); }

#define BROADCASTS(T)                                                       \
    BUILTIN T work_group_broadcast(T value, size_t x) {                     \
        if (item_in_group() == (uint)x)                                     \
            BROADCAST(T) = value;                                           \
        __clift_barrier();                                                  \
        value = BROADCAST(T);                                               \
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

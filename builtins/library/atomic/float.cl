// cl_ext_float_atomics. Each update is a loop around a compare-and-exchange.
#include "c11.h"

#define UPDATE(f, SPACE, T, updated)                                                                   \
    EACH_FORM(T, f, (volatile SPACE atomic_##T *object, T value),                                      \
        UNSIGNED(T) expected, found = __atomic_load_n(WORD(SPACE, T, object), __ATOMIC_RELAXED);       \
        do {                                                                                           \
            expected = found;                                                                          \
            T old = AS(T, expected);                                                                   \
            found = compare_exchange(WORD(SPACE, T, object), expected, AS(UNSIGNED(T), (T)(updated))); \
        } while (found != expected);                                                                   \
        return AS(T, found);)

#define WHOLE_WORD(SPACE, U) \
    HELPER U compare_exchange(SPACE U *word, U expected, U value) { return COMPARE_EXCHANGE(word, expected, value); }
EACH_SHARED_SPACE(WHOLE_WORD, uint)
EACH_SHARED_SPACE(WHOLE_WORD, ulong)

// The kernel IR has no 16-bit atomics, so this exchanges the aligned 32 bits around the half.
#define HALF_WORD(SPACE)                                                                     \
    HELPER ushort compare_exchange(SPACE ushort *half_word, ushort expected, ushort value) { \
        uint index = (uint)(ulong)half_word / 2 % 2, shift = 16 * index;                     \
        SPACE uint *word = (SPACE uint *)(half_word - index);                                \
        uint before, found = __atomic_load_n(word, __ATOMIC_RELAXED);                        \
        do {                                                                                 \
            uint neighbour = found & ~(0xffffu << shift);                                    \
            before = neighbour | (uint)expected << shift;                                    \
            found = COMPARE_EXCHANGE(word, before, neighbour | (uint)value << shift);        \
        } while ((found != before) & ((ushort)(found >> shift) == expected));                \
        return found >> shift;                                                               \
    }
EACH_SHARED_SPACE(HALF_WORD)

#define ARITHMETIC(SPACE, T)                                                     \
    UPDATE(atomic_fetch_add, SPACE, T, old + value)                              \
    UPDATE(atomic_fetch_sub, SPACE, T, old - value)                              \
    UPDATE(atomic_fetch_min, SPACE, T, __builtin_elementwise_minnum(old, value)) \
    UPDATE(atomic_fetch_max, SPACE, T, __builtin_elementwise_maxnum(old, value))
EACH_SHARED_SPACE(ARITHMETIC, float)
EACH_SHARED_SPACE(ARITHMETIC, double)
EACH_SHARED_SPACE(ARITHMETIC, half)

// Clang's table of builtins gives `atomic_store` an atomic value, and its header a plain one.
#define HALF_ACCESSES(SPACE)                                                                                         \
    UPDATE(atomic_exchange, SPACE, half, value)                                                                      \
    EACH_FORM(void, atomic_store, (volatile SPACE atomic_half *object, half value), atomic_exchange(object, value);) \
    EACH_FORM(void, atomic_store, (volatile SPACE atomic_half *object, atomic_half value),                           \
        atomic_exchange(object, *(private half *)&value);)                                                           \
    EACH_FORM(half, atomic_load, (volatile SPACE atomic_half *object),                                               \
        return as_half(__atomic_load_n(WORD(SPACE, half, object), __ATOMIC_SEQ_CST));)
EACH_SHARED_SPACE(HALF_ACCESSES)

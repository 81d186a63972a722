// The atomic functions of OpenCL C 2.0.
#include "c11.h"

#define BITS_OF(T, value) AS(UNSIGNED(T), value)

#define ACCESSES(SPACE, T)                                                                                        \
    BUILTIN void atomic_init(volatile SPACE atomic_##T *object, T value) { *(volatile SPACE T *)object = value; } \
    EACH_FORM(T, atomic_load, (volatile SPACE atomic_##T *object),                                                \
        return AS(T, __atomic_load_n(WORD(SPACE, T, object), __ATOMIC_SEQ_CST));)                                 \
    EACH_FORM(T, atomic_exchange, (volatile SPACE atomic_##T *object, T value),                                   \
        return AS(T, __atomic_exchange_n(WORD(SPACE, T, object), BITS_OF(T, value), __ATOMIC_SEQ_CST));)          \
    EACH_FORM(void, atomic_store, (volatile SPACE atomic_##T *object, T value),                                   \
        if (order == memory_order_seq_cst)                                                                        \
            atomic_exchange(object, value);                                                                       \
        else                                                                                                      \
            __atomic_store_n(WORD(SPACE, T, object), BITS_OF(T, value), __ATOMIC_RELEASE);)

#define COMPARISON(f, SPACE, EXPECTED, T)                                                        \
    BUILTIN bool f(volatile SPACE atomic_##T *object, EXPECTED T *expected, T value) {           \
        UNSIGNED(T) wanted = BITS_OF(T, *expected);                                              \
        UNSIGNED(T) found = COMPARE_EXCHANGE(WORD(SPACE, T, object), wanted, BITS_OF(T, value)); \
        if (found != wanted)                                                                     \
            *expected = AS(T, found);                                                            \
        return found == wanted;                                                                  \
    }                                                                                            \
    BUILTIN bool f##_explicit(volatile SPACE atomic_##T *object, EXPECTED T *expected, T value,  \
                              memory_order success, memory_order failure) {                      \
        return f(object, expected, value);                                                       \
    }                                                                                            \
    BUILTIN bool f##_explicit(volatile SPACE atomic_##T *object, EXPECTED T *expected, T value,  \
                              memory_order success, memory_order failure, memory_scope scope) {  \
        return f(object, expected, value);                                                       \
    }
#define COMPARISONS(EXPECTED, SPACE, T)                            \
    COMPARISON(atomic_compare_exchange_strong, SPACE, EXPECTED, T) \
    COMPARISON(atomic_compare_exchange_weak, SPACE, EXPECTED, T)
#define NAMED_COMPARISONS(SPACE, T) \
    COMPARISONS(private, SPACE, T) COMPARISONS(global, SPACE, T) COMPARISONS(local, SPACE, T)

#define ATOMIC_TYPE(T)                                                                      \
    EACH_SHARED_SPACE(ACCESSES, T) NAMED_COMPARISONS(global, T) NAMED_COMPARISONS(local, T) \
    COMPARISONS(generic, generic, T)
ATOMIC_TYPE(int)
ATOMIC_TYPE(uint)
ATOMIC_TYPE(long)
ATOMIC_TYPE(ulong)
ATOMIC_TYPE(float)
ATOMIC_TYPE(double)

#define FETCH(operation, SPACE, T, Operand)                                                    \
    EACH_FORM(T, atomic_fetch_##operation, (volatile SPACE atomic_##T *object, Operand value), \
        return __atomic_fetch_##operation((SPACE T *)object, (T)value, __ATOMIC_SEQ_CST);)
#define FETCHES(SPACE, T, Operand)                                                            \
    FETCH(add, SPACE, T, Operand) FETCH(sub, SPACE, T, Operand) FETCH(min, SPACE, T, Operand) \
    FETCH(max, SPACE, T, Operand) FETCH(and, SPACE, T, Operand) FETCH(or, SPACE, T, Operand)  \
    FETCH(xor, SPACE, T, Operand)
EACH_SHARED_SPACE(FETCHES, int, int)
EACH_SHARED_SPACE(FETCHES, uint, uint)
EACH_SHARED_SPACE(FETCHES, long, long)
EACH_SHARED_SPACE(FETCHES, ulong, ulong)
// `atomic_uintptr_t` and `atomic_intptr_t` take operands of either sign.
EACH_SHARED_SPACE(FETCHES, ulong, long)
EACH_SHARED_SPACE(FETCHES, long, ulong)

#define FLAGS(SPACE)                                                                                                \
    EACH_FORM(bool, atomic_flag_test_and_set, (volatile SPACE atomic_flag *flag), return atomic_exchange(flag, 1);) \
    EACH_FORM(void, atomic_flag_clear, (volatile SPACE atomic_flag *flag), atomic_store_explicit(flag, 0, order);)
EACH_SHARED_SPACE(FLAGS)

// The atomic functions of OpenCL C 1.x, as `atomic_` and as `atom_`.
#include "generic.h"

#define UPDATE(f, operation, SPACE, T) \
    BUILTIN T f(volatile SPACE T *p, T value) { return __atomic_##operation((SPACE T *)p, value, __ATOMIC_SEQ_CST); }

// Most calls change nothing, and need no lock. These functions order no other memory, so a load can stand for them.
#define EXTREME(f, operation, beats, SPACE, T)                                                   \
    BUILTIN T f(volatile SPACE T *p, T value) {                                                  \
        T old = __atomic_load_n((SPACE T *)p, __ATOMIC_RELAXED);                                 \
        return value beats old ? __atomic_##operation((SPACE T *)p, value, __ATOMIC_SEQ_CST) : old; \
    }

#define ATOMICS(SPACE, prefix, T)                                                 \
    UPDATE(prefix##_add, fetch_add, SPACE, T)                                     \
    UPDATE(prefix##_sub, fetch_sub, SPACE, T)                                     \
    EXTREME(prefix##_min, fetch_min, <, SPACE, T)                                 \
    EXTREME(prefix##_max, fetch_max, >, SPACE, T)                                 \
    UPDATE(prefix##_and, fetch_and, SPACE, T)                                     \
    UPDATE(prefix##_or, fetch_or, SPACE, T)                                       \
    UPDATE(prefix##_xor, fetch_xor, SPACE, T)                                     \
    UPDATE(prefix##_xchg, exchange_n, SPACE, T)                                   \
    BUILTIN T prefix##_inc(volatile SPACE T *p) { return prefix##_add(p, (T)1); } \
    BUILTIN T prefix##_dec(volatile SPACE T *p) { return prefix##_sub(p, (T)1); } \
    BUILTIN T prefix##_cmpxchg(volatile SPACE T *p, T expected, T value) {        \
        return __sync_val_compare_and_swap((SPACE T *)p, expected, value);        \
    }
EACH_SHARED_SPACE(ATOMICS, atomic, int)
EACH_SHARED_SPACE(ATOMICS, atomic, uint)
EACH_SHARED_SPACE(ATOMICS, atom, int)
EACH_SHARED_SPACE(ATOMICS, atom, uint)
EACH_SHARED_SPACE(ATOMICS, atom, long)
EACH_SHARED_SPACE(ATOMICS, atom, ulong)

#define EXCHANGE_FLOAT(SPACE)                                                   \
    BUILTIN float atomic_xchg(volatile SPACE float *p, float value) {           \
        return as_float(atomic_xchg((volatile SPACE uint *)p, as_uint(value))); \
    }
EACH_SHARED_SPACE(EXCHANGE_FLOAT)

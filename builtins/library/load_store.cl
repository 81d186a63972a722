// `vload` and `vstore`, and their forms for `half`.
#include "generic.h"

// A copy stays one access, needs only the element's alignment, and touches no fourth element for a width of 3.
#define LOAD(SPACE, N, T)                                       \
    BUILTIN T##N vload##N(size_t offset, const SPACE T *p) {    \
        T##N data;                                              \
        __builtin_memcpy(&data, p + offset * N, N * sizeof(T)); \
        return data;                                            \
    }
#define STORE(SPACE, N, T)                                         \
    BUILTIN void vstore##N(T##N data, size_t offset, SPACE T *p) { \
        __builtin_memcpy(p + offset * N, &data, N * sizeof(T));    \
    }

#define LOADS_AND_STORES(N, T) EACH_SPACE(LOAD, N, T) EACH_WRITABLE_SPACE(STORE, N, T)
#define OF_EACH_WIDTH(T) EACH_WIDTH(LOADS_AND_STORES, T)
EACH_TYPE(OF_EACH_WIDTH)

// The aligned forms step over a fourth element for a width of 3.
#define ALIGNED_STEP(N) (N == 3 ? 4 : N)

#define LOAD_HALVES(N, SPACE)                                             \
    BUILTIN float##N vload_half##N(size_t offset, const SPACE half *p) {  \
        return convert_float##N(vload##N(offset, p));                     \
    }                                                                     \
    BUILTIN float##N vloada_half##N(size_t offset, const SPACE half *p) { \
        return vload_half##N(0, p + offset * ALIGNED_STEP(N));            \
    }
// Clang no longer declares the aligned forms for one element, but SPIR 1.2 calls them.
#define LOAD_HALF(SPACE)                                                                \
    BUILTIN float vload_half(size_t offset, const SPACE half *p) { return p[offset]; }  \
    BUILTIN float vloada_half(size_t offset, const SPACE half *p) { return p[offset]; } \
    EACH_WIDTH(LOAD_HALVES, SPACE)
EACH_SPACE(LOAD_HALF)

#define STORE_HALVES(N, SPACE, T, rounding)                                           \
    BUILTIN void vstore_half##N##rounding(T##N data, size_t offset, SPACE half *p) {  \
        vstore##N(convert_half##N##rounding(data), offset, p);                        \
    }                                                                                 \
    BUILTIN void vstorea_half##N##rounding(T##N data, size_t offset, SPACE half *p) { \
        vstore_half##N##rounding(data, 0, p + offset * ALIGNED_STEP(N));              \
    }
#define STORE_HALF(SPACE, T, rounding)                                          \
    BUILTIN void vstore_half##rounding(T data, size_t offset, SPACE half *p) {  \
        p[offset] = convert_half##rounding(data);                               \
    }                                                                           \
    BUILTIN void vstorea_half##rounding(T data, size_t offset, SPACE half *p) { \
        vstore_half##rounding(data, offset, p);                                 \
    }                                                                           \
    EACH_WIDTH(STORE_HALVES, SPACE, T, rounding)
#define STORE_HALF_ROUNDINGS(SPACE, T)                                           \
    STORE_HALF(SPACE, T, ) STORE_HALF(SPACE, T, _rte) STORE_HALF(SPACE, T, _rtz) \
    STORE_HALF(SPACE, T, _rtp) STORE_HALF(SPACE, T, _rtn)
EACH_WRITABLE_SPACE(STORE_HALF_ROUNDINGS, float)
EACH_WRITABLE_SPACE(STORE_HALF_ROUNDINGS, double)

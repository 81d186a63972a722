// `shuffle` and `shuffle2`, from vectors of width `M`. A constant mask leaves no code behind.
#include "generic.h"

#define BY_HALVES(N, M, T, U)                                                                            \
    BUILTIN T##N shuffle(T##M a, U##N mask) { return (T##N)(shuffle(a, mask.lo), shuffle(a, mask.hi)); } \
    BUILTIN T##N shuffle2(T##M a, T##M b, U##N mask) {                                                   \
        return (T##N)(shuffle2(a, b, mask.lo), shuffle2(a, b, mask.hi));                                 \
    }

#define SHUFFLES_FROM(M, T, U)                                                                                  \
    HELPER T pick(T##M a, uint index) { return a[index % M]; }                                                  \
    HELPER T pick(T##M a, T##M b, uint index) {                                                                 \
        T first = pick(a, index), second = pick(b, index);                                                      \
        return index & M ? second : first;                                                                      \
    }                                                                                                           \
    BUILTIN T##2 shuffle(T##M a, U##2 mask) { return (T##2)(pick(a, mask.x), pick(a, mask.y)); }                \
    BUILTIN T##2 shuffle2(T##M a, T##M b, U##2 mask) { return (T##2)(pick(a, b, mask.x), pick(a, b, mask.y)); } \
    BY_HALVES(4, M, T, U) BY_HALVES(8, M, T, U) BY_HALVES(16, M, T, U)

#define SHUFFLES_WITH(T, U) SHUFFLES_FROM(2, T, U) SHUFFLES_FROM(4, T, U) SHUFFLES_FROM(8, T, U) SHUFFLES_FROM(16, T, U)
#define SHUFFLES(T) SHUFFLES_WITH(T, UNSIGNED(T))
EACH_TYPE(SHUFFLES)

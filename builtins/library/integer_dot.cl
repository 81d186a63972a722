// cl_khr_integer_dot_product.
#include "generic.h"

// The first component is the lowest byte.
#define UNPACK(T, word) (T##4)((T)word, (T)(word >> 8), (T)(word >> 16), (T)(word >> 24))

#define INTEGER_DOT(R, A, B, signs)                                                                        \
    BUILTIN R dot(A##4 a, B##4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }                \
    BUILTIN R dot_acc_sat(A##4 a, B##4 b, R sum) { return __builtin_elementwise_add_sat(dot(a, b), sum); } \
    BUILTIN R dot_4x8packed_##signs##_##R(uint a, uint b) { return dot(UNPACK(A, a), UNPACK(B, b)); }      \
    BUILTIN R dot_acc_sat_4x8packed_##signs##_##R(uint a, uint b, R sum) {                                 \
        return dot_acc_sat(UNPACK(A, a), UNPACK(B, b), sum);                                               \
    }
INTEGER_DOT(uint, uchar, uchar, uu)
INTEGER_DOT(int, char, char, ss)
INTEGER_DOT(int, uchar, char, us)
INTEGER_DOT(int, char, uchar, su)

// cl_khr_extended_bit_ops. A field may be empty or fill the whole word, and no shift can do both.
#include "generic.h"

#define ON_FIELD_1(piece, N, f) f(a.piece, offset, count)
#define ON_FIELD_2(piece, N, f) f(a.piece, b.piece, offset, count)
#define EXTRACT_VECTOR(N, R, f, T) \
    BUILTIN R##N f(T##N a, uint offset, uint count) { return (R##N)(PIECES_##N(ON_FIELD_1, f)); }
#define INSERT_VECTOR(N, T)                                                 \
    BUILTIN T##N bitfield_insert(T##N a, T##N b, uint offset, uint count) { \
        return (T##N)(PIECES_##N(ON_FIELD_2, bitfield_insert));             \
    }

#define EXTRACT(R, f, T)                                            \
    BUILTIN R f(T base, uint offset, uint count) {                  \
        R at_top = (UNSIGNED(T))base << (BITS(T) - offset - count); \
        return count == 0 ? 0 : at_top >> (BITS(T) - count);        \
    }                                                               \
    EACH_WIDTH(EXTRACT_VECTOR, R, f, T)

#define BIT_FIELDS(T)                                                                       \
    EXTRACT(SIGNED(T), bitfield_extract_signed, T)                                          \
    EXTRACT(UNSIGNED(T), bitfield_extract_unsigned, T)                                      \
    BUILTIN T bitfield_insert(T base, T field, uint offset, uint count) {                   \
        UNSIGNED(T) mask = count == 0 ? 0 : (UNSIGNED(T))-1 >> (BITS(T) - count) << offset; \
        return (base & ~mask) | ((UNSIGNED(T))field << offset & mask);                      \
    }                                                                                       \
    EACH_WIDTH(INSERT_VECTOR, T)                                                            \
    BUILTIN T bit_reverse(T a) { return JOIN(__builtin_bitreverse, BITS(T))(a); }           \
    VECTORIZE_1(T, bit_reverse, T)
EACH_INTEGER(BIT_FIELDS)

// Macros that write a builtin's overloads once, over types, widths and address spaces.
//
// The front end splits every vector into scalars and runs work-items in lanes, so a vector overload is just the scalar
// function applied to each component.
#pragma once

#include "primitives.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// A function that programs call. It is never inlined within the library: the front end decides that for each kernel.
#define BUILTIN __attribute__((overloadable))

// A function of one file or header. Every static function is inlined unless it is marked `OUTLINED`.
#define HELPER static inline __attribute__((overloadable))
#define OUTLINED static __attribute__((overloadable, noinline))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// Joins two tokens after expanding them, as in `JOIN(UNSIGNED(T), N)`.
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b

// ---- Facts about a scalar type ----

// Columns: the signed and the unsigned integer of the same size, and the size in bits.
#define FACTS_char char, uchar, 8
#define FACTS_uchar char, uchar, 8
#define FACTS_short short, ushort, 16
#define FACTS_ushort short, ushort, 16
#define FACTS_half short, ushort, 16
#define FACTS_int int, uint, 32
#define FACTS_uint int, uint, 32
#define FACTS_float int, uint, 32
#define FACTS_long long, ulong, 64
#define FACTS_ulong long, ulong, 64
#define FACTS_double long, ulong, 64

#define FACT(column, ...) column(__VA_ARGS__)
#define FACT_SIGNED(s, u, bits) s
#define FACT_UNSIGNED(s, u, bits) u
#define FACT_BITS(s, u, bits) bits

#define SIGNED(T) FACT(FACT_SIGNED, FACTS_##T)
#define UNSIGNED(T) FACT(FACT_UNSIGNED, FACTS_##T)
#define BITS(T) FACT(FACT_BITS, FACTS_##T)

// The bits of `x` as another type of the same size.
#define AS(T, x) __builtin_astype((x), T)

// ---- Lists: each calls `M(item, further arguments...)` ----

#define EACH_SIGNED(M, ...) \
    M(char, ##__VA_ARGS__) M(short, ##__VA_ARGS__) M(int, ##__VA_ARGS__) M(long, ##__VA_ARGS__)
#define EACH_UNSIGNED(M, ...) \
    M(uchar, ##__VA_ARGS__) M(ushort, ##__VA_ARGS__) M(uint, ##__VA_ARGS__) M(ulong, ##__VA_ARGS__)
#define EACH_INTEGER(M, ...) EACH_SIGNED(M, ##__VA_ARGS__) EACH_UNSIGNED(M, ##__VA_ARGS__)
#define EACH_FLOAT(M, ...) M(half, ##__VA_ARGS__) M(float, ##__VA_ARGS__) M(double, ##__VA_ARGS__)
#define EACH_TYPE(M, ...) EACH_INTEGER(M, ##__VA_ARGS__) EACH_FLOAT(M, ##__VA_ARGS__)

#define EACH_WIDTH(M, ...) \
    M(2, ##__VA_ARGS__) M(3, ##__VA_ARGS__) M(4, ##__VA_ARGS__) M(8, ##__VA_ARGS__) M(16, ##__VA_ARGS__)
// The scalar's width is the empty token, so that `T##N` names every type.
#define SCALAR_AND_EACH_WIDTH(M, ...) M(, ##__VA_ARGS__) EACH_WIDTH(M, ##__VA_ARGS__)

#define EACH_SHARED_SPACE(M, ...) M(global, ##__VA_ARGS__) M(local, ##__VA_ARGS__) M(generic, ##__VA_ARGS__)
#define EACH_WRITABLE_SPACE(M, ...) M(private, ##__VA_ARGS__) EACH_SHARED_SPACE(M, ##__VA_ARGS__)
#define EACH_SPACE(M, ...) M(constant, ##__VA_ARGS__) EACH_WRITABLE_SPACE(M, ##__VA_ARGS__)

// ---- Vector overloads from the scalar one ----

// Calls `M(selector, width, further arguments...)` for each piece of a vector, with commas between. Wide vectors come
// in halves, which keeps the library small.
#define PIECES_2(M, ...) M(s0, , __VA_ARGS__), M(s1, , __VA_ARGS__)
#define PIECES_3(M, ...) PIECES_2(M, __VA_ARGS__), M(s2, , __VA_ARGS__)
#define PIECES_4(M, ...) PIECES_3(M, __VA_ARGS__), M(s3, , __VA_ARGS__)
#define PIECES_8(M, ...) M(lo, 4, __VA_ARGS__), M(hi, 4, __VA_ARGS__)
#define PIECES_16(M, ...) M(lo, 8, __VA_ARGS__), M(hi, 8, __VA_ARGS__)

#define ON_PIECE_1(piece, N, f) f(a.piece)
#define ON_PIECE_2(piece, N, f) f(a.piece, b.piece)
#define ON_PIECE_3(piece, N, f) f(a.piece, b.piece, c.piece)

#define VECTOR_1(N, R, f, A) \
    BUILTIN R##N f(A##N a) { return (R##N)(PIECES_##N(ON_PIECE_1, f)); }
#define VECTOR_2(N, R, f, A, B) \
    BUILTIN R##N f(A##N a, B##N b) { return (R##N)(PIECES_##N(ON_PIECE_2, f)); }
#define VECTOR_3(N, R, f, A, B, C) \
    BUILTIN R##N f(A##N a, B##N b, C##N c) { return (R##N)(PIECES_##N(ON_PIECE_3, f)); }

// Given `R f(A)`, `R f(A, B)` or `R f(A, B, C)`, defines `Rn f(An, ...)` for every width.
#define VECTORIZE_1(R, f, A) EACH_WIDTH(VECTOR_1, R, f, A)
#define VECTORIZE_2(R, f, A, B) EACH_WIDTH(VECTOR_2, R, f, A, B)
#define VECTORIZE_3(R, f, A, B, C) EACH_WIDTH(VECTOR_3, R, f, A, B, C)

// Given `Rn f(An, Bn)`, defines `Rn f(An, B)`.
#define VECTORIZE_SCALAR_LAST(R, f, A, B) EACH_WIDTH(VECTOR_SCALAR_LAST, R, f, A, B)
#define VECTOR_SCALAR_LAST(N, R, f, A, B) \
    BUILTIN R##N f(A##N a, B b) { return f(a, (B##N)b); }

// Given `R f(A, private P *)` or `R f(A, B, private P *)`, defines the overloads for every width and address space.
#define VECTORIZE_OUT_1(R, f, A, P) EACH_WIDTH(VECTOR_OUT_1, R, f, A, P) SCALAR_AND_EACH_WIDTH(SHARED_OUT_1, R, f, A, P)
#define VECTORIZE_OUT_2(R, f, A, B, P) \
    EACH_WIDTH(VECTOR_OUT_2, R, f, A, B, P) SCALAR_AND_EACH_WIDTH(SHARED_OUT_2, R, f, A, B, P)

#define ON_PIECE_OUT_1(piece, N, f, P) ({ P##N part; r.piece = f(a.piece, &part); out.piece = part; })
#define ON_PIECE_OUT_2(piece, N, f, P) ({ P##N part; r.piece = f(a.piece, b.piece, &part); out.piece = part; })
#define OUT_BODY(N, R, P, pieces) { R##N r = 0; P##N out = 0; pieces; *p = out; return r; }
#define VECTOR_OUT_1(N, R, f, A, P) \
    BUILTIN R##N f(A##N a, private P##N *p) OUT_BODY(N, R, P, (PIECES_##N(ON_PIECE_OUT_1, f, P)))
#define VECTOR_OUT_2(N, R, f, A, B, P) \
    BUILTIN R##N f(A##N a, B##N b, private P##N *p) OUT_BODY(N, R, P, (PIECES_##N(ON_PIECE_OUT_2, f, P)))

#define SHARED_OUT_1(N, R, f, A, P) EACH_SHARED_SPACE(SPACE_OUT_1, R##N, f, A##N, P##N)
#define SHARED_OUT_2(N, R, f, A, B, P) EACH_SHARED_SPACE(SPACE_OUT_2, R##N, f, A##N, B##N, P##N)
#define SPACE_OUT_1(SPACE, R, f, A, P) \
    BUILTIN R f(A a, SPACE P *p) { P out; R r = f(a, &out); *p = out; return r; }
#define SPACE_OUT_2(SPACE, R, f, A, B, P) \
    BUILTIN R f(A a, B b, SPACE P *p) { P out; R r = f(a, b, &out); *p = out; return r; }

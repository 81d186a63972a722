// What the conversions share.
#pragma once

#include "limits.h"

// The vector overloads of `convert_TO<suffix>(FROM)`.
#define CONVERT_VECTORS(TO, suffix, FROM) EACH_WIDTH(CONVERT_VECTOR, TO, suffix, FROM)
#define CONVERT_VECTOR(N, TO, suffix, FROM) \
    BUILTIN TO##N convert_##TO##N##suffix(FROM##N a) { return (TO##N)(PIECES_##N(CONVERT_PIECE, TO, suffix)); }
#define CONVERT_PIECE(piece, N, TO, suffix) convert_##TO##N##suffix(a.piece)

// Defines `convert_TO<suffix>(FROM x)` as an expression, for every width.
#define CONVERT(TO, suffix, FROM, expression)                      \
    BUILTIN TO convert_##TO##suffix(FROM x) { return expression; } \
    CONVERT_VECTORS(TO, suffix, FROM)

// Defines the default and each rounding mode as one expression.
#define CONVERT_EXACT(TO, saturation, FROM, expression) \
    CONVERT(TO, saturation, FROM, expression)           \
    CONVERT(TO, saturation##_rte, FROM, expression)     \
    CONVERT(TO, saturation##_rtz, FROM, expression)     \
    CONVERT(TO, saturation##_rtp, FROM, expression)     \
    CONVERT(TO, saturation##_rtn, FROM, expression)

// A list cannot be walked inside itself, so the integer sources have their own.
#define FROM_EACH_INTEGER(TO, M) \
    M(TO, char) M(TO, uchar) M(TO, short) M(TO, ushort) M(TO, int) M(TO, uint) M(TO, long) M(TO, ulong)

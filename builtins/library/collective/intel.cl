// cl_intel_subgroups: its shuffles, and its block reads and writes.
#include "image/image.h"
#include "lanes.h"

#define ON_PIECE_OF_PAIR(piece, N, f) f(a.piece, b.piece, delta)
#define PAIR_VECTOR(N, T, f) \
    BUILTIN T##N f(T##N a, T##N b, uint delta) { return (T##N)(PIECES_##N(ON_PIECE_OF_PAIR, f)); }

#define SCALAR_SHUFFLES(T)                                                                            \
    BUILTIN T intel_sub_group_shuffle(T x, uint lane) { return from_lane(x, lane); }                  \
    BUILTIN T intel_sub_group_shuffle_xor(T x, uint mask) { return from_lane(x, own_lane() ^ mask); } \
    BUILTIN T intel_sub_group_shuffle_down(T current, T next, uint delta) {                           \
        uint lane = own_lane() + delta;                                                               \
        T within = from_lane(current, lane), beyond = from_lane(next, lane);                          \
        return lane < lane_count() ? within : beyond;                                                 \
    }                                                                                                 \
    BUILTIN T intel_sub_group_shuffle_up(T previous, T current, uint delta) {                         \
        return intel_sub_group_shuffle_down(current, previous, -delta);                               \
    }

#define SHUFFLES(T)                                          \
    SCALAR_SHUFFLES(T)                                       \
    VECTORIZE_WITH_LANE(T, intel_sub_group_shuffle)          \
    VECTORIZE_WITH_LANE(T, intel_sub_group_shuffle_xor)      \
    EACH_WIDTH(PAIR_VECTOR, T, intel_sub_group_shuffle_down) \
    EACH_WIDTH(PAIR_VECTOR, T, intel_sub_group_shuffle_up)
SHUFFLES(float)
SHUFFLES(int)
SHUFFLES(uint)
SCALAR_SHUFFLES(long)
SCALAR_SHUFFLES(ulong)
SCALAR_SHUFFLES(half)
SCALAR_SHUFFLES(double)

BUILTIN uint intel_sub_group_block_read(const global uint *p) { return p[own_lane()]; }
BUILTIN void intel_sub_group_block_write(global uint *p, uint data) { p[own_lane()] = data; }

// Each component is a further row of one word a lane.
#define BLOCKS(N, HALF)                                                               \
    BUILTIN uint##N intel_sub_group_block_read##N(const global uint *p) {             \
        return (uint##N)(intel_sub_group_block_read##HALF(p),                         \
                         intel_sub_group_block_read##HALF(p + N / 2 * lane_count())); \
    }                                                                                 \
    BUILTIN void intel_sub_group_block_write##N(global uint *p, uint##N data) {       \
        intel_sub_group_block_write##HALF(p, data.lo);                                \
        intel_sub_group_block_write##HALF(p + N / 2 * lane_count(), data.hi);         \
    }
BLOCKS(2, )
BLOCKS(4, 2)
BLOCKS(8, 4)

// ---- Blocks of images: raw words, at an x that counts bytes ----

typedef uint Word __attribute__((aligned(1)));

HELPER int row_bytes(Image image) { return image->levels[0].size[0] * pixel_size(image); }
HELPER int rows(Image image) { return image->levels[0].size[1]; }
HELPER global uchar *row_of(Image image, int y) { return pixel_address(image, image->levels, 0, y, 0); }

// A row of smaller pixels may end inside a word, so its words go byte by byte.
HELPER bool has_whole_words(Image image) { return pixel_size(image) >= sizeof(uint); }

HELPER uint read_block(Image image, int2 at) {
    global uchar *row = row_of(image, bound(at.y, 0, rows(image) - 1));
    int x = at.x + own_lane() * sizeof(uint);
    if (has_whole_words(image))
        return *(global Word *)(row + bound(x, 0, row_bytes(image) - 4));
    uchar4 bytes;
#pragma unroll
    for (int i = 0; i < 4; i++)
        bytes[i] = row[bound(x + i, 0, row_bytes(image) - 1)];
    return as_uint(bytes);
}

HELPER void write_block(Image image, int2 at, uint word) {
    int x = at.x + own_lane() * sizeof(uint);
    if (x < 0 || at.y < 0 || at.y >= rows(image))
        return;
    global uchar *row = row_of(image, at.y);
    if (x <= row_bytes(image) - 4)
        *(global Word *)(row + x) = word;
    else if (!has_whole_words(image))
        for (; x < row_bytes(image); x++, word >>= 8)
            row[x] = word;
}

// Each component is a further row.
#define IMAGE_READS(N, HALF, access)                                                      \
    BUILTIN uint##N intel_sub_group_block_read##N(access image2d_t image, int2 at) {      \
        return (uint##N)(intel_sub_group_block_read##HALF(image, at),                     \
                         intel_sub_group_block_read##HALF(image, at + (int2)(0, N / 2))); \
    }
#define IMAGE_WRITES(N, HALF, access)                                                            \
    BUILTIN void intel_sub_group_block_write##N(access image2d_t image, int2 at, uint##N data) { \
        intel_sub_group_block_write##HALF(image, at, data.lo);                                   \
        intel_sub_group_block_write##HALF(image, at + (int2)(0, N / 2), data.hi);                \
    }

#define IMAGE_BLOCKS(reader, writer)                                                       \
    BUILTIN uint intel_sub_group_block_read(reader image2d_t image, int2 at) {             \
        return read_block(IMAGE(image), at);                                               \
    }                                                                                      \
    BUILTIN void intel_sub_group_block_write(writer image2d_t image, int2 at, uint data) { \
        write_block(IMAGE(image), at, data);                                               \
    }                                                                                      \
    IMAGE_READS(2, , reader) IMAGE_READS(4, 2, reader) IMAGE_READS(8, 4, reader)           \
    IMAGE_WRITES(2, , writer) IMAGE_WRITES(4, 2, writer) IMAGE_WRITES(8, 4, writer)
IMAGE_BLOCKS(read_only, write_only)
IMAGE_BLOCKS(read_write, read_write)

// cl_intel_subgroups: its shuffles, and its block reads and writes of buffers.
#include "lanes.h"

#define ON_PIECE_OF_PAIR(piece, N, f) f(a.piece, b.piece, delta)
#define PAIR_VECTOR(N, T, f) \
    BUILTIN T##N f(T##N a, T##N b, uint delta) { return (T##N)(PIECES_##N(ON_PIECE_OF_PAIR, f)); }

#define SCALAR_SHUFFLES(T)                                                                               \
    BUILTIN T intel_sub_group_shuffle(T x, uint lane) { return from_lane(x, lane); }                     \
    BUILTIN T intel_sub_group_shuffle_xor(T x, uint mask) { return from_lane(x, own_lane() ^ mask); }    \
    BUILTIN T intel_sub_group_shuffle_down(T current, T next, uint delta) {                              \
        uint lane = own_lane() + delta;                                                                  \
        T within = from_lane(current, lane), beyond = from_lane(next, lane);                             \
        return lane < lane_count() ? within : beyond;                                                    \
    }                                                                                                    \
    BUILTIN T intel_sub_group_shuffle_up(T previous, T current, uint delta) {                            \
        return intel_sub_group_shuffle_down(current, previous, -delta);                                  \
    }

#define SHUFFLES(T)                                                                                      \
    SCALAR_SHUFFLES(T)                                                                                   \
    VECTORIZE_WITH_LANE(T, intel_sub_group_shuffle)                                                      \
    VECTORIZE_WITH_LANE(T, intel_sub_group_shuffle_xor)                                                  \
    EACH_WIDTH(PAIR_VECTOR, T, intel_sub_group_shuffle_down)                                             \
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
#define BLOCKS(N, HALF)                                                                                  \
    BUILTIN uint##N intel_sub_group_block_read##N(const global uint *p) {                                \
        return (uint##N)(intel_sub_group_block_read##HALF(p), intel_sub_group_block_read##HALF(p + N / 2 * lane_count())); \
    }                                                                                                    \
    BUILTIN void intel_sub_group_block_write##N(global uint *p, uint##N data) {                          \
        intel_sub_group_block_write##HALF(p, data.lo);                                                   \
        intel_sub_group_block_write##HALF(p + N / 2 * lane_count(), data.hi);                            \
    }
BLOCKS(2, )
BLOCKS(4, 2)
BLOCKS(8, 4)

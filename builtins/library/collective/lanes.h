// A sub-group is one batch of lanes in lockstep.
#pragma once

#include "generic.h"

HELPER uint own_lane(void) { return __clift_sub_group_local_id(); }
HELPER uint lane_count(void) { return __clift_sub_group_size(); }
HELPER ulong active_lanes(void) { return __clift_ballot(true); }
HELPER uint first_of(ulong lanes) { return __builtin_ctzg(lanes, 64); }

// `x` as another lane has it. The index wraps at the number of lanes.
#define FROM_LANE(T)                                                                                                \
    HELPER T from_lane(T x, uint lane) {                                                                            \
        UNSIGNED(T) bits = AS(UNSIGNED(T), x);                                                                      \
        return AS(T, (UNSIGNED(T))(BITS(T) == 64 ? __clift_shuffle64(bits, lane) : __clift_shuffle32(bits, lane))); \
    }
EACH_TYPE(FROM_LANE)

// Given `T f(T, uint)`, defines `Tn f(Tn, uint)` for every width.
#define VECTORIZE_WITH_LANE(T, f) EACH_WIDTH(VECTOR_WITH_LANE, T, f)
#define VECTOR_WITH_LANE(N, T, f) \
    BUILTIN T##N f(T##N x, uint lane) { return (T##N)(PIECES_##N(ON_PIECE_WITH_LANE, f)); }
#define ON_PIECE_WITH_LANE(piece, N, f) f(x.piece, lane)

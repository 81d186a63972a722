// Sub-group broadcasts, shuffles and rotations.
#include "lanes.h"

#define SHUFFLES(T)                                                                                \
    BUILTIN T sub_group_broadcast(T x, uint lane) { return from_lane(x, lane); }                   \
    VECTORIZE_WITH_LANE(T, sub_group_broadcast)                                                    \
    BUILTIN T sub_group_non_uniform_broadcast(T x, uint lane) { return from_lane(x, lane); }       \
    VECTORIZE_WITH_LANE(T, sub_group_non_uniform_broadcast)                                        \
    BUILTIN T sub_group_broadcast_first(T x) { return from_lane(x, first_of(active_lanes())); }    \
    BUILTIN T sub_group_shuffle(T x, uint lane) { return from_lane(x, lane); }                     \
    BUILTIN T sub_group_shuffle_xor(T x, uint mask) { return from_lane(x, own_lane() ^ mask); }    \
    BUILTIN T sub_group_shuffle_up(T x, uint delta) { return from_lane(x, own_lane() - delta); }   \
    BUILTIN T sub_group_shuffle_down(T x, uint delta) { return from_lane(x, own_lane() + delta); } \
    BUILTIN T sub_group_rotate(T x, int delta) { return from_lane(x, own_lane() + delta); }        \
    BUILTIN T sub_group_clustered_rotate(T x, int delta, uint cluster) {                           \
        return from_lane(x, (own_lane() & -cluster) | ((own_lane() + delta) & (cluster - 1)));     \
    }
EACH_TYPE(SHUFFLES)

// Sub-group queries, votes and ballots.
#include "lanes.h"
#include "work_item.h"

// The number of lanes is a power of two.
HELPER uint sub_groups_for(uint items) { return (items + lane_count() - 1) >> __builtin_ctz(lane_count()); }

BUILTIN uint get_max_sub_group_size(void) { return lane_count(); }
BUILTIN uint get_sub_group_id(void) { return __clift_sub_group_id(); }
BUILTIN uint get_sub_group_local_id(void) { return own_lane(); }
BUILTIN uint get_num_sub_groups(void) { return sub_groups_for(items_in_group()); }

BUILTIN uint get_sub_group_size(void) {
    return __builtin_elementwise_min(lane_count(), items_in_group() - get_sub_group_id() * lane_count());
}

BUILTIN uint get_enqueued_num_sub_groups(void) {
    uint layer = __clift_enqueued_local_size(0) * __clift_enqueued_local_size(1);
    return sub_groups_for(layer * __clift_enqueued_local_size(2));
}

// ---- Votes ----

BUILTIN int sub_group_all(int predicate) { return __clift_ballot(!predicate) == 0; }
BUILTIN int sub_group_any(int predicate) { return __clift_ballot(predicate) != 0; }
BUILTIN int sub_group_non_uniform_all(int predicate) { return sub_group_all(predicate); }
BUILTIN int sub_group_non_uniform_any(int predicate) { return sub_group_any(predicate); }
BUILTIN int sub_group_elect(void) { return own_lane() == first_of(active_lanes()); }

#define ALL_EQUAL(T)                                                       \
    BUILTIN int sub_group_non_uniform_all_equal(T x) {                     \
        return sub_group_all(x == from_lane(x, first_of(active_lanes()))); \
    }
EACH_TYPE(ALL_EQUAL)

// ---- Ballots ----

HELPER uint4 as_ballot(ulong lanes) { return (uint4)((uint)lanes, (uint)(lanes >> 32), 0, 0); }
HELPER ulong as_lanes(uint4 ballot) { return (ulong)ballot.y << 32 | ballot.x; }

HELPER ulong own_bit(void) { return 1UL << own_lane(); }
HELPER ulong lanes_below(void) { return own_bit() - 1; }
HELPER ulong lanes_up_to_own(void) { return 2 * own_bit() - 1; }
HELPER ulong all_lanes(void) { return ULONG_MAX >> (64 - lane_count()); }
HELPER ulong whole_sub_group(void) { return ULONG_MAX >> (64 - get_sub_group_size()); }

BUILTIN uint4 sub_group_ballot(int predicate) { return as_ballot(__clift_ballot(predicate)); }
BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return sub_group_ballot_bit_extract(ballot, own_lane()); }
BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint index) {
    return (index < 32 ? ballot.x : ballot.y) >> index & 1;
}
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return __builtin_popcountg(as_lanes(ballot) & all_lanes()); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) {
    return __builtin_popcountg(as_lanes(ballot) & lanes_up_to_own());
}
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) {
    return __builtin_popcountg(as_lanes(ballot) & lanes_below());
}
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return first_of(as_lanes(ballot)); }
BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) { return 63 - __builtin_clzg(as_lanes(ballot) & all_lanes(), 64); }

BUILTIN uint4 get_sub_group_eq_mask(void) { return as_ballot(own_bit()); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return as_ballot(whole_sub_group() & ~lanes_below()); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return as_ballot(whole_sub_group() & ~lanes_up_to_own()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return as_ballot(lanes_up_to_own()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return as_ballot(lanes_below()); }

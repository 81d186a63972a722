// Reads a work-item's clock, which `abi/src/check.rs` explains.
#pragma once

#include "check.h"

typedef private ItemClock *Clock;

enum { GLOBAL = 0, LOCAL = MODE_LOCAL };

HELPER uint stamps_in_group(void) {
    return __clift_enqueued_local_size(0) * __clift_enqueued_local_size(1) * __clift_enqueued_local_size(2);
}

HELPER global uint *thread_shadow(void) {
    return (global uint *)((ulong)__clift_local_start() - launch()->thread_shadow);
}

// Makes an `Asker`.
HELPER ulong asker(Clock clock, bool is_local, bool is_wide) {
    return (ulong)clock->stamp << ASKER_STAMP_SHIFT | (ulong)(clock->barriers & ASKER_BARRIERS_MAX) << ASKER_BARRIERS_SHIFT |
           (ulong)is_local << ASKER_IS_LOCAL_SHIFT | (ulong)is_wide << ASKER_IS_WIDE_SHIFT;
}

HELPER uint event_bit(uint event) { return 1u << event % EVENT_SLOTS; }

HELPER bool is_pending(Clock clock, uint event) {
    return (event != 0) & (clock->events - event < EVENT_SLOTS) & ((clock->pending_events & event_bit(event)) != 0);
}

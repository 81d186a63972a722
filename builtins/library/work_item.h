// A work-item's place in its group. Both fit in 32 bits, which halves the lanes' work.
#pragma once

#include "generic.h"

HELPER uint linear_id(uint x, uint y, uint z) {
    return (z * (uint)__clift_local_size(1) + y) * (uint)__clift_local_size(0) + x;
}

HELPER uint item_in_group(void) { return linear_id(__clift_local_id(0), __clift_local_id(1), __clift_local_id(2)); }

HELPER uint items_in_group(void) { return __clift_local_size(0) * __clift_local_size(1) * __clift_local_size(2); }

// A work-item's place in its launch, and where its memory lies.
#pragma once

#include "generic.h"

// Places in a group fit in 32 bits, which halves the lanes' work.
HELPER uint linear_id(uint x, uint y, uint z) {
    return (z * (uint)__clift_local_size(1) + y) * (uint)__clift_local_size(0) + x;
}

HELPER uint item_in_group(void) { return linear_id(__clift_local_id(0), __clift_local_id(1), __clift_local_id(2)); }

HELPER uint items_in_group(void) { return __clift_local_size(0) * __clift_local_size(1) * __clift_local_size(2); }

HELPER ulong global_item(void) {
    ulong x = __clift_global_id(0) - __clift_global_offset(0);
    ulong y = __clift_global_id(1) - __clift_global_offset(1);
    ulong z = __clift_global_id(2) - __clift_global_offset(2);
    return (z * __clift_global_size(1) + y) * __clift_global_size(0) + x;
}

HELPER bool lies_in(ulong address, const void *start, const void *end) {
    return address - (ulong)start < (ulong)end - (ulong)start;
}

HELPER bool is_local(ulong address) { return lies_in(address, __clift_local_start(), __clift_local_end()); }
HELPER bool is_private(ulong address) { return lies_in(address, __clift_private_start(), __clift_private_end()); }

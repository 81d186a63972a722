// Checks that an access lies within its object. Its offset there is `index << shift`.
#include "check.h"

// One word of an object's row.
CHECK ulong __clift_check_object(uint object, uint word) {
    return ((constant ulong *)launch()->objects)[object * OBJECT_WORDS + word];
}

// The object of a pointer whose origin is not known.
CHECK uint __clift_check_find(ulong label, ulong address, uint must_be_local) {
    if (is_local(address))
        return ANYWHERE;
    if (must_be_local)
        return NOWHERE;
    if (is_private(address))
        return ANYWHERE;
    return __clift_host_check_find(label, global_item(), address);
}

// One more than the greatest index that fits. All but the last comparison is the same for every work-item.
HELPER long end_of(uint shift, ulong start, ulong before, ulong size, ulong bytes, uint alignment) {
    long least = -(long)(before >> shift);
    bool never = start & (alignment - 1) & ((1ul << shift) - 1);
    return never ? least : __builtin_elementwise_max(((long)(size - bytes) >> shift) + 1, least);
}

HELPER bool is_aligned(uint index, uint shift, ulong start, uint alignment) {
    return (1ul << shift) >= alignment || !(((uint)start + (index << shift)) & (alignment - 1));
}

#define PLACE uint shift, ulong start, ulong before, ulong size, ulong bytes, uint alignment
#define END end_of(shift, start, before, size, bytes, alignment)

CHECK bool __clift_check_long(long index, PLACE) {
    ulong below = before >> shift;
    return (index + below < END + below) & is_aligned(index, shift, start, alignment);
}

// An index of 32 bits keeps the comparison to half as many registers.
CHECK bool __clift_check_int(int index, PLACE) {
    long below = __builtin_elementwise_min(before >> shift, (ulong)INT_MAX);
    long count = __builtin_elementwise_max(__builtin_elementwise_min(END, 1l << 31) + below, 0l);
    return ((uint)index + (uint)below < (uint)count) & is_aligned(index, shift, start, alignment);
}

CHECK bool __clift_check_uint(uint index, PLACE) {
    long count = __builtin_elementwise_max(__builtin_elementwise_min(END, (long)UINT_MAX), 0l);
    return (index < (uint)count) & is_aligned(index, shift, start, alignment);
}

CHECK void __clift_check_refuse(ulong label, long offset, ulong bytes) {
    __clift_host_check_refused(label, global_item(), offset, bytes);
}

// Follows an access whose offset in a row or member is `inner_offset`.
CHECK void __clift_check_member(bool fits, ulong label, long offset, long inner_offset, ulong inner_size) {
    if (UNLIKELY(!fits))
        __clift_host_check_member(label, global_item(), offset, inner_offset, inner_size);
}

CHECK void __clift_check_readable(ulong is_write_only, ulong label, long offset, ulong bytes) {
    if (UNLIKELY(is_write_only))
        __clift_host_check_write_only(label, global_item(), offset, bytes);
}

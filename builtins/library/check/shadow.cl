// Finds races, uninitialized reads and divergent barriers.
//
// Each cell of shadow records the last write of a few bytes, their last read, and an earlier read by another work-item:
// the last reader is often the next writer. Each word has a plane, so that neighbouring work-items make one vector
// access.
//
// A record is the work-item's stamp, and a word that holds the number of barriers it had passed (16 bits), the site (15
// bits), and whether the access was atomic. Two accesses race if they come from different work-groups, or from one
// work-group between the same two barriers.
#include "check.h"

ulong __clift_host_check_race(ulong label, ulong item, long offset, ulong bytes, ulong other);
ulong __clift_host_check_overwritten(ulong label, ulong item, long offset, ulong bytes, global uint *cell);
ulong __clift_host_check_unset(ulong label, ulong item, long offset, ulong bytes, ulong is_certain);
ulong __clift_host_check_diverged(ulong label, ulong item, ulong absent);

enum { READS = 1, WRITES = 2, ATOMIC = 4, LOCAL = 8, RACES = 16, SUB_GROUPS = 32 };
// A record's stamp is in this plane, and its other word in the next.
enum { WRITER = 0, READER = 2, EARLIER_READER = 4 };
enum { LAST_EPOCH = 0xffff, LAST_SITE = 0x7fff };
// A thread's shadow starts with two rows of this many words, for barriers.
enum { ARRIVALS = 4160 };

HELPER uint stamps_in_group(void) {
    return __clift_enqueued_local_size(0) * __clift_enqueued_local_size(1) * __clift_enqueued_local_size(2);
}

HELPER uint group_number(void) {
    uint row = __clift_group_id(2) * __clift_num_groups(1) + __clift_group_id(1);
    return row * __clift_num_groups(0) + __clift_group_id(0);
}

HELPER global uint *thread_shadow(void) {
    return (global uint *)((ulong)__clift_local_start() - launch()->thread_shadow);
}

// The functions down to `__clift_check_access` run once, as the kernel starts.
CHECK uint __clift_check_group_stamp(void) { return launch()->first_stamp + group_number() * stamps_in_group(); }
CHECK uint __clift_check_first_stamp(void) { return launch()->first_stamp; }
CHECK uint __clift_check_stamp_count(void) { return launch()->stamp_count; }
CHECK ulong __clift_check_zero(void) { return launch()->zero; }
CHECK ulong __clift_check_thread_shadow(void) { return (ulong)thread_shadow(); }
CHECK ulong __clift_check_local_plane(void) { return launch()->local_plane; }

// The cells for a local address and those after it, or zero for any other address.
CHECK ulong __clift_check_local_cells(ulong shadow, ulong address, uint shift, uint is_certain) {
    ulong cells = shadow + (2 * ARRIVALS + ((address - (ulong)__clift_local_start()) >> shift)) * sizeof(uint);
    return is_certain || is_local(address) ? cells : 0;
}

typedef struct {
    uint stamp, when, group_stamp, first_stamp, stamp_count, mode;
} Visitor;

HELPER bool in_my_group(Visitor me, uint stamp) { return stamp - me.group_stamp < stamps_in_group(); }

HELPER bool races_with(Visitor me, uint2 record) {
    uint stamp = record.x, when = record.y;
    // The items of a sub-group run in step, and may rely on that.
    uint apart = me.mode & SUB_GROUPS ? ((stamp - me.group_stamp) ^ item_in_group()) & -(uint)__clift_sub_group_size()
                                      : stamp ^ me.stamp;
    bool same_epoch = (when >> 16 == me.when >> 16) & (me.when >> 16 != LAST_EPOCH);
    bool in_launch = !(me.mode & LOCAL) & (stamp - me.first_stamp < me.stamp_count);
    bool concurrent = in_my_group(me, stamp) ? same_epoch & (apart != 0) : in_launch;
    return concurrent & !(when & me.when & 1);
}

HELPER uint2 racer(Visitor me, uint2 record, uint2 otherwise) { return races_with(me, record) ? record : otherwise; }

HELPER uint2 record_at(global uint *stamp, global uint *when, uint mode) {
    if (!(mode & ATOMIC) || mode & LOCAL)
        return (uint2)(*stamp, *when);
    uint first = *(volatile global uint *)stamp;
    return (uint2)(first, *(volatile global uint *)when);
}

// Follows an access to global memory.
CHECK void __clift_check_value(ulong label, long offset, ulong bytes, ulong has_value, uint mode) {
    global uchar *marks = (global uchar *)has_value + offset;
    if (!has_value || !bytes)
        return;
    if (mode & READS && UNLIKELY(!*marks))
        __clift_host_check_unset(label, global_item(), offset, bytes, false);
    if (mode & WRITES)
        __builtin_memset(marks, 1, bytes);
}

// Follows an access that starts at `cells[first]`. A write that leaves the value as it was (`changed` is false) harms
// nobody. One whose value is gone already (`overwritten`) met another lane's, which the cells alone cannot show.
CHECK void __clift_check_access(ulong label, long offset, ulong bytes, ulong cells, long first, uint shift, ulong plane,
                                uint mode, uint epoch, uint group_stamp, uint first_stamp, uint stamp_count,
                                uint changed, uint overwritten) {
    if (!cells)
        return;
    uint site = __builtin_elementwise_min((uint)label, (uint)LAST_SITE);
    uint when = __builtin_elementwise_min(epoch, (uint)LAST_EPOCH) << 16 | site << 1 | (mode & ATOMIC) / ATOMIC;
    Visitor me = {group_stamp + item_in_group(), when, group_stamp, first_stamp, stamp_count, mode};
    uint2 other = 0;
    bool has_value = false;
// Atomics on two cores share a cell with no race. The stamp is written last and read first, so that a new stamp never
// goes with an old word that says "not atomic".
#define RECORD(which) record_at(&WORD(which), &WORD(which + 1), mode)
#define KEEP(which, record) WORD(which + 1) = (record).y, WORD(which) = (record).x
#define WORD(which) ((global uint *)(cells + (which) * plane))[first + i]
    for (long i = 0; i < (long)(bytes + (1 << shift) - 1) >> shift; i++) {
        uint2 writer = RECORD(WRITER), reader = RECORD(READER), mine = (uint2)(me.stamp, when);
        has_value |= in_my_group(me, writer.x);
        if (mode & RACES)
            other = racer(me, writer, other);
        if (mode & RACES && mode & WRITES)
            other = racer(me, reader, racer(me, RECORD(EARLIER_READER), other));
        if (mode & WRITES) {
            KEEP(WRITER, mine);
        } else if (mode & RACES) {
            if (races_with(me, reader))
                KEEP(EARLIER_READER, reader);
            KEEP(READER, mine);
        }
    }
    bool is_unset = mode & LOCAL && mode & READS && bytes && !has_value;
    bool races = (other.x != 0) & (changed != 0);
    if (LIKELY(!(is_unset | races | (overwritten != 0))))
        return;
    if (is_unset)
        __clift_host_check_unset(label, global_item(), offset, bytes, true);
    if (races)
        __clift_host_check_race(label, global_item(), offset, bytes, (ulong)other.y << 32 | other.x);
    else if (overwritten && !(mode & SUB_GROUPS))
        __clift_host_check_overwritten(label, global_item(), offset, bytes, (global uint *)cells + first);
}

// Each item signs a row before a barrier, and afterwards looks for its neighbour's signature. There are two rows, since
// the neighbour may have reached the next barrier by then.
HELPER global uint *row(ulong shadow, uint epoch) { return (global uint *)shadow + (epoch & 1) * ARRIVALS; }

HELPER uint signature(uint barrier, uint epoch, uint group_stamp) {
    return group_stamp * 0x9e3779b1 + epoch * 0x85ebca6b + barrier;
}

CHECK void __clift_check_arrive(uint barrier, ulong shadow, uint epoch, uint group_stamp) {
    row(shadow, epoch)[item_in_group()] = signature(barrier, epoch, group_stamp);
    if (item_in_group() == 0)
        row(shadow, epoch)[items_in_group()] = signature(barrier, epoch, group_stamp);
}

CHECK void __clift_check_leave(uint barrier, ulong shadow, uint epoch, uint group_stamp, ulong label) {
    if (UNLIKELY((row(shadow, epoch) + 1)[item_in_group()] != signature(barrier, epoch, group_stamp))) {
        uint next = item_in_group() + 1;
        __clift_host_check_diverged(label, global_item(), group_stamp + (next == items_in_group() ? 0 : next));
    }
}

// Finds races, uninitialized reads and divergent barriers.
//
// Each cell of shadow records the last write of a few bytes, their last read, and an earlier read by another work-item:
// the last reader is often the next writer. Each word has a plane, so that neighbouring work-items make one vector
// access.
//
// A record is two words: the work-item's stamp, and the details of the access. The details hold its epoch, which is the
// number of barriers that the work-item had passed, its site, and whether it was atomic. Two accesses race if they come
// from different work-groups, or from one work-group in the same epoch.
#include "check.h"

// ---- As a kernel starts, it asks once for what holds throughout its work-group. ----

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

CHECK uint __clift_check_group_stamp(void) { return launch()->first_stamp + group_number() * stamps_in_group(); }
CHECK uint __clift_check_first_stamp(void) { return launch()->first_stamp; }
CHECK uint __clift_check_stamp_count(void) { return launch()->stamp_count; }
CHECK ulong __clift_check_zero(void) { return launch()->zero; }
CHECK ulong __clift_check_thread_shadow(void) { return (ulong)thread_shadow(); }
CHECK ulong __clift_check_local_plane(void) { return launch()->local_plane; }

// ---- After each access, it compares the access with the cells, and records it there. ----

// The cells for a local address and those after it, or zero for any other address.
CHECK ulong __clift_check_local_cells(ulong shadow, ulong address, uint shift, uint is_certain) {
    ulong cell = (address - (ulong)__clift_local_start()) >> shift;
    ulong cells = shadow + (BARRIER_ROWS * BARRIER_ROW_WORDS + cell) * sizeof(uint);
    return is_certain || is_local(address) ? cells : 0;
}

// The access that is being checked, and the stamps of its group and its launch.
typedef struct {
    uint stamp, details, group_stamp, first_stamp, stamp_count, mode;
} Accessor;

HELPER uint epoch_in(uint details) { return details >> DETAILS_EPOCH_SHIFT; }

HELPER bool in_my_group(Accessor me, uint stamp) { return stamp - me.group_stamp < stamps_in_group(); }

HELPER bool races_with(Accessor me, uint2 record) {
    uint stamp = record.x, details = record.y;
    // The items of a sub-group run in step, and may rely on that.
    uint apart = me.mode & MODE_SUB_GROUPS
                     ? ((stamp - me.group_stamp) ^ item_in_group()) & -(uint)__clift_sub_group_size()
                     : stamp ^ me.stamp;
    bool same_epoch = (epoch_in(details) == epoch_in(me.details)) & (epoch_in(me.details) != DETAILS_EPOCH_MAX);
    bool in_launch = !(me.mode & MODE_LOCAL) & (stamp - me.first_stamp < me.stamp_count);
    bool concurrent = in_my_group(me, stamp) ? same_epoch & (apart != 0) : in_launch;
    bool both_atomic = details & me.details & 1 << DETAILS_ATOMIC_SHIFT;
    return concurrent & !both_atomic;
}

HELPER uint2 if_racing(Accessor me, uint2 record, uint2 otherwise) {
    return races_with(me, record) ? record : otherwise;
}

HELPER uint2 record_at(global uint *stamp, global uint *details, uint mode) {
    if (!(mode & MODE_ATOMIC) || mode & MODE_LOCAL)
        return (uint2)(*stamp, *details);
    uint first = *(volatile global uint *)stamp;
    return (uint2)(first, *(volatile global uint *)details);
}

// Follows an access to global memory, whose object has a mark for each byte that has a value.
CHECK void __clift_check_value(ulong label, long offset, ulong bytes, ulong has_value, uint mode) {
    global uchar *marks = (global uchar *)has_value + offset;
    if (!has_value || !bytes)
        return;
    if (mode & MODE_READS && UNLIKELY(!*marks))
        __clift_host_check_unset(label, global_item(), offset, bytes, false);
    if (mode & MODE_WRITES)
        __builtin_memset(marks, 1, bytes);
}

// The words and records of the cell `first + i`. Atomics on two cores share a cell with no race. So a record's stamp is
// written last and read first, and a new stamp never goes with old details that say "not atomic".
#define WORD(which) ((global uint *)(cells + (which) * plane))[first + i]
#define RECORD(which) record_at(&WORD(which), &WORD(which + 1), mode)
#define KEEP(which, record) WORD(which + 1) = (record).y, WORD(which) = (record).x

// Follows an access that starts at `cells[first]`. A write that leaves the value as it was (`changed` is false) harms
// nobody. One whose value is gone already (`overwritten`) met another lane's, which the cells alone cannot show.
CHECK void __clift_check_access(ulong label, long offset, ulong bytes, ulong cells, long first, uint shift, ulong plane,
                                uint mode, uint epoch, uint group_stamp, uint first_stamp, uint stamp_count,
                                uint changed, uint overwritten) {
    if (!cells)
        return;

    // Phase 1: make this access's record. A site or an epoch that does not fit becomes the greatest one.
    uint site = __builtin_elementwise_min((uint)(label >> LABEL_SITE_SHIFT), (uint)DETAILS_SITE_MAX);
    uint details = __builtin_elementwise_min(epoch, (uint)DETAILS_EPOCH_MAX) << DETAILS_EPOCH_SHIFT |
                   site << DETAILS_SITE_SHIFT | (mode & MODE_ATOMIC) / MODE_ATOMIC << DETAILS_ATOMIC_SHIFT;
    Accessor me = {group_stamp + item_in_group(), details, group_stamp, first_stamp, stamp_count, mode};

    // Phase 2: visit each cell that the access covers.
    uint2 other = 0;
    bool has_value = false;
    for (long i = 0; i < (long)(bytes + (1 << shift) - 1) >> shift; i++) {
        uint2 writer = RECORD(PLANE_WRITER), reader = RECORD(PLANE_READER), mine = (uint2)(me.stamp, details);
        // Local memory has a value only if this work-group wrote it.
        has_value |= in_my_group(me, writer.x);

        // Any access races with a write, and a write also races with a read.
        if (mode & MODE_RACES)
            other = if_racing(me, writer, other);
        if (mode & MODE_RACES && mode & MODE_WRITES)
            other = if_racing(me, reader, if_racing(me, RECORD(PLANE_EARLIER_READER), other));

        // The cell remembers this access. A read moves aside one that a later write by this work-item would race with.
        if (mode & MODE_WRITES) {
            KEEP(PLANE_WRITER, mine);
        } else if (mode & MODE_RACES) {
            if (races_with(me, reader))
                KEEP(PLANE_EARLIER_READER, reader);
            KEEP(PLANE_READER, mine);
        }
    }

    // Phase 3: tell the driver what was found. An access with no fault takes a single branch.
    bool is_unset = mode & MODE_LOCAL && mode & MODE_READS && bytes && !has_value;
    bool races = (other.x != 0) & (changed != 0);
    if (LIKELY(!(is_unset | races | (overwritten != 0))))
        return;
    if (is_unset)
        __clift_host_check_unset(label, global_item(), offset, bytes, true);
    if (races)
        __clift_host_check_race(label, global_item(), offset, bytes,
                                (ulong)other.y << RECORD_DETAILS_SHIFT | (ulong)other.x << RECORD_STAMP_SHIFT);
    else if (overwritten && !(mode & MODE_SUB_GROUPS))
        __clift_host_check_overwritten(label, global_item(), offset, bytes,
                                       (global uint *)(cells + PLANE_WRITER * plane) + first);
}

// ---- Around each barrier, it makes sure that the whole work-group is at the same one. ----

// Each item signs a row before a barrier, and afterwards looks for its neighbour's signature. There are two rows, since
// the neighbour may have reached the next barrier by then.
HELPER global uint *row(ulong shadow, uint epoch) {
    return (global uint *)shadow + epoch % BARRIER_ROWS * BARRIER_ROW_WORDS;
}

// The odd factors spread the bits, so that a signature left from another group or epoch is unlikely to match.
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

// Finds pairs of accesses that no barrier orders. The driver then asks whether atomics do.
//
// Each cell of shadow has three records of accesses to a few bytes. Each word of a record has a plane, so that
// neighbouring work-items make one vector access. No two threads use a cell at once.
#include "clock.h"

// One access, as `abi/src/check.rs` lays it out. `time` is zero unless the mode has `MODE_TIMED`.
typedef struct {
    uint stamp, details, time;
} Record;

CHECK ulong __clift_check_zero(void) { return launch()->zero; }
CHECK ulong __clift_check_local_plane(void) { return launch()->local_plane; }

// The cells for a local address and those after it, or zero for any other address.
CHECK ulong __clift_check_local_cells(ulong address, uint shift, uint is_certain) {
    ulong cell = (address - (ulong)__clift_local_start()) >> shift;
    ulong cells = (ulong)thread_shadow() + (BARRIER_ROWS * BARRIER_ROW_WORDS + cell) * sizeof(uint);
    return is_certain || is_local(address) ? cells : 0;
}

HELPER uint epoch_of(Record record) { return record.details >> DETAILS_EPOCH_SHIFT; }
HELPER uint manner_of(Record record) { return record.details >> DETAILS_MANNER_SHIFT & DETAILS_MANNER_MAX; }
HELPER bool writes(Record record) { return record.details >> DETAILS_WRITES_SHIFT & 1; }
HELPER uint sub_group_epoch_of(Record record) { return record.time >> TIME_SUB_GROUP_EPOCH_SHIFT; }

HELPER bool in_my_group(Clock clock, uint stamp) { return stamp - clock->group_stamp < stamps_in_group(); }

// Local memory has nothing of other groups but what they left behind.
HELPER bool in_other_group(Clock clock, uint mode, uint stamp) {
    return !(mode & MODE_LOCAL) & (stamp - clock->first_stamp < clock->stamp_count) & !in_my_group(clock, stamp);
}

// Whether neither barriers nor the order of one work-item's own code put the other access before mine.
HELPER bool is_concurrent(Clock clock, uint mode, Record mine, Record other) {
    bool is_apart = other.stamp != mine.stamp;
    if (mode & MODE_SUB_GROUPS) {
        bool is_beside = ((other.stamp - clock->group_stamp) ^ item_in_group()) < (uint)__clift_sub_group_size();
        uint epoch = sub_group_epoch_of(mine);
        is_apart &= !is_beside | (sub_group_epoch_of(other) == epoch) & (epoch != TIME_SUB_GROUP_EPOCH_MAX);
    }
    // A copy is made by none of the work-items, and lasts until it is waited for.
    is_apart |= manner_of(mine) == MANNER_COPY;
    bool within_group = is_apart & (epoch_of(other) == epoch_of(mine)) & (epoch_of(mine) != DETAILS_EPOCH_MAX);
    if (mode & MODE_COPIES && manner_of(other) == MANNER_COPY) {
        bool is_fenced = epoch_of(other) < (mode & MODE_LOCAL ? clock->copy_fence[LOCAL] : clock->copy_fence[GLOBAL]);
        bool follows = (manner_of(mine) == MANNER_COPY) & (is_fenced | (other.time == mine.time));
        within_group = is_pending(clock, other.time) & !follows;
    }
    return in_my_group(clock, other.stamp) & within_group | in_other_group(clock, mode, other.stamp);
}

// Whether two accesses may meet, though one of them writes.
HELPER bool may_meet(Clock clock, Record mine, Record other) {
    uint my_manner = manner_of(mine), manner = manner_of(other);
    if (my_manner < MANNER_VOLATILE)
        return false;
    bool is_out_of_scope = ((my_manner == MANNER_GROUP_ATOMIC) | (manner == MANNER_GROUP_ATOMIC)) & !in_my_group(clock, other.stamp);
    return (manner >= (my_manner == MANNER_VOLATILE ? MANNER_ATOMIC : MANNER_VOLATILE)) & !is_out_of_scope;
}

// The cells of one access, and the one of them that is being looked at.
typedef struct {
    ulong start, plane;
    long index;
    uint mode;
} Cell;

HELPER global uint *word(Cell cell, uint plane) { return (global uint *)(cell.start + plane * cell.plane) + cell.index; }

// Loads a word that was just stored. Through the same pointer, the optimizer would take the value that was stored.
HELPER uint reload(Cell cell, uint plane) {
    cell.start += launch()->zero;
    return *word(cell, plane);
}

HELPER Record load(Cell cell, uint record) {
    return (Record){*word(cell, STAMP_PLANES + record), *word(cell, DETAILS_PLANES + record),
                    cell.mode & MODE_TIMED ? *word(cell, TIME_PLANES + record) : 0};
}

HELPER void store(Cell cell, uint record, Record value) {
    *word(cell, STAMP_PLANES + record) = value.stamp;
    *word(cell, DETAILS_PLANES + record) = value.details;
    if (cell.mode & MODE_TIMED)
        *word(cell, TIME_PLANES + record) = value.time;
}

HELPER Record choose(bool condition, Record yes, Record no) {
    return (Record){condition ? yes.stamp : no.stamp, condition ? yes.details : no.details, condition ? yes.time : no.time};
}

// Records a read or an atomic, which may take the place of another that is as much of a danger to a later access. That
// one moves aside, as does this one if another lane takes its place. A record from another group is never given up.
HELPER void take_place(Clock clock, Cell cell, Record mine, Record before) {
    store(cell, RECORD_READER, mine);
    bool displaces = is_concurrent(clock, cell.mode, mine, before);
    bool is_displaced = reload(cell, STAMP_PLANES + RECORD_READER) != mine.stamp;
    if (displaces | is_displaced && !in_other_group(clock, cell.mode, *word(cell, STAMP_PLANES + RECORD_EARLIER)))
        store(cell, RECORD_EARLIER, choose(displaces, before, mine));
}

HELPER void report(Clock clock, ulong label, long offset, uint mode, Record other) {
    ulong record = (ulong)other.details << RECORD_DETAILS_SHIFT | (ulong)other.stamp << RECORD_STAMP_SHIFT;
    __clift_host_check_race(label, asker(clock, mode & MODE_LOCAL, false), offset, record, other.time);
}

// Follows an access that starts at `cells[first]`, if it `happened`. A write that leaves the value as it was (`changed`
// is false) agrees with the write before it. One whose value is gone already (`overwritten`) met another lane's.
CHECK void __clift_check_access(Clock clock, ulong label, long offset, ulong bytes, ulong cells, long first, uint shift,
                                ulong plane, uint mode, uint details, bool happened, bool changed, bool overwritten) {
    if (!cells || !happened)
        return;

    // Phase 1: make this access's record.
    uint memory = mode & MODE_LOCAL;
    uint epoch = memory ? clock->epoch[LOCAL] : clock->epoch[GLOBAL];
    uint sub_group_epoch = memory ? clock->sub_group_epoch[LOCAL] : clock->sub_group_epoch[GLOBAL];
    Record constant_part = {0, details, 0};
    bool is_write = writes(constant_part), is_atomic = manner_of(constant_part) >= MANNER_ATOMIC;
    Record mine = {clock->stamp, details | epoch << DETAILS_EPOCH_SHIFT, clock->event};
    if (manner_of(constant_part) != MANNER_COPY)
        mine.time = clock->tick << TIME_TICK_SHIFT | sub_group_epoch << TIME_SUB_GROUP_EPOCH_SHIFT;

    // Phase 2: compare it with the records of each cell that it covers. Where atomics may order some of them, the driver
    // must hear of all. Otherwise one is enough.
    Record found = {0, 0, 0};
#define COMPARE(other, is_danger)                                                                            \
    do {                                                                                                     \
        bool races = (is_danger) & is_concurrent(clock, mode, mine, other) & !may_meet(clock, mine, other);  \
        if (!(mode & MODE_RELEASES))                                                                         \
            found = choose(races, other, found);                                                             \
        else if (UNLIKELY(races))                                                                            \
            report(clock, label, offset, mode, other);                                                       \
    } while (0)
    for (long i = 0; i < (long)(bytes + (1 << shift) - 1) >> shift; i++) {
        Cell cell = {cells, plane, first + i, mode};
        Record writer = load(cell, RECORD_WRITER), reader = load(cell, RECORD_READER);
        if (is_write || mode & MODE_ATOMICS) {
            Record earlier = load(cell, RECORD_EARLIER);
            COMPARE(earlier, is_write | writes(earlier));
            COMPARE(reader, is_write | writes(reader));
        }
        COMPARE(writer, changed);

        if (is_write && !is_atomic)
            store(cell, RECORD_WRITER, mine);
        else
            take_place(clock, cell, mine, reader);
    }

    // Phase 3: tell the driver what was found. An access with no fault takes a single branch.
    bool races = found.stamp != 0;
    if (LIKELY(!(races | overwritten)))
        return;
    Record other_lane = mine;
    other_lane.stamp = reload((Cell){cells, plane, first, mode}, STAMP_PLANES + RECORD_WRITER);
    if (races || other_lane.stamp != mine.stamp)
        report(clock, label, offset, mode, choose(races, found, other_lane));
}

OUTLINED void access_out_of_line(Clock clock, ulong label, long offset, ulong bytes, ulong cells, long first, uint shift,
                                 ulong plane, uint mode, uint details, bool changed, bool overwritten) {
    __clift_check_access(clock, label, offset, bytes, cells, first, shift, plane, mode, details, true, changed, overwritten);
}

// The same for a kernel with so many accesses that a copy of the code for each would take too long to compile.
CHECK void __clift_check_access_by_call(Clock clock, ulong label, long offset, ulong bytes, ulong cells, long first,
                                        uint shift, ulong plane, uint mode, uint details, bool happened, bool changed,
                                        bool overwritten) {
    if (cells && happened)
        access_out_of_line(clock, label, offset, bytes, cells, first, shift, plane, mode, details, changed, overwritten);
}

// Keeps the hash of a colour that is written to a pixel. Bit 0 of the result is `changed`, and bit 1 `overwritten`.
CHECK uint __clift_check_color(ulong cells, long pixel, ulong plane, uint color) {
    if (!cells || pixel < 0)
        return 0;
    Cell cell = {cells, plane, pixel, 0};
    bool changed = *word(cell, COLOR_PLANE) != color;
    *word(cell, COLOR_PLANE) = color;
    return changed | (reload(cell, COLOR_PLANE) != color) << 1;
}

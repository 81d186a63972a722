// Moves a work-item's clock at barriers, fences, atomics and asynchronous copies, and finds those that diverge.
#include "clock.h"
#include "opaque.h"

WORD_OF(copy_event_word, event_t);
FROM_WORD(as_copy_event, event_t);

HELPER uint group_number(void) {
    uint row = __clift_group_id(2) * __clift_num_groups(1) + __clift_group_id(1);
    return row * __clift_num_groups(0) + __clift_group_id(0);
}

CHECK void __clift_check_start(Clock clock) {
    *clock = (ItemClock){.first_stamp = launch()->first_stamp, .stamp_count = launch()->stamp_count};
    clock->group_stamp = clock->first_stamp + group_number() * stamps_in_group();
    clock->stamp = clock->group_stamp + item_in_group();
}

HELPER uint count_up(uint count, bool step, uint most) { return __builtin_elementwise_min(count + step, most); }

// An image is fenced with global memory, since OpenCL 1.2 has no flag for it.
HELPER bool fences(uint flags, uint memory) {
    return flags & (memory == LOCAL ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE | CLK_IMAGE_MEM_FENCE);
}

// ---- Fences and atomics ----

HELPER uint now(Clock clock, uint memory) {
    return clock->epoch[memory] << MOMENT_EPOCH_SHIFT | clock->tick << MOMENT_TICK_SHIFT;
}

HELPER void fence(Clock clock, uint flags, bool is_wide, uint memory) {
    clock->group_fence[memory] = fences(flags, memory) ? now(clock, memory) : clock->group_fence[memory];
    clock->device_fence[memory] = fences(flags, memory) && is_wide ? now(clock, memory) : clock->device_fence[memory];
}

// A later atomic will publish what came before this.
CHECK void __clift_check_fence(Clock clock, uint flags, bool is_wide) {
    clock->tick = count_up(clock->tick, true, TIME_TICK_MAX);
    fence(clock, flags, is_wide, GLOBAL);
    fence(clock, flags, is_wide, LOCAL);
}

// Follows an atomic that publishes all that its work-item has done or seen.
CHECK void __clift_check_release(Clock clock, ulong address, bool is_wide) {
    clock->tick = count_up(clock->tick, true, TIME_TICK_MAX);
    __clift_host_check_release(asker(clock, is_local(address), is_wide), address, now(clock, GLOBAL), now(clock, LOCAL));
}

// Follows an atomic that publishes only what came before a fence. In OpenCL 1.x a fence has no scope, and any counts.
CHECK void __clift_check_release_fenced(Clock clock, ulong address, bool is_wide, bool takes_any_fence) {
    private uint *group = clock->group_fence, *device = clock->device_fence;
    if (group[GLOBAL] | group[LOCAL])
        __clift_host_check_release(asker(clock, is_local(address), takes_any_fence), address, group[GLOBAL], group[LOCAL]);
    if (is_wide && !takes_any_fence && device[GLOBAL] | device[LOCAL])
        __clift_host_check_release(asker(clock, is_local(address), true), address, device[GLOBAL], device[LOCAL]);
}

CHECK void __clift_check_acquire(Clock clock, ulong address, bool is_wide) {
    __clift_host_check_acquire(asker(clock, is_local(address), is_wide), address);
}

// ---- Barriers ----

// Each item signs a row before a barrier, and afterwards looks for its neighbour's signature. Barriers take turns with
// two sets of rows, since the neighbour may have reached the next barrier by then.
enum { SIGNATURES, ARGUMENTS };

HELPER global uint *row(Clock clock, uint which) {
    return thread_shadow() + (clock->barriers % 2 * 2 + which) * BARRIER_ROW_WORDS;
}

// The odd factors spread the bits, so that a signature left from another group or barrier is unlikely to match.
HELPER uint signature(Clock clock, uint barrier) {
    return clock->group_stamp * 0x9e3779b1 + clock->barriers * 0x85ebca6b + barrier;
}

HELPER void sign(global uint *row, uint word) {
    row[item_in_group()] = word;
    if (item_in_group() == 0)
        row[items_in_group()] = word;
}

HELPER bool neighbour_signed(global uint *row, uint word) { return (row + 1)[item_in_group()] == word; }

HELPER void report_divergence(Clock clock, ulong label, bool has_arrived) {
    uint next = item_in_group() + 1;
    uint other = clock->group_stamp + (next == items_in_group() ? 0 : next);
    __clift_host_check_diverged(label, asker(clock, false, false), other, has_arrived);
}

HELPER void start_epoch(Clock clock, uint flags, uint memory) {
    clock->epoch[memory] = count_up(clock->epoch[memory], fences(flags, memory), DETAILS_EPOCH_MAX);
    clock->sub_group_epoch[memory] = fences(flags, memory) ? 0 : clock->sub_group_epoch[memory];
}

HELPER void pass_barrier(Clock clock, uint flags) {
    clock->barriers++;
    start_epoch(clock, flags, GLOBAL);
    start_epoch(clock, flags, LOCAL);
}

// Work-items that pass other flags count as being at another barrier.
CHECK void __clift_check_arrive(Clock clock, uint barrier, uint flags) {
    sign(row(clock, SIGNATURES), signature(clock, barrier + (flags << 28)));
}

CHECK void __clift_check_leave(Clock clock, uint barrier, ulong label, uint flags) {
    if (UNLIKELY(!neighbour_signed(row(clock, SIGNATURES), signature(clock, barrier + (flags << 28)))))
        report_divergence(clock, label, false);
    pass_barrier(clock, flags);
}

CHECK void __clift_check_sub_group_barrier(Clock clock, uint flags) {
    private uint *epoch = clock->sub_group_epoch;
    epoch[GLOBAL] = count_up(epoch[GLOBAL], fences(flags, GLOBAL), TIME_SUB_GROUP_EPOCH_MAX);
    epoch[LOCAL] = count_up(epoch[LOCAL], fences(flags, LOCAL), TIME_SUB_GROUP_EPOCH_MAX);
}

// Precedes the end of a kernel that has barriers.
CHECK void __clift_check_epochs(Clock clock) {
    if (UNLIKELY(__builtin_elementwise_max(clock->epoch[GLOBAL], clock->epoch[LOCAL]) == DETAILS_EPOCH_MAX))
        __clift_host_check_last_epoch();
}

// ---- Asynchronous copies ----

HELPER uint hash(uint so_far, ulong word) { return (so_far * 0x9e3779b1 + (uint)word) * 0x85ebca6b + (uint)(word >> 32); }

// A barrier at which the whole group must have the same hash of its arguments.
HELPER void meet(Clock clock, uint barrier, ulong label, uint arguments, uint flags) {
    sign(row(clock, SIGNATURES), signature(clock, barrier));
    sign(row(clock, ARGUMENTS), arguments);
    __clift_barrier();
    bool has_arrived = neighbour_signed(row(clock, SIGNATURES), signature(clock, barrier));
    if (UNLIKELY(!has_arrived | !neighbour_signed(row(clock, ARGUMENTS), arguments)))
        report_divergence(clock, label, has_arrived);
    pass_barrier(clock, flags);
}

CHECK uint __clift_check_hash(uint so_far, ulong word) { return hash(so_far, word); }

// Precedes a copy, and gives its event. `labels` has the copy of each outstanding event, and `arguments` is a hash.
CHECK event_t __clift_check_copy(Clock clock, private ulong *labels, uint barrier, ulong label, uint arguments,
                                 event_t shared) {
    uint event = copy_event_word(shared);
    meet(clock, barrier, label, hash(arguments, event), 0);
    if (!is_pending(clock, event)) {
        event = ++clock->events;
        clock->pending_events |= event_bit(event);
        labels[event % EVENT_SLOTS] = label;
    }
    clock->event = event;
    return as_copy_event(event);
}

// Stands in for `async_work_group_copy_fence`.
CHECK void __clift_check_copy_fence(Clock clock, uint barrier, ulong label, uint flags) {
    meet(clock, barrier, label, flags, flags);
    clock->copy_fence[GLOBAL] = fences(flags, GLOBAL) ? clock->epoch[GLOBAL] : clock->copy_fence[GLOBAL];
    clock->copy_fence[LOCAL] = fences(flags, LOCAL) ? clock->epoch[LOCAL] : clock->copy_fence[LOCAL];
}

// Stands in for `wait_group_events`. Devices make that a barrier, and programs rely on it.
CHECK void __clift_check_wait(Clock clock, uint barrier, ulong label, int count, generic event_t *events) {
    uint arguments = count;
    bool are_events = true;
    for (int i = 0; i < count; i++) {
        ulong event = copy_event_word(events[i]);
        arguments = hash(arguments, event);
        are_events &= event - 1 < clock->events;
        clock->pending_events &= is_pending(clock, event) ? ~event_bit(event) : ~0u;
    }
    if (UNLIKELY(!are_events))
        __clift_host_check_event(label, global_item(), EVENT_MISTAKE_NO_SUCH_EVENT);
    meet(clock, barrier, label, arguments, CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

// Precedes the end of a kernel that has copies.
CHECK void __clift_check_events(Clock clock, private ulong *labels) {
    if (UNLIKELY(clock->pending_events))
        __clift_host_check_event(labels[__builtin_ctz(clock->pending_events)], global_item(), EVENT_MISTAKE_NEVER_WAITED);
}

// Enqueueing kernels from kernels. `runtime/src/device_enqueue/calls.rs` is the other half.
//
// Clang calls the functions that take a block by unmangled names, with the block's kernel and its literal. The front
// end has put a number in the place of that kernel's address.
#include "abi/host.h"
#include "opaque.h"

// The driver reads clang's `ndrange_t` as an `EnqueueRange`.
#define SAME_OFFSET(theirs, ours) \
    _Static_assert(__builtin_offsetof(ndrange_t, theirs) == __builtin_offsetof(EnqueueRange, ours), #theirs)
SAME_OFFSET(workDimension, dimensions);
SAME_OFFSET(globalWorkOffset, offset);
SAME_OFFSET(globalWorkSize, global_size);
SAME_OFFSET(localWorkSize, local_size);
_Static_assert(sizeof(ndrange_t) == sizeof(EnqueueRange), "ndrange_t");

WORD_OF(queue_word, queue_t);
WORD_OF(event_word, clk_event_t);
FROM_WORD(as_queue, queue_t);
FROM_WORD(as_event, clk_event_t);

BUILTIN queue_t __clift_null_queue(void) { return as_queue(0); }
BUILTIN queue_t get_default_queue(void) { return as_queue(__clift_host_device_queue_default_queue()); }

// ---- Enqueueing. A child starts after its parent's last work-item, which satisfies every flag. ----

int __enqueue_kernel_events_varargs(queue_t queue, int flags, const private ndrange_t *range, uint wait_count,
                                    const clk_event_t *waits, clk_event_t *event, void *number, void *literal,
                                    uint size_count, const private size_t *sizes) {
    EnqueueRequest request = {
        .queue = queue_word(queue),
        .block = (ulong)number,
        .literal = (ulong)literal,
        .range = (ulong)range,
        .wait_count = wait_count,
        .waits = (ulong)waits,
        .wants_event = event != 0,
        .size_count = size_count,
        .sizes = (ulong)sizes,
    };
    long event_or_error = __clift_host_device_queue_enqueue(&request);
    if (event_or_error < 0)
        return event_or_error;
    if (event)
        *event = as_event(event_or_error);
    return CLK_SUCCESS;
}

int __enqueue_kernel_basic_events(queue_t queue, int flags, const private ndrange_t *range, uint wait_count,
                                  const clk_event_t *waits, clk_event_t *event, void *number, void *literal) {
    return __enqueue_kernel_events_varargs(queue, flags, range, wait_count, waits, event, number, literal, 0, 0);
}

int __enqueue_kernel_varargs(queue_t queue, int flags, const private ndrange_t *range, void *number, void *literal,
                             uint size_count, const private size_t *sizes) {
    return __enqueue_kernel_events_varargs(queue, flags, range, 0, 0, 0, number, literal, size_count, sizes);
}

int __enqueue_kernel_basic(queue_t queue, int flags, const private ndrange_t *range, void *number, void *literal) {
    return __enqueue_kernel_events_varargs(queue, flags, range, 0, 0, 0, number, literal, 0, 0);
}

BUILTIN int enqueue_marker(queue_t queue, uint wait_count, const clk_event_t *waits, clk_event_t *event) {
    return __enqueue_kernel_events_varargs(queue, 0, 0, wait_count, waits, event, 0, 0, 0, 0);
}

// ---- Queries ----

uint __get_kernel_work_group_size_impl(void *number, void *literal) {
    return __clift_host_device_queue_ask(BLOCK_QUERY_GROUP_SIZE, (ulong)number, 0);
}

uint __get_kernel_preferred_work_group_size_multiple_impl(void *number, void *literal) {
    return __clift_host_device_queue_ask(BLOCK_QUERY_PREFERRED_MULTIPLE, (ulong)number, 0);
}

uint __get_kernel_sub_group_count_for_ndrange_impl(const private ndrange_t *range, void *number, void *literal) {
    return __clift_host_device_queue_ask(BLOCK_QUERY_SUB_GROUP_COUNT, (ulong)number, (ulong)range);
}

uint __get_kernel_max_sub_group_size_for_ndrange_impl(const private ndrange_t *range, void *number, void *literal) {
    return __clift_host_device_queue_ask(BLOCK_QUERY_SUB_GROUP_SIZE, (ulong)number, 0);
}

// ---- Events ----

BUILTIN clk_event_t __clift_null_event(void) { return as_event(0); }
BUILTIN clk_event_t create_user_event(void) { return as_event(__clift_host_device_queue_new_event()); }
BUILTIN void retain_event(clk_event_t event) { __clift_host_device_queue_count_event(event_word(event), 1); }
BUILTIN void release_event(clk_event_t event) { __clift_host_device_queue_count_event(event_word(event), -1); }
BUILTIN bool is_valid_event(clk_event_t event) { return __clift_host_device_queue_count_event(event_word(event), 0); }

BUILTIN void set_user_event_status(clk_event_t event, int status) {
    __clift_host_device_queue_set_event(event_word(event), status);
}

BUILTIN void capture_event_profiling_info(clk_event_t event, clk_profiling_info name, global void *value) {
    // The driver writes the times later. A bad address faults here, where that fails only the kernel.
    volatile global ulong *times = value;
    times[0] = 0;
    times[1] = 0;
    __clift_host_device_queue_time_event(event_word(event), value);
}

// ---- Ranges. A local size of zero leaves the choice to the driver. ----

HELPER ndrange_t make_range(uint dimensions, const private size_t *offset, const private size_t *global_size,
                            const private size_t *local_size) {
    ndrange_t range;
    range.workDimension = dimensions;
    for (uint axis = 0; axis < 3; axis++) {
        range.globalWorkOffset[axis] = axis < dimensions ? offset[axis] : 0;
        range.globalWorkSize[axis] = axis < dimensions ? global_size[axis] : 0;
        range.localWorkSize[axis] = axis < dimensions ? local_size[axis] : 0;
    }
    return range;
}

#define RANGES(N, T, address)                                                                                      \
    BUILTIN ndrange_t ndrange_##N##D(T global_size) {                                                              \
        size_t zeros[3] = {0};                                                                                     \
        return make_range(N, zeros, address global_size, zeros);                                                   \
    }                                                                                                              \
    BUILTIN ndrange_t ndrange_##N##D(T global_size, T local_size) {                                                \
        size_t zeros[3] = {0};                                                                                     \
        return make_range(N, zeros, address global_size, address local_size);                                      \
    }                                                                                                              \
    BUILTIN ndrange_t ndrange_##N##D(T offset, T global_size, T local_size) {                                      \
        return make_range(N, address offset, address global_size, address local_size);                             \
    }
RANGES(1, size_t, &)
RANGES(2, const private size_t *, )
RANGES(3, const private size_t *, )

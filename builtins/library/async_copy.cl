// Asynchronous copies. The work-items share the copying at once, so waiting is a barrier.
#include "work_item.h"

// A vector of three components is copied as one of four, as the specification asks.
#define COPIED_(T) T
#define COPIED_2(T) T##2
#define COPIED_3(T) T##4
#define COPIED_4(T) T##4
#define COPIED_8(T) T##8
#define COPIED_16(T) T##16

#define COPY(T, COPIED, TO, FROM, to_stride, from_stride)                                                    \
    BUILTIN event_t async_work_group_strided_copy(TO T *to, const FROM T *from, size_t count, size_t stride, \
                                                  event_t event) {                                           \
        for (size_t start = 0; start < count; start += items_in_group()) {                                   \
            size_t i = start + item_in_group();                                                              \
            if (i < count)                                                                                   \
                ((TO COPIED *)to)[i * to_stride] = ((const FROM COPIED *)from)[i * from_stride];             \
        }                                                                                                    \
        return event;                                                                                        \
    }                                                                                                        \
    BUILTIN event_t async_work_group_copy(TO T *to, const FROM T *from, size_t count, event_t event) {       \
        return async_work_group_strided_copy(to, from, count, 1, event);                                     \
    }

// The CPU's own prefetcher is all that `prefetch` gets: it is only a hint.
#define COPIES(N, T)                                    \
    COPY(T##N, COPIED_##N(T), local, global, 1, stride) \
    COPY(T##N, COPIED_##N(T), global, local, stride, 1) \
    BUILTIN void prefetch(const global T##N *p, size_t count) {}
#define COPIES_OF_EACH_WIDTH(T) SCALAR_AND_EACH_WIDTH(COPIES, T)
EACH_TYPE(COPIES_OF_EACH_WIDTH)

BUILTIN void wait_group_events(int count, private event_t *events) { __clift_barrier(); }
BUILTIN void wait_group_events(int count, generic event_t *events) { __clift_barrier(); }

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

// The elements from the start of a box's memory to its first, and from one of its lines and planes to the next.
typedef struct {
    size_t offset, line, plane;
} Strides;

// One side is local memory, so the units of a box are fewer than 2^32.
#define COPY_UNITS(TO, FROM, Unit)                                                                                 \
    for (uint start = 0, size = element / sizeof(Unit), width = count * size; start < width * lines * planes;      \
         start += items_in_group()) {                                                                              \
        uint i = start + item_in_group(), row = i / width, plane = planes > 1 ? row / (uint)lines : 0;             \
        size_t column = i - row * width, line = row - plane * (uint)lines;                                         \
        if (row < lines * planes)                                                                                  \
            ((TO Unit *)to)[(out.offset + plane * out.plane + line * out.line) * size + column] =                  \
                ((const FROM Unit *)from)[(in.offset + plane * in.plane + line * in.line) * size + column];        \
    }

// An element has any number of bytes, and no alignment. Most are whole, aligned words, and are copied as such.
#define BOX_COPIES(TO, FROM)                                                                                       \
    HELPER void copy_box(TO void *to, Strides out, const FROM void *from, Strides in, size_t element, size_t count, \
                         size_t lines, size_t planes) {                                                            \
        if ((element | (size_t)to | (size_t)from) % sizeof(uint) == 0)                                             \
            COPY_UNITS(TO, FROM, uint)                                                                             \
        else                                                                                                       \
            COPY_UNITS(TO, FROM, uchar)                                                                            \
    }                                                                                                              \
    BUILTIN event_t async_work_group_copy_2D2D(TO void *to, size_t to_offset, const FROM void *from,               \
                                               size_t from_offset, size_t element, size_t count, size_t lines,     \
                                               size_t from_line, size_t to_line, event_t event) {                  \
        copy_box(to, (Strides){to_offset, to_line}, from, (Strides){from_offset, from_line}, element, count, lines, 1); \
        return event;                                                                                              \
    }                                                                                                              \
    BUILTIN event_t async_work_group_copy_3D3D(TO void *to, size_t to_offset, const FROM void *from,               \
                                               size_t from_offset, size_t element, size_t count, size_t lines,     \
                                               size_t planes, size_t from_line, size_t from_plane, size_t to_line, \
                                               size_t to_plane, event_t event) {                                   \
        copy_box(to, (Strides){to_offset, to_line, to_plane}, from, (Strides){from_offset, from_line, from_plane}, \
                 element, count, lines, planes);                                                                   \
        return event;                                                                                              \
    }
BOX_COPIES(local, global)
BOX_COPIES(global, local)

BUILTIN void async_work_group_copy_fence(cl_mem_fence_flags flags) { __clift_barrier(); }

BUILTIN void wait_group_events(int count, private event_t *events) { __clift_barrier(); }
BUILTIN void wait_group_events(int count, generic event_t *events) { __clift_barrier(); }

// Pipes. `runtime/src/pipe.rs` hands out the packets, and these copy them.
//
// Clang calls these by unmangled names, and adds a packet's size and alignment to the arguments.
#include "abi/host.h"
#include "abi/pipe.h"
#include "collective/lanes.h"
#include "opaque.h"
#include "work_item.h"

WORD_OF(read_ring, read_only pipe int);
WORD_OF(write_ring, write_only pipe int);
WORD_OF(id_word, reserve_id_t);
FROM_WORD(as_id, reserve_id_t);

BUILTIN reserve_id_t __clift_null_reserve_id(void) { return as_id(NO_RESERVATION); }
BUILTIN bool is_valid_reserve_id(reserve_id_t id) { return id_word(id) != NO_RESERVATION; }

// Copies one packet of a reservation, out of the pipe or into it.
HELPER int transfer(ulong ring, bool reads, ulong id, uint index, void *value, uint size) {
    global void *packet = (global void *)__clift_host_pipe_packet(ring, id, index);
    if (!packet)
        return -1;
    if (reads)
        __builtin_memcpy(value, packet, size);
    else
        __builtin_memcpy(packet, value, size);
    return 0;
}

#define SIDE(side, suffix, reads)                                                                                  \
    int __##side##_pipe_2(side##_only pipe int p, void *value, uint size, uint align) {                            \
        ulong id = __clift_host_pipe_reserve(side##_ring(p), reads, 1, size);                                      \
        if (transfer(side##_ring(p), reads, id, 0, value, size) != 0)                                              \
            return -1;                                                                                             \
        __clift_host_pipe_commit(side##_ring(p), id);                                                              \
        return 0;                                                                                                  \
    }                                                                                                              \
    int __##side##_pipe_4(side##_only pipe int p, reserve_id_t id, uint index, void *value, uint size, uint align) { \
        return transfer(side##_ring(p), reads, id_word(id), index, value, size);                                   \
    }                                                                                                              \
    reserve_id_t __reserve_##side##_pipe(side##_only pipe int p, uint count, uint size, uint align) {              \
        return as_id(__clift_host_pipe_reserve(side##_ring(p), reads, count, size));                               \
    }                                                                                                              \
    void __commit_##side##_pipe(side##_only pipe int p, reserve_id_t id, uint size, uint align) {                  \
        __clift_host_pipe_commit(side##_ring(p), id_word(id));                                                     \
    }                                                                                                              \
    uint __get_pipe_num_packets_##suffix(side##_only pipe int p, uint size, uint align) {                          \
        return __clift_host_pipe_length(side##_ring(p));                                                           \
    }                                                                                                              \
    uint __get_pipe_max_packets_##suffix(side##_only pipe int p, uint size, uint align) {                          \
        return __clift_host_pipe_capacity(side##_ring(p));                                                         \
    }                                                                                                              \
    TOGETHER(work_group, side, reads, item_in_group() == 0, work_group_broadcast(id, 0), __clift_barrier)          \
    TOGETHER(sub_group, side, reads, own_lane() == 0, from_lane(id, 0), __clift_sub_group_barrier)

// The first work-item acts for the group.
#define TOGETHER(group, side, reads, is_first, shared_id, meet)                                                    \
    reserve_id_t __##group##_reserve_##side##_pipe(side##_only pipe int p, uint count, uint size, uint align) {    \
        ulong id = is_first ? __clift_host_pipe_reserve(side##_ring(p), reads, count, size) : NO_RESERVATION;      \
        return as_id(shared_id);                                                                                   \
    }                                                                                                              \
    void __##group##_commit_##side##_pipe(side##_only pipe int p, reserve_id_t id, uint size, uint align) {        \
        meet();                                                                                                    \
        if (is_first)                                                                                              \
            __clift_host_pipe_commit(side##_ring(p), id_word(id));                                                 \
    }

SIDE(read, ro, true)
SIDE(write, wo, false)

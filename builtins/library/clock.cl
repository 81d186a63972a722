// cl_khr_kernel_clock.
#include "abi/host.h"
#include "generic.h"

#define CLOCK(scope)                                                        \
    BUILTIN ulong clock_read_##scope(void) { return __clift_host_clock(); } \
    BUILTIN uint2 clock_read_hilo_##scope(void) {                           \
        ulong time = __clift_host_clock();                                  \
        return (uint2)((uint)time, (uint)(time >> 32));                     \
    }
CLOCK(device)
CLOCK(work_group)
CLOCK(sub_group)

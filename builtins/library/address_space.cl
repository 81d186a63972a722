// Which address space a generic pointer lies in. Clang calls `to_global` and its like by these unmangled names.
#include "generic.h"

HELPER bool lies_in(const void *p, const void *start, const void *end) {
    return (ulong)p - (ulong)start < (ulong)end - (ulong)start;
}

HELPER bool is_local(const void *p) { return lies_in(p, __clift_local_start(), __clift_local_end()); }
HELPER bool is_private(const void *p) { return lies_in(p, __clift_private_start(), __clift_private_end()); }

global void *__to_global(void *p) { return is_local(p) || is_private(p) ? 0 : (global void *)p; }
local void *__to_local(void *p) { return is_local(p) ? (local void *)p : 0; }
private void *__to_private(void *p) { return is_private(p) ? (private void *)p : 0; }

BUILTIN cl_mem_fence_flags get_fence(const void *p) { return is_local(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE; }
BUILTIN cl_mem_fence_flags get_fence(void *p) { return get_fence((const void *)p); }

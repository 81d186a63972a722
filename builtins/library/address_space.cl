// Which address space a generic pointer lies in. Clang calls `to_global` and its like by these unmangled names.
#include "work_item.h"

global void *__to_global(void *p) { return is_local((ulong)p) || is_private((ulong)p) ? 0 : (global void *)p; }
local void *__to_local(void *p) { return is_local((ulong)p) ? (local void *)p : 0; }
private void *__to_private(void *p) { return is_private((ulong)p) ? (private void *)p : 0; }

BUILTIN cl_mem_fence_flags get_fence(const void *p) {
    return is_local((ulong)p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

BUILTIN cl_mem_fence_flags get_fence(void *p) { return get_fence((const void *)p); }

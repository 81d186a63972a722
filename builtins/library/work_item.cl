// Work-item functions, barriers and fences.
#include "work_item.h"

BUILTIN uint get_work_dim(void) { return __clift_work_dim(); }
BUILTIN size_t get_global_size(uint dimension) { return __clift_global_size(dimension); }
BUILTIN size_t get_global_id(uint dimension) { return __clift_global_id(dimension); }
BUILTIN size_t get_global_offset(uint dimension) { return __clift_global_offset(dimension); }
BUILTIN size_t get_local_size(uint dimension) { return __clift_local_size(dimension); }
BUILTIN size_t get_enqueued_local_size(uint dimension) { return __clift_enqueued_local_size(dimension); }
BUILTIN size_t get_local_id(uint dimension) { return __clift_local_id(dimension); }
BUILTIN size_t get_num_groups(uint dimension) { return __clift_num_groups(dimension); }
BUILTIN size_t get_group_id(uint dimension) { return __clift_group_id(dimension); }

BUILTIN size_t get_global_linear_id(void) { return global_item(); }
BUILTIN size_t get_local_linear_id(void) { return item_in_group(); }

// One thread runs the whole work-group, so only a wider scope needs the CPU's fence.
HELPER void fence_beyond_group(memory_scope scope) {
    if (scope == memory_scope_device || scope == memory_scope_all_svm_devices)
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

BUILTIN void barrier(cl_mem_fence_flags flags) { __clift_barrier(); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __clift_barrier(); }

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    fence_beyond_group(scope);
    __clift_barrier();
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { __clift_sub_group_barrier(); }

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    fence_beyond_group(scope);
    __clift_sub_group_barrier();
}

// OpenCL 1.x programs use these between work-groups, though the specification promises less.
BUILTIN void mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

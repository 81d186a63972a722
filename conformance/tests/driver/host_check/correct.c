// Correct uses of the API that look like mistakes. None may get a report.
#include "host.h"

static cl_event event;
static sem_t called;

static void CL_CALLBACK on_event(cl_event event, cl_int status, void *data) { sem_post(&called); }
static void CL_CALLBACK on_release(cl_mem buffer, void *data) { sem_post(&called); }

static void by_finish(void) { clFinish(one); }
static void by_wait(void) { clWaitForEvents(1, &event); }
static void by_later_blocking_call(void) { READ(one, zeros(), CL_TRUE, more, PLAIN); }

static void by_poll(void) {
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE;)
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
}

static void by_profile(void) {
    clFlush(one);
    while (clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(cl_ulong), &(cl_ulong){0}, NULL)) {}
}

static void by_callback(void) {
    clSetEventCallback(event, CL_COMPLETE, on_event, NULL);
    sem_wait(&called);
}

static void by_marker_on_a_third_queue(void) {
    clEnqueueMarkerWithWaitList(loose, AFTER(event));
    clFinish(loose);
}

static void each_way_to_learn_of_an_end(void) {
    void (*ways[])(void) = {
        by_finish, by_wait, by_later_blocking_call, by_poll, by_profile, by_callback, by_marker_on_a_third_queue,
    };
    for (size_t index = 0; index < sizeof ways / sizeof *ways; index++) {
        cl_mem buffer = zeros();
        LAUNCH(one, with(add, buffer, NULL), PLAIN);
        READ(one, buffer, CL_FALSE, data, GIVING(event));
        ways[index]();
        assert(data[0] == 1);
        data[0] = 5;
        WRITE(two, buffer, CL_TRUE, data, PLAIN);
    }
}

static void source_changed_once_its_buffer_is_gone(void) {
    cl_mem buffer = zeros();
    clSetMemObjectDestructorCallback(buffer, on_release, NULL);
    WRITE(one, buffer, CL_FALSE, data, PLAIN);
    clReleaseMemObject(buffer);
    clFlush(one);
    sem_wait(&called);
    data[0] += 1;
}

static void order_through_a_semaphore(void) {
    cl_semaphore_properties_khr binary[] = {CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, 0};
    cl_semaphore_khr semaphore = EXTENSION(clCreateSemaphoreWithPropertiesKHR)(context, binary, NULL);
    for (int waits_first = 0; waits_first < 2; waits_first++) {
        cl_mem buffer = zeros();
        for (int turn = 0; turn < 2; turn++) {
            if (turn == !waits_first) assert(!EXTENSION(clEnqueueWaitSemaphoresKHR)(two, 1, &semaphore, NULL, PLAIN));
            LAUNCH(turn == !waits_first ? two : one, with(add, buffer, NULL), PLAIN);
            if (turn == waits_first) assert(!EXTENSION(clEnqueueSignalSemaphoresKHR)(one, 1, &semaphore, NULL, PLAIN));
        }
        finish();
    }
}

static void many_unordered_parts_and_then_a_barrier(void) {
    cl_mem buffer = zeros();
    for (int index = 0; index < COUNT; index += 2) {
        FILL(loose, buffer, index * sizeof(int), sizeof(int), PLAIN);
        if (index % 16 == 0) LAUNCH_PART(loose, with(add, buffer, NULL), index + 1, 1, PLAIN);
    }
    clEnqueueBarrierWithWaitList(loose, PLAIN);
    READ(loose, buffer, CL_TRUE, data, PLAIN);
}

static void queues_that_share_buffers(void) {
    cl_mem input = zeros(), halves = zeros(), parts = zeros(), woven = zeros(), counter = zeros();
    cl_mem outputs[] = {zeros(), zeros()}, half[] = {half_of(halves, 0), half_of(halves, 1)};
    for (int round = 0; round < 20; round++) {
        int side = round % 2;
        cl_command_queue queue = side ? one : two;
        LAUNCH(queue, with(copy, outputs[side], input), PLAIN);
        LAUNCH_PART(queue, with(add, half[side], NULL), 0, HALF, PLAIN);
        LAUNCH_PART(queue, with(add, parts, NULL), side * HALF, HALF, PLAIN);
        LAUNCH_PART(queue, with(add_to_every_other, woven, NULL), side, HALF, PLAIN);
        LAUNCH(queue, with(count, counter, NULL), PLAIN);
    }
}

static void upload_of_one_half_while_a_kernel_reads_the_other(void) {
    cl_mem in = zeros();
    LAUNCH_PART(one, with(copy, zeros(), in), 0, HALF, PLAIN);
    FILL(two, in, SIZE / 2, SIZE / 2, PLAIN);
}

static void mapped_pointer_as_the_hosts_memory(void) {
    cl_mem pinned = zeros(), buffer = zeros();
    int *staging = MAP(one, pinned, CL_MAP_READ | CL_MAP_WRITE, SIZE);
    staging[0] = 4;
    WRITE(one, buffer, CL_FALSE, staging, PLAIN);
    LAUNCH(one, with(add, buffer, NULL), PLAIN);
    READ(one, buffer, CL_FALSE, staging, PLAIN);
    WRITE(one, zeros(), CL_FALSE, staging, PLAIN);
    finish();
    assert(staging[0] == 5);
}

static void one_half_mapped_while_the_other_is_used(void) {
    cl_mem whole = zeros(), first = half_of(whole, 0);
    int *mapped = MAP(one, first, CL_MAP_WRITE, SIZE / 2);
    LAUNCH_PART(one, with(add, half_of(whole, 1), NULL), 0, HALF, PLAIN);
    LAUNCH_PART(one, with(add, whole, first), HALF, HALF, PLAIN);
    mapped[0] = 1;
    UNMAP(one, first, mapped, PLAIN);
}

static void memory_that_is_ready_only_when_a_user_event_is_set(void) {
    cl_event gate = clCreateUserEvent(context, NULL);
    WRITE(one, zeros(), CL_FALSE, data, AFTER(gate));
    READ(one, zeros(), CL_FALSE, more, PLAIN);
    data[0] += ++more[0];
    clSetUserEventStatus(gate, CL_COMPLETE);
}

static void host_pointer_kept_up_to_date_by_transfers(void) {
    static int array[COUNT];
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, SIZE, array, NULL);
    for (int round = 0; round < 4; round++) {
        array[0] = round;
        WRITE(one, buffer, CL_TRUE, array, PLAIN);
        LAUNCH(one, with(add, buffer, NULL), PLAIN);
        finish();
        if (round % 2) {
            READ(one, buffer, CL_TRUE, array, PLAIN);
            assert(array[0] == round + 1);
        }
    }
    clReleaseMemObject(buffer);
    seen = array[0];
}

static void output_that_the_host_clears_with_no_map(void) {
    static int array[COUNT];
    cl_mem out = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, SIZE, array, NULL);
    memset(array, 1, SIZE);
    LAUNCH(one, with(copy, out, zeros()), PLAIN);
}

static void svm_that_changes_through_a_stored_pointer(void) {
    int *shared = svm_zeros(), **table = (int **)svm_zeros();
    SVM_MAP(CL_MAP_WRITE, table, sizeof *table);
    *table = shared;
    SVM_UNMAP(table);
    clSetKernelExecInfo(follow, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof shared, &shared);
    LAUNCH(one, with_svm(add, shared), PLAIN);
    LAUNCH(one, with_svm(follow, table), PLAIN);
    LAUNCH(one, with_svm(add, shared), PLAIN);
    SVM_MAP(CL_MAP_READ, shared, SIZE);
    assert(shared[0] == 3);
    SVM_UNMAP(shared);
    clEnqueueSVMFree(one, 1, (void **)&shared, NULL, NULL, PLAIN);
}

static void CL_CALLBACK keep_in_pool(cl_command_queue queue, cl_uint count, void **pointers, void *data) {}

static void svm_that_goes_back_to_a_pool(void) {
    void *shared = svm_zeros();
    clEnqueueSVMFree(one, 1, &shared, keep_in_pool, NULL, PLAIN);
    LAUNCH(one, with_svm(add, shared), PLAIN);
    finish();
    clSVMFree(context, shared);
}

static void mappings_that_overlap_in_time(void) {
    cl_mem buffer = zeros();
    int *first = MAP(one, buffer, CL_MAP_READ, SIZE);
    int *second = clEnqueueMapBuffer(one, buffer, CL_FALSE, CL_MAP_READ, 0, SIZE, PLAIN, NULL);
    seen = *first;
    UNMAP(one, buffer, first, PLAIN);
    finish();
    seen = *second;
    UNMAP(one, buffer, second, PLAIN);
    seen = *MAP(one, buffer, CL_MAP_READ, SIZE);
}

#ifdef __x86_64__
#include <immintrin.h>

__attribute__((target("avx2"))) static void load_first_lane(int *at) {
    seen = _mm256_extract_epi32(_mm256_maskload_epi32(at, _mm256_set_epi32(0, 0, 0, 0, 0, 0, 0, -1)), 0);
}
#endif

static void masked_load_beside_an_unfinished_read(void) {
    static int pair[1 + COUNT];
    READ(one, zeros(), CL_FALSE, pair + 1, PLAIN);
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) load_first_lane(pair);
#endif
}

int main(void) {
    void (*cases[])(void) = {
        each_way_to_learn_of_an_end, source_changed_once_its_buffer_is_gone, order_through_a_semaphore,
        many_unordered_parts_and_then_a_barrier, queues_that_share_buffers,
        upload_of_one_half_while_a_kernel_reads_the_other, mapped_pointer_as_the_hosts_memory,
        one_half_mapped_while_the_other_is_used, memory_that_is_ready_only_when_a_user_event_is_set,
        host_pointer_kept_up_to_date_by_transfers, svm_that_changes_through_a_stored_pointer,
        output_that_the_host_clears_with_no_map,
        svm_that_goes_back_to_a_pool, mappings_that_overlap_in_time, masked_load_beside_an_unfinished_read,
    };
    sem_init(&called, 0, 0);
    start();
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        cases[index]();
        finish();
    }
}

// Each function has one mistake of the host, which the argument `cured` takes away.
//
// A comment after a statement names the kind of report that is made there, or marks the report's other side. `watched`
// says that the report needs a watchpoint, and `cpu` that it is not made under the profile `gpu`.
#include "host.h"

static int cured;
static cl_event event;

static void kernel_on_a_second_queue(void) {
    cl_mem in = zeros(), out = zeros();
    LAUNCH(one, with(add, in, NULL), GIVING(event)); // other
    LAUNCH(two, with(copy, out, in), AFTER_IF(cured, event)); // unordered-commands
}

static void second_queue_that_is_made_late(void) {
    cl_context own = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_mem buffer = clCreateBuffer(own, 0, SIZE, NULL, NULL);
    FILL(clCreateCommandQueue(own, device, 0, NULL), buffer, 64, 4, GIVING(event)); // other
    READ(clCreateCommandQueue(own, device, 0, NULL), buffer, CL_TRUE, data, AFTER_IF(cured, event)); // unordered-commands
    clWaitForEvents(1, &event);
}

static void marker_taken_for_a_barrier(void) {
    cl_mem buffer = zeros();
    LAUNCH_PART(loose, with(add, buffer, NULL), 100, 1, PLAIN); // other
    (cured ? clEnqueueBarrierWithWaitList : clEnqueueMarkerWithWaitList)(loose, PLAIN);
    READ(loose, buffer, CL_TRUE, data, PLAIN); // unordered-commands
}

static void input_overwritten_while_it_is_read(void) {
    cl_mem in = zeros(), out = zeros();
    LAUNCH(loose, with(copy, out, in), GIVING(event)); // other
    FILL(loose, in, 0, SIZE, AFTER_IF(cured, event)); // unordered-commands
}

static void part_overwritten_while_it_is_read(void) {
    cl_mem in = zeros();
    LAUNCH_PART(one, with(copy, zeros(), in), HALF, 64, PLAIN); // other
    FILL(two, in, cured ? 0 : SIZE / 2, SIZE / 2, PLAIN); // unordered-commands
}

static void parts_that_overlap_by_one(void) {
    cl_mem whole = zeros();
    LAUNCH_PART(one, with(add, whole, NULL), 0, HALF + !cured, PLAIN); // other
    LAUNCH_PART(two, with(add, half_of(whole, 1), NULL), 0, HALF, PLAIN); // unordered-commands
}

static void wait_that_comes_after_the_second_enqueue(void) {
    cl_mem buffer = zeros();
    cl_event gate = clCreateUserEvent(context, NULL);
    FILL(one, buffer, 0, SIZE, PLAIN); // other
    FILL(two, buffer, 0, SIZE, AFTER(gate)); // unordered-commands
    if (cured) clFinish(one);
    clSetUserEventStatus(gate, CL_COMPLETE);
}

static void transfers_through_one_array(void) {
    READ(one, zeros(), CL_FALSE, data, GIVING(event)); // other
    WRITE(two, zeros(), CL_FALSE, data, AFTER_IF(cured, event)); // unordered-commands
}

static void launch_before_the_unmap(void) {
    cl_mem in = zeros(), out = zeros();
    int *mapped = MAP(one, in, CL_MAP_WRITE, SIZE); // other
    if (cured) UNMAP(one, in, mapped, PLAIN);
    LAUNCH(one, with(copy, out, in), PLAIN); // mapped
}

static void unmap_on_another_queue(void) {
    cl_mem buffer = zeros();
    int *mapped = MAP(one, buffer, CL_MAP_WRITE, SIZE); // other
    UNMAP(one, buffer, mapped, GIVING(event));
    READ(two, buffer, CL_TRUE, data, AFTER_IF(cured, event)); // mapped
}

static void kernel_writes_under_a_read_map(void) {
    cl_mem first = zeros(), second = zeros();
    int *mapped = MAP(one, first, CL_MAP_READ, SIZE); // other
    LAUNCH(one, cured ? with(copy, second, first) : with(copy, first, second), PLAIN); // mapped
    finish();
    UNMAP(one, first, mapped, PLAIN);
}

static void write_through_a_read_map(void) {
    cl_mem buffer = zeros();
    int *mapped = MAP(one, buffer, cured ? CL_MAP_WRITE : CL_MAP_READ, SIZE); // write-to-read-map
    mapped[700] = 5;
    UNMAP(one, buffer, mapped, PLAIN); // other
}

static void source_reused_too_soon(void) {
    WRITE(one, zeros(), cured, data, PLAIN); // unfinished-transfer
    data[COUNT - 1] += 1;
    clFinish(one); // other
}

static void source_released_too_soon(void) {
    int *array = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    WRITE(queue, zeros(), cured, array, PLAIN); // unfinished-transfer
    mprotect(array, SIZE, PROT_NONE);
    clFinish(queue); // other
}

static void result_used_before_its_wait(void) {
    READ(one, zeros(), cured, data, PLAIN); // unfinished-transfer watched
    seen = data[0]; // other watched
}

static void mapping_used_before_its_wait(void) {
    int *mapped = clEnqueueMapBuffer(one, zeros(), cured, CL_MAP_READ, 0, SIZE, PLAIN, NULL); // unfinished-transfer watched
    seen = *mapped; // other watched
}

static void mapping_used_after_its_unmap(void) {
    cl_mem buffer = zeros();
    int *mapped = MAP(one, buffer, CL_MAP_WRITE, SIZE);
    if (!cured) UNMAP(one, buffer, mapped, PLAIN); // unmapped watched
    *mapped = 1; // other watched
}

static void command_buffer_on_a_second_queue(void) {
    typedef void *Create(cl_uint, cl_command_queue *, void *, cl_int *);
    typedef cl_int Record(void *, void *, void *, cl_kernel, cl_uint, size_t *, size_t *, size_t *, cl_uint, void *, void *, void *);
    typedef cl_int Enqueue(cl_uint, void *, void *, cl_uint, cl_event *, cl_event *);
    if (!EXTENSION_AS(Create *, "clCreateCommandBufferKHR")) return;
    cl_mem buffer = zeros();
    void *recorded = EXTENSION_AS(Create *, "clCreateCommandBufferKHR")(1, &one, NULL, NULL);
    Record *record = EXTENSION_AS(Record *, "clCommandNDRangeKernelKHR");
    for (int round = 0; round < 2; round++)
        record(recorded, NULL, NULL, with(add, buffer, NULL), 1, NULL, &(size_t){COUNT}, NULL, 0, NULL, NULL, NULL);
    EXTENSION_AS(cl_int(*)(void *), "clFinalizeCommandBufferKHR")(recorded);
    EXTENSION_AS(Enqueue *, "clEnqueueCommandBufferKHR")(0, NULL, recorded, GIVING(event)); // other cpu
    READ(two, buffer, CL_TRUE, data, AFTER_IF(cured, event)); // unordered-commands cpu
}

static void host_pointer_written_without_a_map(void) {
    static int array[COUNT];
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, SIZE, array, NULL); // other
    array[9] = 1;
    if (cured) WRITE(one, buffer, CL_TRUE, array, PLAIN);
    LAUNCH(one, with(copy, zeros(), buffer), PLAIN); // unmapped
}

static void host_pointer_read_without_a_map(void) {
    static int array[COUNT];
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, SIZE, array, NULL);
    LAUNCH(one, with(add, buffer, NULL), PLAIN); // unmapped watched
    finish();
    if (cured) MAP(one, buffer, CL_MAP_READ, SIZE);
    seen = array[0]; // other watched
    clReleaseMemObject(buffer);
}

static void svm_written_without_a_map(void) {
    int *shared = clSVMAlloc(context, 0, SIZE, 0); // other cpu
    if (cured) SVM_MAP(CL_MAP_WRITE, shared, SIZE);
    memset(shared, 1, SIZE);
    if (cured) SVM_UNMAP(shared);
    LAUNCH(one, with_svm(add, shared), PLAIN); // unmapped cpu
}

static void svm_read_without_a_map(void) {
    int *shared = svm_zeros();
    LAUNCH(one, with_svm(add, shared), PLAIN); // unmapped watched
    finish();
    if (cured) SVM_MAP(CL_MAP_READ, shared, SIZE);
    seen = shared[0]; // other watched
    clSVMFree(context, shared);
}

static void launch_on_mapped_svm(void) {
    int *shared = svm_zeros();
    SVM_MAP(CL_MAP_WRITE, shared, SIZE); // other
    if (cured) SVM_UNMAP(shared);
    LAUNCH(one, with_svm(add, shared), PLAIN); // mapped
}

static void svm_freed_before_the_wait(void) {
    int *shared = svm_zeros();
    LAUNCH(one, with_svm(add, shared), PLAIN); // freed-svm
    if (cured) finish();
    clSVMFree(context, shared); // other
}

static void copy_from_freed_svm(void) {
    void *shared = svm_zeros();
    if (!cured) clEnqueueSVMFree(one, 1, &shared, NULL, NULL, PLAIN); // other
    clEnqueueSVMMemcpy(one, CL_TRUE, data, shared, SIZE, PLAIN); // freed-svm
}

static void svm_freed_twice(void) {
    void *shared = svm_zeros();
    if (!cured) clSVMFree(context, shared); // other
    clSVMFree(context, shared); // freed-svm
}

static void read_that_is_never_waited_for(void) {
    READ(clCreateCommandQueue(context, device, 0, NULL), zeros(), cured, more, PLAIN); // unfinished-transfer
}

int main(int argument_count, char **arguments) {
    void (*cases[])(void) = {
        kernel_on_a_second_queue, second_queue_that_is_made_late, marker_taken_for_a_barrier,
        input_overwritten_while_it_is_read, parts_that_overlap_by_one, wait_that_comes_after_the_second_enqueue,
        transfers_through_one_array, launch_before_the_unmap, unmap_on_another_queue, kernel_writes_under_a_read_map,
        write_through_a_read_map, source_reused_too_soon, source_released_too_soon, result_used_before_its_wait,
        host_pointer_written_without_a_map, host_pointer_read_without_a_map, svm_written_without_a_map,
        svm_read_without_a_map, launch_on_mapped_svm, svm_freed_before_the_wait, copy_from_freed_svm,
        mapping_used_before_its_wait, mapping_used_after_its_unmap, command_buffer_on_a_second_queue, svm_freed_twice,
        part_overwritten_while_it_is_read, read_that_is_never_waited_for,
    };
    cured = argument_count > 1 && !strcmp(arguments[1], "cured");
    start();
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        cases[index]();
        finish();
    }
}

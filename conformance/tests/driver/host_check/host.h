// What the test programs of this folder share. The calls are macros, so that a report has the line of their use.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_ext.h>
#include <assert.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { COUNT = 1024, SIZE = COUNT * sizeof(int), HALF = COUNT / 2 };

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
// Two in-order queues, and one that is out of order.
static cl_command_queue one, two, loose;
static cl_kernel add, copy, add_to_every_other, count, follow;
static int data[COUNT], more[COUNT];
static volatile int seen;

static const char *source =
    "kernel void add(global int *p, global int *unused) { p[get_global_id(0)] += 1; }"
    "kernel void copy(global int *out, global int *in) { out[get_global_id(0)] = in[get_global_id(0)] + 1; }"
    "kernel void add_to_every_other(global int *p, global int *unused) {"
    "    p[2 * get_global_id(0) - get_global_offset(0)] += 1;"
    "}"
    "kernel void follow(global ulong *table, global int *unused) { ((global int *)*table)[get_global_id(0)] += 1; }";
static const char *atomic_source = "kernel void count(global int *p, global int *unused) { atomic_inc(p); }";

static inline void start(void) {
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    one = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    two = clCreateCommandQueue(context, device, 0, NULL);
    loose = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_program atomic = clCreateProgramWithSource(context, 1, &atomic_source, NULL, NULL);
    assert(!clBuildProgram(program, 0, NULL, "", NULL, NULL) && !clBuildProgram(atomic, 0, NULL, "", NULL, NULL));
    add = clCreateKernel(program, "add", NULL);
    copy = clCreateKernel(program, "copy", NULL);
    add_to_every_other = clCreateKernel(program, "add_to_every_other", NULL);
    follow = clCreateKernel(program, "follow", NULL);
    count = clCreateKernel(atomic, "count", NULL);
}

static inline void finish(void) { assert(!clFinish(one) && !clFinish(two) && !clFinish(loose)); }

static inline cl_mem zeros(void) {
    static int none[COUNT];
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, SIZE, none, NULL);
}

static inline cl_mem half_of(cl_mem whole, int which) {
    cl_buffer_region region = {which * SIZE / 2, SIZE / 2};
    return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
}

static inline cl_kernel with(cl_kernel kernel, cl_mem first, cl_mem second) {
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &first);
    clSetKernelArg(kernel, 1, sizeof(cl_mem), &second);
    return kernel;
}

static inline cl_kernel with_svm(cl_kernel kernel, void *first) {
    clSetKernelArgSVMPointer(with(kernel, NULL, NULL), 0, first);
    return kernel;
}

// The last three arguments of an enqueue.
#define PLAIN 0, NULL, NULL
#define GIVING(event) 0, NULL, &event
#define AFTER(event) 1, &event, NULL
#define AFTER_IF(condition, event) (condition) ? 1 : 0, (condition) ? &event : NULL, NULL

#define LAUNCH_PART(queue, kernel, first, items, ...) \
    assert(!clEnqueueNDRangeKernel(queue, kernel, 1, &(size_t){first}, &(size_t){items}, NULL, __VA_ARGS__))
#define LAUNCH(queue, kernel, ...) LAUNCH_PART(queue, kernel, 0, COUNT, __VA_ARGS__)
#define READ(queue, buffer, blocks, to, ...) assert(!clEnqueueReadBuffer(queue, buffer, blocks, 0, SIZE, to, __VA_ARGS__))
#define WRITE(queue, buffer, blocks, from, ...) \
    assert(!clEnqueueWriteBuffer(queue, buffer, blocks, 0, SIZE, from, __VA_ARGS__))
#define FILL(queue, buffer, offset, size, ...) \
    assert(!clEnqueueFillBuffer(queue, buffer, &(int){-1}, sizeof(int), offset, size, __VA_ARGS__))
#define MAP(queue, buffer, flags, size) (int *)clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, 0, size, PLAIN, NULL)
#define UNMAP(queue, buffer, pointer, ...) assert(!clEnqueueUnmapMemObject(queue, buffer, pointer, __VA_ARGS__))
#define SVM_MAP(flags, pointer, size) assert(!clEnqueueSVMMap(one, CL_TRUE, flags, pointer, size, PLAIN))
#define SVM_UNMAP(pointer) assert(!clEnqueueSVMUnmap(one, pointer, PLAIN))
#define EXTENSION_AS(type, name) ((type)clGetExtensionFunctionAddressForPlatform(platform, name))
#define EXTENSION(name) EXTENSION_AS(__typeof__(&name), #name)

static inline int *svm_zeros(void) {
    int *shared = clSVMAlloc(context, 0, SIZE, 0);
    assert(!clEnqueueSVMMemFill(one, shared, &(int){0}, sizeof(int), SIZE, PLAIN));
    finish();
    return shared;
}

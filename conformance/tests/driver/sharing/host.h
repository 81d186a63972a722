// What the programs of this folder share: a device, checks that name their line, and a way to run one case.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_ext.h>
#include <assert.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
// The last three arguments of an enqueue.
#define PLAIN 0, NULL, NULL
#define EXTENSION(name) ((__typeof__(&name))clGetExtensionFunctionAddressForPlatform(platform, #name))

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_int status;
// The last sentence that the context's callback got, and what a loop is trying.
static char sentence[1000], attempt[200];

static inline void expect_equal(long long found, long long wanted, const char *text, int line) {
    if (found != wanted) {
        fprintf(stderr, "line %d: %s is %lld, not %lld\n%s\n%s\n", line, text, found, wanted, attempt, sentence);
        exit(1);
    }
}
#define EQUAL(found, wanted) expect_equal((long long)(found), (long long)(wanted), #found, __LINE__)
#define OK(call) EQUAL(call, CL_SUCCESS)
#define SAME_BYTES(found, wanted, size) EQUAL(memcmp(found, wanted, size), 0)
// These two add the last argument, `errcode_ret`.
#define MAKE(function, ...) ({ __auto_type made = function(__VA_ARGS__, &status); OK(status); made; })
#define REFUSED(code, words, function, ...) \
    (EQUAL(function(__VA_ARGS__, &status), NULL), EQUAL(status, code), EQUAL(!strstr(sentence, words), false))
#define INFO(type, function, ...) ({ type value; OK(function(__VA_ARGS__, sizeof value, &value, NULL)); value; })

static inline void listen_to(const char *text, const void *data, size_t size, void *user_data) {
    snprintf(sentence, sizeof sentence, "%s", text);
}

static inline void find_device(void) {
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
}

static inline void open_context(const cl_context_properties *properties) {
    context = MAKE(clCreateContext, properties, 1, &device, listen_to, NULL);
    queue = MAKE(clCreateCommandQueue, context, device, 0);
}

static inline cl_kernel kernel_of(cl_program program) {
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = MAKE(clCreateKernel, program, "k");
    OK(clReleaseProgram(program));
    return kernel;
}

static inline cl_kernel build(const char *source) {
    return kernel_of(MAKE(clCreateProgramWithSource, context, 1, &source, NULL));
}

// A kernel with one or two memory objects as its arguments.
static inline cl_kernel with(cl_kernel kernel, cl_mem first, cl_mem second) {
    OK(clSetKernelArg(kernel, 0, sizeof first, &first));
    OK(second ? clSetKernelArg(kernel, 1, sizeof second, &second) : CL_SUCCESS);
    return kernel;
}
#define LAUNCH(kernel, x, y, z) OK(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, (size_t[]){x, y, z}, NULL, PLAIN))

// Bytes that differ from seed to seed. As floating-point numbers of any size they are neither NaN nor denormal.
static inline void *pattern(int seed, size_t size) {
    unsigned char *bytes = malloc(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (i * 7 + i / 97 + seed * 13) % 101 + 8 + (i % 3 == 0) * 128;
    return bytes;
}

typedef struct {
    const char *name;
    void (*run)(void);
} Case;
#define CASE(name) {#name, name}

static inline int run_case(const Case *cases, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (!strcmp(cases[i].name, name)) {
            cases[i].run();
            return 0;
        }
    }
    fprintf(stderr, "there is no case %s\n", name);
    return 1;
}

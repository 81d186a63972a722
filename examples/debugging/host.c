// Joins `physics.cl` and `kernels.cl` from the working folder, and runs one kernel on 64 particles in groups of 16.
// Usage: host KERNEL [BUILD-OPTIONS]. Nothing here is particular to Clift.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 64, GROUP = 16, LOST_PARTICLE = 37, LONGEST_FILE = 1 << 16 };

typedef struct {
    cl_float4 velocity;
    cl_float mass;
    cl_uint cell;
} Particle;

typedef struct {
    cl_float scale;
    cl_uint count;
} World;

static void check(cl_int status, const char *step) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with error %d\n", step, status);
        exit(1);
    }
}

static const char *read_file(const char *name) {
    FILE *file = fopen(name, "r");
    char *text = calloc(LONGEST_FILE + 1, 1);
    if (!file || !text || fread(text, 1, LONGEST_FILE, file) == 0) {
        perror(name);
        exit(1);
    }
    fclose(file);
    return text;
}

int main(int argument_count, char **arguments) {
    if (argument_count < 2) {
        fprintf(stderr, "usage: host KERNEL [BUILD-OPTIONS]\n");
        return 2;
    }
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "making a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "making a queue");

    const char *sources[] = {read_file("physics.cl"), read_file("kernels.cl")};
    char options[256];
    snprintf(options, sizeof options, "-cl-std=CL3.0 -I. %s", argument_count > 2 ? arguments[2] : "");
    cl_program program = clCreateProgramWithSource(context, 2, sources, NULL, &status);
    check(status, "making a program");
    check(clBuildProgram(program, 0, NULL, options, NULL, NULL), "building");
    cl_kernel kernel = clCreateKernel(program, arguments[1], &status);
    check(status, "making a kernel");

    Particle particles[COUNT];
    for (cl_uint i = 0; i < COUNT; i++)
        particles[i] = (Particle){{{1, 2, i, 0}}, i + 1, i == LOST_PARTICLE ? 1u << 26 : i / 4};
    float results[COUNT] = {0};
    World world = {2, COUNT};
    cl_mem input = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof particles, particles, &status);
    check(status, "making a buffer");
    cl_mem output = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof results, results, &status);
    check(status, "making a buffer");
    check(clSetKernelArg(kernel, 0, sizeof input, &input), "setting an argument");
    check(clSetKernelArg(kernel, 1, sizeof output, &output), "setting an argument");
    check(clSetKernelArg(kernel, 2, sizeof world, &world), "setting an argument");

    size_t count = COUNT, group = GROUP;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, &group, 0, NULL, NULL), "launching");
    check(clEnqueueReadBuffer(queue, output, CL_TRUE, 0, sizeof results, results, 0, NULL, NULL), "reading");
    printf("%s:", arguments[1]);
    for (size_t i = 0; i < COUNT; i += GROUP) printf(" %g", results[i]);
    printf("\n");

    clReleaseMemObject(output);
    clReleaseMemObject(input);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

// Squares eight numbers on the first OpenCL device. Nothing here is particular to Clift.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static const char *source =
    "kernel void square(global int *numbers) {\n"
    "    size_t i = get_global_id(0);\n"
    "    numbers[i] *= numbers[i];\n"
    "}\n";

static void check(cl_int status, const char *step) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with error %d\n", step, status);
        exit(1);
    }
}

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    char platform_name[256], device_name[256];
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL), "naming it");
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof device_name, device_name, NULL), "naming it");

    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "making a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "making a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "making a program");
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "building");
    cl_kernel kernel = clCreateKernel(program, "square", &status);
    check(status, "making a kernel");

    cl_int numbers[] = {1, 2, 3, 4, 5, 6, 7, 8};
    size_t count = sizeof numbers / sizeof *numbers;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, &status);
    check(status, "making a buffer");
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "setting the argument");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL), "launching");
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL), "reading");

    printf("%s on %s:", platform_name, device_name);
    for (size_t i = 0; i < count; i++) printf(" %d", numbers[i]);
    printf("\n");

    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

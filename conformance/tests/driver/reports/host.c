// `host FILE KERNEL...` launches kernels of a file. Each gets a buffer of 8 zeros, and one group of 8 work-items.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static void say_goodbye(void) { printf("goodbye"); }

int main(int count, char **words) {
    static char text[1 << 16];
    FILE *file = fopen(words[1], "rb");
    if (!file || !fread(text, 1, sizeof text - 1, file)) return 20;
    atexit(say_goodbye);

    cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
    cl_device_id device;
    if (clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL)) return 21;
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){text}, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, "", NULL, NULL)) return 22;
    for (int i = 2; i < count; i++) {
        cl_int numbers[8] = {0};
        cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);
        cl_kernel kernel = clCreateKernel(program, words[i], NULL);
        clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
        if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){8}, &(size_t){8}, 0, NULL, NULL)) return 23;
        clFinish(queue);
    }
}

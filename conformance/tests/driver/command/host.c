// An OpenCL program for the command's tests. Each argument is a step: a kernel to launch, or something that hosts do.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *source =
    "kernel void clean(global int *p) { p[get_global_id(0)] = 1; }\n"
    "kernel void overrun(global int *p) { p[get_global_id(0) + 1] = 1; }\n"
    "kernel void fault(global int *p) { *(global int *)(0x10000 + (ulong)p[0]) = 1; }\n"
    "kernel void endless(volatile global int *p) { while (p[0] == 0) {} }\n"
    "kernel void overrun_then_wait(volatile global int *p) { p[8] = 1; p[1] = 1; while (p[0] == 0) {} }\n";

static volatile cl_int numbers[8] __attribute__((aligned(128)));

static cl_command_queue enqueue(const char *name, size_t items) {
    static cl_command_queue queue;
    static cl_program program;
    static cl_mem buffer;
    static pid_t owner;
    if (owner != getpid()) {
        owner = getpid();
        cl_device_id device;
        cl_platform_id platform;
        if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
            exit(20);
        cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
        queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
        program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        if (clBuildProgram(program, 0, NULL, "", NULL, NULL)) exit(21);
        buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof numbers, (void *)numbers, NULL);
    }
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL)) exit(22);
    return queue;
}

int main(int count, char **steps) {
    for (int i = 1; i < count; i++) {
        const char *step = steps[i];
        if (!strcmp(step, "_exit")) {
            _exit(0);
        } else if (!strcmp(step, "die")) {
            raise(SIGKILL);
        } else if (!strcmp(step, "die-during-launch")) {
            clFlush(enqueue("overrun_then_wait", 1));
            while (!numbers[1]) usleep(1000);
            raise(SIGKILL);
        } else if (!strcmp(step, "fork")) {
            // The child takes the remaining steps, and then the parent does.
            if (fork()) wait(NULL);
        } else if (!strcmp(step, "reuse-descriptors")) {
            int mine = open("mine", O_WRONLY | O_CREAT, 0666);
            for (int other = 3; other < 64; other++) dup2(mine, other);
        } else if (!strcmp(step, "limit-files")) {
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});
        } else if (!strcmp(step, "list")) {
            cl_uint platforms = 0;
            clGetPlatformIDs(0, NULL, &platforms);
            printf("%u\n", platforms);
        } else if (!strcmp(step, "look-for-gpu")) {
            cl_uint gpus;
            cl_platform_id platform;
            clGetPlatformIDs(1, &platform, NULL);
            clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 0, NULL, &gpus);
        } else if (!strcmp(step, "linger")) {
            sleep(2);
        } else {
            clFinish(enqueue(step, 8));
        }
    }
}

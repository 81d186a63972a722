// What is legal but suspect. A comment after a statement names the kind of report that is made there.
#include "host.h"

// The C library calls this late, as it does the destructors of C++.
__attribute__((destructor)) static void release_at_exit(void) { clReleaseContext(context); }

int main(void) {
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &device, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    clCreateBuffer(context, 0, 0, NULL, NULL); // failed-call
    clReleaseMemObject(clCreateBuffer(context, 0, SIZE, NULL, NULL));
    for (int round = 0; round < 3; round++)
        clCreateBuffer(context, 0, SIZE, NULL, NULL); // leak
    cl_event event = clCreateUserEvent(context, NULL); // leak
    clRetainEvent(event);
    clReleaseEvent(event);
}

// Uses a shared buffer at the wrong times. Each line that checking mode must report has a comment.
#include "gl_host.h"

int main(void) {
    start("egl");
    int numbers[256] = {0};
    cl_mem shared = MAKE(clCreateFromGLBuffer, context, 0, new_buffer(sizeof numbers, numbers));
    cl_mem part = MAKE(clCreateSubBuffer, shared, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){512, 512});
    cl_kernel increment = with(build(INCREMENT), part, NULL);
    OK(clEnqueueWriteBuffer(queue, shared, CL_TRUE, 0, sizeof numbers, numbers, PLAIN)); // not-acquired
    ACQUIRE(shared);
    LAUNCH(increment, 128, 1, 1);
    RELEASE(shared);
    LAUNCH(increment, 64, 1, 1); // not-acquired
    RELEASE(shared); // not-acquired
    OK(clFinish(queue));
}

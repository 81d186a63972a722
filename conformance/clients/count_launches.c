// Stands between a client and the ICD loader, and counts the launches that succeed. It is linked to the loader, so
// `dlsym` finds every other function through it.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

typedef int32_t Enqueue(void *queue, void *kernel, uint32_t dimensions, const size_t *offset, const size_t *global,
                        const size_t *local, uint32_t wait_count, const void *waits, void *event);

atomic_long launches;

int32_t clEnqueueNDRangeKernel(void *queue, void *kernel, uint32_t dimensions, const size_t *offset,
                               const size_t *global, const size_t *local, uint32_t wait_count, const void *waits,
                               void *event) {
    Enqueue *next = (Enqueue *)dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel");
    int32_t status = next(queue, kernel, dimensions, offset, global, local, wait_count, waits, event);
    launches += status == 0;
    return status;
}

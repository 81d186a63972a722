// Enough of OpenCL C to run a random kernel as C. Work-items take turns, each on its own stack, from barrier to barrier.
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;

#define VECTOR(type, n)                                                                      \
    typedef type type##n __attribute__((ext_vector_type(n)));                                \
    __attribute__((overloadable)) static inline type##n vload##n(size_t at, const type *p) { \
        type##n value = 0;                                                                   \
        for (int i = 0; i < n; i++) value[i] = p[at * n + i];                                \
        return value;                                                                        \
    }
#define VECTORS(type) VECTOR(type, 2) VECTOR(type, 3) VECTOR(type, 4) VECTOR(type, 8) VECTOR(type, 16)
VECTORS(char) VECTORS(uchar) VECTORS(short) VECTORS(ushort) VECTORS(int) VECTORS(uint) VECTORS(long) VECTORS(ulong)
VECTORS(float) VECTORS(double)

enum { MAX_GROUP = 128, STACK = 1 << 18 };
typedef struct { size_t global[3], local[3], offset[3]; int items, has_barriers; } Launch;
typedef struct { size_t id[3]; ucontext_t context; int done; long barriers; } Item;

static Launch launch;
static size_t group_id[3];
static Item group_items[MAX_GROUP], *item;
static ucontext_t scheduler;
static void (*entry)(void);
static void *inputs[3], *outputs[4];

static size_t get_global_size(int d) { return launch.global[d]; }
static size_t get_global_offset(int d) { return launch.offset[d]; }
static size_t get_num_groups(int d) { return (launch.global[d] + launch.local[d] - 1) / launch.local[d]; }
static size_t get_group_id(int d) { return group_id[d]; }
static size_t get_local_id(int d) { return item->id[d]; }
static size_t get_global_id(int d) { return launch.offset[d] + group_id[d] * launch.local[d] + item->id[d]; }
static size_t get_local_size(int d) {
    size_t left = launch.global[d] - group_id[d] * launch.local[d];
    return left < launch.local[d] ? left : launch.local[d];
}

static void wait_at(int line) {
    item->barriers = (item->barriers * 31 + line) % 1000003;
    swapcontext(&item->context, &scheduler);
}

static void run_item(void) {
    entry();
    item->done = 1;
}

static void run_group(void) {
    static char stacks[MAX_GROUP][STACK];
    size_t x = get_local_size(0), y = get_local_size(1), count = x * y * get_local_size(2);
    for (size_t i = 0; i < count; i++) {
        item = &group_items[i];
        item->id[0] = i % x, item->id[1] = i / x % y, item->id[2] = i / x / y;
        item->done = item->barriers = 0;
        if (!launch.has_barriers) {
            run_item();
            continue;
        }
        getcontext(&item->context);
        item->context.uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = STACK};
        item->context.uc_link = &scheduler;
        makecontext(&item->context, run_item, 0);
    }
    while (!group_items->done)
        for (item = group_items; item < group_items + count; item++) {
            swapcontext(&scheduler, &item->context);
            if (item->done != group_items->done || item->barriers != group_items->barriers) {
                fputs("the kernel has a divergent barrier\n", stderr);
                exit(1);
            }
        }
}

// Appends the outputs of one launch to the results.
static void run(void (*function)(void), Launch range, const size_t sizes[4], FILE *results) {
    entry = function, launch = range;
    for (int i = 0; i < 4; i++) outputs[i] = __builtin_memset(aligned_alloc(128, (sizes[i] + 127) & -128), 0, sizes[i]);
    for (group_id[2] = 0; group_id[2] < get_num_groups(2); group_id[2]++)
        for (group_id[1] = 0; group_id[1] < get_num_groups(1); group_id[1]++)
            for (group_id[0] = 0; group_id[0] < get_num_groups(0); group_id[0]++) run_group();
    for (int i = 0; i < 4; i++) fwrite(outputs[i], 1, sizes[i], results), free(outputs[i]);
    fflush(results);
}

static void run_all(FILE *results);

// Runs in a folder that holds the inputs.
int main(void) {
    static _Alignas(128) char storage[3][1 << 19];
    const char *names[] = {"input0", "input1", "input2"};
    for (int i = 0; i < 3; i++) {
        FILE *file = fopen(names[i], "rb");
        if (!file || !fread(inputs[i] = storage[i], 1, sizeof storage[i], file)) return 1;
    }
    FILE *results = fopen("expected", "wb");
    if (!results) return 1;
    run_all(results);
    return fclose(results);
}

#define kernel static
#define global
#define local
#define constant static const
#define LOCAL_VARIABLE static
#define CONVERT(type, value) __builtin_convertvector(value, type)
#define COUNT(count, mask) ((count) & (mask))
#define barrier(flags) wait_at(__LINE__)
#define atomic_add(pointer, value) (*(pointer) += (value))
#define as_uint(value) (((union { float from; uint to; }){value}).to)
#define as_ulong(value) (((union { double from; ulong to; }){value}).to)
#define min __builtin_elementwise_min
#define max __builtin_elementwise_max
#define popcount __builtin_elementwise_popcount
#define fabs __builtin_elementwise_abs
#define sqrt __builtin_elementwise_sqrt
#define floor __builtin_elementwise_floor
#define fma __builtin_elementwise_fma

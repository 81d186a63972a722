// Enough of OpenCL C to run a random kernel as C. Work-items take turns, each on its own stack. A turn ends at a barrier
// and at a poll. Groups run in order, so one never has to wait for an earlier one.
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
typedef struct { size_t global[3], local[3], offset[3]; int items, has_barriers, sub_group_size; } Launch;
typedef struct { size_t id[3]; ucontext_t context; int done, at_barrier; long barriers, sub_group_barriers; } Item;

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

static uint group_size(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }
static uint get_num_sub_groups(void) { return (group_size() + launch.sub_group_size - 1) / launch.sub_group_size; }
static uint get_sub_group_id(void) { return (item - group_items) / launch.sub_group_size; }
static uint get_sub_group_local_id(void) { return (item - group_items) % launch.sub_group_size; }

// Without barriers, nothing waits for a work-item that runs later.
static void end_turn(void) {
    if (launch.has_barriers) swapcontext(&item->context, &scheduler);
}

static void wait_for_sub_group(void) {
    Item *first = item - get_sub_group_local_id();
    item->sub_group_barriers++;
    for (Item *other = first; other < first + launch.sub_group_size && other < group_items + group_size(); other++)
        while (other->sub_group_barriers < item->sub_group_barriers) end_turn();
}

static uint exchange(volatile uint *pointer, uint value) {
    uint old = *pointer;
    *pointer = value;
    return old;
}

static void wait_at(int line) {
    item->barriers = (item->barriers * 31 + line) % 1000003;
    item->at_barrier = 1;
    end_turn();
}

static void run_item(void) {
    entry();
    item->done = 1;
}

static void run_group(void) {
    static char stacks[MAX_GROUP][STACK];
    size_t x = get_local_size(0), y = get_local_size(1), count = group_size();
    for (size_t i = 0; i < count; i++) {
        item = &group_items[i];
        item->id[0] = i % x, item->id[1] = i / x % y, item->id[2] = i / x / y;
        item->done = item->at_barrier = item->barriers = item->sub_group_barriers = 0;
        if (!launch.has_barriers) {
            run_item();
            continue;
        }
        getcontext(&item->context);
        item->context.uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = STACK};
        item->context.uc_link = &scheduler;
        makecontext(&item->context, run_item, 0);
    }
    while (launch.has_barriers) {
        int polling = 0;
        for (item = group_items; item < group_items + count; item++) {
            if (!item->done && !item->at_barrier) swapcontext(&scheduler, &item->context);
            polling |= !item->done && !item->at_barrier;
        }
        if (polling) continue;
        for (item = group_items; item < group_items + count; item++) {
            if (item->done != group_items->done || item->barriers != group_items->barriers) {
                fputs("the kernel has a divergent barrier\n", stderr);
                exit(1);
            }
            item->at_barrier = 0;
        }
        if (group_items->done) return;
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
#define ALIGNED(bytes)
#define MISALIGNMENT(address, bytes) 0
#define SUB_GROUP_SIZE(size)
#define POLL(value) (end_turn(), (value))
#define mem_fence(flags)
#define sub_group_barrier(flags) wait_for_sub_group()
#define barrier(flags) wait_at(__LINE__)
#define atomic_add(pointer, value) (*(pointer) += (value))
#define atomic_uint uint
#define atomic_load(pointer) (*(pointer))
#define atomic_store exchange
#define atomic_xchg exchange
#define atomic_or(pointer, value) exchange(pointer, *(pointer) | (value))
#define atomic_cmpxchg(pointer, expected, value) exchange(pointer, *(pointer) == (expected) ? (value) : *(pointer))
#define as_uint(value) (((union { float from; uint to; }){value}).to)
#define as_ulong(value) (((union { double from; ulong to; }){value}).to)
#define min __builtin_elementwise_min
#define max __builtin_elementwise_max
#define popcount __builtin_elementwise_popcount
#define fabs __builtin_elementwise_abs
#define sqrt __builtin_elementwise_sqrt
#define floor __builtin_elementwise_floor
#define fma __builtin_elementwise_fma

// Kernels for checking mode. A line with a bug, or with either side of a race, ends in a comment that names its kinds.
// A kind in brackets need not be reported. A kernel with no such line is correct.
//
// Each runs with 64 work-items in groups of 32. `out`, `in` and `table` hold the numbers 0 to 63; `in` is read-only.
// `fresh` has 64 elements that were never written, `shared` has 32, `nothing` is null, and `one` is 1.
#define KERNEL(name) kernel void name(global int *out, global int *in, global int *fresh, constant int *table, \
                                      local int *shared, global int *nothing, int one)
#define I ((int)get_global_id(0))
#define L ((int)get_local_id(0))
#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

typedef struct { int id; float weight; } Pair;
typedef struct { global int *data; int length; } View;
typedef struct { char tag; long value; } Padded;
constant int primes[] = {2, 3, 5, 7};

// ---- Bounds ----

KERNEL(write_past_the_end) {
    out[I + 1] = 1; // out-of-bounds
}
KERNEL(read_before_the_start) {
    out[I] = in[I - 1]; // out-of-bounds
}
KERNEL(unsigned_index_wraps) {
    out[I] = in[(uint)I - 1]; // out-of-bounds
}
KERNEL(index_far_beyond_memory) {
    out[get_global_id(0) << 40] = 1; // out-of-bounds
}
KERNEL(one_byte_over) {
    ((global char *)out)[I * 4 + 4] = 1; // out-of-bounds
}
KERNEL(vector_hangs_over) {
    out[I] = vload4(0, in + I).x; // out-of-bounds
}
KERNEL(vector_store_hangs_over) {
    if (I < 22) vstore3((int3)1, I, out); // out-of-bounds
}
KERNEL(struct_copy_past_the_end) {
    Pair pair = ((global Pair *)in)[I]; // out-of-bounds
    out[I] = pair.id;
}
KERNEL(unused_read) {
    int ignored = in[64]; // out-of-bounds
}
KERNEL(loop_runs_once_too_often) {
    int sum = 0;
    for (global int *p = in; p <= in + 64; p++)
        sum += *p; // out-of-bounds
    out[I] = sum;
}
KERNEL(pointer_lands_in_another_buffer) {
    out[I] = in[out - in + I]; // out-of-bounds
}
KERNEL(one_of_two_buffers) {
    global int *chosen = I % 2 ? in + 60 : out;
    fresh[I] = chosen[I % 8]; // out-of-bounds
}
__attribute__((noinline)) int element(global int *p, int at) {
    return p[at]; // out-of-bounds
}
KERNEL(in_a_helper) { out[I] = element(in, I * 2); }
KERNEL(pointer_in_a_struct) {
    View view = {in, 64};
    out[I] = view.data[view.length]; // out-of-bounds
}
KERNEL(atomic_past_the_end) {
    atomic_inc(out + I + one); // out-of-bounds
}
KERNEL(null_argument) {
    nothing[I] = 1; // out-of-bounds
}
KERNEL(null_pointer_from_memory) {
    global int *volatile pointers[2] = {out, 0};
    *pointers[one] = 1; // out-of-bounds
}
KERNEL(constant_argument) {
    out[I] = table[I + 64]; // out-of-bounds
}
KERNEL(constant_variable) {
    out[I] = primes[I % 5]; // out-of-bounds
}
KERNEL(local_argument) {
    shared[L + 1] = 1; // out-of-bounds
}
KERNEL(local_variable) {
    local int tile[4][8], next[32];
    tile[L / 8 + 1][L % 8] = 1; // out-of-bounds
}
KERNEL(asynchronous_copy_is_too_long) {
    event_t done = async_work_group_copy(shared, in, 33, 0); // out-of-bounds
    wait_group_events(1, &done);
}
KERNEL(private_array) {
    int mine[4] = {0};
    mine[I % 5] = 1; // out-of-bounds
    out[I] = mine[one];
}
KERNEL(private_store_that_an_optimizer_would_delete) {
    int mine[4];
    for (int j = 0; j <= 4; j++)
        mine[j] = j; // out-of-bounds
    out[I] = mine[2];
}
void clear(int *p, int count) {
    while (count--) *p++ = 0; // out-of-bounds
}
KERNEL(private_through_a_helper) { int mine[3]; clear(mine, 3 + one); out[I] = mine[0]; }
KERNEL(builtin_writes_past_a_private_variable) {
    float whole[2];
    out[I] = fract(1.5f * I, whole + 1 + one); // out-of-bounds
}

// ---- Alignment and rights ----

KERNEL(misaligned_int) {
    out[I] = *(global int *)((global char *)in + I); // misaligned
}
KERNEL(misaligned_vector) {
    if (I == 0) *(global int4 *)(out + one) = 1; // misaligned
}
KERNEL(misaligned_local_atomic) {
    atomic_xchg((local int *)((local short *)shared + one), 1); // misaligned
}
KERNEL(write_to_read_only) {
    in[I] = 1; // read-only
}
KERNEL(atomic_on_read_only) {
    atomic_add(in, 1); // read-only
}

// ---- Uninitialized memory ----

KERNEL(buffer_never_written) {
    out[I] = fresh[I]; // uninitialized
}
KERNEL(accumulating_into_a_new_buffer) {
    fresh[I] += 1; // uninitialized
}
KERNEL(counter_never_cleared) {
    atomic_inc(fresh); // uninitialized
}
KERNEL(other_component_of_a_vector) {
    global int2 *pairs = (global int2 *)fresh;
    if (I >= 32) return;
    pairs[I].x = 1;
    out[I] = pairs[I].y; // uninitialized
}
KERNEL(local_half_filled) {
    if (L < 16) shared[L] = 1;
    SYNC;
    out[I] = shared[L]; // uninitialized
}
KERNEL(local_left_by_another_group) {
    local int total;
    if (I == 0) total = 1;
    SYNC;
    out[I] = total; // uninitialized
}
KERNEL(local_histogram_never_cleared) {
    atomic_inc(shared + L % 4); // uninitialized
}

// ---- Races ----

KERNEL(missing_barrier_after_a_write) {
    shared[L] = I; // race
    out[I] = shared[(L + 31) % 32]; // race [uninitialized]
}
KERNEL(missing_barrier_before_a_write) {
    shared[L] = I;
    SYNC;
    int next = shared[(L + 1) % 32]; // race
    shared[L] = next; // race
}
KERNEL(reduction_without_barriers) {
    shared[L] = I;
    SYNC;
    for (int step = 16; step > 0; step /= 2)
        if (L < step) shared[L] += shared[L + step]; // race
}
KERNEL(all_write_one_local) {
    shared[0] = L; // race
}
KERNEL(two_neighbours_write_one_element) {
    if (I < 2) out[0] = I + 5; // race
}
KERNEL(sum_without_an_atomic) {
    out[0] += in[I]; // race
}
KERNEL(groups_write_the_same_elements) {
    out[L] = I + 100; // race
}
KERNEL(barrier_does_not_order_groups) {
    out[I] = -1 - I; // race
    SYNC;
    fresh[I] = out[(I + 32) % 64]; // race
}
KERNEL(shift_in_place) {
    if (I > 0) out[I] = out[I - 1]; // race
}
KERNEL(plain_read_beside_atomics) {
    atomic_inc(out); // race
    fresh[I] = out[0]; // race
}
KERNEL(byte_within_a_neighbours_word) {
    out[I] = -1; // race
    if (I > 0) ((global char *)out)[I * 4 - 1] = 7; // race
}
global int shared_by_all;
KERNEL(program_variable) {
    shared_by_all = I + 1; // race
}

// ---- Barriers ----

KERNEL(barrier_in_one_arm) {
    if (L < 20)
        SYNC; // divergent-barrier
}
KERNEL(barrier_in_each_arm) {
    if (L < 16)
        SYNC; // divergent-barrier
    else
        SYNC; // [divergent-barrier]
}
KERNEL(barrier_after_a_return) {
    if (I == 63) return;
    SYNC; // divergent-barrier
}
KERNEL(barrier_in_loops_of_different_lengths) {
    for (int j = 0; j <= L % 2; j++)
        SYNC; // divergent-barrier
}
void meet(void) {
    SYNC; // divergent-barrier
}
KERNEL(one_barrier_by_two_calls) { if (L < 16) meet(); else meet(); }
KERNEL(collective_in_one_arm) {
    if (L % 4)
        out[I] = work_group_reduce_add(I); // divergent-barrier
}

// ---- Correct kernels that look suspicious ----

KERNEL(pointer_leaves_and_comes_back) {
    global int *from_one = in - 1, *end = out + 64;
    end[-1 - I] = from_one[I + 1];
}
KERNEL(guarded_accesses) {
    out[I] = (I > 0 ? in[I - 1] : 0) + (nothing ? nothing[I] : 0);
}
KERNEL(last_bytes_exactly) {
    out[I] = ((global char *)in)[255] + vload3(0, in + 61).z + ((global Pair *)in)[31].id;
}
KERNEL(neighbouring_bytes) {
    ((global char *)fresh)[I] = I;
    ((local char *)shared)[L] = I;
    SYNC;
    out[I] = shared[L / 4];
}
KERNEL(all_write_the_same_value) {
    out[0] = 5;
    shared[0] = one;
}
KERNEL(components_one_at_a_time) {
    global int4 *quads = (global int4 *)fresh;
    if (I >= 16) return;
    quads[I].x = 1;
    quads[I].yz = 2;
    out[I] = quads[I].x + quads[I].z;
}
KERNEL(struct_with_padding) {
    global Padded *all = (global Padded *)fresh;
    if (I >= 16) return;
    all[I].tag = 1, all[I].value = 2;
    Padded copy = all[I];
    out[I] = copy.value;
}
KERNEL(atomics_then_a_barrier) {
    if (L == 0) shared[0] = 0;
    SYNC;
    atomic_add(shared, L);
    SYNC;
    if (L == 0) atomic_add(out, shared[0]);
}
KERNEL(last_group_sums_up) {
    if (L != 0) return;
    fresh[get_group_id(0)] = I;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(out) == 1) out[1] = fresh[0] + fresh[1];
}
KERNEL(whole_groups_skip_a_barrier) {
    if (get_group_id(0) == 0) return;
    for (int j = 0; j < 3; j++) SYNC;
}
KERNEL(more_barriers_than_a_cell_counts) {
    shared[L] = L;
    for (int j = 0; j < 65536 * one; j++) SYNC;
    out[I] = shared[31 - L];
}
KERNEL(exchange_within_a_sub_group) {
    shared[L] = L;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = shared[L - get_sub_group_local_id()];
}
KERNEL(asynchronous_copy) {
    event_t done = async_work_group_copy(shared, in + 32, 32, 0);
    wait_group_events(1, &done);
    out[I] = shared[31 - L];
}
KERNEL(generic_pointer_to_any_space) {
    int mine = 0;
    int *pointers[] = {shared + L, fresh + I, &mine};
    for (int j = 0; j < 3 * one; j++) *pointers[j] = j;
    out[I] = shared[L] + fresh[I] + mine;
}

// Bounds, rights, plain races and barriers. `prelude.cl` explains the form of these files.

typedef struct { int id; float weight; } Pair;
typedef struct { global int *data; int length; } View;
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

typedef struct { int near[2], far[2]; } Halves;
KERNEL(into_the_next_member) {
    Halves both = {{1, 2}, {3, 4}};
    out[I] = both.near[one + 1]; // out-of-bounds
}
KERNEL(into_the_next_row) {
    local int tile[2][32];
    tile[0][L] = tile[1][L] = L;
    SYNC;
    out[I] = tile[0][L + 1]; // out-of-bounds
}
KERNEL(walk_out_of_a_member) {
    global int *near = ((global Halves *)in)[L % 16].near;
    out[I] = near[2 * one]; // out-of-bounds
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

// ---- Races ----

KERNEL(missing_barrier_after_a_write) {
    shared[L] = I; // race
    out[I] = shared[(L + 31) % 32]; // race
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
KERNEL(last_reader_writes) {
    int seen = out[0]; // race
    if (I == 63)
        out[0] = seen + 1; // race
}
KERNEL(one_of_each_group_writes) {
    if (L == 0) out[0] = I + 1; // race
}
KERNEL(rows_overlap_by_one) {
    fresh[get_group_id(0) * 31 + L] = I + 1; // race
}
KERNEL(stride_of_zero) {
    fresh[I * (one - 1)] = I + 1; // race
}
KERNEL(index_wraps_onto_another) {
    fresh[(uint)I * 0x80000000u * 2 * one] = I + 1; // race
}
KERNEL(barrier_for_the_other_memory) {
    fresh[I] = I; // race
    shared[L] = I; // race
    barrier(CLK_LOCAL_MEM_FENCE * (one - 1));
    out[I] = fresh[I ^ 1] + shared[L ^ 1]; // race
}
KERNEL(local_fence_for_global_memory) {
    fresh[I] = I; // race
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = fresh[I ^ 1]; // race
}
KERNEL(no_barrier_at_the_end_of_a_round) {
    for (int round = 0; round < 2; round++) {
        shared[L] = I + round; // race
        SYNC;
        out[I] += shared[31 - L]; // race
    }
}
KERNEL(sub_group_barrier_comes_too_late) {
    shared[L] = I; // race
    out[I] = shared[L ^ 1]; // race
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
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
KERNEL(flags_differ) {
    barrier(L % 2 ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE); // divergent-barrier
}
KERNEL(collective_in_one_arm) {
    if (L % 4)
        out[I] = work_group_reduce_add(I); // divergent-barrier
}

// ---- Correct kernels that look suspicious ----

KERNEL(pointer_leaves_and_comes_back) {
    global int *from_one = in - 1, *end = out + 64;
    end[-1 - I] = from_one[I + 1];
}
KERNEL(walk_over_all_rows) {
    int rows[2][3] = {{1, 2, 3}, {4, 5, 6}}, *flat = &rows[0][0];
    out[I] = flat[I % 6] + (&rows[1][0])[-one];
}
typedef struct { int length, items[1]; } List;
KERNEL(flexible_last_member) {
    out[I] = ((global List *)in)->items[I % 63];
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
    fresh[I] = shared[0];
    ((global Pair *)out)[1] = (Pair){1, 2};
}
KERNEL(atomics_then_a_barrier) {
    if (L == 0) shared[0] = 0;
    SYNC;
    atomic_add(shared, L);
    SYNC;
    if (L == 0) atomic_add(out, shared[0]);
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
KERNEL(generic_pointer_to_any_space) {
    int mine = 0;
    int *pointers[] = {shared + L, fresh + I, &mine};
    for (int j = 0; j < 3 * one; j++) *pointers[j] = j;
    out[I] = shared[L] + fresh[I] + mine;
}

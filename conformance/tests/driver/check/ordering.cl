// What atomics, fences and asynchronous copies order. `out[0]` is zero at the start.

#define ATOMIC(p) ((volatile global atomic_int *)(p))
#define GROUP ((int)get_group_id(0))

// ---- Races beside atomics ----

KERNEL(race_beside_an_unused_exchange) {
    atomic_cmpxchg(out, 0, 1);
    out[1] = I + 7; // race
}
KERNEL(race_beside_a_retry_loop) {
    int seen = 0, before;
    while ((before = atomic_cmpxchg(out, seen, seen + 1)) != seen) seen = before;
    out[1] = I + 7; // race
}
KERNEL(reset_meets_another_group) {
    if (I == 0) out[5] = 0; // race
    SYNC;
    atomic_inc(out + 5); // race
}
KERNEL(last_lane_reads_the_count) {
    if (GROUP) return;
    atomic_inc(out); // race
    if (L == 31) fresh[0] = out[0]; // race
}
KERNEL(access_after_the_unlock) {
    for (bool is_done = L; !is_done;)
        if (atomic_cmpxchg(out, 0, 1) == 0) {
            atomic_xchg(out, 0);
            out[1] += 1; // race
            is_done = true;
        }
}
KERNEL(each_group_has_its_own_lock) {
    if (L) return;
    while (atomic_cmpxchg(out + GROUP, GROUP ? 1 : 0, 9) == 9);
    out[2] += 1; // race
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(out + GROUP, 0);
}
KERNEL(last_group_with_no_fence) {
    if (L) return;
    fresh[GROUP] = I; // race
    if (atomic_inc(out) == 1) out[1] = fresh[1 - GROUP]; // race
}
KERNEL(write_after_the_fence) {
    if (L) return;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    fresh[GROUP] = I; // race
    if (atomic_inc(out) == 1) out[1] = fresh[1 - GROUP]; // race
}
KERNEL(relaxed_flag) {
    if (I == 0) {
        fresh[0] = 1; // race
        atomic_store_explicit(ATOMIC(out), 1, memory_order_relaxed);
    }
    if (I != 32) return;
    while (!atomic_load_explicit(ATOMIC(out), memory_order_acquire));
    out[1] = fresh[0]; // race
}
KERNEL(release_with_no_acquire) {
    if (I == 0) {
        fresh[0] = 1; // race
        atomic_store_explicit(ATOMIC(out), 1, memory_order_release);
    }
    if (I != 32) return;
    while (!atomic_load_explicit(ATOMIC(out), memory_order_relaxed));
    out[1] = fresh[0]; // race
}
KERNEL(fence_for_the_group_alone) {
    if (I == 0) {
        fresh[0] = 1; // race
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_work_group);
        atomic_store_explicit(ATOMIC(out), 1, memory_order_relaxed);
    }
    if (I != 32) return;
    while (!atomic_load_explicit(ATOMIC(out), memory_order_acquire));
    out[1] = fresh[0]; // race
}
KERNEL(atomics_for_the_group_alone) {
    atomic_fetch_add_explicit(ATOMIC(out), 1, memory_order_relaxed, memory_scope_work_group); // race
}
KERNEL(others_do_not_wait_for_the_leader) {
    if (I == 0) {
        fresh[0] = 1; // race
        atomic_store(ATOMIC(out), 1);
    }
    if (I == 32) while (!atomic_load(ATOMIC(out)));
    if (I == 33) out[1] = fresh[0]; // race [uninitialized]
}

// ---- Idioms that are in order ----

KERNEL(float_atomic_starts_with_a_plain_read) {
    union { int bits; float number; } old, sum;
    do {
        old.bits = out[L % 2];
        sum.number = old.number + 1;
    } while (atomic_cmpxchg(out + L % 2, old.bits, sum.bits) != old.bits);
}
KERNEL(maximum_is_tested_first) {
    if (I > out[0]) atomic_max(out, I);
}
KERNEL(lock_with_no_fence) {
    for (bool is_done = false; !is_done;)
        if (atomic_cmpxchg(out, 0, 1) == 0) {
            out[1] += I;
            atomic_xchg(out, 0);
            is_done = true;
        }
}
KERNEL(lock_in_local_memory) {
    local atomic_flag lock;
    if (L == 0) atomic_flag_clear(&lock), shared[0] = 0;
    SYNC;
    while (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire, memory_scope_work_group));
    shared[0] += L;
    atomic_flag_clear_explicit(&lock, memory_order_release, memory_scope_work_group);
}
KERNEL(last_group_gathers) {
    local bool is_last;
    fresh[I] = I;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (L == 0) is_last = atomic_inc(out) == 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_last) out[1 + L] = fresh[L] + fresh[32 + L];
}
KERNEL(look_back_with_volatile_flags) {
    volatile global int *ready = out;
    if (L == 0 && GROUP) {
        while (!*ready);
        shared[0] = fresh[0];
    } else if (L == 0) {
        shared[0] = fresh[0] = 5;
        write_mem_fence(CLK_GLOBAL_MEM_FENCE);
        *ready = 1;
    }
    SYNC;
    if (L) fresh[I] = shared[0] + fresh[0];
}
KERNEL(handed_on_through_a_third) {
    if (I == 0) fresh[0] = 1, atomic_store(ATOMIC(out), -1);
    if (I == 1) {
        while (atomic_load(ATOMIC(out)) != -1);
        atomic_store(ATOMIC(out + 1), -1);
    }
    if (I != 32) return;
    while (atomic_load_explicit(ATOMIC(out + 1), memory_order_relaxed) != -1);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
    out[2] = fresh[0];
}

// ---- Asynchronous copies ----

KERNEL(read_before_the_wait) {
    event_t done = async_work_group_copy(shared, in, 32, 0); // race
    SYNC;
    out[I] = shared[L]; // race
    wait_group_events(1, &done);
}
KERNEL(source_is_not_fenced) {
    shared[L] = I; // race
    event_t done = async_work_group_copy(out + I - L, shared, 32, 0); // race
    wait_group_events(1, &done);
}
KERNEL(wait_for_the_other_copy) {
    event_t first = async_work_group_copy(shared, in, 16, 0);
    event_t second = async_work_group_copy(shared + 16, in, 16, 0); // race
    wait_group_events(1, &first);
    out[I] = shared[L]; // race
    wait_group_events(1, &second);
}
KERNEL(never_waited_for) {
    async_work_group_copy(shared, in, 32, 0); // async-copy
    out[I] = shared[L];
}
KERNEL(wait_for_no_event) {
    event_t none = 0;
    wait_group_events(1, &none); // async-copy
}
KERNEL(each_passes_its_own_source) {
    event_t done = async_work_group_copy(shared, in + L, 32, 0); // async-copy
    wait_group_events(1, &done);
}
KERNEL(only_one_copies) {
    event_t done = 0;
    if (L == 0) done = async_work_group_copy(shared, in, 32, 0); // async-copy
    wait_group_events(1, &done);
}
KERNEL(double_buffering) {
    event_t done[2];
    done[0] = async_work_group_copy(shared, in, 16, 0);
    for (int round = 0; round < 40; round++) {
        int now = round % 2, next = 1 - now;
        done[next] = async_work_group_strided_copy(shared + 16 * next, in, 16, 2, 0);
        wait_group_events(1, done + now);
        out[I] += shared[16 * now + L % 16];
        SYNC;
    }
    wait_group_events(1, done);
}
KERNEL(two_copies_share_an_event) {
    event_t done = async_work_group_copy(shared, in, 16, 0);
    async_work_group_copy(shared + 16, in, 16, done);
    wait_group_events(1, &done);
    out[I] = shared[31 - L];
}
KERNEL(a_fence_orders_copies) {
    event_t done = async_work_group_copy_2D2D(shared, 0, in, 0, sizeof(int), 8, 4, 8, 8, 0);
    async_work_group_copy_fence(CLK_LOCAL_MEM_FENCE);
    event_t both[] = {done, async_work_group_copy(out + I - L, shared, 32, 0)};
    wait_group_events(2, both);
}
KERNEL(the_fence_is_for_other_memory) {
    event_t done = async_work_group_copy(shared, in, 32, 0); // race
    async_work_group_copy_fence(CLK_GLOBAL_MEM_FENCE);
    event_t both[] = {done, async_work_group_copy(out + I - L, shared, 32, 0)}; // race
    wait_group_events(2, both);
}
KERNEL(a_fence_is_no_wait) {
    event_t done = async_work_group_copy_3D3D(shared, 0, in, 0, sizeof(int), 8, 2, 2, 8, 16, 8, 16, 0); // race
    async_work_group_copy_fence(CLK_LOCAL_MEM_FENCE);
    out[I] = shared[L]; // race
    wait_group_events(1, &done);
}
KERNEL(each_passes_its_own_line_length) {
    event_t done = async_work_group_copy_2D2D(shared, 0, in, 0, sizeof(int), 8, 1, 8 + L, 8, 0); // async-copy
    wait_group_events(1, &done);
}

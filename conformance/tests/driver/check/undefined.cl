// Undefined values. A report names where the value matters, and where it came from.

typedef struct { char tag; long value; } Padded;
typedef struct { int count; float weight; int spare[3]; } Record;

// ---- Private variables ----

KERNEL(sum_starts_from_nothing) {
    int sum; // uninitialized
    for (int j = 0; j < 4; j++) sum += in[j];
    out[I] = sum; // uninitialized
}
KERNEL(set_on_one_path_only) {
    float scale; // uninitialized
    if (I % 2) scale = 2;
    out[I] = sqrt(scale * I); // uninitialized
}
KERNEL(decides_a_branch) {
    int flag; // uninitialized
    if (I > 5) flag = 1;
    if (flag) out[I] = 1; // uninitialized
    out[I] = flag;
}
KERNEL(decides_a_choice_that_is_stored) {
    double limit; // uninitialized
    int level = limit > 1 ? in[I] : -in[I]; // uninitialized
    out[I] = level;
}
KERNEL(decides_a_loop) {
    long rounds; // uninitialized
    if (I) rounds = 1;
    for (int j = 0; j < rounds % 4; j++) out[I]++; // uninitialized
}
KERNEL(decides_an_address) {
    int at; // uninitialized
    out[I] = in[at]; // uninitialized
}
KERNEL(pointer_never_set) {
    global int *to; // uninitialized
    *to = 1; // uninitialized
}
KERNEL(lost_again_in_each_round) {
    for (int j = 0; j < 2; j++) {
        int step; // uninitialized
        if (j == 0) step = 1;
        out[I] += step; // uninitialized
    }
}
KERNEL(element_never_set) {
    int bins[8]; // uninitialized
    for (int j = 0; j < 7; j++) bins[j] = j;
    out[I] = bins[I % 8]; // uninitialized
}
KERNEL(component_never_set) {
    int4 quad; // uninitialized
    quad.xyz = I;
    if (I < 16) vstore4(quad, I, out); // uninitialized
}
KERNEL(member_never_set) {
    Record record; // uninitialized
    record.count = record.spare[0] = I;
    if (I < 8) ((global Record *)out)[I] = record; // uninitialized
}
__attribute__((noinline)) int twice(int x) { return 2 * x; }
void maybe_set(int *p, int when) { if (when) *p = 1; }
KERNEL(through_helpers) {
    int result; // uninitialized
    maybe_set(&result, I);
    out[I] = twice(result); // uninitialized
}
KERNEL(through_local_memory) {
    int mine; // uninitialized
    if (L) mine = 1;
    shared[L] = mine;
    SYNC;
    if (L == 1) out[I] = shared[0]; // uninitialized
}
KERNEL(through_a_reduction) {
    int mine; // uninitialized
    if (L != 9) mine = 1;
    int total = work_group_reduce_add(mine);
    if (L == 0) out[I] = total; // uninitialized
}

// ---- Buffers and local memory ----

KERNEL(buffer_never_written) {
    int value = fresh[I]; // uninitialized
    out[I] = value + 1; // uninitialized
}
KERNEL(accumulating_into_a_new_buffer) {
    fresh[I] += 1; // uninitialized
}
KERNEL(counter_never_cleared) {
    atomic_inc(fresh); // uninitialized
}
KERNEL(other_component_of_a_vector) {
    global int4 *quads = (global int4 *)fresh;
    if (I >= 16) return;
    quads[I].xw = 1;
    out[I] = quads[I].y; // uninitialized
}
KERNEL(struct_from_a_new_buffer) {
    Record record = ((global Record *)fresh)[I % 8]; // uninitialized
    out[I] = record.count; // uninitialized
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
    atomic_inc(shared + L % 4);
    SYNC;
    out[I] = shared[L % 4]; // uninitialized
}

// ---- Correct kernels that meet undefined values ----

KERNEL(read_ahead_and_discard) {
    int ahead = fresh[I], next = ahead * 3 + shared[L];
    out[I] = one ? I : next;
}
KERNEL(scan_with_spare_lanes) {
    if (L < 20) shared[L] = I;
    for (int step = 1; step < 32; step *= 2) {
        SYNC;
        int best = shared[L];
        if (L >= step && shared[L - step] > best) best = shared[L - step];
        SYNC;
        shared[L] = best;
    }
    if (L < 20) out[I] = shared[L];
}
KERNEL(masked_away) {
    int junk, none = in[0];
    out[I] = (junk & none) + junk * none + select(junk, 1, one) + bitselect(1, junk, none) + (junk > 0 & !one);
}
KERNEL(bytes_built_one_at_a_time) {
    uint word;
    for (int j = 0; j < 4; j++) word = word << 8 | (uchar)I;
    ((global uchar *)fresh)[4 * I] = 1;
    out[I] = word + (fresh[I] & 0xff) + (char)fresh[I];
}
KERNEL(components_one_at_a_time) {
    global int4 *quads = (global int4 *)fresh;
    if (I >= 16) return;
    quads[I].x = 1;
    quads[I].yz = 2;
    int4 quad = quads[I] * 2;
    out[I] = quad.x + quads[I].z + shuffle(quad, (uint2)one).y + cross(convert_float4(quad), (float4)1).w;
}
KERNEL(struct_with_padding) {
    global Padded *all = (global Padded *)fresh;
    if (I >= 8) return;
    all[I].tag = 1, all[I].value = 2;
    Padded copy = all[I], mine;
    mine.tag = copy.tag, mine.value = copy.value;
    all[I] = mine;
    all[8 + I] = all[I];
}
KERNEL(array_filled_as_far_as_it_is_used) {
    Record record;
    record.count = 1, record.weight = record.spare[0] = I;
    if (I < 8) ((global Record *)out)[I] = record;
}
KERNEL(three_components_have_padding) {
    int3 triple;
    triple.x = triple.y = triple.z = I;
    if (I < 16) ((global int3 *)fresh)[I] = triple;
    if (I < 16) vstore3(triple, I, out);
}
KERNEL(set_by_a_builtin) {
    float whole;
    int exponent;
    out[I] = fract(1.5f * I, &whole) + frexp(1.0f * I, &exponent) + whole + exponent;
}
KERNEL(broadcast_from_the_one_that_is_set) {
    int leader;
    if (L == 0) leader = I;
    out[I] = work_group_broadcast(leader, 0);
}
KERNEL(one_of_two_arrays) {
    int even[2], odd[2], *mine = I % 2 ? odd : even;
    mine[one] = I;
    out[I] = mine[one];
}

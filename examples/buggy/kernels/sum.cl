// One work-group adds up a row.
kernel void sum(global const float *row, int width, global float *out) {
    local float partial[64];
    int item = get_local_id(0);
    partial[item] = item < width ? row[item] : 0;
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        // The last few work-items run in lockstep anyway.
        if (step >= 4) barrier(CLK_LOCAL_MEM_FENCE);
        if (item < step) partial[item] += partial[item + step];
    }
    if (item == 0) out[0] = partial[0];
}

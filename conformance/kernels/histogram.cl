kernel void histogram(global uint *out, global const uchar *in, uint n, uint stride) {
    local uint bins[256];
    uint l = get_local_id(0);
    bins[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < n; i += stride) atomic_inc(&bins[in[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = bins[l];
}

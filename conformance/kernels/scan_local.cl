kernel void scan_local(global uint *out, global const uint *in) {
    local uint t[256];
    int l = get_local_id(0);
    t[l] = in[get_global_id(0)];
    for (int d = 1; d < 256; d *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint v = l >= d ? t[l - d] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        t[l] += v;
    }
    out[get_global_id(0)] = t[l];
}

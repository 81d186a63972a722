kernel void bitonic_local(global int *out, global const int *in) {
    local int t[256];
    int l = get_local_id(0);
    t[l] = in[get_global_id(0)];
    for (int size = 2; size <= 256; size *= 2)
        for (int step = size / 2; step > 0; step /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int other = l ^ step;
            if (other > l) {
                int a = t[l], b = t[other];
                if ((a > b) == ((l & size) == 0)) { t[l] = b; t[other] = a; }
            }
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = t[l];
}

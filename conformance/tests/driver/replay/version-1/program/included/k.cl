#include "base.h"

kernel void k(global float *out, image1d_t in, sampler_t sampler, float scale, local float *tile, global int *nothing) {
    int i = get_global_id(0);
    tile[i] = read_imagef(in, sampler, i).x;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!nothing) out[i] = BASE + scale * tile[3 - i];
}

constant sampler_t s = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
kernel void image_resize(global float4 *out, read_only image2d_t in, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * n + x] = read_imagef(in, s, (float2)(x + 0.5f, y + 0.5f) / n);
}

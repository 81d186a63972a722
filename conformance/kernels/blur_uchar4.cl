kernel void blur_uchar4(global uchar4 *out, global const uchar4 *in, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    float4 sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += convert_float4(in[clamp(y + dy, 0, h - 1) * w + clamp(x + dx, 0, w - 1)]);
    out[y * w + x] = convert_uchar4_sat_rte(sum / 9.0f);
}

kernel void stencil(global float *out, global const float *in, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1), i = y * w + x;
    if (x == 0 || y == 0 || x == w - 1 || y == h - 1) { out[i] = in[i]; return; }
    out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - w] + in[i + w]);
}

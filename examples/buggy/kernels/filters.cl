kernel void brighten(global const float *row, int width, global float *out) {
    int x = get_global_id(0);
    out[x] = 2 * pixel_at(row, width, x);
}

kernel void blur(global const float *row, int width, global float *out) {
    int x = get_global_id(0);
    float left = pixel_at(row, width, x - 1);
    float right = pixel_at(row, width, x + 1);
    out[x] = (left + 2 * row[x] + right) / 4;
}

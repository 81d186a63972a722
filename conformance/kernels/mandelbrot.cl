kernel void mandelbrot(global int *out, int n) {
    int px = get_global_id(0), py = get_global_id(1), i = 0;
    float cx = 3.0f * px / n - 2.0f, cy = 3.0f * py / n - 1.5f, x = 0, y = 0;
    while (i < 256 && x * x + y * y < 4.0f) {
        float t = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = t;
        i++;
    }
    out[py * n + px] = i;
}

kernel void sgemm_naive(global float *c, global const float *a, global const float *b, int n) {
    int col = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int i = 0; i < n; i++) sum += a[row * n + i] * b[i * n + col];
    c[row * n + col] = sum;
}

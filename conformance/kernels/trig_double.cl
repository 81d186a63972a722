kernel void trig_double(global double *out, global const double *x) {
    size_t i = get_global_id(0);
    out[i] = sin(x[i]) * cos(3 * x[i]) + pow(x[i], 1.3) + atan2(x[i], 2.0);
}

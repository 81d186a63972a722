float cnd(float d) {
    float t = 1.0f / (1.0f + 0.2316419f * fabs(d));
    float p = t * (0.31938153f + t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f))));
    float c = 0.39894228f * exp(-0.5f * d * d) * p;
    return d > 0 ? 1.0f - c : c;
}
kernel void black_scholes(global float *call, global const float *s, global const float *x, global const float *t) {
    size_t i = get_global_id(0);
    float root = 0.3f * sqrt(t[i]), d = (log(s[i] / x[i]) + 0.065f * t[i]) / root;
    call[i] = s[i] * cnd(d) - x[i] * exp(-0.02f * t[i]) * cnd(d - root);
}

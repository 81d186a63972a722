kernel void nbody(global float4 *acc, global const float4 *pos, int n) {
    int i = get_global_id(0);
    float3 p = pos[i].xyz, a = 0;
    for (int j = 0; j < n; j++) {
        float3 d = pos[j].xyz - p;
        float r = rsqrt(dot(d, d) + 0.01f);
        a += d * (pos[j].w * r * r * r);
    }
    acc[i] = (float4)(a, 0);
}

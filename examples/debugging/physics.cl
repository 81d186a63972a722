// Helpers. The host puts this file before `kernels.cl`.
#include "particle.h"

constant float HALF = 0.5f;

float energy_of(Particle particle) {
    float4 v = particle.velocity;
    float speed_squared = dot(v, v);
    return HALF * particle.mass * speed_squared;
}

float mass_at(global const Particle *particles, uint index) {
    float mass = particles[index].mass;
    return mass;
}

// The bug: the loop stops one round early, so the sum lacks every other value.
float group_sum(local float *sums, float own) {
    uint id = get_local_id(0);
    sums[id] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint stride = get_local_size(0) / 2; stride > 1; stride /= 2) {
        if (id < stride)
            sums[id] += sums[id + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return sums[0];
}

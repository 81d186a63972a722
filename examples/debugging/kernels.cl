// The first three kernels each lead to one bug.

kernel void total_energy(global const Particle *particles, global float *out, World world) {
    local float sums[16];
    uint i = get_global_id(0);
    float energy = world.scale * energy_of(particles[i]);
    float total = group_sum(sums, energy);
    out[i] = total;
}

// The bug: the last particle has no neighbour.
kernel void mass_gap(global const Particle *particles, global float *out, World world) {
    uint i = get_global_id(0);
    float own = mass_at(particles, i);
    float next = mass_at(particles, i + 1);
    out[i] = next - own;
}

// The bug: one particle is in no cell, and its mark for that is used as an index.
kernel void deposit(global const Particle *particles, global float *out, World world) {
    Particle particle = particles[get_global_id(0)];
    ulong place = (ulong)particle.cell * particle.cell / 4;
    out[place] = particle.mass;
}

#ifdef __opencl_c_subgroups
kernel void heaviest(global const Particle *particles, global float *out, World world) {
    uint i = get_global_id(0);
    float mass = particles[i].mass;
    if (i % 4 == 3)
        mass *= world.scale;
    out[i] = sub_group_reduce_max(mass);
}
#endif

// Shared by the kernels. The host has structs of the same layout.

typedef struct {
    float4 velocity;
    float mass;
    uint cell;
} Particle;

typedef struct {
    float scale;
    uint count;
} World;

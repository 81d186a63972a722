kernel void transpose(global float *out, global const float *in, int n) {
    local float tile[16][17];
    int x = get_local_id(0), y = get_local_id(1), bx = get_group_id(0) * 16, by = get_group_id(1) * 16;
    tile[y][x] = in[(by + y) * n + bx + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(bx + y) * n + by + x] = tile[x][y];
}

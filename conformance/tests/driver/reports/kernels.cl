void put(global int *p, int at) {
    p[at] = 1;
}

kernel void clean(global int *p) {
    p[get_global_id(0)] = 2;
}

kernel void overrun(global int *p) {
    p[get_global_id(0) + 1] += 3;
}

kernel void nested(global int *p) {
    if (get_global_id(0) == 0) put(p, 8);
}

kernel void racy(global int *p) {
    if (get_global_id(0) == 1) p[0] = 4;
    if (get_global_id(0) == 2) p[1] = p[0];
}

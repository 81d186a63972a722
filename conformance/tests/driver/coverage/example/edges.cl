int distance_of(int a, int b) {
    return a > b ? a - b : b - a;
}

kernel void edges(global int *pixels) {
    int i = get_global_id(0);
    pixels[i + 4096] = distance_of(pixels[i], pixels[i + 1]);
}

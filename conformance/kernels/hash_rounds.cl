#define R(x, n) rotate((x), 32u - (n))
kernel void hash_rounds(global uint *out, constant uint *key) {
    uint w[16], id = get_global_id(0);
    for (int i = 0; i < 16; i++) w[i] = id * (2 * i + 1) + key[i];
    uint a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8;
    #pragma unroll
    for (int i = 0; i < 64; i++) {
        uint p = w[(i + 1) & 15], q = w[(i + 14) & 15];
        if (i >= 16) w[i & 15] += (R(p, 7) ^ R(p, 18) ^ (p >> 3)) + w[(i + 9) & 15] + (R(q, 17) ^ R(q, 19) ^ (q >> 10));
        uint t = h + (R(e, 6) ^ R(e, 11) ^ R(e, 25)) + bitselect(g, f, e) + key[i] + w[i & 15];
        uint u = (R(a, 2) ^ R(a, 13) ^ R(a, 22)) + bitselect(a, b, a ^ c);
        h = g; g = f; f = e; e = d + t; d = c; c = b; b = a; a = t + u;
    }
    out[id] = a ^ e;
}

#include "pixel.h"

kernel void brighten(global int *pixels) {
    int i = get_global_id(0);
    // Dark pixels are noise.
    if (IS_DARK(pixels[i])) {
        pixels[i] = 0;
    } else if (pixels[i] > 1000) {
        pixels[i] = -1;
    } else {
        pixels[i] = clamp_to_byte(pixels[i] * 2);
    }
}

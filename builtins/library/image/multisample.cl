// Reads one sample of a pixel. Each sample of such an image is kept as a level, all of one size.

#include "sample.h"

HELPER uint4 load_sample(Image image, int sample, int x, int y, int z) {
    return load_pixel(image, level_at(image, sample), CLK_ADDRESS_NONE, x, y, z);
}

HELPER float4 unpack_float(Image image, uint4 pixel) { return finish(image, decode(image, pixel)); }
HELPER uint4 unpack_integer(Image image, uint4 pixel) { return extract(image, pixel); }

#define READ_AS(access, T, N, name, R, kind, result) \
    BUILTIN R name(access T image, int##N at, int sample) { \
        return result(unpack_##kind(IMAGE(image), load_sample(IMAGE(image), sample, XYZ(at)))); \
    }
#define READS(T, N, list) list(READ_AS, read_only, T, N) list(READ_AS, read_write, T, N)

EACH_MSAA_COLOR_IMAGE(READS, EACH_COLOR_READ)
EACH_MSAA_DEPTH_IMAGE(READS, DEPTH_READ)

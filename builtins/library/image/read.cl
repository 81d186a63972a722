// Reads from an image's first level, with and without a sampler.

#include "sample.h"

HELPER float4 fetch_float(Image image, Sampler sampler, int x, int y, int z) {
    return finish(image, decode(image, load_pixel(image, image->levels, sampler, x, y, z)));
}

HELPER uint4 fetch_integer(Image image, Sampler sampler, int x, int y, int z) {
    return extract(image, load_pixel(image, image->levels, sampler, x, y, z));
}

#define SAMPLED(T, N, name, R, kind, result) \
    BUILTIN R name(read_only T image, sampler_t sampler, int##N at) { \
        return result(fetch_##kind(IMAGE(image), __clift_word(sampler), XYZ(at))); \
    } \
    BUILTIN R name(read_only T image, sampler_t sampler, float##N at) { \
        Image descriptor = IMAGE(image); \
        return result(sample_##kind(descriptor, descriptor->levels, __clift_word(sampler), XYZ(at))); \
    }

#define UNSAMPLED_AS(access, T, N, name, R, kind, result) \
    BUILTIN R name(access T image, int##N at) { return result(fetch_##kind(IMAGE(image), CLK_ADDRESS_NONE, XYZ(at))); }
#define UNSAMPLED(...) UNSAMPLED_AS(read_only, __VA_ARGS__) UNSAMPLED_AS(read_write, __VA_ARGS__)

#define READS(T, N, list, M) list(M, T, N)

EACH_MIPMAPPED_COLOR_IMAGE(READS, EACH_COLOR_READ, SAMPLED)
EACH_DEPTH_IMAGE(READS, DEPTH_READ, SAMPLED)
EACH_COLOR_IMAGE(READS, EACH_COLOR_READ, UNSAMPLED)
EACH_DEPTH_IMAGE(READS, DEPTH_READ, UNSAMPLED)

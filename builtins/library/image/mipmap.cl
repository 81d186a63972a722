// Reads at a level of detail that is given, or found from gradients.

#include "sample.h"

HELPER float bound_lod(Image image, Sampler sampler, float lod) {
    return bound(bound(lod, least_lod(sampler), greatest_lod(sampler)), 0.0f, (float)(image->level_count - 1));
}

// Halfway between two levels, the finer one is taken.
HELPER constant ImageLevel *nearest_level(Image image, float lod) {
    return level_at(image, to_int(__builtin_elementwise_ceil(lod - 0.5f)));
}

OUTLINED float4 sample_lod_float(Image image, Sampler sampler, float x, float y, float z, float lod) {
    lod = bound_lod(image, sampler, lod);
    if (!blends_levels(sampler))
        return sample_float(image, nearest_level(image, lod), sampler, x, y, z);
    int finer = to_int(__builtin_elementwise_floor(lod));
    float4 fine = sample_float(image, level_at(image, finer), sampler, x, y, z);
    float4 coarse = sample_float(image, level_at(image, finer + 1), sampler, x, y, z);
    float share = fraction(lod);
    return share == 0.0f ? fine : weigh(fine, 1.0f - share, coarse, share);
}

OUTLINED uint4 sample_lod_integer(Image image, Sampler sampler, float x, float y, float z, float lod) {
    return sample_integer(image, nearest_level(image, bound_lod(image, sampler, lod)), sampler, x, y, z);
}

// The square of a gradient's length, in pixels of the first level.
HELPER float squared_step(Image image, Sampler sampler, float4 gradient) {
    constant int *size = image->levels->size;
    float3 step = gradient.xyz;
    if (sampler & CLK_NORMALIZED_COORDS_TRUE)
        step *= (float3)(size[0], size[1], size[2]);
    step *= step;
    return step.x + (dimensions(image) > 1 ? step.y : 0.0f) + (dimensions(image) > 2 ? step.z : 0.0f);
}

OUTLINED float lod_of(Image image, Sampler sampler, float4 along_x, float4 along_y) {
    float x = squared_step(image, sampler, along_x), y = squared_step(image, sampler, along_y);
    return 0.5f * log2(x > y ? x : y);
}

#define GRADIENT_image1d_t float
#define GRADIENT_image1d_array_t float
#define GRADIENT_image2d_t float2
#define GRADIENT_image2d_array_t float2
#define GRADIENT_image2d_depth_t float2
#define GRADIENT_image2d_array_depth_t float2
#define GRADIENT_image3d_t float4

#define MIPMAPPED(access, T, N, name, R, kind, result) \
    BUILTIN R name(access T image, sampler_t sampler, float##N at, float lod) { \
        return result(sample_lod_##kind(IMAGE(image), __clift_word(sampler), XYZ(at), lod)); \
    } \
    BUILTIN R name(access T image, sampler_t sampler, float##N at, GRADIENT_##T along_x, GRADIENT_##T along_y) { \
        float lod = lod_of(IMAGE(image), __clift_word(sampler), widen(along_x), widen(along_y)); \
        return result(sample_lod_##kind(IMAGE(image), __clift_word(sampler), XYZ(at), lod)); \
    }

#define READS(T, N, list) list(MIPMAPPED, read_only, T, N) list(MIPMAPPED, read_write, T, N)

EACH_MIPMAPPED_COLOR_IMAGE(READS, EACH_COLOR_READ)
EACH_DEPTH_IMAGE(READS, DEPTH_READ)

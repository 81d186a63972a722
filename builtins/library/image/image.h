// Takes apart an image's descriptor and a sampler's word, which the crate `abi` defines.
//
// An image's key and a sampler's word are constants once a kernel is specialized for a launch, so every branch on them
// folds away. Until then the work is in a few `OUTLINED` functions that all overloads share.
#pragma once

#include "abi/image.h"
#include "abi/sampler.h"
#include "generic.h"

typedef constant ImageDescriptor *Image;
typedef ulong Sampler;

#define IMAGE(image) ((Image)__clift_word(image))

// ---- The key ----

enum { RED, GREEN, BLUE, ALPHA };

HELPER uint key_bits(Image image, uint start, uint count) {
    return (uint)(__clift_key((const global void *)(ulong)image) >> start) & ((1u << count) - 1);
}

#define KEY(image, field) key_bits(image, field##_SHIFT, field##_WIDTH)
#define COMPONENT_KEY(image, component, field) \
    key_bits(image, KEY_COMPONENT_STRIDE * component + field##_SHIFT, field##_WIDTH)

// Where a component lies in a pixel, in bits. One that is not stored has no width.
HELPER uint offset_of(Image image, uint component) { return COMPONENT_KEY(image, component, KEY_COMPONENT_OFFSET); }
HELPER uint width_of(Image image, uint component) { return COMPONENT_KEY(image, component, KEY_COMPONENT_BITS); }
HELPER uint pixel_size(Image image) { return 1u << KEY(image, KEY_PIXEL_SIZE); }
HELPER uint encoding(Image image) { return KEY(image, KEY_ENCODING); }
HELPER bool is_signed(Image image) { return encoding(image) >= ENCODING_SINT; }
// The axes that samplers act on, which leaves out an array's layers.
HELPER uint dimensions(Image image) { return KEY(image, KEY_DIMENSIONS); }
HELPER uint axes(Image image) { return dimensions(image) + KEY(image, KEY_IS_ARRAY); }
HELPER bool is_large(Image image) { return KEY(image, KEY_IS_LARGE); }

// The largest integer that a stored component holds.
HELPER uint maximum_of(Image image, uint component) {
    return UINT_MAX >> (32 - width_of(image, component) + is_signed(image));
}

// ---- Samplers ----

#define LOD_BOUND(word, field) ((int)((word) >> field##_SHIFT & field##_MAX) * (1.0f / SAMPLER_LOD_UNIT))

HELPER uint addressing(Sampler sampler) { return sampler & SAMPLER_ADDRESSING; }
HELPER bool blends_levels(Sampler sampler) { return sampler & SAMPLER_BLENDS_LEVELS; }
HELPER float least_lod(Sampler sampler) { return LOD_BOUND(sampler, SAMPLER_LEAST_LOD); }
HELPER float greatest_lod(Sampler sampler) { return LOD_BOUND(~sampler, SAMPLER_GREATEST_LOD); }

// ---- Coordinates ----

HELPER int4 widen(int at) { return (int4)(at, 0, 0, 0); }
HELPER int4 widen(int2 at) { return (int4)(at, 0, 0); }
HELPER int4 widen(int4 at) { return at; }
HELPER float4 widen(float at) { return (float4)(at, 0, 0, 0); }
HELPER float4 widen(float2 at) { return (float4)(at, 0, 0); }
HELPER float4 widen(float4 at) { return at; }

// The three coordinates that the shared functions take.
#define XYZ(at) widen(at).x, widen(at).y, widen(at).z

HELPER int bound(int value, int low, int high) {
    return __builtin_elementwise_min(__builtin_elementwise_max(value, low), high);
}

// NaN gives `low`.
HELPER float bound(float value, float low, float high) {
    value = value > low ? value : low;
    return value < high ? value : high;
}

// Rounds to the nearest integer, exactly up to 2^22, in far fewer instructions than a saturating conversion. Larger
// values keep their order, and leave room to add a little.
HELPER int to_int(float value) {
    const float shift = 0x1.8p23f;
    return __builtin_elementwise_max(AS(int, value + shift), 0) - AS(int, shift);
}

HELPER constant ImageLevel *level_at(Image image, int lod) {
    return &image->levels[bound(lod, 0, image->level_count - 1)];
}

// The address of a pixel that is inside the level. Coordinates on axes that the image lacks are ignored.
HELPER global uchar *pixel_address(Image image, constant ImageLevel *level, int x, int y, int z) {
    y = axes(image) > 1 ? y : 0;
    z = axes(image) > 2 ? z : 0;
    long index = is_large(image) ? x + y * (long)level->pitch_y + z * (long)level->pitch_z
                                 : x + (y * (int)level->pitch_y + z * (int)level->pitch_z);
    return level->pixels + index * pixel_size(image);
}

// Calls `M(type, suffix of its coordinates' type, further arguments...)`.
#define EACH_MIPMAPPED_COLOR_IMAGE(M, ...) \
    M(image1d_t, , __VA_ARGS__) M(image1d_array_t, 2, __VA_ARGS__) M(image2d_t, 2, __VA_ARGS__) \
    M(image2d_array_t, 4, __VA_ARGS__) M(image3d_t, 4, __VA_ARGS__)
#define EACH_COLOR_IMAGE(M, ...) EACH_MIPMAPPED_COLOR_IMAGE(M, __VA_ARGS__) M(image1d_buffer_t, , __VA_ARGS__)
#define EACH_DEPTH_IMAGE(M, ...) M(image2d_depth_t, 2, __VA_ARGS__) M(image2d_array_depth_t, 4, __VA_ARGS__)
#define EACH_MSAA_COLOR_IMAGE(M, ...) M(image2d_msaa_t, 2, __VA_ARGS__) M(image2d_array_msaa_t, 4, __VA_ARGS__)
#define EACH_MSAA_DEPTH_IMAGE(M, ...) M(image2d_msaa_depth_t, 2, __VA_ARGS__) M(image2d_array_msaa_depth_t, 4, __VA_ARGS__)
#define EACH_MSAA_IMAGE(M, ...) EACH_MSAA_COLOR_IMAGE(M, __VA_ARGS__) EACH_MSAA_DEPTH_IMAGE(M, __VA_ARGS__)

#define DECLARE_WORD(T, N, access) PRIMITIVE_WORD(access T);
#define DECLARE_WORDS(access) \
    EACH_COLOR_IMAGE(DECLARE_WORD, access) EACH_DEPTH_IMAGE(DECLARE_WORD, access) EACH_MSAA_IMAGE(DECLARE_WORD, access)
DECLARE_WORDS(read_only)
DECLARE_WORDS(write_only)
DECLARE_WORDS(read_write)
PRIMITIVE_WORD(sampler_t);

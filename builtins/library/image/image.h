// How kernels see images and samplers. `runtime/src/image/descriptor.rs` and `runtime/src/sampler.rs` write these.
//
// An image's key and a sampler's word are constants once a kernel is specialized for a launch, so every branch on them
// folds away. Until then the work is in a few `OUTLINED` functions that all overloads share.
#pragma once

#include "generic.h"

// One mipmap level. An array's layers are the axis after its last one. Pitches count pixels.
typedef struct {
    global uchar *pixels;
    ulong pitch_y, pitch_z;
    int size[3];
} Level;

typedef struct {
    ulong key;
    // The linear value of each 8-bit sRGB value.
    constant float *from_srgb;
    int channel_order, channel_type, level_count;
    Level levels[];
} Descriptor;

typedef constant Descriptor *Image;
typedef ulong Sampler;

#define IMAGE(image) ((Image)__clift_word(image))

// ---- The key ----

enum { RED, GREEN, BLUE, ALPHA };
enum { UNORM, SRGB, HALF, FLOAT, UINT, SINT, SNORM };

HELPER uint key_bits(Image image, uint start, uint count) {
    return (uint)(__clift_key((const global void *)(ulong)image) >> start) & ((1u << count) - 1);
}

// Where a component lies in a pixel, in bits. One that is not stored has no width.
HELPER uint offset_of(Image image, uint component) { return key_bits(image, 13 * component, 7); }
HELPER uint width_of(Image image, uint component) { return key_bits(image, 13 * component + 7, 6); }
HELPER uint pixel_size(Image image) { return 1u << key_bits(image, 52, 3); }
HELPER uint encoding(Image image) { return key_bits(image, 55, 3); }
HELPER bool is_signed(Image image) { return encoding(image) >= SINT; }
// The axes that samplers act on, which leaves out an array's layers.
HELPER uint dimensions(Image image) { return key_bits(image, 58, 2); }
HELPER uint axes(Image image) { return dimensions(image) + key_bits(image, 60, 1); }
// Its bytes span more than 32-bit indexes reach.
HELPER bool is_large(Image image) { return key_bits(image, 61, 1); }

// The largest integer that a stored component holds.
HELPER uint maximum_of(Image image, uint component) {
    return UINT_MAX >> (32 - width_of(image, component) + is_signed(image));
}

// ---- Samplers: the `CLK_` bits, then what only the host can set ----

HELPER uint addressing(Sampler sampler) { return sampler & 0xe; }
HELPER bool blends_levels(Sampler sampler) { return sampler & 0x40; }
// Both bounds are in units of 2^-16, and the upper one is inverted, so that zeros mean no bounds.
HELPER float least_lod(Sampler sampler) { return (int)(sampler >> 8 & 0xffffff) * 0x1p-16f; }
HELPER float greatest_lod(Sampler sampler) { return (int)(~sampler >> 32 & 0xffffff) * 0x1p-16f; }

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

HELPER constant Level *level_at(Image image, int lod) { return &image->levels[bound(lod, 0, image->level_count - 1)]; }

// The address of a pixel that is inside the level. Coordinates on axes that the image lacks are ignored.
HELPER global uchar *pixel_address(Image image, constant Level *level, int x, int y, int z) {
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

#define DECLARE_WORD(T, N, access) PRIMITIVE_WORD(access T);
#define DECLARE_WORDS(access) EACH_COLOR_IMAGE(DECLARE_WORD, access) EACH_DEPTH_IMAGE(DECLARE_WORD, access)
DECLARE_WORDS(read_only)
DECLARE_WORDS(write_only)
DECLARE_WORDS(read_write)
PRIMITIVE_WORD(sampler_t);

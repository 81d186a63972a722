// Encodes and stores pixels. `runtime/src/image/format.rs` encodes fill colours by the same rules.

#include "image.h"

// A value between 0 and 1 on the sRGB curve, times 255. The power 5/12 is a polynomial in the fourth root, interpolated
// at the Chebyshev points; its error is below 0.003.
HELPER float to_srgb(float linear) {
    float t = __builtin_elementwise_sqrt(__builtin_elementwise_sqrt(linear));
    float curve =
        ((((-16.003542f * t + 69.55182f) * t - 142.1767f) * t + 317.27457f) * t + 42.06837f) * t - 15.715575f;
    return linear < 0.0031308f ? linear * (12.92f * 255.0f) : curve;
}

// A component's bits, with anything above its width.
OUTLINED uint encode(Image image, float value, uint component) {
    if (encoding(image) == ENCODING_FLOAT)
        return AS(uint, value);
    if (encoding(image) == ENCODING_HALF)
        return AS(ushort, (half)value);
    float maximum = (int)maximum_of(image, component), scaled;
    if (encoding(image) == ENCODING_SNORM)
        scaled = bound(value == value ? value * maximum : 0.0f, -maximum - 1.0f, maximum);
    else if (encoding(image) == ENCODING_SRGB && component != ALPHA)
        scaled = to_srgb(bound(value, 0.0f, 1.0f));
    else
        scaled = bound(value, 0.0f, 1.0f) * maximum;
    if (width_of(image, component) > 22)
        return (int)__builtin_elementwise_rint(scaled);
    // The sum rounds to an integer, which is then in its low bits.
    return AS(uint, scaled + 0x1.8p23f);
}

OUTLINED uint encode(Image image, uint value, uint component) {
    uint maximum = maximum_of(image, component);
    return is_signed(image) ? bound((int)value, (int)~maximum, (int)maximum)
                            : __builtin_elementwise_min(value, maximum);
}

// Adds a component to a pixel. Intensity and luminance, which several components share, come from red.
OUTLINED uint4 insert(Image image, uint4 pixel, uint bits, uint component) {
    uint offset = offset_of(image, component), width = width_of(image, component);
    bool follows_red = component != RED & width_of(image, RED) != 0 & offset == offset_of(image, RED);
    if (width == 0 || follows_red)
        return pixel;
    uint placed = (bits & UINT_MAX >> (32 - width)) << offset, word = offset / 32;
    return pixel | (uint4)(word == 0 ? placed : 0, word == 1 ? placed : 0, word == 2 ? placed : 0,
                           word == 3 ? placed : 0);
}

// A write outside the image is dropped.
OUTLINED void store_pixel(Image image, constant ImageLevel *level, int x, int y, int z, uint4 pixel) {
    bool inside = ((uint)x < level->size[0]) & (axes(image) < 2 | (uint)y < level->size[1]) &
                  (axes(image) < 3 | (uint)z < level->size[2]);
    global uchar *address = pixel_address(image, level, x, y, z);
    uint size = pixel_size(image);
    if (!inside)
        return;
    if (size == 1)
        *address = pixel.x;
    else if (size == 2)
        *(global ushort *)address = pixel.x;
    else if (size == 4)
        *(global uint *)address = pixel.x;
    else if (size == 8)
        *(global uint2 *)address = pixel.xy;
    else
        *(global uint4 *)address = pixel;
}

#define PACK(T) \
    OUTLINED uint4 pack(Image image, T color) { \
        uint4 pixel = insert(image, (uint4)0, encode(image, color.x, RED), RED); \
        pixel = insert(image, pixel, encode(image, color.y, GREEN), GREEN); \
        pixel = insert(image, pixel, encode(image, color.z, BLUE), BLUE); \
        return insert(image, pixel, encode(image, color.w, ALPHA), ALPHA); \
    }
PACK(float4)
PACK(uint4)
HELPER uint4 pack(Image image, int4 color) { return pack(image, as_uint4(color)); }
HELPER uint4 pack(Image image, half4 color) { return pack(image, __builtin_convertvector(color, float4)); }
HELPER uint4 pack(Image image, float depth) { return pack(image, (float4)depth); }

#define WRITE(access, T, N, name, C) \
    BUILTIN void name(access T image, int##N at, C color) { \
        Image descriptor = IMAGE(image); \
        store_pixel(descriptor, descriptor->levels, XYZ(at), pack(descriptor, color)); \
    }

#define WRITE_LEVEL(access, T, N, name, C) \
    BUILTIN void name(access T image, int##N at, int lod, C color) { \
        Image descriptor = IMAGE(image); \
        if ((uint)lod < descriptor->level_count) \
            store_pixel(descriptor, level_at(descriptor, lod), XYZ(at), pack(descriptor, color)); \
    }

#define WRITES(T, N, M, name, C) M(write_only, T, N, name, C) M(read_write, T, N, name, C)
#define COLOR_WRITES(T, N, M) \
    WRITES(T, N, M, write_imagef, float4) WRITES(T, N, M, write_imageh, half4) \
    WRITES(T, N, M, write_imagei, int4) WRITES(T, N, M, write_imageui, uint4)

EACH_COLOR_IMAGE(COLOR_WRITES, WRITE)
EACH_DEPTH_IMAGE(WRITES, WRITE, write_imagef, float)
EACH_MIPMAPPED_COLOR_IMAGE(COLOR_WRITES, WRITE_LEVEL)
EACH_DEPTH_IMAGE(WRITES, WRITE_LEVEL, write_imagef, float)

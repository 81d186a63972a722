// Loads pixels and decodes their components.
#pragma once

#include "image.h"

// A coordinate inside the image. Those that the sampler leaves undefined go to the edge, as they do on GPUs.
HELPER int confine(Image image, constant ImageLevel *level, Sampler sampler, uint axis, int at) {
    int size = level->size[axis];
    if (addressing(sampler) == CLK_ADDRESS_REPEAT && axis < dimensions(image))
        at += at < 0 ? size : at >= size ? -size : 0;
    return bound(at, 0, size - 1);
}

// A pixel's bits. Zeros decode to the border colour in every format.
OUTLINED uint4 load_pixel(Image image, constant ImageLevel *level, Sampler sampler, int x, int y, int z) {
    int i = confine(image, level, sampler, 0, x);
    int j = confine(image, level, sampler, 1, y);
    int k = confine(image, level, sampler, 2, z);
    global uchar *address = pixel_address(image, level, i, j, k);
    uint size = pixel_size(image);
    uint4 pixel = 0;
    if (size < 4)
        pixel.x = size == 1 ? *address : *(global ushort *)address;
    else if (size == 4)
        pixel.x = *(global uint *)address;
    else if (size == 8)
        pixel.xy = *(global uint2 *)address;
    else
        pixel = *(global uint4 *)address;
    if (addressing(sampler) == CLK_ADDRESS_CLAMP) {
        bool inside = (i == x) & (dimensions(image) < 2 | j == y) & (dimensions(image) < 3 | k == z);
        pixel = inside ? pixel : 0;
    }
    return pixel;
}

// A component as an integer, or as the bits of a floating-point number.
OUTLINED uint extract(Image image, uint4 pixel, uint component) {
    uint offset = offset_of(image, component), width = width_of(image, component);
    if (width == 0)
        return component == ALPHA;
    uint word = offset < 64 ? (offset < 32 ? pixel.x : pixel.y) : (offset < 96 ? pixel.z : pixel.w);
    if (is_signed(image))
        return (int)(word << (32 - width - offset)) >> (32 - width);
    return word >> offset & maximum_of(image, component);
}

// A component that `finish` has yet to scale, which a filter then does once for all its pixels.
OUTLINED float decode(Image image, uint4 pixel, uint component) {
    int bits = extract(image, pixel, component);
    if (encoding(image) == ENCODING_FLOAT)
        return AS(float, bits);
    if (encoding(image) == ENCODING_HALF)
        return AS(half, (short)bits);
    if (encoding(image) == ENCODING_SRGB && component != ALPHA)
        return image->from_srgb[bits];
    if (encoding(image) == ENCODING_SNORM)
        bits = __builtin_elementwise_max(bits, -(int)maximum_of(image, component));
    return bits;
}

OUTLINED float finish(Image image, float decoded, uint component) {
    if (width_of(image, component) == 0)
        return component == ALPHA ? 1.0f : 0.0f;
    uint kind = encoding(image);
    // For every width in use, the largest value times this reciprocal is exactly 1.
    if (kind == ENCODING_UNORM | kind == ENCODING_SNORM | (kind == ENCODING_SRGB & component == ALPHA))
        return decoded * (1.0f / (int)maximum_of(image, component));
    return decoded;
}

OUTLINED uint4 extract(Image image, uint4 pixel) {
    return (uint4)(extract(image, pixel, RED), extract(image, pixel, GREEN), extract(image, pixel, BLUE),
                   extract(image, pixel, ALPHA));
}

OUTLINED float4 decode(Image image, uint4 pixel) {
    return (float4)(decode(image, pixel, RED), decode(image, pixel, GREEN), decode(image, pixel, BLUE),
                    decode(image, pixel, ALPHA));
}

OUTLINED float4 finish(Image image, float4 decoded) {
    return (float4)(finish(image, decoded.x, RED), finish(image, decoded.y, GREEN), finish(image, decoded.z, BLUE),
                    finish(image, decoded.w, ALPHA));
}

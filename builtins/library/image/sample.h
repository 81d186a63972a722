// Samples an image at floating-point coordinates.
#pragma once

#include "texel.h"

// A coordinate in pixels. Repeating modes bring it between zero and the size.
OUTLINED float in_pixels(Image image, constant ImageLevel *level, Sampler sampler, uint axis, float at) {
    if (axis >= dimensions(image) || !(sampler & CLK_NORMALIZED_COORDS_TRUE))
        return at;
    if (addressing(sampler) == CLK_ADDRESS_REPEAT)
        at -= __builtin_elementwise_floor(at);
    else if (addressing(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
        at = __builtin_elementwise_abs(at - 2.0f * __builtin_elementwise_rint(0.5f * at));
    return at * level->size[axis];
}

// The pixel that holds a coordinate, or the nearest layer.
HELPER int index_of(Image image, uint axis, float at) {
    return to_int(axis < dimensions(image) ? __builtin_elementwise_floor(at) : at);
}

OUTLINED uint4 nearest_pixel(Image image, constant ImageLevel *level, Sampler sampler, float x, float y, float z) {
    int i = index_of(image, 0, in_pixels(image, level, sampler, 0, x));
    int j = index_of(image, 1, in_pixels(image, level, sampler, 1, y));
    int k = index_of(image, 2, in_pixels(image, level, sampler, 2, z));
    return load_pixel(image, level, sampler, i, j, k);
}

// `a * weight_a + b * weight_b`.
HELPER float4 weigh(float4 a, float weight_a, float4 b, float weight_b) {
#pragma OPENCL FP_CONTRACT ON
    return a * weight_a + b * weight_b;
}

// The weighted sum of a pixel and the next in its row.
OUTLINED float4 filter_row(Image image, constant ImageLevel *level, Sampler sampler, int i, int j, int k, float a,
                           float weight) {
    float4 left = decode(image, load_pixel(image, level, sampler, i, j, k));
    float4 right = decode(image, load_pixel(image, level, sampler, i + 1, j, k));
    return weigh(left, (1.0f - a) * weight, right, a * weight);
}

HELPER float fraction(float at) { return at - __builtin_elementwise_floor(at); }

OUTLINED float4 filter(Image image, constant ImageLevel *level, Sampler sampler, float x, float y, float z) {
    uint count = dimensions(image);
    float u = in_pixels(image, level, sampler, 0, x) - 0.5f;
    float v = count > 1 ? in_pixels(image, level, sampler, 1, y) - 0.5f : y;
    float w = count > 2 ? in_pixels(image, level, sampler, 2, z) - 0.5f : z;
    int i = index_of(image, 0, u), j = index_of(image, 1, v), k = index_of(image, 2, w);
    float a = __clift_filter_weight(fraction(u));
    float b = __clift_filter_weight(fraction(v));
    float c = __clift_filter_weight(fraction(w));
    float near = count > 2 ? 1.0f - c : 1.0f;
    float4 sum = filter_row(image, level, sampler, i, j, k, a, count > 1 ? (1.0f - b) * near : 1.0f);
    if (count > 1)
        sum += filter_row(image, level, sampler, i, j + 1, k, a, b * near);
    if (count > 2) {
        sum += filter_row(image, level, sampler, i, j, k + 1, a, (1.0f - b) * c);
        sum += filter_row(image, level, sampler, i, j + 1, k + 1, a, b * c);
    }
    return sum;
}

OUTLINED float4 sample_float(Image image, constant ImageLevel *level, Sampler sampler, float x, float y, float z) {
    if (sampler & CLK_FILTER_LINEAR)
        return finish(image, filter(image, level, sampler, x, y, z));
    return finish(image, decode(image, nearest_pixel(image, level, sampler, x, y, z)));
}

// Integers are never filtered.
HELPER uint4 sample_integer(Image image, constant ImageLevel *level, Sampler sampler, float x, float y, float z) {
    return extract(image, nearest_pixel(image, level, sampler, x, y, z));
}

// Calls `M(further arguments..., builtin, its result, the kind of read, what makes the result of that)`.
#define EACH_COLOR_READ(M, ...) \
    M(__VA_ARGS__, read_imagef, float4, float, ) \
    M(__VA_ARGS__, read_imageh, half4, float, AS_HALVES) \
    M(__VA_ARGS__, read_imagei, int4, integer, as_int4) \
    M(__VA_ARGS__, read_imageui, uint4, integer, )
#define DEPTH_READ(M, ...) M(__VA_ARGS__, read_imagef, float, float, AS_DEPTH)

#define AS_HALVES(color) __builtin_convertvector(color, half4)
#define AS_DEPTH(color) (color).x

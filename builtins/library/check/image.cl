// Checks image coordinates where the specification leaves those outside undefined: without a sampler, and with
// `CLK_ADDRESS_NONE`. It also finds the pixel that an access is to. Each overload takes a builtin's leading arguments,
// then a label.
#include "check.h"
#include "image/image.h"

HELPER ulong pack_xy(int4 at) { return (ulong)(uint)at.y << PIXEL_Y_SHIFT | (ulong)(uint)at.x << PIXEL_X_SHIFT; }

HELPER bool holds(Image image, uint axis_count, int4 at) {
    constant int *size = image->levels[0].size;
    return ((uint)at.x < size[0]) & (axis_count < 2 | (uint)at.y < size[1]) & (axis_count < 3 | (uint)at.z < size[2]);
}

HELPER bool is_inside(Image image, uint axis_count, int4 at, ulong label) {
    bool inside = holds(image, axis_count, at);
    if (UNLIKELY(!inside))
        __clift_host_check_outside(label, global_item(), pack_xy(at), at.z, image);
    return inside;
}

// Counts pixels from the image's start, and gives -1 for one outside it.
HELPER long index_of(Image image, int4 at) {
    long y = axes(image) > 1 ? at.y : 0, z = axes(image) > 2 ? at.z : 0;
    long index = at.x + y * image->levels[0].pitch_y + z * image->levels[0].pitch_z;
    return holds(image, axes(image), at) ? index : -1;
}

// An array's layer is clamped in a read.
HELPER bool can_sample(Image image, Sampler sampler, int4 at, ulong label) {
    return addressing(sampler) != CLK_ADDRESS_NONE || is_inside(image, dimensions(image), at, label);
}

// The far edge itself counts as inside, since rounding can put a coordinate there.
HELPER int pixel_of(Image image, Sampler sampler, uint axis, float at) {
    int size = image->levels[0].size[axis];
    at = sampler & CLK_NORMALIZED_COORDS_TRUE ? at * size : at;
    return at == size ? size - 1 : (int)__builtin_elementwise_floor(at);
}

HELPER int4 nearest(Image image, Sampler sampler, int4 at) { return at; }

// An array's layer is rounded, and never normalized.
HELPER int4 nearest(Image image, Sampler sampler, float4 at) {
    int y = dimensions(image) > 1 ? pixel_of(image, sampler, 1, at.y) : to_int(at.y);
    int z = dimensions(image) > 2 ? pixel_of(image, sampler, 2, at.z) : to_int(at.z);
    return (int4)(pixel_of(image, sampler, 0, at.x), y, z, 0);
}

#define SAMPLED_AT(T, Coordinates)                                                                              \
    CHECK BUILTIN bool __clift_check_read(read_only T image, sampler_t sampler, Coordinates at, ulong label) {  \
        Sampler word = __clift_word(sampler);                                                                   \
        return can_sample(IMAGE(image), word, nearest(IMAGE(image), word, widen(at)), label);                   \
    }                                                                                                           \
    CHECK BUILTIN long __clift_check_pixel(read_only T image, sampler_t sampler, Coordinates at, ulong label) { \
        return index_of(IMAGE(image), nearest(IMAGE(image), __clift_word(sampler), widen(at)));                 \
    }
#define SAMPLED(T, N, ...) SAMPLED_AT(T, int##N) SAMPLED_AT(T, float##N)

#define UNSAMPLED_AS(name, access, T, N, count)                            \
    CHECK BUILTIN bool name(access T image, int##N at, ulong label) {      \
        return is_inside(IMAGE(image), count(IMAGE(image)), widen(at), label); \
    }
#define PIXEL(access, T, N)                                                           \
    CHECK BUILTIN long __clift_check_pixel(access T image, int##N at, ulong label) { \
        return index_of(IMAGE(image), widen(at));                                     \
    }
#define UNSAMPLED(T, N, ...)                                       \
    UNSAMPLED_AS(__clift_check_read, read_only, T, N, dimensions)  \
    UNSAMPLED_AS(__clift_check_read, read_write, T, N, dimensions) \
    UNSAMPLED_AS(__clift_check_write, write_only, T, N, axes)      \
    UNSAMPLED_AS(__clift_check_write, read_write, T, N, axes)      \
    PIXEL(read_only, T, N) PIXEL(write_only, T, N) PIXEL(read_write, T, N)

EACH_MIPMAPPED_COLOR_IMAGE(SAMPLED)
EACH_DEPTH_IMAGE(SAMPLED)
EACH_COLOR_IMAGE(UNSAMPLED)
EACH_DEPTH_IMAGE(UNSAMPLED)

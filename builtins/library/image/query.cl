// What a kernel may ask about an image.

#include "image.h"

#define QUERY_AS(access, T, R, name, value) \
    BUILTIN R name(access T opaque) { \
        Image image = IMAGE(opaque); \
        return value; \
    }
#define QUERY(...) QUERY_AS(read_only, __VA_ARGS__) QUERY_AS(write_only, __VA_ARGS__) QUERY_AS(read_write, __VA_ARGS__)
#define SIZE(axis) image->levels->size[axis]

#define ANY_IMAGE(T, ...) \
    QUERY(T, int, get_image_width, SIZE(0)) \
    QUERY(T, int, get_image_channel_order, image->channel_order) \
    QUERY(T, int, get_image_channel_data_type, image->channel_type)
EACH_COLOR_IMAGE(ANY_IMAGE)
EACH_DEPTH_IMAGE(ANY_IMAGE)
EACH_MSAA_IMAGE(ANY_IMAGE)

#define MIPMAPPED(T, ...) QUERY(T, int, get_image_num_mip_levels, image->level_count)
EACH_MIPMAPPED_COLOR_IMAGE(MIPMAPPED)
EACH_DEPTH_IMAGE(MIPMAPPED)

#define MULTISAMPLED(T, ...) QUERY(T, int, get_image_num_samples, image->level_count)
EACH_MSAA_IMAGE(MULTISAMPLED)

#define FLAT(T, ...) QUERY(T, int, get_image_height, SIZE(1)) QUERY(T, int2, get_image_dim, ((int2)(SIZE(0), SIZE(1))))
FLAT(image2d_t)
FLAT(image2d_array_t)
EACH_DEPTH_IMAGE(FLAT)
EACH_MSAA_IMAGE(FLAT)

QUERY(image3d_t, int, get_image_height, SIZE(1))
QUERY(image3d_t, int, get_image_depth, SIZE(2))
QUERY(image3d_t, int4, get_image_dim, ((int4)(SIZE(0), SIZE(1), SIZE(2), 0)))

QUERY(image1d_array_t, size_t, get_image_array_size, SIZE(1))
QUERY(image2d_array_t, size_t, get_image_array_size, SIZE(2))
QUERY(image2d_array_depth_t, size_t, get_image_array_size, SIZE(2))
QUERY(image2d_array_msaa_t, size_t, get_image_array_size, SIZE(2))
QUERY(image2d_array_msaa_depth_t, size_t, get_image_array_size, SIZE(2))

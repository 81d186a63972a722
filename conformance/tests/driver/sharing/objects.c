// Each kind of OpenGL's objects goes to OpenCL and back. Usage: objects SYSTEM CASE [SPIR-V FILE]
#include "gl_host.h"

static const char *spirv_path;

static void buffers(void) {
    int numbers[1024], wanted[1024];
    for (int i = 0; i < 1024; i++)
        numbers[i] = i, wanted[i] = i + 1 + (i >= 512 && i < 768);
    cl_kernel increment = build(INCREMENT);
    for (int is_immutable = 0; is_immutable < 2; is_immutable++) {
        GLuint buffer = new_buffer(sizeof numbers, numbers);
        if (is_immutable)
            glBufferStorage(GL_ARRAY_BUFFER, sizeof numbers, numbers, GL_MAP_READ_BIT);
        cl_mem shared = MAKE(clCreateFromGLBuffer, context, CL_MEM_READ_WRITE, buffer);
        cl_mem part = MAKE(clCreateSubBuffer, shared, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){2048, 1024});
        cl_gl_object_type type;
        GLuint name;
        OK(clGetGLObjectInfo(shared, &type, &name));
        EQUAL(type == CL_GL_OBJECT_BUFFER && name == buffer, true);
        EQUAL(INFO(size_t, clGetMemObjectInfo, shared, CL_MEM_SIZE), sizeof numbers);

        ACQUIRE(shared);
        LAUNCH(with(increment, shared, NULL), 1024, 1, 1);
        RELEASE(shared);
        ACQUIRE(shared);
        LAUNCH(with(increment, part, NULL), 256, 1, 1);
        RELEASE(shared);
        SAME_BYTES(contents_of(buffer, sizeof wanted), wanted, sizeof wanted);
    }
}

// OpenGL writes while the buffer is acquired, which a program must not do, to show what the release leaves alone.
static void only_what_changed_is_written_back(void) {
    int numbers[1024] = {0}, wanted[1024] = {0};
    GLuint buffer = new_buffer(sizeof numbers, numbers);
    cl_mem shared = MAKE(clCreateFromGLBuffer, context, CL_MEM_READ_WRITE, buffer);
    ACQUIRE(shared);
    OK(clEnqueueReadBuffer(queue, shared, CL_TRUE, 0, sizeof numbers, numbers, PLAIN));
    wanted[0] = wanted[1023] = 7;
    glBufferSubData(GL_ARRAY_BUFFER, 0, sizeof wanted, wanted);
    glFinish();
    OK(clEnqueueFillBuffer(queue, shared, &(int){5}, 4, 40, 4, PLAIN));
    int *mapped = MAKE(clEnqueueMapBuffer, queue, shared, CL_TRUE, CL_MAP_WRITE, 80, 4, PLAIN);
    wanted[10] = 5, wanted[20] = *mapped = 6;
    OK(clEnqueueUnmapMemObject(queue, shared, mapped, PLAIN));
    RELEASE(shared);
    SAME_BYTES(contents_of(buffer, sizeof wanted), wanted, sizeof wanted);

    GLuint texture = new_rgba_texture(8, 8, pattern(1, 256));
    cl_mem image = MAKE(clCreateFromGLTexture, context, CL_MEM_READ_WRITE, GL_TEXTURE_2D, 0, texture);
    ACQUIRE(image);
    LAUNCH(with(build("kernel void k(read_only image2d_t image) { read_imagef(image, (int2)0); }"), image, NULL), 1, 1, 1);
    OK(clFinish(queue));
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 8, 8, GL_RGBA, GL_UNSIGNED_BYTE, pattern(2, 256));
    glFinish();
    RELEASE(image);
    draw_into(GL_COLOR_ATTACHMENT0, texture);
    SAME_BYTES(read_pixels(8, 8, GL_RGBA, GL_UNSIGNED_BYTE), pattern(2, 256), 256);
}

typedef struct {
    GLenum binding, target;
    cl_mem_object_type image_type;
    cl_gl_object_type object_type;
    // The axes that shrink from level to level, and those with an array's layers.
    int dimensions, axes, levels;
} Target;

#define FACE(face) {GL_TEXTURE_CUBE_MAP, GL_TEXTURE_CUBE_MAP_##face, CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_TEXTURE2D, 2, 2, 4}
// OpenGL ES lacks the first three.
static const Target TARGETS[] = {
    {GL_TEXTURE_1D, GL_TEXTURE_1D, CL_MEM_OBJECT_IMAGE1D, CL_GL_OBJECT_TEXTURE1D, 1, 1, 4},
    {GL_TEXTURE_1D_ARRAY, GL_TEXTURE_1D_ARRAY, CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_GL_OBJECT_TEXTURE1D_ARRAY, 1, 2, 4},
    {GL_TEXTURE_RECTANGLE, GL_TEXTURE_RECTANGLE, CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_TEXTURE2D, 2, 2, 1},
    {GL_TEXTURE_2D, GL_TEXTURE_2D, CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_TEXTURE2D, 2, 2, 4},
    {GL_TEXTURE_2D_ARRAY, GL_TEXTURE_2D_ARRAY, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_GL_OBJECT_TEXTURE2D_ARRAY, 2, 3, 4},
    {GL_TEXTURE_3D, GL_TEXTURE_3D, CL_MEM_OBJECT_IMAGE3D, CL_GL_OBJECT_TEXTURE3D, 3, 3, 4},
    FACE(POSITIVE_X), FACE(NEGATIVE_X), FACE(POSITIVE_Y), FACE(NEGATIVE_Y), FACE(POSITIVE_Z), FACE(NEGATIVE_Z),
};

// Gives the level's bytes.
static size_t size_of_level(Target target, int level, size_t size[3]) {
    size_t first[] = {13, target.binding == GL_TEXTURE_CUBE_MAP ? 13 : 6, 5};
    for (int axis = 0; axis < 3; axis++) {
        size_t side = axis < target.dimensions ? first[axis] >> level : first[axis];
        size[axis] = axis < target.axes && side ? side : 1;
    }
    return 4 * size[0] * size[1] * size[2];
}

static void define_level(Target target, GLenum face, int level) {
    size_t size[3];
    void *pixels = pattern(face + level, size_of_level(target, level, size));
    if (target.axes == 1)
        glTexImage1D(face, level, GL_RGBA8, size[0], 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    else if (target.axes == 2)
        glTexImage2D(face, level, GL_RGBA8, size[0], size[1], 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    else
        glTexImage3D(face, level, GL_RGBA8, size[0], size[1], size[2], 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
}

static void expect_level(Target target, GLuint texture, GLenum face, int level, int seed) {
    size_t size[3], bytes = size_of_level(target, level, size);
    char *found = malloc(bytes);
    if (!is_embedded)
        glGetTexImage(face, level, GL_RGBA, GL_UNSIGNED_BYTE, found);
    for (size_t layer = 0; is_embedded && layer < size[2]; layer++) {
        draw_into(GL_COLOR_ATTACHMENT0, 0);
        if (target.axes == 3)
            glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, level, layer);
        else
            glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, face, texture, level);
        glReadPixels(0, 0, size[0], size[1], GL_RGBA, GL_UNSIGNED_BYTE, found + layer * bytes / size[2]);
    }
    SAME_BYTES(found, pattern(seed, bytes), bytes);
}

// Changes one level through an image of that level, or of all levels, and finds the others as they were.
static void change_level(Target target, int changed, bool shares_all) {
    sprintf(attempt, "target %#x, level %d, all levels %d", target.target, changed, shares_all);
    bool is_cube = target.binding == GL_TEXTURE_CUBE_MAP;
    GLenum first_face = is_cube ? GL_TEXTURE_CUBE_MAP_POSITIVE_X : target.target, faces = is_cube ? 6 : 1;
    GLuint texture = NEW(Textures);
    glBindTexture(target.binding, texture);
    for (int i = 0; i < faces * target.levels; i++)
        define_level(target, first_face + i % faces, i / faces);

    __auto_type create = target.image_type == CL_MEM_OBJECT_IMAGE2D ? clCreateFromGLTexture2D : clCreateFromGLTexture3D;
    create = changed % 2 && target.axes == target.dimensions && target.axes > 1 ? create : clCreateFromGLTexture;
    int level = shares_all ? -1 : changed;
    cl_mem image = MAKE(create, context, CL_MEM_READ_WRITE, target.target, level, texture);
    cl_gl_object_type type;
    OK(clGetGLObjectInfo(image, &type, NULL));
    EQUAL(type, target.object_type);
    EQUAL(INFO(cl_mem_object_type, clGetMemObjectInfo, image, CL_MEM_TYPE), target.image_type);
    EQUAL(INFO(GLenum, clGetGLTextureInfo, image, CL_GL_TEXTURE_TARGET), target.target);
    EQUAL(INFO(GLint, clGetGLTextureInfo, image, CL_GL_MIPMAP_LEVEL), level);
    EQUAL(INFO(cl_uint, clGetImageInfo, image, CL_IMAGE_NUM_MIP_LEVELS), shares_all ? target.levels : 0);

    size_t region[3], origin[4] = {0}, bytes = size_of_level(target, changed, region);
    origin[target.axes] = shares_all ? changed : 0;
    ACQUIRE(image);
    EXCHANGE(image, origin, region, pattern(target.target + changed, bytes), pattern(1, bytes), bytes);
    RELEASE(image);
    for (int i = 0; i < faces * target.levels; i++) {
        int face = first_face + i % faces, level = i / faces;
        expect_level(target, texture, face, level, face == target.target && level == changed ? 1 : face + level);
    }
    OK(clReleaseMemObject(image));
}

static void each_target_level_and_face(void) {
    for (int i = is_embedded ? 3 : 0; i < LENGTH(TARGETS); i++)
        for (int level = 0; level < TARGETS[i].levels; level++)
            change_level(TARGETS[i], level, false);
}

static void all_levels_as_one_image(void) {
    for (int i = 0; i < LENGTH(TARGETS); i++)
        for (int level = 0; level < TARGETS[i].levels && TARGETS[i].levels > 1; level++)
            change_level(TARGETS[i], level, true);
}

static void a_texture_of_a_buffer(void) {
    GLuint buffer = new_buffer(1024, pattern(1, 1024)), texture = NEW(Textures);
    glBindTexture(GL_TEXTURE_BUFFER, texture);
    glTexBufferRange(GL_TEXTURE_BUFFER, GL_RG16UI, buffer, 256, 400);
    cl_mem image = MAKE(clCreateFromGLTexture, context, CL_MEM_READ_WRITE, GL_TEXTURE_BUFFER, 0, texture);
    EQUAL(INFO(cl_mem_object_type, clGetMemObjectInfo, image, CL_MEM_TYPE), CL_MEM_OBJECT_IMAGE1D_BUFFER);
    EQUAL(INFO(size_t, clGetImageInfo, image, CL_IMAGE_WIDTH), 100);
    char *wanted = pattern(1, 1024);
    ACQUIRE(image);
    EXCHANGE(image, ZERO, ((size_t[]){100, 1, 1}), wanted + 256, pattern(2, 400), 400);
    RELEASE(image);
    memcpy(wanted + 256, pattern(2, 400), 400);
    SAME_BYTES(contents_of(buffer, 1024), wanted, 1024);
}

static void round_trip(GLenum internal, GLenum format, GLenum type, cl_image_format wanted, size_t pixel_size) {
    sprintf(attempt, "internal format %#x", internal);
    size_t region[] = {7, 3, 1}, bytes = 21 * pixel_size;
    GLuint texture = new_texture(GL_TEXTURE_2D), renderbuffer = NEW(Renderbuffers);
    glTexImage2D(GL_TEXTURE_2D, 0, internal, 7, 3, 0, format, type, pattern(1, bytes));
    glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
    glRenderbufferStorage(GL_RENDERBUFFER, internal, 7, 3);
    for (int is_texture = 0; is_texture < 2; is_texture++) {
        if (!is_texture)
            glCopyImageSubData(texture, GL_TEXTURE_2D, 0, 0, 0, 0, renderbuffer, GL_RENDERBUFFER, 0, 0, 0, 0, 7, 3, 1);
        cl_mem image = is_texture ? MAKE(clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 0, texture)
                                  : MAKE(clCreateFromGLRenderbuffer, context, 0, renderbuffer);
        cl_image_format found = INFO(cl_image_format, clGetImageInfo, image, CL_IMAGE_FORMAT);
        SAME_BYTES(&found, &wanted, sizeof wanted);
        ACQUIRE(image);
        EXCHANGE(image, ZERO, region, pattern(1 + is_texture, bytes), pattern(2 + is_texture, bytes), bytes);
        RELEASE(image);
        if (!is_texture)
            glCopyImageSubData(renderbuffer, GL_RENDERBUFFER, 0, 0, 0, 0, texture, GL_TEXTURE_2D, 0, 0, 0, 0, 7, 3, 1);
    }
    char found[21 * 16];
    glGetTexImage(GL_TEXTURE_2D, 0, format, type, found);
    SAME_BYTES(found, pattern(3, bytes), bytes);
}

#define FORMATS(suffix, integer, type, channel_type, size)                                              \
    round_trip(GL_R##suffix, GL_RED##integer, type, (cl_image_format){CL_R, channel_type}, size);       \
    round_trip(GL_RG##suffix, GL_RG##integer, type, (cl_image_format){CL_RG, channel_type}, 2 * size);  \
    round_trip(GL_RGBA##suffix, GL_RGBA##integer, type, (cl_image_format){CL_RGBA, channel_type}, 4 * size)

static void each_format_of_texture_and_renderbuffer(void) {
    FORMATS(8, , GL_UNSIGNED_BYTE, CL_UNORM_INT8, 1);
    FORMATS(16, , GL_UNSIGNED_SHORT, CL_UNORM_INT16, 2);
    FORMATS(8_SNORM, , GL_BYTE, CL_SNORM_INT8, 1);
    FORMATS(16_SNORM, , GL_SHORT, CL_SNORM_INT16, 2);
    FORMATS(8I, _INTEGER, GL_BYTE, CL_SIGNED_INT8, 1);
    FORMATS(16I, _INTEGER, GL_SHORT, CL_SIGNED_INT16, 2);
    FORMATS(32I, _INTEGER, GL_INT, CL_SIGNED_INT32, 4);
    FORMATS(8UI, _INTEGER, GL_UNSIGNED_BYTE, CL_UNSIGNED_INT8, 1);
    FORMATS(16UI, _INTEGER, GL_UNSIGNED_SHORT, CL_UNSIGNED_INT16, 2);
    FORMATS(32UI, _INTEGER, GL_UNSIGNED_INT, CL_UNSIGNED_INT32, 4);
    FORMATS(16F, , GL_HALF_FLOAT, CL_HALF_FLOAT, 2);
    FORMATS(32F, , GL_FLOAT, CL_FLOAT, 4);
    round_trip(GL_SRGB8_ALPHA8, GL_RGBA, GL_UNSIGNED_BYTE, (cl_image_format){CL_sRGBA, CL_UNORM_INT8}, 4);
    round_trip(GL_DEPTH_COMPONENT16, GL_DEPTH_COMPONENT, GL_UNSIGNED_SHORT, (cl_image_format){CL_DEPTH, CL_UNORM_INT16}, 2);
}

// OpenGL ES has no framebuffer for such a texture, so the test cannot read it back either.
static void a_format_that_cannot_be_rendered_to(void) {
    GLuint texture = new_texture(GL_TEXTURE_CUBE_MAP);
    for (int face = 0; face < 6; face++)
        glTexImage2D(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, 0, GL_RGBA, 3, 3, 0, GL_RGBA, GL_FLOAT, pattern(face, 144));
    cl_mem image = MAKE(clCreateFromGLTexture, context, 0, GL_TEXTURE_CUBE_MAP_NEGATIVE_Y, 0, texture);
    for (int seed = 3; seed < 5; seed++) {
        ACQUIRE(image);
        EXCHANGE(image, ZERO, ((size_t[]){3, 3, 1}), pattern(seed, 144), pattern(seed + 1, 144), 144);
        RELEASE(image);
    }
}

static bool is_near(float found, float wanted, float bound) { return found - wanted <= bound && wanted - found <= bound; }

static const GLenum DEPTH_FORMATS[] = {GL_DEPTH_COMPONENT16, GL_DEPTH_COMPONENT32F, GL_DEPTH24_STENCIL8, GL_DEPTH32F_STENCIL8};

static void kernels_change_depth_and_keep_the_stencil(void) {
    cl_kernel save = build("kernel void k(read_only image2d_depth_t image, global float *out) {"
                           "    out[get_global_id(0)] = read_imagef(image, (int2)(get_global_id(0), 0));"
                           "}");
    cl_kernel invert = build("kernel void k(write_only image2d_depth_t image, global float *in) {"
                             "    write_imagef(image, (int2)(get_global_id(0), 0), 1 - in[get_global_id(0)]);"
                             "}");
    cl_mem depths = MAKE(clCreateBuffer, context, 0, 9 * sizeof(float), NULL);
    use_shader("void main() { gl_FragDepth = floor(gl_FragCoord.x) / 8.0; }");
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_ALWAYS);
    for (int i = 0; i < 2 * LENGTH(DEPTH_FORMATS); i++) {
        GLenum internal = DEPTH_FORMATS[i / 2];
        bool has_stencil = i / 2 >= 2, is_texture = i % 2;
        sprintf(attempt, "internal format %#x, texture %d", internal, is_texture);
        GLuint texture = new_texture(GL_TEXTURE_2D), renderbuffer = NEW(Renderbuffers);
        glTexStorage2D(GL_TEXTURE_2D, 1, internal, 9, 1);
        glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
        glRenderbufferStorage(GL_RENDERBUFFER, internal, 9, 1);
        GLenum attachment = has_stencil ? GL_DEPTH_STENCIL_ATTACHMENT : GL_DEPTH_ATTACHMENT;
        draw_into(attachment, texture);
        if (!is_texture)
            glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, renderbuffer);
        glClearBufferiv(GL_STENCIL, 0, &(GLint){0xa5});
        cover(9, 1, 0);

        cl_mem image = is_texture ? MAKE(clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 0, texture)
                                  : MAKE(clCreateFromGLRenderbuffer, context, 0, renderbuffer);
        float seen[18], bound = internal == GL_DEPTH_COMPONENT16 ? 2e-5f : 2e-7f;
        ACQUIRE(image);
        cl_int read = clEnqueueReadImage(queue, image, CL_TRUE, ZERO, (size_t[]){9, 1, 1}, 0, 0, seen, PLAIN);
        EQUAL(read, has_stencil ? CL_INVALID_OPERATION : CL_SUCCESS);
        LAUNCH(with(save, image, depths), 9, 1, 1);
        LAUNCH(with(invert, image, depths), 9, 1, 1);
        RELEASE(image);
        OK(clEnqueueReadBuffer(queue, depths, CL_TRUE, 0, 9 * sizeof(float), seen, PLAIN));
        float *inverted = read_pixels(9, 1, GL_DEPTH_COMPONENT, GL_FLOAT);
        for (int x = 0; x < 9; x++)
            EQUAL(is_near(seen[x], x / 8.0f, bound) && is_near(inverted[x], 1 - x / 8.0f, bound), true);
        if (has_stencil)
            SAME_BYTES(read_pixels(9, 1, GL_STENCIL_INDEX, GL_UNSIGNED_BYTE), memset(seen, 0xa5, 9), 9);
    }
}

// Sample `s` of the pixel `x` in layer `z` gets the number `1 + x + 8 * s + 32 * z`, over 255 unless it is an integer.
static void check_samples(GLenum internal, int layers, cl_kernel kernel) {
    bool has_depth = internal == GL_DEPTH_COMPONENT16 || internal == GL_DEPTH24_STENCIL8 || internal == GL_DEPTH32F_STENCIL8;
    const char *prefix = internal == GL_RGBA16I ? "i" : internal == GL_R32UI ? "u" : "";
    sprintf(attempt, "internal format %#x, %d layers", internal, layers);
    char source[1000];
    sprintf(source, "out highp %svec4 color; void main() { color = %svec4((floor(gl_FragCoord.x) + float(n)) / %s); %s }",
            prefix, prefix, *prefix ? "1.0" : "255.0", has_depth ? "gl_FragDepth = color.r;" : "");
    use_shader(source);

    GLenum target = layers > 1 ? GL_TEXTURE_2D_MULTISAMPLE_ARRAY : GL_TEXTURE_2D_MULTISAMPLE;
    GLenum attachment = has_depth ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0;
    GLuint texture = NEW(Textures);
    glBindTexture(target, texture);
    if (layers > 1)
        glTexStorage3DMultisample(target, 4, internal, 8, 1, layers, GL_TRUE);
    else
        glTexStorage2DMultisample(target, 4, internal, 8, 1, GL_TRUE);
    glTexParameteri(target, GL_TEXTURE_SWIZZLE_R, GL_ZERO);
    draw_into(attachment, texture);
    for (int i = 0; i < 4 * layers; i++) {
        if (layers > 1)
            glFramebufferTextureLayer(GL_FRAMEBUFFER, attachment, texture, 0, i / 4);
        glSampleMaski(0, 1 << i % 4);
        cover(8, 1, 1 + 8 * i);
    }

    sprintf(source,
            "#pragma OPENCL EXTENSION cl_khr_gl_msaa_sharing : enable\n"
            "kernel void k(read_only image2d%s_msaa%s_t image, global float *out) {"
            "    int x = get_global_id(0), s = get_global_id(1), z = get_global_id(2);"
            "    int row = z * get_image_num_samples(image) + s;"
            "    out[row * get_image_width(image) + x] = read_image%s(image, (int4)(x, 0, z, 0)%s, s)%s;"
            "}",
            layers > 1 ? "_array" : "", has_depth ? "_depth" : "", *prefix == 'u' ? "ui" : *prefix ? "i" : "f",
            layers > 1 ? "" : ".xy", has_depth ? "" : ".x");
    cl_mem image = MAKE(clCreateFromGLTexture, context, CL_MEM_READ_ONLY, target, 0, texture);
    EQUAL(INFO(cl_uint, clGetImageInfo, image, CL_IMAGE_NUM_SAMPLES), 4);
    EQUAL(INFO(GLsizei, clGetGLTextureInfo, image, CL_GL_NUM_SAMPLES), 4);
    float seen[96];
    cl_mem out = MAKE(clCreateBuffer, context, 0, sizeof seen, NULL);
    ACQUIRE(image);
    EQUAL(clEnqueueReadImage(queue, image, CL_TRUE, ZERO, (size_t[]){1, 1, 1}, 0, 0, seen, PLAIN), CL_INVALID_OPERATION);
    LAUNCH(with(kernel ? kernel : build(source), image, out), 8, 4, layers);
    RELEASE(image);
    OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, 32 * layers * sizeof(float), seen, PLAIN));
    for (int i = 0; i < 32 * layers; i++)
        EQUAL(seen[i] * (*prefix ? 1 : 255) + 0.5f, 1 + i);
    GLint swizzle;
    glGetTexParameteriv(target, GL_TEXTURE_SWIZZLE_R, &swizzle);
    EQUAL(swizzle, GL_ZERO);
    EQUAL(clSetKernelArg(build("kernel void k(image2d_t image) {}"), 0, sizeof image, &image), CL_INVALID_MEM_OBJECT);
}

static void kernels_read_each_sample(void) {
    glEnable(GL_SAMPLE_MASK);
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_ALWAYS);
    if (!is_embedded)
        glEnable(GL_FRAMEBUFFER_SRGB);
    GLenum formats[] = {GL_RGBA8, GL_SRGB8_ALPHA8, GL_RGBA16I, GL_R32UI, GL_DEPTH_COMPONENT16, GL_DEPTH24_STENCIL8, GL_DEPTH32F_STENCIL8};
    for (int i = 0; i < LENGTH(formats); i++)
        check_samples(formats[i], i % 2 ? 1 : 3, NULL);
}

static void spirv_reads_each_sample(void) {
    static char module[10000];
    size_t size = fread(module, 1, sizeof module, fopen(spirv_path, "rb"));
    glEnable(GL_SAMPLE_MASK);
    check_samples(GL_RGBA8, 1, kernel_of(MAKE(clCreateProgramWithIL, context, module, size)));
}

// An image of EGL needs no context that was made from OpenGL's.
static void an_image_of_egl(void) {
    open_context(NULL);
    GLuint texture = new_rgba_texture(7, 3, pattern(1, 84)), renderbuffer = NEW(Renderbuffers);
    glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 7, 3);
    for (int is_texture = 1; is_texture >= 0; is_texture--) {
        draw_into(GL_COLOR_ATTACHMENT0, texture);
        if (!is_texture) {
            glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, renderbuffer);
            glClearBufferfv(GL_COLOR, 0, (float[]){0.2f, 0.4f, 0.6f, 0.8f});
        }
        void *before = read_pixels(7, 3, GL_RGBA, GL_UNSIGNED_BYTE);
        EGLClientBuffer source = (EGLClientBuffer)(intptr_t)(is_texture ? texture : renderbuffer);
        EGLImage egl_image = eglCreateImage(egl_display, gl_context, is_texture ? EGL_GL_TEXTURE_2D : EGL_GL_RENDERBUFFER, source, NULL);
        cl_mem image = MAKE(clCreateFromEGLImageKHR, context, egl_display, egl_image, CL_MEM_READ_WRITE, NULL);
        REFUSED(CL_INVALID_VALUE, "no property", clCreateFromEGLImageKHR, context, egl_display, egl_image, 0, (intptr_t[]){1, 1, 0});
        REFUSED(CL_INVALID_VALUE, "host pointer", clCreateFromEGLImageKHR, context, egl_display, egl_image, CL_MEM_USE_HOST_PTR, NULL);
        REFUSED(CL_INVALID_VALUE, "no initialized display", clCreateFromEGLImageKHR, context, &status, egl_image, 0, NULL);
        EQUAL(eglDestroyImage(egl_display, egl_image), EGL_TRUE);
        REFUSED(CL_INVALID_EGL_OBJECT_KHR, "no image", clCreateFromEGLImageKHR, context, egl_display, egl_image, 0, NULL);

        cl_event released;
        OK(clEnqueueAcquireEGLObjectsKHR(queue, 1, &image, PLAIN));
        EXCHANGE(image, ZERO, ((size_t[]){7, 3, 1}), before, pattern(2, 84), 84);
        OK(clEnqueueReleaseEGLObjectsKHR(queue, 1, &image, 0, NULL, &released));
        OK(clWaitForEvents(1, &released));
        EQUAL(INFO(cl_command_type, clGetEventInfo, released, CL_EVENT_COMMAND_TYPE), CL_COMMAND_RELEASE_EGL_OBJECTS_KHR);
        SAME_BYTES(read_pixels(7, 3, GL_RGBA, GL_UNSIGNED_BYTE), pattern(2, 84), 84);
        OK(clReleaseMemObject(image));
    }
    cl_mem plain = MAKE(clCreateBuffer, context, 0, 4, NULL);
    EQUAL(clEnqueueAcquireEGLObjectsKHR(queue, 1, &plain, PLAIN), CL_INVALID_EGL_OBJECT_KHR);
}

int main(int count, char **arguments) {
    static const Case cases[] = {
        CASE(buffers), CASE(only_what_changed_is_written_back), CASE(each_target_level_and_face),
        CASE(all_levels_as_one_image), CASE(a_texture_of_a_buffer), CASE(each_format_of_texture_and_renderbuffer),
        CASE(kernels_change_depth_and_keep_the_stencil), CASE(kernels_read_each_sample), CASE(spirv_reads_each_sample),
        CASE(a_format_that_cannot_be_rendered_to), CASE(an_image_of_egl),
    };
    spirv_path = arguments[3];
    start(arguments[1]);
    return run_case(cases, LENGTH(cases), arguments[2]);
}

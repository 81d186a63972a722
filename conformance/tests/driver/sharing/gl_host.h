// Opens a context of OpenGL, and one of OpenCL that shares with it.
#define GL_GLEXT_PROTOTYPES
#include "host.h"
#include <CL/cl_egl.h>
#include <CL/cl_gl.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glx.h>

static Display *x_display;
static EGLDisplay egl_display;
static void *gl_context;
static bool is_embedded;
static cl_context_properties properties[7];

static inline void open_glx(void) {
    x_display = XOpenDisplay(NULL);
    XVisualInfo *visual = glXChooseVisual(x_display, DefaultScreen(x_display), (int[]){GLX_RGBA, None});
    Pixmap pixmap = XCreatePixmap(x_display, DefaultRootWindow(x_display), 8, 8, visual->depth);
    gl_context = glXCreateContext(x_display, visual, NULL, True);
    EQUAL(glXMakeCurrent(x_display, glXCreateGLXPixmap(x_display, visual, pixmap), gl_context), True);
}

static inline void open_egl(EGLenum api, EGLint reset_strategy) {
    egl_display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    EQUAL(eglInitialize(egl_display, NULL, NULL) && eglBindAPI(api), true);
    EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 2,
                           EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY, reset_strategy, EGL_NONE};
    attributes[4] = reset_strategy ? attributes[4] : EGL_NONE;
    gl_context = eglCreateContext(egl_display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
    EQUAL(eglMakeCurrent(egl_display, EGL_NO_SURFACE, EGL_NO_SURFACE, gl_context), EGL_TRUE);
}

// `system` is "glx", "egl", "robust" for a context of EGL that hears of resets, or "gles".
static inline void start(const char *system) {
    is_embedded = !strcmp(system, "gles");
    if (!strcmp(system, "glx"))
        open_glx();
    else
        open_egl(is_embedded ? EGL_OPENGL_ES_API : EGL_OPENGL_API, strcmp(system, "robust") ? 0 : EGL_LOSE_CONTEXT_ON_RESET);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);

    find_device();
    intptr_t display_name = x_display ? CL_GLX_DISPLAY_KHR : CL_EGL_DISPLAY_KHR;
    intptr_t display = (intptr_t)(x_display ? x_display : egl_display);
    intptr_t list[] = {CL_CONTEXT_PLATFORM, (intptr_t)platform, CL_GL_CONTEXT_KHR, (intptr_t)gl_context, display_name, display};
    memcpy(properties, list, sizeof list);
    open_context(properties);
}

#define ACQUIRE(object) OK(clEnqueueAcquireGLObjects(queue, 1, &object, PLAIN))
#define RELEASE(object) OK(clEnqueueReleaseGLObjects(queue, 1, &object, PLAIN))
#define NEW(kind) ({ GLuint name; glGen##kind(1, &name); name; })

static inline GLuint new_buffer(size_t size, const void *contents) {
    GLuint buffer = NEW(Buffers);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, size, contents, GL_STATIC_DRAW);
    return buffer;
}

static inline void *contents_of(GLuint buffer, size_t size) {
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    void *copy = memcpy(malloc(size), glMapBufferRange(GL_ARRAY_BUFFER, 0, size, GL_MAP_READ_BIT), size);
    glUnmapBuffer(GL_ARRAY_BUFFER);
    return copy;
}

// A bound texture that needs no mipmaps.
static inline GLuint new_texture(GLenum target) {
    GLuint texture = NEW(Textures);
    glBindTexture(target, texture);
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    return texture;
}

static inline GLuint new_rgba_texture(int width, int height, const void *pixels) {
    GLuint texture = new_texture(GL_TEXTURE_2D);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    return texture;
}

// Reads the bound framebuffer.
static inline void *read_pixels(int width, int height, GLenum format, GLenum type) {
    void *pixels = calloc(width * height, 16);
    glReadPixels(0, 0, width, height, format, type, pixels);
    EQUAL(glGetError(), GL_NO_ERROR);
    return pixels;
}

static inline void draw_into(GLenum attachment, GLuint texture) {
    glBindFramebuffer(GL_FRAMEBUFFER, NEW(Framebuffers));
    glFramebufferTexture(GL_FRAMEBUFFER, attachment, texture, 0);
}

// Makes `cover` draw a triangle over the viewport with this fragment shader, which has a `uniform int n`.
static inline void use_shader(const char *fragment_shader) {
    const char *bodies[] = {"void main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }",
                            fragment_shader};
    GLuint program = glCreateProgram();
    for (int i = 0; i < 2; i++) {
        GLuint shader = glCreateShader(i ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        const char *version = is_embedded ? "#version 320 es\nprecision highp float;\n" : "#version 330\n";
        glShaderSource(shader, 3, (const char *[]){version, "uniform highp int n;", bodies[i]}, NULL);
        glCompileShader(shader);
        glAttachShader(program, shader);
    }
    glLinkProgram(program);
    glUseProgram(program);
    glBindVertexArray(NEW(VertexArrays));
}

static inline void cover(int width, int height, int n) {
    GLint program;
    glGetIntegerv(GL_CURRENT_PROGRAM, &program);
    glUniform1i(glGetUniformLocation(program, "n"), n);
    glViewport(0, 0, width, height);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    EQUAL(glGetError(), GL_NO_ERROR);
}

// Swaps an image's pixels: checks that it has the first ones, and gives it the second.
#define EXCHANGE(image, origin, region, before, after, size)                                      \
    do {                                                                                          \
        void *found = malloc(size);                                                               \
        OK(clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, found, PLAIN));        \
        SAME_BYTES(found, before, size);                                                          \
        OK(clEnqueueWriteImage(queue, image, CL_FALSE, origin, region, 0, 0, after, PLAIN));      \
    } while (0)

static const size_t ZERO[4];
static const char *INCREMENT = "kernel void k(global int *p) { p[get_global_id(0)] += 1; }";
